import * as z from 'zod';
import { Actions } from '@/lib/actions/actions';
import { ACTION_NAMES, actionBySlug, ACTIONS, type ActionName, type Plan } from '@/lib/api/actions';
import type { JobRef } from '@/lib/api/jobs';
import { badRequest, TrainwatchError } from '@/lib/util/errors';
import { planInDump } from '../../dump-plan';
import { commandFor, planInWords } from '../../plan-text';
import { attemptOn } from '../../sources';
import { handle } from '../../table';
import { goneInWords } from '../deleted';
import { locate, type Located } from '../locate';
import type { Section } from '../reply';
import { JOB, optionalText, tool } from '../tool';
import { replyFrom, variablesLeadingTo, type Visit } from '../visit';

const MOST_LINES = 30;

type Live = Located & { is: 'live' };

interface Asked {
  action: ActionName;
  override: boolean;
  avoidNode?: string;
}

async function planOf(visit: Visit, { source, fleet, subject, row }: Live, asked: Asked): Promise<Plan> {
  if (!('connection' in fleet)) return planInDump(asked.action, fleet, subject, asked.override);
  const ref: JobRef = { namespace: row.namespace, resource: row.resource, name: row.name, orphans: row.state === 'Deleted' };
  const actions = new Actions(fleet.connection, visit.question.scope, source.place, () => {});
  const plan = await attemptOn(source, actions.preview({ ...asked, ref, viewer: visit.viewerOf(source) }));
  if (plan instanceof TrainwatchError) throw plan;
  return plan;
}

function commandOf(visit: Visit, { source, row }: Live, { action, override, avoidNode }: Plan): string {
  const command = commandFor(action, handle(row), row.namespace, [
    ...visit.flagsLeadingTo(source),
    ...(row.state === 'Deleted' ? ['--orphans'] : []),
    ...(override ? ['--override'] : []),
    ...(avoidNode ? [`--avoid-node=${avoidNode}`] : []),
  ]);
  return [...variablesLeadingTo(source), command].join(' ');
}

/** A copy's manifest may hold secrets, and a step's kubectl command would skip the checks that the action makes as it runs. */
function sectionsOf(plan: Plan): Section[] {
  const steps = plan.steps.map((step) => ({ ...step, command: '' }));
  const { head, sections, end } = planInWords({ ...plan, steps, copy: plan.copy && { ...plan.copy, manifest: '' } });
  return [
    { title: 'Plan', items: [...head, ...end] },
    ...sections.map(([title, lines]) => ({ title, items: lines.slice(0, MOST_LINES), total: lines.length })),
  ];
}

export const planAction = tool({
  name: 'plan_action',
  title: "Show an action's plan",
  description:
    'Shows what an action would do to a job: whether it applies, its writes, the pods that it would delete and the GPUs that it would free. It changes nothing. It gives the command with which the user can do it.',
  input: {
    ...JOB,
    action: z.enum(ACTION_NAMES.map((action) => ACTIONS[action].slug)).describe('explain_job says which ones apply.'),
    override: z.boolean().default(false).describe("Plan against the job's own rule or policy, where that is safe."),
    avoid_node: optionalText('For run-again: the node to keep the copy off.'),
  },
  async answer({ job, action: slug, override, avoid_node: avoidNode }, visit) {
    const action = actionBySlug(slug);
    if (!action) throw badRequest(`There is no action ${slug}.`);
    const found = await locate(visit, job);
    if (found.is === 'deleted') throw badRequest(`${found.row.id} is ${goneInWords(found.row)}, so no action applies to it.`);
    const plan = await planOf(visit, found, { action, override, avoidNode: avoidNode || undefined });
    const refusal = [
      ...(plan.offered ? [] : [`${ACTIONS[action].label} does not apply to ${found.row.id}. ${plan.reason}`]),
      ...(!plan.offered && plan.overridable ? ['override=true would plan it anyway.'] : []),
      ...(plan.offered && plan.denied ? [plan.denied] : []),
    ];
    const canRun = refusal.length === 0 && found.source.connection !== undefined;
    const reply = replyFrom(found.standings, [
      { title: 'It cannot be run', items: refusal },
      ...(plan.offered ? sectionsOf(plan) : []),
      { title: 'Command', items: canRun ? [commandOf(visit, found, plan)] : [] },
    ]);
    const next = canRun ? ' The user can run the command in a terminal. It shows the plan again, and asks before it writes.' : '';
    return { ...reply, remarks: [`Nothing was changed.${next}`, ...(reply.remarks ?? [])] };
  },
});
