// The judged rows. A job is judged again only when it changes, a signal asks for it, or a time that its verdict waits for has come.
import type { NamedCluster } from '@/lib/api/clusters';
import type { FindingCode } from '@/lib/api/findings';
import type { JobRef } from '@/lib/api/jobs';
import { jobId, parseJobId } from '@/lib/api/paths';
import { distinct } from '@/lib/util/collections';
import { resourcesBehind } from '@/lib/model/catalog';
import type { DatedFinding } from '@/lib/judge/findings';
import type { Verdict } from '@/lib/judge/judge';
import type { KubeObject, Ms } from '@/lib/model/objects/types';
import { isTerminating } from '@/lib/model/pods';
import type { Signals } from '@/lib/judge/signals';
import { idOf, newestTimeIn, optionalResourcesIn, type Subject } from '@/lib/model/subject';
import { Clock } from '@/lib/model/time';
import { summaryOf } from '@/lib/judge/views/summary';
import { Confirmation, type Alarm, type Progress } from './confirmation';
import { earlierSignal, failureAfter, type KnownFailure } from './known-failure';
import { keyOf, type Key } from '../store/graph';
import { historyWith, type PodHistory } from './pod-history';
import type { Source } from '../store/source';
import type { Store } from '../store/store';
import { rowWith, transitionsBetween, type BoardRow, type Transition } from './transitions';
import { judgeIn, resourcesIn, type JudgeOptions, type Purpose } from '../verdicts';
import { continuesWaste, wasteAfter, type Waste } from './waste';

export interface Batch {
  /** Of the rows that changed, came or went. */
  transitions: Transition[];
  /** The ids of all rows that were judged again. */
  judged: Set<string>;
  /** Those, and the ids of rows whose objects changed only in what their YAML shows, or whose place in line did. */
  touched: Set<string>;
  /** By id, of those that are still there. They may have findings that their rows do not show yet. */
  verdicts: Map<string, Verdict>;
  /** Part of the first judgement, whose rows are new to the board and not to the cluster. `isReady` is set with the last part. */
  isFirst: boolean;
  /** Time ran out, and another batch follows at once. */
  isPartial?: boolean;
}

export type SignalSource = (subject: Subject) => Signals | undefined;

export interface BoardOptions {
  /** For the rows' JSON, which only a server sends. */
  place?: NamedCluster;
  graceMs: number;
  /** In place of the source's own time. */
  judgedAt?: Ms;
  /** Whether the watches on these resources have all moved past a time. Without it, the source is taken not to change. */
  confirm?: (resources: readonly string[], namespace: string, time: Ms) => boolean;
  /** For a dump whose time is a guess: the newest time that it shows itself. */
  confirmedAt?: Ms;
  /** What the first judgement finds is known to be old, as in the sandbox, and is dated from its own timestamps. */
  startsOld?: boolean;
}

/** All that a restart forgets about a row. */
interface Memory {
  /** The job's own: a later job of its name inherits nothing. */
  uid?: string;
  changedAt: Ms;
  firstSight: Map<FindingCode, Ms>;
  confirmation: Confirmation;
  /** Only while the job is live or has failed: a resume recreates every pod, which is normal. */
  pods?: PodHistory;
  failure?: KnownFailure;
  waste?: Waste;
  /** Those of the row's findings that came from logs and GPU samples. */
  sampled?: DatedFinding[];
}

/** When to judge a job again. */
interface Wait {
  at: Ms;
  /** If set, the watches must also have moved past that time. */
  haveWatchesPassed?: Progress['haveWatchesPassed'];
}

/** A key is also the id of its job's row. */
const idsAt = (key: Key): string[] => [key, `${key}/orphans`];

function watchedFor(subject: Subject): string[] {
  return [...resourcesBehind(subject.kind), ...optionalResourcesIn(subject)];
}

export class Board {
  readonly rows = new Map<string, BoardRow>();
  /** The first judgement has been made. */
  isReady = false;

