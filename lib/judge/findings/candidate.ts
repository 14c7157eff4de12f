import { mapDefined } from '@/lib/util/collections';
import type { FindingCode } from '@/lib/api/findings';
import type { Observation } from '@/lib/model/job';
import type { Ms, Pod } from '@/lib/model/objects/types';
import type { Reading } from '@/lib/model/subject';
import { MINUTE } from '@/lib/model/time';
import { kubectl } from '@/lib/util/words';

/** Something counts as a loop if it happened this often, and the last time was this recent. */
export const REPEATS = 3;
export const RECENTLY = 10 * MINUTE;

/** A finding whose condition holds now. It counts once it has lasted past the grace period. */
export interface Candidate extends Omit<Observation, 'what'> {
  code: FindingCode;
  message: string;
  rule: string;
  nextStep: string;
  /** For a finding that wastes GPUs: the pods that do no work, where they are not `pods`. */
  idle?: Pod[];
  nodes?: string[];
  /** It counts only after this long, where that is more than the grace period. */
  patienceMs?: number;
  /** In place of the grace period, where no operator is waited for. */
  ownGraceMs?: number;
  /** For what has no timestamp: it began by then, however late it is first seen. */
  notAfter?: Ms;
  /** For a finding from logs or GPU samples: when they were read, and the containers' runs that they are about. */
  sample?: { at: Ms; runs: readonly string[] };
  /** Nothing shows it now, and nothing has shown its end. */
  lastSeenAt?: Ms;
}

export interface DatedFinding extends Candidate {
  since: Ms;
  unconfirmed?: boolean;
}

export type Rule = (reading: Reading) => Candidate | undefined;

export function saidState({ model }: Reading): string {
  return model.phase ?? model.state;
}

export function describeJob({ subject }: Reading): string {
  // Its top may be no object.
  const [pod] = subject.kind.knownByPods ? subject.pods : [];
  return kubectl(subject.namespace, 'describe', ...(pod ? [`pod/${pod.name}`] : [subject.kind.resource, subject.name]));
}

export function aboutPod(verb: string, pods: readonly Pod[], ...flags: string[]): string | undefined {
  return pods[0] && kubectl(pods[0].namespace, verb, `pod/${pods[0].name}`, ...flags);
}

export function nodesOf(pods: readonly Pod[]): string[] {
  return [...new Set(mapDefined(pods, ({ node }) => node))].sort();
}
