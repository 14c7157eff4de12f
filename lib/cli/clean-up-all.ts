// `trainwatch clean-up --all`
import type { Fleet } from '@/lib/fleet/fleet';
import { listCluster } from '@/lib/fleet/listed-fleet';
import pLimit from 'p-limit';
import { planFor } from '@/lib/actions/plan';
import type { ActionRequest } from '@/lib/actions/planner';
import { savedLogsInWords, type ActionResult, type Plan } from '@/lib/api/actions';
import { codesWhere, FINDING_CODES } from '@/lib/api/findings';
import { jobId } from '@/lib/api/paths';
import { messageOf, TrainwatchError } from '@/lib/util/errors';
import type { Verdict } from '@/lib/judge/judge';
import { decisionFor } from '@/lib/judge/plans/decide';
import { isKept, keepEndedAt } from '@/lib/judge/plans/keep';
import { hasNotEnded } from '@/lib/model/pods';
import { idOf, type Subject } from '@/lib/model/subject';
import { counted } from '@/lib/util/words';
import { asJson, paint, plain, print, tell } from '@/lib/util/terminal';
import { BEYOND_POLICY, whyPlanNotInBulk } from '@/lib/judge/triage/offers';
import { ACTION_FLAGS, actionCommand } from './act';
import { actionsOn, isConfirmed, modeOf } from './acting';
import { notesOnMissing } from './check-cluster';
import { connectTo, nameOf, graceOf, namespacesOrOwn, openDump, scopeOf, selectorOf } from './common';
import { strict, usageError, type Flags } from './flags';
import { describePlan } from './plan-text';
import type { Command } from './program';

const AT_ONCE = 4;

const FILTERS = strict({
  finding: { value: 'CODE', repeats: true, help: 'With --all: only jobs that have this finding.', noVariable: true },
  'older-than': { value: 'DURATION', help: 'With --all: only jobs whose finding is at least this old.', noVariable: true },
  selector: { value: 'SELECTOR', short: 'l', repeats: true, help: 'With --all: only jobs with these labels.', noVariable: true },
});

const FLAGS = {
  all: { help: 'Every job that has pods to clean up. --override adds the running pods that policies keep.', noVariable: true },
  ...FILTERS,
  ...ACTION_FLAGS,
};

type AllFlags = Flags<keyof typeof FLAGS>;

interface Entry {
  job: string;
  plan?: Plan;
  leftOut?: string;
  result?: ActionResult;
  /** It should have been cleaned up, and was not. */
  problem?: string;
}

function filterOf(flags: AllFlags): (verdict: Verdict, now: number) => boolean {
  const codes = flags.words('finding');
  const unknown = codes.find((code) => !FINDING_CODES.some((known) => known === code));
  if (unknown !== undefined) throw usageError(`"${unknown}" is not a finding. The codes are ${FINDING_CODES.join(', ')}.`);
  const ageMs = flags.text('older-than') === undefined ? undefined : flags.durationMs('older-than', '0');
  const hasLabels = selectorOf(flags);
  const needsFinding = codes.length > 0 || ageMs !== undefined || flags.text('grace') !== undefined;
  const wanted: string[] = codes.length > 0 ? codes : codesWhere(({ leavesPods }) => leavesPods);
  return ({ subject: { job }, findings }, now) => {
    const isOldEnough = (since: number): boolean => now - Math.max(since, job && ageMs ? keepEndedAt(job) : 0) >= (ageMs ?? 0);
    const hasFinding = findings.some(({ code, since }) => wanted.includes(code) && isOldEnough(since));
    return (hasFinding || !needsFinding) && hasLabels(job?.allLabels ?? {});
  };
}

const KEPT = 'It has the annotation trainwatch/keep.';

/** While the confirmation waits, someone may press Keep, change a label, or replace the job. */
function objectionTo(chosen: Subject, flags: AllFlags): ActionRequest['objection'] {
  return ({ subject: { job } }) => {
    if (!job || job.uid !== chosen.job?.uid) return 'The job was deleted or replaced.';
    if (!selectorOf(flags)(job.allLabels)) return 'Its labels no longer match.';
    if (isKept(job)) return KEPT;
    return keepEndedAt(job) === keepEndedAt(chosen.job) ? undefined : 'It was kept since it was chosen.';
  };
}

function whyLeftOut(verdict: Verdict, override: boolean): string | undefined {
  const { job } = verdict.subject;
  if (!job) return 'Orphans may still be training. Name them, with --orphans.';
  if (isKept(job)) return KEPT;
  const decision = decisionFor('cleanUp', verdict, true);
  if (decision.offered && decision.isOverride && !decision.onlyBeyondPolicy && !decisionFor('cleanUp', verdict).offered)
    return 'Its pods may still do useful work. Name it, with --override.';
  return override || decisionFor('cleanUp', verdict).offered
    ? undefined
    : 'Its policy keeps its pods. --override would delete them.';
}

/** The jobs that Clean Up has work in, and whether each plan is an override. */
function candidatesIn(fleet: Fleet, flags: AllFlags): { verdict: Verdict; override: boolean; leftOut?: string }[] {
  const matches = filterOf(flags);
  return fleet
    .subjects()
    .sort((a, b) => (idOf(a) < idOf(b) ? -1 : 1))
    .map((subject) => fleet.judge(subject, { user: 'a person' }))
    .filter((verdict) => matches(verdict, fleet.now()))
    .flatMap((verdict) => {
      const forced = decisionFor('cleanUp', verdict, true);
      const hasWork = decisionFor('cleanUp', verdict).offered || (forced.offered && forced.pods.some(hasNotEnded));
      const override = flags.isOn('override') && forced.offered && forced.onlyBeyondPolicy === true;
      return hasWork ? { verdict, override, leftOut: whyLeftOut(verdict, override) } : [];
    });
}

