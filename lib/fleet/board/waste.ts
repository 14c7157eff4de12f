// One finding can follow another on the same idle pods, as when a stuck job is completed and its workers stay. It is one waste.
import type { DatedFinding } from '@/lib/judge/findings';
import type { Verdict } from '@/lib/judge/judge';
import type { Ms } from '@/lib/model/objects/types';
import { gpusHeldBy, hasNotEnded, isTerminating } from '@/lib/model/pods';
import { earliest } from '@/lib/model/time';

export interface Waste {
  /** The uids of the pods that were shown to do no work. */
  pods: ReadonlySet<string>;
  /** Undefined if they hold no GPUs. */
  since?: Ms;
}

export function continuesWaste({ idle = [] }: DatedFinding, waste: Waste | undefined): boolean {
  return waste !== undefined && idle.some(({ uid }) => waste.pods.has(uid));
}

/** `shown` has only the findings that the row shows. */
export function wasteAfter(shown: Verdict, before: Waste | undefined): Waste | undefined {
  const { findings, reading, subject } = shown;
  const idle = findings.flatMap((finding) => finding.idle ?? []);
  if (idle.length === 0) {
    if (!before) return undefined;
    // The pods of a live job may be back at work, unless they are stopping. Those of a job that has ended are not.
    const left = subject.pods.filter(
      (pod) => before.pods.has(pod.uid) && hasNotEnded(pod) && (!reading?.live || isTerminating(pod)),
    );
    return left.length > 0 ? { ...before, pods: new Set(left.map(({ uid }) => uid)) } : undefined;
  }
  const dates = findings.filter((finding) => gpusHeldBy(finding.idle ?? []) > 0).map(({ since }) => since);
  const firstDate = findings.some((finding) => continuesWaste(finding, before)) ? before?.since : undefined;
  const stopping = before ? subject.pods.filter((pod) => isTerminating(pod) && before.pods.has(pod.uid)) : [];
  return {
    pods: new Set([...idle, ...stopping].map(({ uid }) => uid)),
    since: dates.length > 0 ? earliest([firstDate, ...dates]) : undefined,
  };
}
