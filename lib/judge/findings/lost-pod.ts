// A finding may be only what is left of an eviction. The cluster's words for that then belong in it.
import type { FindingCode } from '@/lib/api/findings';
import type { Ms } from '@/lib/model/objects/types';
import { exitInWords } from '@/lib/model/pods';
import type { Reading } from '@/lib/model/subject';
import { departuresOf, FELT_WITHIN, memberFor } from '../diagnosis/departures';
import { evictionInWords } from '../diagnosis/evictions';
import { showsFailure } from '../diagnosis/failures';
import { failureOf, type Member } from '../diagnosis/members';
import type { DatedFinding } from './candidate';

const CAUSED_BY_IT: FindingCode[] = ['running-without-pods', 'replica-out-of-step', 'pod-churn'];
/** They have a cause of their own, and it tells why the job is back at its start. */
const FOLLOW_IT: FindingCode[] = [
  'stuck-transition',
  'policy-not-applied',
  'pods-cannot-start',
  'start-stalled',
  'waiting-in-queue',
];

const lostAt = (member: Member): Ms => failureOf(member)?.at ?? 0;

/** The others cannot do without a leader, so it comes first. Then the last to go does. */
function lastLossIn(members: readonly Member[], since: Ms): string | undefined {
  const lost = members.filter((one) => lostAt(one) >= since).sort((a, b) => lostAt(a) - lostAt(b));
  const evicted = lost.filter((one) => failureOf(one)?.taken);
  const member = evicted.findLast(({ role }) => role === 'leader') ?? evicted.at(-1) ?? lost.at(-1);
  const { taken, exit } = (member && failureOf(member)) ?? {};
  if (member && taken) return `${member.pod.name} ${evictionInWords(taken, [member.pod])}.`;
  return member && exit && `${member.pod.name} exited with code ${exit.code}: ${exitInWords(exit)}.`;
}

export function withLostPod(finding: DatedFinding, reading: Reading): DatedFinding {
  const { code, since, message, evidence = [], pods } = finding;
  const isCaused = CAUSED_BY_IT.includes(code) || (code === 'completion-not-recorded' && reading.model.unknownOutcome);
  if (!isCaused && !FOLLOW_IT.includes(code)) return finding;
  const told = new Set(isCaused ? [] : pods);
  const evicted = reading.subject.pods
    .filter((pod) => showsFailure(pod) && !told.has(pod))
    .map((pod) => memberFor(pod, reading))
    .filter((member) => failureOf(member)?.taken);
  const loss = lastLossIn([...departuresOf(reading), ...evicted], since - FELT_WITHIN);
  if (!loss) return finding;
  return isCaused ? { ...finding, message: `${message} ${loss}` } : { ...finding, evidence: [...evidence, loss] };
}

/** For a job that shows no fault: a live one, or one that its policy may have suspended for that eviction. */
export function recentEviction(reading: Reading): string | undefined {
  const { live, model, context } = reading;
  if (!live && model.state !== 'Suspended') return undefined;
  const isRecent = (member: Member): boolean =>
    live
      ? !context.clock.hasPassed(lostAt(member) + FELT_WITHIN)
      : (model.stateSince ?? Infinity) <= lostAt(member) + FELT_WITHIN;
  return lastLossIn(
    departuresOf(reading).filter((member) => failureOf(member)?.taken && isRecent(member)),
    0,
  );
}
