import type { Diagnosis } from '@/lib/api/diagnosis';
import { withEarlier, withRecorded } from './diagnosis/best';
import { diagnose } from './diagnosis/diagnose';
import { messageOf } from '@/lib/util/errors';
import type { Timing } from './findings';
import type { DatedFinding } from './findings/candidate';
import { findingsWithWrapped } from './findings/wrapped';
import type { Ms } from '@/lib/model/objects/types';
import { readSubject, type Subject } from '@/lib/model/subject';
import type { SampledContext, SampledReading } from './reading';

export type Verdict = {
  subject: Subject;
  findings: DatedFinding[];
  diagnosis?: Diagnosis;
  /** From a live view, which remembers the finding that first showed these GPUs as wasted. */
  wastedSince?: Ms;
  /** The uids of their pods. */
  wastedPods?: ReadonlySet<string>;
} & ({ reading: SampledReading; error?: string } | { reading?: undefined; error: string });

const unjudged = (subject: Subject, error: unknown): Verdict => ({ subject, findings: [], error: messageOf(error) });

/** Never throws: a job that cannot be read gets an error of its own, and the others go on. */
export function judge(subject: Subject, context: SampledContext, timing: Timing): Verdict {
  try {
    const reading = readSubject(subject, context);
    const findings = findingsWithWrapped(reading, timing);
    return { subject, reading, findings, diagnosis: withRecorded(withEarlier(diagnose(reading, findings), reading), reading) };
  } catch (error) {
    return unjudged(subject, error);
  }
}

/** A view asks the kind for its plans, which may throw too. That one job is then shown as not judged. */
export function neverThrowing<Rest extends unknown[], View>(
  view: (verdict: Verdict, ...rest: Rest) => View,
): (verdict: Verdict, ...rest: Rest) => View {
  return (verdict, ...rest) => {
    try {
      return view(verdict, ...rest);
    } catch (error) {
      return view(unjudged(verdict.subject, error), ...rest);
    }
  };
}
