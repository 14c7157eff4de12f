import type { JobDetail, PodView } from '@/lib/api/jobs';
import { groupAlike, oddOnesFirst } from '@/lib/api/log-choice';
import type { MarkedPhase } from '../ui/marks';

export interface ReplicaType {
  type: string;
  wanted: number;
  pods: PodView[];
}

/** In the job's own order, then any type that only its pods name. */
export function replicaTypes({ replicas, pods }: Pick<JobDetail, 'replicas' | 'pods'>): ReplicaType[] {
  const types = new Map<string, ReplicaType>(replicas.map(({ type, wanted }) => [type, { type, wanted, pods: [] }]));
  for (const pod of pods) {
    if (!types.has(pod.type)) types.set(pod.type, { type: pod.type, wanted: 0, pods: [] });
    types.get(pod.type)?.pods.push(pod);
  }
  return [...types.values()];
}

/** A cloud's nodes all end in the same long domain. An IP address stays whole. */
export function shortNode(node: string): string {
  return /^[^.]*[a-z][^.]*/.exec(node)?.[0] ?? node;
}

export function markOf(pod: PodView): MarkedPhase {
  if (pod.deletionAt) return 'Terminating';
  return pod.phase;
}

/** The phase, then kubectl's word where that says more: `Failed: OOMKilled`. */
export function statusOf({ phase, reason }: PodView): string {
  return !reason || reason === phase || (phase === 'Succeeded' && reason === 'Completed') ? phase : `${phase}: ${reason}`;
}

/** What the pods of one group of `groupAlike` have in common. */
export function describeSort(pod: PodView): string {
  const { exitCode, restarts, superseded } = pod;
  return [statusOf(pod), exitCode && `exit ${exitCode}`, restarts > 0 && 'restarted', superseded && 'earlier attempt']
    .filter(Boolean)
    .join(', ');
}

/** `Exit code 137: ran out of memory` */
export function describeExit(exitCode: number | undefined, meaning: string): string {
  return exitCode === undefined ? meaning.charAt(0).toUpperCase() + meaning.slice(1) : `Exit code ${exitCode}: ${meaning}`;
}

export function shortName(pod: string, job: string): string {
  const rest = (pod.startsWith(`${job}-`) && pod.slice(job.length + 1)) || pod;
  // An Indexed Job's pod is JOB-INDEX-RANDOM.
  return rest.replace(/^(\d+)-([a-z\d]{5})$/, 'index $1 ($2)');
}

const FEW = 3;

/** Why a pod is marked in the grid and the timeline. */
export interface Standout {
  reason: 'blamed' | 'idle';
  words: string;
}

/** The replica that the diagnosis names, and the one whose GPUs alone are idle. */
export function standouts({ diagnosis, gpuUse }: Pick<JobDetail, 'diagnosis' | 'gpuUse'>): Map<string, Standout> {
  const marked = new Map<string, Standout>();
  if (gpuUse?.oddPod) marked.set(gpuUse.oddPod, { reason: 'idle', words: 'GPUs idle' });
  if (diagnosis?.pod) {
    const isGuess = diagnosis.certainty === 'possible' || diagnosis.cause === 'unknown';
    marked.set(diagnosis.pod, { reason: 'blamed', words: isGuess ? 'suspect' : 'at fault' });
  }
  return marked;
}

/** As `oddOnesFirst`, with the replica at fault before all. */
export function markedFirst(job: Pick<JobDetail, 'diagnosis' | 'gpuUse'>, pods: PodView[]): PodView[] {
  const weight = ({ name }: PodView): number => (name === job.diagnosis?.pod ? 2 : Number(name === job.gpuUse?.oddPod));
  return oddOnesFirst(pods).sort((a, b) => weight(b) - weight(a));
}

/** The pods to point out: those that stand out, those that a finding singles out, and those unlike nearly all of their type. */
export function oddPods(job: Pick<JobDetail, 'replicas' | 'pods' | 'findings' | 'diagnosis' | 'gpuUse'>): Set<string> {
  const odd = new Set(standouts(job).keys());
  const singledOut = new Set(job.findings.flatMap(({ pods }) => (pods.length <= FEW ? pods : [])));
  for (const { pods } of replicaTypes(job)) {
    const groups = groupAlike(pods);
    const commonest = groups.at(-1)?.length ?? 0;
    for (const group of groups) {
      const isRare = group.length * 2 <= commonest && group.length <= Math.max(FEW, pods.length / 10);
      for (const { name } of group) if (isRare || (pods.length > FEW && singledOut.has(name))) odd.add(name);
    }
  }
  return odd;
}
