import type { DumpFleet } from '@/lib/fleet/dump-fleet';
import { noSuchJob } from '@/lib/actions/missing-job';
import { ACTIONS, type ActionName, type Plan } from '@/lib/api/actions';
import type { JobRef } from '@/lib/api/jobs';
import { clockNote } from '@/lib/fleet/store/clock-note';
import { actionsOn, isConfirmed, modeOf } from './acting';
import { withNamespaceNotes } from './check-cluster';
import { clusterFlagsOf, COMMON_FLAGS, connectTo, jobRefIn, openDump, scopeForOneJob } from './common';
import { planInDump } from './dump-plan';
import { strict, usageError, type Flags } from './flags';
import { SAVE_LOGS_FLAGS } from './history-flags';
import { jobRefAmong, jobRefOn } from './named-job';
import { describePlan, describeResult } from './plan-text';
import type { Command } from './program';
import { asJson, print, tell } from '@/lib/util/terminal';

export const ACTION_FLAGS = strict({
  'dry-run': { help: 'Show the plan and write nothing.', alsoOn: ['client', 'server'] },
  yes: { short: 'y', help: 'Do not ask before writing.', noVariable: true },
  override: { help: "Act against the job's own rule or policy, where that is safe.", noVariable: true },
  orphans: { help: 'Act on the pods that an earlier job of this name left, not on the live job.', noVariable: true },
  output: { value: 'FORMAT', short: 'o', help: 'text or json. Default: text.', noVariable: true },
  ...SAVE_LOGS_FLAGS,
  ...COMMON_FLAGS,
  namespace: { ...COMMON_FLAGS.namespace, help: "The job's namespace. Default: the context's." },
  'all-namespaces': { ...COMMON_FLAGS['all-namespaces'], help: 'With clean-up --all: every namespace.' },
});

const RUN_AGAIN_FLAGS = strict({
  'avoid-node': { value: 'NODE', help: 'Keep the copy off this node.', noVariable: true },
  ...ACTION_FLAGS,
});

type ActFlags = Flags<keyof typeof ACTION_FLAGS>;

const SUMMARIES: Record<ActionName, string> = {
  complete: 'Record the success of a job whose pods show that it is done.',
  cleanUp: "Delete a finished job's pods as its policy says, or the pods that a deleted job left.",
  completeAndCleanUp:
    'Complete a job and clean it up in one plan. --override also deletes the running pods that its policy keeps.',
  markFailed: 'Record the failure of a job whose pods show that it has failed.',
  restart: "Stop a live job's pods and start new ones, under the same job.",
  abort: 'Abort a job whose policy asked for it, if the operator did not.',
  revive: 'Continue a job that was marked Failed although its policy says to retry.',
  suspend: 'Stop a job and free its GPUs until it is resumed.',
  resume: 'Resume a suspended job.',
  forceRemove: "Remove a job's pods that are stuck terminating. Needs --override.",
  keep: 'Annotate a job so that automatic clean-up leaves it alone.',
  stopKeeping: 'Undo keep. The countdown of automatic clean-up starts again from the beginning.',
  runAgain: 'Create a copy of a job under a new name. A job that has not finished is deleted first.',
  delete: 'Delete a job and its pods.',
};

const refOf = (flags: ActFlags, job: JobRef): JobRef => ({ ...job, orphans: flags.isOn('orphans') });

function dryRunIn(action: ActionName, flags: ActFlags, dump: DumpFleet): Plan {
  if (!flags.isOn('dry-run')) throw usageError('A dump cannot be written to. Add --dry-run to see the plan.');
  const ref = refOf(flags, jobRefAmong(dump, jobRefIn(flags)));
  const subject = dump.subjectOf(ref);
  if (!subject) throw noSuchJob(ref);
  return planInDump(action, dump, subject, flags.isOn('override'));
}

/** Returns whether the plan can be run. */
async function show(plan: Plan, asText: boolean, isLast: boolean): Promise<boolean> {
  const canRun = plan.offered && !plan.denied;
  if (asText && plan.offered) await print(describePlan(plan));
  if (!asText && (isLast || !canRun)) await print(asJson(plan));
  if (!plan.offered)
    tell(
      `${ACTIONS[plan.action].label} does not apply. ${plan.reason}${plan.overridable ? ' --override would do it anyway.' : ''}`,
    );
  else if (plan.denied) tell(plan.denied);
  return canRun;
}

async function run(action: ActionName, flags: ActFlags, avoidNode?: string): Promise<number> {
  jobRefIn(flags);
  const { asText, isDryRun } = modeOf(flags);
  if (flags.isGiven('grace')) tell('Note: --grace changes nothing here. An action on one job waits for no grace period.');
  const dump = await openDump(flags, scopeForOneJob(flags), 0);
  if (dump) return Number(!(await show(dryRunIn(action, flags, dump), asText, true)));

  const connection = await connectTo(flags);
  const { client } = connection;
  const ref = refOf(flags, await jobRefOn(connection, flags));
  const { actions, viewer } = actionsOn(connection, flags, scopeForOneJob(flags));
  const request = { ref, action, override: flags.isOn('override'), avoidNode, viewer };

  const plan = await withNamespaceNotes(connection, [ref.namespace], () => actions.preview(request));
  const note = clockNote(client.clock);
  if (note) tell(`Note: ${note}`);
  if (!(await show(plan, asText, isDryRun))) return 1;
  if (
    isDryRun ||
    !(
      flags.isOn('yes') ||
      (await isConfirmed(plan.cluster, plan.confirmByName ? { what: "the job's name", text: ref.name } : undefined))
    )
  ) {
    tell('Nothing was written.');
    return isDryRun ? 0 : 1;
  }
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => void actions.close());
  if (plan.restart && asText) tell('Restarting. This waits until the old pods have stopped.');
  const conclusion = await actions.run(request, { planId: plan.id });
  if (conclusion.is !== 'ran') {
    const { is, plan: newPlan } = conclusion;
    if (is === 'changed') tell('The plan has changed since it was shown. Nothing was written. It is now:');
    else tell(`${newPlan.denied ?? newPlan.reason} Nothing was written.`);
    if (is === 'changed') await show(newPlan, asText, true);
    else if (!asText) await print(asJson(newPlan));
    return 1;
  }
  await print(asText ? describeResult(conclusion.result, ref, clusterFlagsOf(flags)) : asJson(conclusion.result));
  return conclusion.result.outcome === 'done' ? 0 : 1;
}

export const runAgain: Command<keyof typeof RUN_AGAIN_FLAGS> = {
  ...actionCommand('runAgain'),
  flags: RUN_AGAIN_FLAGS,
  run: (flags) => run('runAgain', flags, flags.text('avoid-node')),
};

export function actionCommand(action: ActionName): Command<keyof typeof ACTION_FLAGS> {
  const { slug } = ACTIONS[action];
  return {
    summary: SUMMARIES[action],
    usage: 'KIND/NAME [flags]',
    details: `It shows the plan and asks first. KIND is as for kubectl: tfjob, pytorchjobs, vcjob, jobs.batch.
Exit code 0: done. 1: it does not apply, was declined, did not work, or is unconfirmed. 2: could not tell.

Examples:
  trainwatch ${slug} vcjob/resnet -n vision --dry-run
  trainwatch ${slug} vcjob/resnet -n vision --yes`,
    flags: ACTION_FLAGS,
    run: (flags) => run(action, flags),
  };
}
