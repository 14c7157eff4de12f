// Makes the plan that one person is shown or has confirmed, from a fresh read.
import { LRUCache } from 'lru-cache';
import { holdsAny, planWithoutHidden } from '@/lib/judge/plans/hidden-reasons';
import { READ_LOGS } from '@/lib/access/needs';
import type { Viewer } from '@/lib/access/viewer';
import type { ActionName, Plan } from '@/lib/api/actions';
import type { NamedCluster } from '@/lib/api/clusters';
import type { JobRef } from '@/lib/api/jobs';
import { badRequest, TrainwatchError } from '@/lib/util/errors';
import type { Fleet } from '@/lib/fleet/fleet';
import { CATALOG } from '@/lib/model/kinds/catalog';
import type { Verdict } from '@/lib/judge/judge';
import { PODS } from '@/lib/model/objects/resources';
import { decisionFor } from '@/lib/judge/plans/decide';
import { POD_LOGS } from '@/lib/judge/signals';
import type { Subject } from '@/lib/model/subject';
import { joined } from '@/lib/util/words';
import type { FreshRead, FreshReader } from './fresh-read';
import type { LogSight } from './log-sight';
import { planFor } from './plan';
import type { FreshPlan } from './runner';

const TRIES = 3;
const PLANS_REMEMBERED = 5000;

export interface ActionRequest {
  ref: JobRef;
  action: ActionName;
  override: boolean;
  /** For Run Again: the node to keep the copy off. */
  avoidNode?: string;
  viewer: Viewer;
  /** For automatic clean-up: its name in the audit. */
  policy?: string;
  /** For a job that was chosen by a rule: why the rule no longer holds for the job as freshly read. */
  objection?(verdict: Verdict): string | undefined;
}

/** Pods belong to a job by their owner, and labels can be missing. A selective read counts only if it leaves no gap. */
function isEveryPodFound({ subject: { job, children, pods }, reading }: Verdict): boolean {
  const owners = new Set([job, ...children].map((member) => member?.uid));
  return (
    job !== undefined &&
    reading !== undefined &&
    pods.length > 0 &&
    [...children, ...pods].every(({ owner }) => owners.has(owner?.uid)) &&
    reading.model.replicas.every((replica) => replica.pods.length >= replica.wanted)
  );
}

function checkAvoidNode({ action, avoidNode }: ActionRequest): void {
  if (avoidNode === undefined) return;
  if (action !== 'runAgain') throw badRequest('Only Run Again can keep pods off a node.');
  if (avoidNode.length > 253 || !avoidNode.split('.').every((part) => /^[a-z0-9]([a-z0-9-]*[a-z0-9])?$/.test(part)))
    throw badRequest("The node to avoid must be a node's name, such as gpu-57.");
}

export class Planner {
  /** By plan id: the resources that could not be listed when it was shown. */
  private readonly refusedWhenShown = new LRUCache<string, string[]>({ max: PLANS_REMEMBERED });

  constructor(
    private readonly reader: FreshReader,
    private readonly place: NamedCluster,
    private readonly logs: LogSight,
  ) {}

