// Follows the one log of a running job that shows its progress, by reading what is new about once a minute.
import { linesOf } from '@/lib/judge/diagnosis/log/lines';
import type { UserPattern } from '@/lib/judge/diagnosis/log/user-pattern';
import { reportersIn, type Member } from '@/lib/judge/diagnosis/members';
import type { PodLog } from '@/lib/judge/diagnosis/samples';
import type { LogTarget } from '@/lib/model/samples';
import type { Ms, Pod } from '@/lib/model/objects/types';
import { isActive, trainingContainer } from '@/lib/model/pods';
import { iso, latest } from '@/lib/model/time';
import type { ReadTail } from '@/lib/sources/logs/log-reader';
import { digest as digestOf } from './digests';
import { withPast } from './with-past';

const BYTES = 512 * 1024;
const FIRST_LINES = 300;
const LINES = 1000;
/** A bar's line is sent from its start each time, so only its last pieces are asked for. */
const PIECES_OF_A_BAR = 8;
const RHYTHMS = ['all', 'lines'] as const;

interface Followed {
  log: PodLog;
  /** How many lines to ask for next. */
  lines: number;
  /** When it was first found empty, after a rotation. */
  emptySince?: Ms;
  /** Of each present pause that has gaps: when the last one ended, and the longest stretch before that without one. */
  broken?: Partial<Record<(typeof RHYTHMS)[number], { since: Ms; longest: number }>>;
}

/** One run of one container. */
export function runOf({ pod, container }: { pod: Pod; container: string }): string {
  return `${pod.uid}/${container}/${trainingContainer(pod, container)?.restarts}`;
}

const isRunning = ({ pod, container }: Member): boolean =>
  isActive(pod) && trainingContainer(pod, container)?.state === 'running';

export class ProgressReader {
  private followed = new Map<string, Followed>();

  get logs(): PodLog[] {
    return [...this.followed.values()].map(({ log }) => log);
  }

  get hasSteps(): boolean {
    return this.logs.some(({ track }) => track.all.count > 0);
  }

  /** The log to read now, and whether another should be tried at once if this shows no loss. */
  choose(members: readonly Member[]): { target: LogTarget; hasUntried: boolean } | undefined {
    const running = members.filter(isRunning);
    const runs = new Set(running.map(runOf));
    this.followed = new Map([...this.followed].filter(([run]) => runs.has(run)));
    const logOf = (member: Member): PodLog | undefined => this.followed.get(runOf(member))?.log;
    const candidates = [...new Set([...reportersIn(members).filter(isRunning), ...running.filter(logOf)])];
    const untried = candidates.filter((member) => !logOf(member));
    const training = candidates
      .filter((member) => logOf(member)?.track.all.count)
      .sort((a, b) => (logOf(b)?.track.all.at ?? 0) - (logOf(a)?.track.all.at ?? 0));
    const member =
      training.find((one) => logOf(one)?.track.loss !== undefined) ??
      untried[0] ??
      training[0] ??
      candidates.toSorted((a, b) => (logOf(a)?.readAt ?? 0) - (logOf(b)?.readAt ?? 0))[0];
    if (!member) return undefined;
    return {
      target: { pod: member.pod, container: member.container, previous: false },
      hasUntried: untried.some((one) => one !== member),
    };
  }

  async read(target: LogTarget, readTail: ReadTail, readAt: Ms, pattern: UserPattern | undefined): Promise<PodLog> {
    const run = runOf(target);
    const known = this.followed.get(run);
    const { log: before, lines = FIRST_LINES } = known ?? {};
    const seen = before?.lastLine?.stamp;
    const since = seen && iso(Math.min(Date.parse(seen), readAt));
    const { text } = await readTail({ target, range: { lines, bytes: BYTES, since } });
    const gapEnd = this.gapEndIn(text, target, readAt);
    const digest = await digestOf(text, { readAt, pattern, before });
    // Later steps may have been lost in the gap.
    if (before && (gapEnd ?? 0) > before.readAt && digest.track.stepAt === before.track.stepAt) digest.track.isStepOld = true;
    const hasAdvanced = before && digest.track.all.at !== before.track.all.at;
    // What is new came after the last read, even if the node's clock is behind.
    const wholeSince = latest([digest.wholeSince, gapEnd, hasAdvanced ? before.readAt : undefined]);
    const log = { ...target, ...digest, clues: [], wholeSince, readAt };
    this.followed.set(run, {
      log,
      lines: text === '' || text.endsWith('\n') ? LINES : PIECES_OF_A_BAR,
      emptySince: text === '' ? gapEnd : undefined,
      broken: known && discountGaps(log, known, gapEnd),
    });
    return log;
  }

  /**
   * A reply that lacks the last line seen has a gap before it: the log was rotated, or has more new lines than were asked for.
   * After a rotation it is empty until the next write, so the silence is known only from the first empty reply.
   */
  gapEndIn(reply: string, target: LogTarget, readAt: Ms): Ms | undefined {
    const known = target.previous ? undefined : this.followed.get(runOf(target));
    const seen = known?.log.lastLine?.stamp;
    if (!known || seen === undefined) return undefined;
    if (reply === '') return (known.emptySince ??= readAt);
    const [first] = linesOf(reply, readAt);
    return (first?.stamp ?? '') > seen ? first?.at : undefined;
  }

  /** Takes over a longer read of a log, which may show longer pauses, or that the progress is in another pod's. */
  adopt(log: PodLog): void {
    const known = this.followed.get(runOf(log))?.log.track;
    const track = withPast(log.track, known);
    if ((track.all.at ?? 0) >= (known?.all.at ?? 0))
      this.followed.set(runOf(log), { log: { ...log, track, clues: [] }, lines: LINES });
  }
}

/** The training may have advanced in a gap. So of a pause with gaps, only the longest stretch between them counts. */
function discountGaps({ track, readAt }: PodLog, { log: before, broken }: Followed, gapEnd: Ms = 0): Followed['broken'] {
  const left: Followed['broken'] = {};
  for (const rhythm of RHYTHMS) {
    const [now, then] = [track[rhythm], before.track[rhythm]];
    let pause = broken?.[rhythm];
    if (gapEnd > before.readAt && then.at !== undefined)
      pause = { since: gapEnd, longest: Math.max(pause?.longest ?? 0, before.readAt - (pause?.since ?? then.at)) };
    if (!pause) continue;
    if (now.at === then.at) left[rhythm] = pause;
    now.longestPause = Math.min(now.longestPause, Math.max(then.longestPause, pause.longest, readAt - pause.since));
  }
  return left;
}
