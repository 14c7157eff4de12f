// What a run did at each time, as its attempts and findings show, and which incident each loss belongs to.
import type { FindingCode } from '@/lib/api/findings';
import type { Use } from '@/lib/api/runs';
import type { Mark } from '@/lib/model/course';
import type { Ms } from '@/lib/model/objects/types';
import { MINUTE } from '@/lib/model/time';
import type { Fault, Run, RunIncident, Waste } from '@/lib/sources/dumps/recorded-run';
import { endingOf, SLACK, USE_OF, type Ending } from './endings';
import { furthestIn, intervalOf, legsOf, markAt, startEndsAt } from './legs';

export interface Period {
  from: Ms;
  to: Ms;
  use: Use;
  incident?: RunIncident;
  /** A finding or the job's status shows it, so it holds also where nobody watched. */
  isProven?: boolean;
  /** Absent for all that the job held. */
  gpus?: number;
}

export interface Story {
  /** In order. Time between them is not known. */
  periods: Period[];
  /** They go before `periods`, and may overlap. */
  wastes: Period[];
  incidents: RunIncident[];
  /** One for each attempt that has ended. */
  endings: (Ending | undefined)[];
  stepsRedone: number;
  /** The furthest good step. */
  reached?: Mark;
}

/** In a log that shows no steps, an attempt that ends sooner than this has not recovered from the fault before it. */
const CRASH_LOOP = 30 * MINUTE;

const incidentOf = ({ message, ...fault }: Fault): RunIncident => fault;

class Teller {
  readonly story: Story;
  private readonly ofWaste = new Map<Waste, RunIncident>();
  private readonly workEnd: Ms;
  /** How far apart the job's steps come in its log, if that is known. */
  private readonly interval?: number;
  /** The incident that the next attempt recovers from. */
  private behind?: RunIncident;

  constructor(private readonly run: Run) {
    const { origin, endedAt = Infinity, attempts } = run;
    this.story = { periods: [], wastes: [], incidents: [], endings: [], stepsRedone: 0, reached: origin?.reached };
    this.workEnd = endedAt;
    this.interval = attempts.map(({ marks }) => intervalOf(marks)).find((one) => one !== undefined);
    this.behind = origin?.fault && this.begin({ ...incidentOf(origin.fault), of: origin.faultOf ?? origin.uid });
  }

  tell(): Story {
    const { run, story, workEnd } = this;
    for (const place of run.attempts.keys()) this.tellAttempt(place);
    if (run.fault && run.attempts.length === 0) this.begin(incidentOf(run.fault));
    if (workEnd < run.seenUntil) story.periods.push({ from: workEnd, to: run.seenUntil, use: 'afterEnd', isProven: true });
    const marks = run.wastes.length > 0 ? run.attempts.flatMap((attempt) => attempt.marks) : [];
    for (const waste of run.wastes) this.tellWaste(waste, marks.find(({ at }) => at > waste.from + SLACK)?.at);
    return story;
  }

  private begin(incident: RunIncident): RunIncident {
    this.story.incidents.push(incident);
    return incident;
  }

  /** The program went back to a checkpoint by itself, as torchrun does within one container. */
  private beginWithin(from: Ms, to: Ms): RunIncident {
    const stall = this.run.wastes.find((waste) => Math.abs(waste.from - from) <= SLACK);
    const fault = stall?.fault ?? { at: from, cause: 'unknown' };
    const incident = this.begin({ ...incidentOf(fault), finding: stall?.code, recoveredAt: to });
    if (stall) this.ofWaste.set(stall, incident);
    return incident;
  }

  private add(from: Ms, to: Ms, use: Use, incident?: RunIncident): void {
    const { periods } = this.story;
    const [start, end] = [Math.max(from, periods.at(-1)?.to ?? 0), Math.min(to, this.workEnd)];
    if (end > start) periods.push({ from: start, to: end, use, incident });
  }

