// One source's store, samples and board. Nothing else calls the judge.
import type { NamedCluster } from '@/lib/api/clusters';
import type { FindingCode } from '@/lib/api/findings';
import type { JobRef } from '@/lib/api/jobs';
import type { Sync } from '@/lib/api/stream';
import type { DatedFinding } from '@/lib/judge/findings';
import type { Verdict } from '@/lib/judge/judge';
import type { PodGpuUse } from '@/lib/model/samples';
import type { Ms, Pod } from '@/lib/model/objects/types';
import type { Subject } from '@/lib/model/subject';
import { iso } from '@/lib/model/time';
import type { LogSource } from '@/lib/sources/logs/log-source';
import { SavedLogs } from '@/lib/sources/logs/saved-logs';
import { Board, type Batch, type BoardOptions, type SignalSource } from './board/board';
import type { BoardRow } from './board/transitions';
import { Surveyor } from './capacity/surveyor';
import { keyOf } from './store/graph';
import type { Source } from './store/source';
import type { Store } from './store/store';
import { redact, type Purpose } from './verdicts';

/** Once a job has waited longer to be judged, the rows are not called live. */
const MAX_UNJUDGED_MS = 5000;

export const STILL_JUDGING = {
  state: 'stale',
  isBusy: true,
  problem: 'The jobs that changed meanwhile are still being judged.',
} as const satisfies Partial<Sync>;

export class Fleet {
  readonly store: Store;
  readonly surveyor: Surveyor;
  /** Undefined without Prometheus. */
  gpuUseOf: (pod: Pod) => PodGpuUse | undefined = () => undefined;
  protected readonly board: Board;

  constructor(
    readonly source: Source,
    options: BoardOptions,
    readonly logs: LogSource = new SavedLogs(),
  ) {
    this.store = source.store;
    this.board = new Board(source, options);
    this.surveyor = new Surveyor(this, (ids) => this.board.touch(ids));
    this.board.subscribe(({ transitions }) => transitions.length > 0 && this.surveyor.noteRowsChanged());
  }

  get place(): NamedCluster {
    return this.board.place;
  }

  get graceMs(): number {
    return this.board.options.graceMs;
  }

  /** The time that jobs are judged at. */
  now(): Ms {
    return this.board.now();
  }

  /** `hidesNamespaces` leaves out whatever could name a namespace. */
  sync(hidesNamespaces = false): Sync {
    const sync = this.source.sync(hidesNamespaces);
    const { unjudgedSince = Infinity } = this.board;
    const isBehind = sync.state === 'live' && this.isReady && this.source.now() - unjudgedSince > MAX_UNJUDGED_MS;
    return isBehind ? { ...sync, ...STILL_JUDGING, since: iso(unjudgedSince) } : sync;
  }

  /** The resources whose watches are behind. Undefined if no row can be trusted. */
  staleResources(): string[] | undefined {
    const { state, isBusy } = this.sync();
    // Late rows still rest on current watches, and a busy hour is no time to stop telling people.
    return this.isReady && (state === 'live' || isBusy) ? [] : undefined;
  }

  subjects(): Subject[] {
    return this.store.graph.keys().flatMap((key) => this.store.subjects.at(key));
  }

  /** The job of that name, else its orphans. */
  subjectOf(ref: JobRef): Subject | undefined {
    return this.store.subjects.at(keyOf(ref.namespace, ref)).find(({ job }) => !(ref.orphans && job));
  }

  /** With the samples that there are. It may have findings that the job's row does not show yet. */
  judge(subject: Subject, purpose?: Purpose): Verdict {
    return this.board.judge(subject, purpose);
  }

  /** The verdict for someone who may not read some resources. */
  without(whole: Verdict, hidden: readonly string[]): Verdict {
    return redact(whole, this.judge(whole.subject, { hidden }), hidden);
  }

  /** Judges what has changed, and tells the listeners. A fleet that is watched does so by itself. */
  update(): void {
    this.board.update();
    this.surveyor.refresh();
  }

  /** There are rows. */
  get isReady(): boolean {
    return this.board.isReady;
  }

  get rows(): ReadonlyMap<string, BoardRow> {
    return this.board.rows;
  }

  /** It has the findings that its row shows. */
  verdictOf(ref: JobRef): Verdict | undefined {
    return this.board.verdictOf(ref);
  }

  /** The job has the makings of a finding that is dated from first sight, and may yet show it. */
  mayRaise(id: string, code: FindingCode): boolean {
    return this.board.mayRaise(id, code);
  }

  subscribe(listener: (batch: Batch) => void): () => void {
    return this.board.subscribe(listener);
  }

  /** The source is asked in every judgement, so it must answer from memory. */
  addSignalSource(source: SignalSource): void {
    this.board.addSignalSource(source);
  }

  /** For a signal source that has news about a row. */
  judgeAgain(id: string): void {
    this.board.judgeAgain(id);
  }

  /** Gives a live job the findings from logs and GPU samples that an earlier server last showed. */
  restoreSampled(subject: Subject, findings: DatedFinding[]): void {
    this.board.restoreSampled(subject, findings);
  }

  /** A row also goes when the right to list it does. */
  isDeleted(uid: string | undefined, { resource, namespace }: Pick<JobRef, 'resource' | 'namespace'>): boolean {
    return !this.source.isWithheld(this.store.catalog.listedAs(resource), namespace) && !(uid && this.store.has(uid));
  }
}