async function showPlans(entries: Entry[], where: string): Promise<Plan[]> {
  const plans = entries.flatMap(({ plan }) => plan ?? []);
  const pods = plans.flatMap((plan) => plan.pods).length;
  const gpus = plans.reduce((sum, { gpusFreed }) => sum + gpusFreed, 0);
  const others = entries.flatMap(({ job, leftOut, problem }) =>
    (leftOut ?? problem) ? plain(`Left out: ${job}. ${leftOut ?? problem}`) : [],
  );
  const total = `${counted(plans.length, 'job')} ${where}: this deletes ${counted(pods, 'pod')} and frees ${counted(gpus, 'GPU')}.`;
  await print([...plans.map((plan) => `${describePlan(plan)}\n`), ...others, paint('bold', total)].join('\n'));
  return plans;
}

async function cleanUpAll(flags: AllFlags): Promise<number> {
  if (flags.positionals.length > 0 || flags.isOn('orphans')) throw usageError('--all takes no job, and never removes orphans.');
  const { asText, isDryRun } = modeOf(flags);
  if (flags.isGiven('namespace') && flags.isOn('all-namespaces')) throw usageError('Give -n or -A, but not both.');
  filterOf(flags);
  const finish = async (entries: Entry[]): Promise<number> => {
    if (!asText) await print(asJson({ jobs: entries }));
    return Number(entries.some(({ problem }) => problem));
  };

  const dump = await openDump(flags);
  if (dump) {
    if (!isDryRun) throw usageError('A dump cannot be written to. Add --dry-run to see the plans.');
    const entries = candidatesIn(dump, flags).map(({ verdict, override, leftOut }): Entry => {
      const plan = leftOut ? undefined : planFor('cleanUp', verdict, override, { cluster: dump.name }).plan;
      return { job: idOf(verdict.subject), plan, leftOut };
    });
    if (asText) await showPlans(entries, `in ${plain(dump.name)}`);
    return finish(entries);
  }

  const connection = await connectTo(flags);
  const namespaces = namespacesOrOwn(flags, connection);
  const fleet = await listCluster(connection, { ...scopeOf(flags), namespaces, graceMs: graceOf(flags) });
  const { problem, notes } = fleet.sync();
  if (problem) throw new TrainwatchError('no-answer', `${problem} Nothing was written.`);
  for (const note of [...notes, ...(await notesOnMissing(connection, namespaces))]) tell(`Note: ${note}`);

  const { actions, viewer } = actionsOn(connection, flags);
  const planned = await pLimit(AT_ONCE).map(candidatesIn(fleet, flags), async ({ verdict: { subject }, override, leftOut }) => {
    const ref = { namespace: subject.namespace, resource: subject.kind.resource, name: subject.name, orphans: !subject.job };
    const request = { ref, action: 'cleanUp', override, viewer, objection: objectionTo(subject, flags) } as const;
    const entry: Entry = { job: jobId(ref), leftOut };
    try {
      const plan = leftOut ? undefined : await actions.preview(request);
      const why = plan && whyPlanNotInBulk(plan);
      Object.assign(entry, plan?.denied ? { problem: plan.denied } : why ? { leftOut: why } : { plan });
    } catch (error) {
      entry.problem = `No plan could be made. ${messageOf(error)}`;
    }
    return { entry, request };
  });
  const entries = planned.map(({ entry }) => entry);
  if (asText) await showPlans(entries, namespaces.length > 0 ? `in ${namespaces.join(', ')}` : 'in all namespaces');
  if (isDryRun || !entries.some(({ plan }) => plan)) {
    tell('Nothing was written.');
    return finish(entries);
  }
  const isBeyondPolicy = entries.some(({ plan }) => plan?.override);
  if (isBeyondPolicy) tell("This goes beyond the jobs' policy: it deletes running pods that the policy keeps.");
  if (
    !flags.isOn('yes') &&
    !(await isConfirmed(nameOf(flags, connection), isBeyondPolicy ? { what: 'the words', text: BEYOND_POLICY } : undefined))
  ) {
    tell('Nothing was written.');
    return 1;
  }

  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => void actions.close());
  await pLimit(AT_ONCE).map(planned, async ({ entry, request }) => {
    if (!entry.plan) return;
    try {
      const conclusion = await actions.run(request, { planId: entry.plan.id });
      if (conclusion.is === 'ran') entry.result = conclusion.result;
      else entry.problem = `${conclusion.plan.denied ?? 'The job has changed.'} Nothing was written.`;
    } catch (error) {
      entry.problem = messageOf(error);
    }
    if (entry.result?.logs?.detail) tell(plain(`${entry.job}: ${savedLogsInWords(entry.result.logs)}`));
    if (entry.result && entry.result.outcome !== 'done') entry.problem = entry.result.message;
    if (asText)
      await print(paint(entry.problem ? 'red' : 'green', plain(`${entry.job}: ${entry.problem ?? entry.result?.message}`)));
  });
  return finish(entries);
}

const one = actionCommand('cleanUp');

export const cleanUp: Command<keyof typeof FLAGS> = {
  ...one,
  usage: 'KIND/NAME | --all [flags]',
  details: `${one.details}
  trainwatch clean-up --all -n vision --older-than 30m --dry-run
  trainwatch clean-up --all -l team=vision --finding pods-kept-by-policy --override`,
  flags: FLAGS,
  run: (flags) => {
    if (flags.isOn('all')) return cleanUpAll(flags);
    if (flags.list('finding').length > 0 || flags.text('older-than') !== undefined || flags.isGiven('selector'))
      throw usageError('--finding, --older-than and --selector need --all.');
    return one.run(flags);
  },
};