  private tellAttempt(place: number): void {
    const { run, story, behind } = this;
    const [attempt, next] = [run.attempts[place], run.attempts[place + 1]];
    if (!attempt) return;
    const { startedAt, startingUntil = 0, marks, count, isCountOver, stoppedBy } = attempt;
    const [first] = marks;
    const ending = endingOf(attempt, next, run);
    story.endings.push(ending);

    const started = startEndsAt(attempt, intervalOf(marks) ?? this.interval);
    this.add(startedAt, Math.min(ending?.at ?? run.seenUntil, started), 'starting', behind);
    if (first && behind && behind.recoveredAt === undefined) {
      behind.recoveredAt = first.at;
      behind.isRough ||= startingUntil < first.at || undefined;
    }

    const { legs, stepsRedone, reached } = legsOf(marks, story.reached);
    let repeatedFor = behind;
    for (const { from, to, use } of legs) {
      if (use === 'stalled' && !count) repeatedFor = this.beginWithin(from, to);
      this.add(from, to, use, use === 'training' ? undefined : repeatedFor);
    }
    story.stepsRedone += stepsRedone;
    const diverged = ending?.wastes.find(({ code }) => code === 'loss-not-finite');
    story.reached = diverged ? furthestIn([story.reached, markAt(marks, diverged.from)]) : isCountOver ? undefined : reached;
    if (!ending) return;

    const { at, fault, quiet, wastes } = ending;
    const showsSteps = this.interval !== undefined || run.origin?.reached !== undefined;
    if (first || !behind || (!showsSteps && at - startedAt >= CRASH_LOOP)) {
      const noFault = next && { at, isUnexplained: next.startedBy !== 'person' || undefined };
      const incident = fault ? incidentOf(fault) : noFault;
      this.behind =
        incident && this.begin({ ...incident, isRough: attempt.isEndUnseen && wastes.length === 0, count: first && count });
    }
    const isBetween = ({ from }: Waste): boolean =>
      from >= at - SLACK && from < Math.min(next?.startedAt ?? Infinity, this.workEnd);
    for (const waste of [...wastes, ...run.wastes.filter(isBetween)]) if (this.behind) this.ofWaste.set(waste, this.behind);
    if (quiet) this.add(...quiet, 'stalled', this.behind);
    const isAPersons = !fault && (next?.startedBy ?? stoppedBy) === 'person';
    if (fault ?? next ?? stoppedBy)
      this.add(at, next?.startedAt ?? run.seenUntil, isAPersons ? 'afterEnd' : 'stalled', this.behind);
  }

  private tellWaste(waste: Waste, nextStep: Ms | undefined): void {
    const { run, story, ofWaste, workEnd } = this;
    const { code, from, gpus, fault } = waste;
    const now = run.seenUntil;
    const to = Math.min(waste.to ?? now, code === 'training-stalled' ? (nextStep ?? now) : now);
    const useOf = (one: { code: FindingCode; from: Ms }): Use =>
      one.from >= workEnd ? 'afterEnd' : (USE_OF[one.code] ?? 'stalled');
    // One fault often raises several findings, at once or in a row.
    const isWith = (other: Waste): boolean => useOf(other) === useOf(waste) && other.from <= to && from <= (other.to ?? now);
    const isOver = waste.to !== undefined && useOf(waste) === 'stalled' && nextStep !== undefined;
    const incident =
      ofWaste.get(waste) ??
      [...ofWaste].find(([other]) => isWith(other))?.[1] ??
      this.begin({
        ...(fault && incidentOf(fault)),
        at: from,
        finding: code,
        recoveredAt: isOver ? Math.max(nextStep, to) : undefined,
      });
    ofWaste.set(waste, incident);
    const common = { incident, gpus, isProven: true };
    const parts: Period[] = [
      { from, to: Math.min(to, workEnd), use: useOf(waste), ...common },
      { from: Math.max(from, workEnd), to, use: 'afterEnd', ...common },
    ];
    story.wastes.push(...parts.filter((part) => part.to > part.from));
  }
}

/** As of the run's `seenUntil`. */
export const storyOf = (run: Run): Story => new Teller(run).tell();
