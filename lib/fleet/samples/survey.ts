// One reading of the ends of many pods' logs, after a failure or a long pause.
import { groupBy } from '@/lib/util/collections';
import { digestLog } from '@/lib/judge/diagnosis/log/digest';
import type { UserPattern } from '@/lib/judge/diagnosis/log/user-pattern';
import { failureOf, logTargetOf, reportersIn, type Member } from '@/lib/judge/diagnosis/members';
import type { PodLog } from '@/lib/judge/diagnosis/samples';
import type { LogTarget } from '@/lib/model/samples';
import { statementsOf } from '@/lib/judge/diagnosis/statements';
import { messageOf } from '@/lib/util/errors';
import type { Ms } from '@/lib/model/objects/types';
import type { Reading } from '@/lib/model/subject';
import { narrower, type Range, type ReadLog } from '@/lib/sources/logs/read-log';

const MAX_PODS = 64;
const TAIL: Range = { lines: 1000, bytes: 512 * 1024 };
/** A launcher's log holds every rank's last lines, and a reporter's the job's earlier pauses. */
const LONG_TAIL: Range = { lines: 5000, bytes: 2 * 1024 * 1024 };

export interface Request {
  target: LogTarget;
  range: Range;
}

function likenessOf(member: Member): string {
  const { exit, taken } = failureOf(member) ?? {};
  return [member.role, member.pod.phase, exit?.code, exit?.reason, taken?.reason].join();
}

/**
 * The most relevant logs: the reporters, the pods that a log names or the diagnosis blames, and then each sort of pod in turn,
 * the rarest first. Within a sort the first and the last to end lead, as a rank that hangs ends last.
 */
export function requestsFor(
  members: readonly Member[],
  reading: Reading,
  blamed: readonly (string | undefined)[],
  mostPods = MAX_PODS,
): Request[] {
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
    ...reporters,
    ...members.filter(({ pod }) => blamed.includes(pod.name)),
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

export class Survey {
  readonly logs: PodLog[] = [];
  readonly failures: { target: LogTarget; problem: string }[] = [];
  private underWay = 0;

  constructor(
    private readonly requests: Request[],
    readonly startedAt: Ms,
  ) {}

  get hasRequests(): boolean {
    return this.requests.length > 0;
  }

  get isDone(): boolean {
    return !this.hasRequests && this.underWay === 0;
  }

  /** Makes one request. */
  async readNext(readLog: ReadLog, readAt: Ms, pattern: UserPattern | undefined): Promise<void> {
    const request = this.requests.shift();
    if (!request) return;
    const { target, range } = request;
    this.underWay += 1;
    try {
      const reply = await readLog(target, range);
      const shorter = reply.isCut ? narrower(range, reply) : undefined;
      if (shorter) this.requests.unshift({ target, range: shorter });
      else if (reply.isCut) throw new Error('its lines are too long');
      else this.logs.push({ ...target, readAt, ...digestLog(reply.text, { readAt, pattern }) });
    } catch (error) {
      this.failures.push({ target, problem: messageOf(error) });
    } finally {
      this.underWay -= 1;
    }
  }
}
