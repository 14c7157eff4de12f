// Which of a job's logs are worth reading, in order.
import { firstFailureOf } from '@/lib/judge/diagnosis/first-failure';
import { oddPodOf } from '@/lib/judge/diagnosis/gpu-use';
import { failureOf, logTargetOf, membersOf, reportersIn, type Member } from '@/lib/judge/diagnosis/members';
import type { PodLog } from '@/lib/judge/diagnosis/samples';
import { statementsOf } from '@/lib/judge/diagnosis/statements';
import type { Verdict } from '@/lib/judge/judge';
import type { Ms } from '@/lib/model/objects/types';
import type { Range, TailRequest } from '@/lib/sources/logs/log-reader';
import { groupBy } from '@/lib/util/collections';

export const MAX_PODS = 64;
const TAIL: Range = { lines: 1000, bytes: 512 * 1024 };
/** A launcher's log holds every rank's last lines, and a reporter's the job's earlier pauses. */
const LONG_TAIL: Range = { lines: 5000, bytes: 2 * 1024 * 1024 };

function likenessOf(member: Member): string {
  const { exit, taken } = failureOf(member) ?? {};
  return [member.role, member.pod.phase, exit?.code, exit?.reason, taken?.reason].join();
}

/**
 * The launcher, whose log holds every rank's; the pod that is blamed or failed first; the reporters; those that a log names; and
 * then each sort of pod in turn, the rarest first. Within a sort the first and the last to end lead, as a rank that hangs ends last.
 */
export function tailsToRead(verdict: Verdict, tails: readonly PodLog[] = [], mostPods = MAX_PODS): TailRequest[] {
  const { reading, diagnosis } = verdict;
  if (!reading) return [];
  const members = membersOf(reading, tails);
  const blamed = diagnosis?.pod ?? (diagnosis && firstFailureOf(verdict)?.pod) ?? oddPodOf(reading)?.name;
  const endOf = (member: Member): Ms => failureOf(member)?.at ?? 0;
  const places = [...groupBy(members, likenessOf).values()]
    .sort((a, b) => a.length - b.length)
    .flatMap((sort) =>
      sort
        .sort((a, b) => endOf(a) - endOf(b))
        .map((member, index) => ({ member, place: Math.min(index, 3 * (sort.length - index) - 2) })),
    );
  const reporters = reportersIn(members);
  const named = statementsOf(members, reading).flatMap(({ names }) => names ?? []);
  const ordered = new Set([
    ...reporters.filter(({ role }) => role === 'launcher'),
    ...members.filter(({ pod }) => pod.name === blamed),
    ...reporters,
    ...[...new Set(named)].sort((a, b) => Number(a.log !== undefined) - Number(b.log !== undefined)).slice(0, mostPods / 4),
    ...places.sort((a, b) => a.place - b.place).map(({ member }) => member),
  ]);
  const present = new Set(reading.subject.pods);
  return [...ordered]
    .flatMap((member) => {
      const target = present.has(member.pod) ? logTargetOf(member) : undefined;
      return target ? { target, range: reporters.includes(member) ? LONG_TAIL : TAIL } : [];
    })
    .slice(0, mostPods);
}
