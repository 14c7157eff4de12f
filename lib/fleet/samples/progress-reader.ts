// Follows the one log of a running job that shows its progress, by reading what is new about once a minute.
import { linesOf } from '@/lib/judge/diagnosis/log/lines';
import type { UserPattern } from '@/lib/judge/diagnosis/log/user-pattern';
import { reportersIn, type Member } from '@/lib/judge/diagnosis/members';
import type { PodLog } from '@/lib/judge/diagnosis/samples';
import type { LogTarget } from '@/lib/model/samples';
import type { Ms, Pod } from '@/lib/model/objects/types';
import { isActive, trainingContainer } from '@/lib/model/pods';
import { iso, latest } from '@/lib/model/time';
import type { ReadTail, Tail } from '@/lib/sources/logs/log-reader';
import { digest as digestOf } from './digests';

const BYTES = 512 * 1024;
const FIRST_LINES = 300;
const LINES = 1000;
/** A bar's line is sent from its start each time, so only its last pieces are asked for. */
const PIECES_OF_A_BAR = 8;

interface Followed {
  log: PodLog;
  /** How many lines to ask for next. */
  lines: number;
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
    const { log: before, lines = FIRST_LINES } = this.followed.get(run) ?? {};
    const seen = before?.lastLine?.stamp;
    const since = seen && iso(Math.min(Date.parse(seen), readAt));
    const reply = await readTail({ target, range: { lines, bytes: BYTES, since } });
    // The last line that was seen is asked for again, so a working kubelet never sends nothing.
    if (since && reply.text === '') throw new Error('the reply was empty');
    const digest = await digestOf(reply.text, { readAt, pattern, before });
    const hasAdvanced = before && digest.track.all.at !== before.track.all.at;
    // What is new came after the last read, even if the node's clock is behind.
    const wholeSince = latest([digest.wholeSince, gapEnd(reply, seen, readAt), hasAdvanced ? before.readAt : undefined]);
    const log = { ...target, ...digest, clues: [], wholeSince, readAt };
    this.followed.set(run, { log, lines: reply.text === '' || reply.text.endsWith('\n') ? LINES : PIECES_OF_A_BAR });
    return log;
  }

  /** Takes over a longer read of a log, which may show longer pauses, or that the progress is in another pod's. */
  adopt(log: PodLog): void {
    const known = this.followed.get(runOf(log))?.log.track;
    const track = structuredClone(log.track);
    for (const rhythm of ['all', 'lines'] as const)
      track[rhythm].longestPause = Math.max(track[rhythm].longestPause, known?.[rhythm].longestPause ?? 0);
    if ((track.all.at ?? 0) >= (known?.all.at ?? 0))
      this.followed.set(runOf(log), { log: { ...log, track, clues: [] }, lines: LINES });
  }
}

/** If more lines were written than were asked for, some before the reply's first were missed. */
function gapEnd({ text, isFull }: Tail, seen: string | undefined, readAt: Ms): Ms | undefined {
  if (seen === undefined || !isFull) return undefined;
  const [first] = linesOf(text, readAt);
  return (first?.stamp ?? '') > seen ? first?.at : undefined;
}