  /** With `confirmedId`, the plan is about to run, and the rights are reviewed again. */
  async plan(request: ActionRequest, user: string, confirmedId?: string): Promise<FreshPlan> {
    const { ref, action, override, viewer } = request;
    const own = CATALOG.listedAs(ref.resource);
    for (const resource of [own, PODS.resource]) await viewer.require({ verb: 'list', resource }, ref.namespace);
    // Its plan shows the manifest.
    const mayCopy = action === 'runAgain' && CATALOG.kindOf(ref.resource) !== undefined;
    if (mayCopy) await viewer.require({ verb: 'get', resource: ref.resource }, ref.namespace);
    checkAvoidNode(request);
    // The objects are read after the logs, so that they are fresh for the write.
    const withLogs = await this.withLogs(request);
    for (let tries = 0; tries < TRIES; tries += 1) {
      const read = await this.read(request, confirmedId !== undefined);
      const needsOriginal = mayCopy && read.after.job !== undefined;
      const original = needsOriginal ? await this.reader.originalOf(read, request.avoidNode) : undefined;
      if (needsOriginal && !original) continue;
      const judge = (subject: Subject, hidden?: string[]): Verdict => read.fleet.judge(subject, { user, hidden, original });
      const hidden = await viewer.hiddenFor(read.after.kind, ref.namespace);
      const isSameJob = withLogs?.subject.job?.uid === read.after.job?.uid;
      const seen =
        (isSameJob && withLogs) || (action === 'restart' || action === 'runAgain' ? judge(read.after, hidden) : undefined);
      const planned = planFor(action, judge(read.after), override, this.place, seen);
      if (planFor(action, judge(read.before), override, this.place, seen).plan.id !== planned.plan.id) continue;

      if (confirmedId === undefined) this.refusedWhenShown.set(planned.plan.id, read.refused);
      const denied =
        request.objection?.(planned.verdict) ??
        this.lostRight(request, read, planned.plan, confirmedId) ??
        (await viewer.denial(planned.rights, ref.namespace, confirmedId !== undefined));
      const steps = planned.decision.offered ? planned.decision.recipe.steps : [];
      const plan = holdsAny(read.after, hidden)
        ? planWithoutHidden(planned.plan, steps, decisionFor(action, judge(read.after, hidden), override).reason, hidden)
        : planned.plan;
      const readAgain: FreshPlan['readAgain'] = (part) => read.again(part).then((subject) => subject && judge(subject));
      const losesLogs = !denied && plan.pods.length + plan.podsRemovedByOperator.length > 0;
      // With the person's own credentials, only a review of those can tell.
      const areLogsHidden = hidden.includes(POD_LOGS) || (losesLogs && (await viewer.denial([READ_LOGS], ref.namespace)));
      return {
        ...planned,
        plan: { ...plan, denied, logsHidden: areLogsHidden ? true : undefined },
        readAgain,
        remains: read.remains,
      };
    }
    throw new TrainwatchError('unsettled', 'The job keeps changing while it is read. Try again in a moment.', 503);
  }

  private async withLogs({ ref, action, viewer }: ActionRequest): Promise<Verdict | undefined> {
    const kind = CATALOG.kindOf(ref.resource);
    if (!kind || (action !== 'restart' && action !== 'runAgain')) return undefined;
    const readFleet = async (): Promise<Fleet> => (await this.reader.read(ref, 'namespace', false)).fleet;
    return this.logs.of(ref, await viewer.hiddenFor(kind, ref.namespace), readFleet);
  }

  /** A pod that Clean Up misses only stays. One that another action misses could make it unsafe, so those list the namespace. */
  private async read({ ref, action }: ActionRequest, isConfirmed: boolean): Promise<FreshRead> {
    if (action === 'cleanUp') {
      const read = await this.reader.read(ref, 'selective', isConfirmed);
      if (read.search === 'namespace' || isEveryPodFound(read.fleet.judge(read.after))) return read;
    }
    return this.reader.read(ref, 'namespace', isConfirmed);
  }

  /** A plan also changes when some of the job's objects can no longer be read. The job is not the cause then. */
  private lostRight({ viewer }: ActionRequest, { refused }: FreshRead, plan: Plan, confirmedId?: string): string | undefined {
    const refusedThen = confirmedId === undefined || confirmedId === plan.id ? undefined : this.refusedWhenShown.get(confirmedId);
    const lost = refusedThen ? refused.filter((resource) => !refusedThen.includes(resource)) : [];
    if (lost.length === 0) return undefined;
    return `${viewer.person ? "Trainwatch's own account has" : 'You have'} lost the right to list ${joined(lost)} in this namespace.`;
  }
}
