import type { JobSummary, PodPhase, ReplicaSummary } from '@/lib/api/jobs';

export type Tally = [phase: PodPhase | 'Missing', count: number][];

const PHASE_ORDER: PodPhase[] = ['Succeeded', 'Running', 'Pending', 'Unknown', 'Failed'];

/** Only a job that runs here, and whose pods we can see, has missing pods. */
export function tallyPods(job: JobSummary, { phases, wanted }: ReplicaSummary): Tally {
  const tally: Tally = PHASE_ORDER.flatMap((phase): Tally => (phases[phase] ? [[phase, phases[phase]]] : []));
  const missing = wanted - tally.reduce((sum, [, count]) => sum + count, 0);
  const expectsPods = ['Pending', 'Running', 'Restarting', 'Unknown'].includes(job.state) && !job.error && hasPods(job);
  return expectsPods && missing > 0 ? [...tally, ['Missing', missing]] : tally;
}

export function hasPods(job: JobSummary): boolean {
  return job.replicas.some(({ phases }) => Object.keys(phases).length > 0);
}

/** `Launcher: 1 Succeeded; Worker: 3 Running, 1 Missing` */
export function describePods(job: JobSummary): string {
  return job.replicas
    .map((replica) => {
      const counts = tallyPods(job, replica).map(([phase, count]) => `${count} ${phase}`);
      return `${replica.type}: ${counts.join(', ') || 'no pods'}${replica.terminating ? ` (${replica.terminating} terminating)` : ''}`;
    })
    .join('; ');
}