  private readonly memories = new Map<string, Memory>();
  /** What is to be judged, in order: whether its objects have changed, and since when it waits. */
  private readonly queue = new Map<Key, { hasChanged: boolean; since: Ms }>();
  private readonly waits = new Map<Key, Wait[]>();
  private readonly listeners = new Set<(batch: Batch) => void>();
  private readonly signalSources: SignalSource[] = [];
  /** By id, while listeners take a batch: it saves them judging the same jobs again. */
  private readonly justJudged = new Map<string, Verdict>();

  readonly store: Store;
  readonly place: NamedCluster;

  constructor(
    readonly source: Source,
    readonly options: BoardOptions,
  ) {
    this.store = source.store;
    this.place = options.place ?? { cluster: '' };
    this.store.beforeDeletion = (object) => this.judgeLastStatus(object);
  }

  now(): Ms {
    return this.options.judgedAt ?? this.source.now();
  }

  /** Since when the job that has waited longest waits to be judged. */
  get unjudgedSince(): Ms | undefined {
    return this.queue.values().next().value?.since;
  }

  subscribe(listener: (batch: Batch) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  /** The source is asked in every judgement, so it must answer from memory. */
  addSignalSource(source: SignalSource): void {
    this.signalSources.push(source);
  }

  /** For a signal source that has news about a row. The next `update` judges it. */
  judgeAgain(id: string): void {
    const ref = parseJobId(id);
    if (ref && this.rows.has(id)) this.waits.set(keyOf(ref.namespace, ref), [{ at: 0 }]);
  }

  /** Gives a live job the findings from logs and GPU samples that an earlier server last showed. */
  restoreSampled(subject: Subject, findings: DatedFinding[]): void {
    const memory = this.memoryOf(subject);
    if (!memory) return;
    memory.sampled = distinct([...findings, ...(memory.sampled ?? [])], ({ code }) => code);
    this.judgeAgain(idOf(subject));
  }

  /** Judges each job that changed or whose time has come, once. Returns whether some were left after `limitMs`. */
  update(limitMs = Infinity): boolean {
    const batch = this.newBatch();
    // The first judgement must come to an end, however fast the cluster changes.
    if (this.isReady || this.queue.size === 0) this.fillQueue(batch);
    const deadline = performance.now() + limitMs;
    for (const [key, { hasChanged }] of this.queue) {
      this.queue.delete(key);
      this.judgeKey(key, hasChanged, batch);
      if (performance.now() > deadline) break;
    }
    return this.publish(batch);
  }

  /** Tells the listeners of rows that go out with something new beside their verdict. */
  touch(ids: Set<string>): void {
    if (this.isReady) this.publish({ ...this.newBatch(), touched: ids });
  }

  mayRaise(id: string, code: FindingCode): boolean {
    return (this.memories.get(id)?.firstSight.has(code) ?? false) && this.waits.has(id);
  }

  /** With a TTL of 0, a job is deleted before the next batch, and no row would ever say how it ended. */
  private judgeLastStatus(job: KubeObject): void {
    const key = keyOf(job.namespace, job);
    const row = this.rows.get(key);
    if (!this.isReady || row?.uid !== job.uid || row.status === job.status) return;
    const batch = this.newBatch();
    this.judgeKey(key, true, batch);
    this.publish(batch);
  }

  private newBatch(): Batch {
    return { transitions: [], judged: new Set(), touched: new Set(), verdicts: new Map(), isFirst: !this.isReady };
  }

  private publish(batch: Batch): boolean {
    batch.isPartial = this.queue.size > 0;
    this.isReady ||= !batch.isPartial;
    if (batch.touched.size > 0 || batch.isFirst) for (const listener of this.listeners) listener(batch);
    this.justJudged.clear();
    return batch.isPartial;
  }

  private fillQueue(batch: Batch): void {
    const { touched, rewritten } = this.store.takeChanges();
    const now = this.source.now();
    for (const key of touched) this.queue.set(key, { hasChanged: true, since: this.queue.get(key)?.since ?? now });
    for (const key of rewritten) for (const id of idsAt(key)) if (this.rows.has(id)) batch.touched.add(id);
    const isOver = ({ at, haveWatchesPassed }: Wait): boolean => at <= now && (haveWatchesPassed?.(at) ?? true);
    for (const [key, waits] of this.waits)
      if (!this.queue.has(key) && waits.some(isOver)) this.queue.set(key, { hasChanged: false, since: now });
  }

  /** The objects behind a row: the job of that name, else its orphans. */
  subjectOf(ref: JobRef): Subject | undefined {
    return this.store.subjects
      .at(keyOf(ref.namespace, ref))
      .find((candidate) => this.rows.has(idOf(candidate)) && !(ref.orphans && candidate.job));
  }

  /** It has the findings that its row shows. */
  verdictOf(ref: JobRef): Verdict | undefined {
    const known = this.justJudged.get(jobId(ref));
    if (known) return known;
    const subject = this.subjectOf(ref);
    if (!subject) return undefined;
    const id = idOf(subject);
    const shown = this.rows.get(id)?.summary.findings ?? [];
    const verdict = this.judge(subject);
    return {
      ...verdict,
      findings: verdict.findings.filter((finding) => shown.some(({ code }) => code === finding.code)),
      wastedSince: this.memoryOf(subject)?.waste?.since,
      wastedPods: this.memoryOf(subject)?.waste?.pods,
    };
  }

  judge(subject: Subject, purpose: Purpose = {}): Verdict {
    return judgeIn(subject, { ...this.judgeOptionsFor(subject), ...purpose });
  }

  private judgeOptionsFor(subject: Subject): JudgeOptions {
    const memory = this.memoryOf(subject);
    const { graceMs, confirm, confirmedAt } = this.options;
    return {
      world: this.source,
      graceMs,
      clock: new Clock(this.now()),
      confirmedAt,
      firstSight: confirm && ((code) => memory?.firstSight.get(code) ?? this.source.now()),
      gonePods: memory?.pods?.gone,
      lostPods: memory?.pods?.lost,
      shownBefore: memory?.sampled,
      signals: this.signalSources.reduce<Signals>(
        (signals, source) => ({ ...signals, ...source(subject) }),
        earlierSignal(memory?.failure, subject, this.now()),
      ),
    };
  }

  private memoryOf(subject: Subject): Memory | undefined {
    const memory = this.memories.get(idOf(subject));
    return memory?.uid === subject.job?.uid ? memory : undefined;
  }

  private judgeKey(key: Key, hasChanged: boolean, batch: Batch): void {
    const waits: Wait[] = [];
    const subjects = this.store.subjects.at(key);
    const ids = idsAt(key);
    const { waste: wasteOfJob } = this.memories.get(key) ?? {};
    for (const id of ids) {
      const subject = subjects.find((candidate) => idOf(candidate) === id);
      const row = subject && this.judgeRow(subject, hasChanged, waits, batch, subject.job ? undefined : wasteOfJob);
      const old = this.rows.get(id);
      if (!subject) this.memories.delete(id);
      if (row || old) for (const named of [batch.judged, batch.touched]) named.add(id);
      const transitions = transitionsBetween(id, old, row);
      if (old && row) Object.assign(old, { restsOn: row.restsOn, status: row.status });
      if (transitions.length === 0) continue;
      if (row) this.rows.set(id, row);
      else this.rows.delete(id);
      batch.transitions.push(...transitions);
    }
    if (waits.length > 0) this.waits.set(key, waits);
    else this.waits.delete(key);
  }

  /** A deleted job's waste passes to the pods that it left. */
  private judgeRow(subject: Subject, hasChanged: boolean, waits: Wait[], batch: Batch, inherited?: Waste): BoardRow | undefined {
    const clock = new Clock(this.source.now());
    const before = this.memoryOf(subject);
    const changedAt = hasChanged ? clock.now : (before?.changedAt ?? 0);
    const firstSight = new Map<FindingCode, Ms>();
    const noteSight = (code: FindingCode): Ms => {
      const oldSince = this.options.startsOld && !this.isReady ? newestTimeIn(subject, clock.now) : undefined;
      const at = before?.firstSight.get(code) ?? oldSince ?? clock.now;
      firstSight.set(code, at);
      return at;
    };
    const pods = historyWith(subject.pods, before?.pods, clock.now);
    const options = this.judgeOptionsFor(subject);
    const verdict = judgeIn(subject, {
      ...options,
      clock,
      firstSight: this.options.confirm && noteSight,
      gonePods: pods.gone,
      lostPods: pods.lost,
    });

    const haveWatchesPassed = this.watchesBehind(subject);
    const confirmation = this.confirm(verdict, before, { now: clock.now, changedAt, haveWatchesPassed });
    const shown = { ...verdict, findings: verdict.findings.filter(({ code }) => confirmation.isConfirmed(code)) };
    const waste = wasteAfter(shown, before?.waste ?? inherited);
    // Pods that were a fault a moment ago do not leave the list while their row is confirmed.
    const hasRow = subject.job !== undefined || confirmation.isConfirmed('orphans-row') || waste !== undefined;
    const withWaste = { ...shown, wastedSince: waste?.since, wastedPods: waste?.pods };
    const summary = hasRow ? summaryOf(withWaste) : undefined;

    if (summary) {
      batch.verdicts.set(summary.id, verdict);
      this.justJudged.set(summary.id, withWaste);
    }
    const uid = subject.job?.uid;
    const keptPods = verdict.reading?.live ? pods : verdict.diagnosis && { ...pods, gone: [] };
    const failure = failureAfter(verdict, before?.failure, clock.now);
    const sampled = verdict.findings.filter(
      ({ code, sample, lastSeenAt }) => sample && (lastSeenAt || confirmation.isConfirmed(code)),
    );
    this.remember(idOf(subject), { uid, changedAt, firstSight, confirmation, pods: keptPods, failure, waste, sampled });
    waits.push(...confirmation.dueTimes.map((at) => ({ at, haveWatchesPassed })));
    if (clock.nextChange < Infinity) waits.push({ at: clock.nextChange });
    const status = subject.job?.status;
    return summary && rowWith({ uid, status, restsOn: resourcesIn(subject, options.signals) }, summary, this.place);
  }

  private watchesBehind(subject: Subject): Progress['haveWatchesPassed'] {
    return (time) => this.options.confirm?.(watchedFor(subject), subject.namespace, time) ?? true;
  }

  private confirm({ findings, subject }: Verdict, before: Memory | undefined, progress: Progress): Confirmation {
    const confirmation = new Confirmation();
    // The first judgement rests on fresh lists, and a dump has no watches.
    const isWatched = this.isReady && this.options.confirm !== undefined;
    const add = (alarm: Alarm, isNews: boolean): void =>
      isWatched && isNews ? confirmation.raise(alarm, before?.confirmation, progress) : confirmation.accept(alarm);
    // If it took over from a finding that has gone and had to wait, the row would look healthy meanwhile.
    const isWasteShown = findings.some(
      (finding) => before?.confirmation.isConfirmed(finding.code) && continuesWaste(finding, before.waste),
    );
    // Orphans and terminating pods are about to go, and a stalled watch may hide that they have.
    const takesOver = (finding: DatedFinding): boolean =>
      subject.job !== undefined && !finding.idle?.every(isTerminating) && continuesWaste(finding, before?.waste);
    for (const finding of findings) add(finding.code, isWasteShown || !takesOver(finding));
    if (!subject.job) add('orphans-row', true);
    return confirmation;
  }

  private remember(id: string, memory: Memory): void {
    const isEmpty =
      !memory.pods && !memory.failure && !memory.waste && memory.firstSight.size === 0 && memory.confirmation.isEmpty;
    if (isEmpty) this.memories.delete(id);
    else this.memories.set(id, memory);
  }
}
