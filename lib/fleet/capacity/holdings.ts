// What each pod holds, and to what use.
import type { JobSummary } from '@/lib/api/jobs';
import { parseJobId } from '@/lib/api/paths';
import { IDLE_USE } from '@/lib/judge/diagnosis/gpu-use';
import { wastedPodsOf } from '@/lib/judge/views/summary';
import type { Holding, Party } from '@/lib/model/capacity/holding';
import type { Pod } from '@/lib/model/objects/types';
import { isNotTerminating, isRunning, nodeLossOf, occupiesNode } from '@/lib/model/pods';
import { IDLE_FOR } from '@/lib/model/samples';
import { idOf } from '@/lib/model/subject';
import type { BoardRow } from '../board/transitions';
import { keyOf } from '../store/graph';
import type { Parties } from './parties';
import type { Surveyed } from './surveyed';

const wastedIn = new WeakMap<BoardRow, ReadonlySet<string>>();

/** A job is judged for this only where part of it is wasted, and then once for each state of its row. */
function wasteTestFor(fleet: Surveyed, row: BoardRow): (pod: Pod) => boolean {
  const { id, gpusWasted, gpusHeld } = row.summary;
  if (gpusWasted === 0 || gpusWasted === gpusHeld) return () => gpusWasted > 0;
  const ref = wastedIn.has(row) ? undefined : parseJobId(id);
  const verdict = ref && fleet.verdictOf(ref);
  if (verdict) wastedIn.set(row, new Set(wastedPodsOf(verdict).map(({ uid }) => uid)));
  return ({ uid }) => wastedIn.get(row)?.has(uid) ?? false;
}

const isAtWork = (pod: Pod): boolean =>
  isRunning(pod) && isNotTerminating(pod) && !pod.containers.some(({ init, state }) => !init && state === 'waiting');

function useIn({ state, error, knownByPods, progress, deletionAt }: JobSummary, pod: Pod): Holding['use'] {
  // A workload of no job kind may as well serve a model, or be somebody's shell.
  if (error || (knownByPods && !progress) || nodeLossOf(pod)) return 'others';
  if (!isAtWork(pod) || deletionAt) return 'startingOrStopping';
  // A job that is over may keep pods on purpose, or for a moment.
  if (state === 'Succeeded' || state === 'Failed' || state === 'Deleted' || state === 'Unknown') return 'others';
  return state === 'Running' ? 'training' : 'startingOrStopping';
}

/** As for `gpus-idle`: a server between two requests is not idle. */
function isAtRest(fleet: Surveyed, pod: Pod): boolean | undefined {
  const use = fleet.gpuUseOf(pod);
  return use && (use.peak ?? 1) <= IDLE_USE && (pod.startedAt ?? Infinity) <= fleet.now() - IDLE_FOR;
}

export function holdingsIn(fleet: Surveyed, parties: Parties): Holding[] {
  const { graph, subjects } = fleet.store;
  const holdings: Holding[] = [];
  /** Of pods and of claims, which pods can share. */
  const seen = new Set<string>();
  const add = (pod: Pod, party: Party, use: Holding['use']): void => {
    const { node = '', gpuResource, draResource, requests, claimed = [] } = pod;
    const isIdle = use === 'others' ? isAtRest(fleet, pod) : undefined;
    // No spread here: it is many times slower, and this runs for every pod.
    const hold = (gpus: number, resource?: string, isFromNode = false): unknown =>
      gpus > 0 && holdings.push({ party, use, node, resource, isFromNode, gpus, requests, isIdle });
    hold(
      claimed.reduce((own, claim) => own - claim.gpus, pod.gpus),
      gpuResource ?? draResource,
      gpuResource !== undefined,
    );
    for (const { uid, gpus } of claimed) {
      if (!seen.has(uid)) hold(gpus);
      seen.add(uid);
    }
    seen.add(pod.uid);
  };
  for (const row of fleet.rows.values()) {
    const { summary } = row;
    if (summary.nodes === undefined) continue;
    const pods = subjects.at(keyOf(summary.namespace, summary)).find((subject) => idOf(subject) === summary.id)?.pods ?? [];
    const [party, isWasted] = [parties.ofRow(row), wasteTestFor(fleet, row)];
    for (const pod of pods)
      if (pod.gpus > 0 && occupiesNode(pod)) add(pod, party, isWasted(pod) ? 'wasted' : useIn(summary, pod));
  }
  for (const found of graph.all()) {
    if (found.is !== 'pod' || seen.has(found.uid) || !occupiesNode(found)) continue;
    const pod = graph.hardware.withClaims(found);
    if (pod.gpus > 0) add(pod, parties.ofHolder(pod), 'others');
  }
  return holdings;
}
