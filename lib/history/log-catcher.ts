// Takes the last lines of a log when its container ends, as the operator may delete the pod seconds later.
import type { LogTarget } from '@/lib/model/samples';
import type { Verdict } from '@/lib/judge/judge';
import type { Pod } from '@/lib/model/objects/types';
import { isTerminating } from '@/lib/model/pods';
import type { WatchedFleet } from '@/lib/fleet/watched-fleet';
import type { TakeTurn } from '@/lib/sources/logs/log-reader';
import { mergeLogs } from './merge-logs';
import type { JobNotes } from './job-notes';
import { SampledLogs } from './sampled-logs';
import { endOf, exitOf, keyOf, logsOf, logsThatMatter, LONG_TAIL, recorded, runOf } from './tails';

/** Of a job with no sign of trouble, only the logs that show its progress are kept. */
const LOGS_WITHOUT_TROUBLE = 2;
/** These of each job's go before the rest of any job's. */
const URGENT_LOGS = 2;
const MAX_WAITING = 5000;
const MAX_REMEMBERED = 1000;

/** It changes when a container ends or a pod begins to go. Empty for a job where nothing has. */
function endingsOf({ subject: { pods }, isOver }: JobNotes): string {
  let [count, lastAt] = [0, 0];
  for (const pod of pods) {
    count += Number(isTerminating(pod));
    for (const { exit, previousExit, restarts, init } of pod.containers) {
      if (init && exit?.code === 0) continue;
      count += restarts + Number(exit !== undefined);
      lastAt = Math.max(lastAt, (exit ?? previousExit)?.at ?? 0);
    }
  }
  return count > 0 || isOver ? `${count} ${lastAt} ${isOver}` : '';
}

export class LogCatcher {
  private readonly waiting = new Map<string, TakeTurn>();
  private readonly sampled = new SampledLogs();

  constructor(
    private readonly fleet: WatchedFleet,
    private readonly notesOfPod: (pod: Pod) => JobNotes | undefined,
    private readonly onCaught: (notes: JobNotes) => void,
  ) {
    fleet.onLogRead((target, text, isWhole) => this.takeOver(target, text, isWhole));
  }

  /** With `isOld`, what has ended did so before the server started. The sampler reads those failures in its own time. */
  notice(notes: JobNotes, verdict: () => Verdict, isOld = false): void {
    const endings = endingsOf(notes);
    if (endings === notes.endings && notes.goneAt === undefined) return;
    notes.endings = endings;
    if (isOld || endings === '') return;
    const most = notes.diagnosis ? Infinity : LOGS_WITHOUT_TROUBLE;
    let urgent = URGENT_LOGS;
    for (const [place, target] of logsThatMatter(verdict()).entries()) {
      const exit = exitOf(target);
      const isEnding = exit !== undefined || notes.isOver || isTerminating(target.pod);
      if (!exit?.code && !(isEnding && place < most)) continue;
      const key = keyOf(target);
      if (this.waiting.size < MAX_WAITING && this.ask(notes, target)) this.waiting.set(key, this.turnFor(notes, target));
      // The sampler reads the same logs of a job that has just failed, sooner, unless their pods go first.
      const isSampled = notes.diagnosis?.logsPending && notes.goneAt === undefined && !isTerminating(target.pod);
      const take = this.waiting.get(key);
      if (!take) continue;
      if (isSampled) this.fleet.logs.setPriority(take, 'leftOver');
      else this.fleet.logs.setPriority(take, urgent-- > 0 ? 'lastLines' : 'moreLastLines');
    }
  }

  /** Whether it has lines of a pod that the job has lost. */
  hasLinesOfGonePod({ gone }: JobNotes): boolean {
    return gone.some(({ member }) => this.sampled.has(member));
  }

  /** Call it before the record is written: it adds what was read while the containers ran. */
  handOver(notes: JobNotes): void {
    const gone = notes.gone.map(({ member }) => member);
    notes.logs = mergeLogs([...notes.logs, ...this.sampled.take([...gone, ...notes.subject.pods])]);
    this.sampled.forget(notes.goneAt === undefined ? gone : [...gone, ...notes.subject.pods]);
  }

  /** Returns whether it had not been asked for before. */
  private ask(notes: JobNotes, target: LogTarget): boolean {
    if (!notes.asked || notes.asked.size > MAX_REMEMBERED) notes.asked = new Set();
    return notes.asked.size < notes.asked.add(keyOf(target)).size;
  }

  /** What the sampler has read need not be read again. */
  private takeOver(target: LogTarget, text: string, isWhole: boolean): void {
    const notes = this.notesOfPod(target.pod);
    if (!notes || !isWhole || !(exitOf(target) ?? notes.isOver)) this.sampled.add(target, text, this.fleet.now());
    else if (this.stopWaiting(keyOf(target)) || this.ask(notes, target)) this.keep(notes, target, endOf(text));
  }

  private turnFor(notes: JobNotes, target: LogTarget): TakeTurn {
    return (read) => {
      const key = keyOf(target);
      this.waiting.delete(key);
      const current = this.asItIsNow(target);
      // One that could not be read is asked for again at the job's next ending.
      const askAgain = (): undefined => void notes.asked?.delete(key);
      if (!current) return undefined;
      if (this.fleet.logs.isOnLostNode(current.pod)) return askAgain();
      read({ target: current, range: LONG_TAIL }).then(({ text }) => this.keep(notes, current, text), askAgain);
      return undefined;
    };
  }

  /** Returns whether it was waiting. */
  private stopWaiting(key: string): boolean {
    const take = this.waiting.get(key);
    if (take) this.fleet.logs.setPriority(take, undefined);
    return this.waiting.delete(key);
  }

  /** The container may have restarted since, and another pod may have taken the name. */
  private asItIsNow(target: LogTarget): LogTarget | undefined {
    const pod = this.fleet.store.graph.get(target.pod.uid);
    if (pod?.is !== 'pod') return undefined;
    return logsOf(pod).find((one) => one.container === target.container && runOf(one) === runOf(target));
  }

  private keep(notes: JobNotes, target: LogTarget, text: string): void {
    // While the disk is full they stay here, and must not pile up.
    notes.logs = mergeLogs([...notes.logs, recorded(target, text, this.fleet.now())]);
    this.onCaught(notes);
  }
}
