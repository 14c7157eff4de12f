import type { Verdict } from '@/lib/judge/judge';

/** Pods belong to a job by their owner, and labels can be missing. A selective read counts only if it leaves no gap. */
export function isEveryPodFound({ subject: { job, children, pods }, reading }: Verdict): boolean {
  const owners = new Set([job, ...children].map((member) => member?.uid));
  return (
    job !== undefined &&
    reading !== undefined &&
    pods.length > 0 &&
    [...children, ...pods].every(({ owner }) => owners.has(owner?.uid)) &&
    reading.model.replicas.every((replica) => replica.pods.length >= replica.wanted)
  );
}
