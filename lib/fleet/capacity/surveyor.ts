// Shares one survey between all who ask, and keeps the rows' places current.
import { SECOND } from '@/lib/model/time';
import { Survey } from './survey';
import type { Surveyed } from './surveyed';
import type { Question, Visibility } from './visibility';
import { waitsIn, type Wait } from './waits';

const TURN_MS = SECOND;
/** The places take at most about this share of the time, which the clusters split evenly. */
const MAX_BUSY = 0.02;
/** Pods that are in no row, and the age of Kueue's answers, are not noticed as they change. */
const MAX_AGE_MS = 10 * SECOND;
const MAX_TURNS_FOR_COMMAND = 4;

export class Surveyor {
  private static readonly current = new Set<Surveyor>();
  visibility?: Visibility;
  private shared?: Survey;
  private waits: ReadonlyMap<string, Wait> = new Map();
  private questions: Question[] = [];
  private batches = 0;
  private last = { at: -Infinity, tookMs: 0, stamp: '' };

  /** `touch` tells the viewers of rows. */
  constructor(
    private readonly fleet: Surveyed,
    private readonly touch: (ids: Set<string>) => void,
  ) {}

  /** It is at most a turn old. */
  get survey(): Survey {
    if (this.shared) return this.shared;
    const survey = new Survey(this.fleet, this.visibility);
    setTimeout(() => this.shared === survey && (this.shared = undefined), TURN_MS).unref();
    return (this.shared = survey);
  }

  /** Some Workload, PodGroup or pod waits. */
  get isAnyWaiting(): boolean {
    const { ledger } = this.fleet.store;
    return ledger.all('wish').length > 0 || ledger.all('ticket').some(({ admission }) => !admission);
  }

  waitOf(id: string): Wait | undefined {
    const wait = this.waits.get(id);
    if (!wait || wait.uid !== this.fleet.rows.get(id)?.uid) return undefined;
    // Its row changes at once when it leaves the line, and the places only at the next turn.
    const ticket = wait.ticket === undefined ? undefined : this.fleet.store.ledger.get('ticket', wait.ticket);
    return wait.ticket === undefined || (ticket && !ticket.admission && !ticket.aside) ? wait : undefined;
  }

  noteRowsChanged(): void {
    this.batches += 1;
  }

  /** Works the places out now. */
  refresh(): void {
    const [at, before] = [performance.now(), this.waits];
    this.shared = undefined;
    const survey = this.isAnyWaiting ? this.survey : undefined;
    this.waits = survey ? waitsIn(survey, before) : new Map();
    this.questions = survey?.queues.all.flatMap(({ question }) => question ?? []) ?? [];
    const changed = [...before.keys(), ...this.waits.keys()].filter((id) => before.get(id) !== this.waits.get(id));
    if (changed.length > 0) this.touch(new Set(changed));
    this.last = { at, tookMs: performance.now() - at, stamp: this.stamp };
  }

  /** Until the function that it returns is called. */
  keepCurrent(isReady: () => boolean): () => void {
    const turns = setInterval(() => isReady() && this.takeTurn(), TURN_MS).unref();
    Surveyor.current.add(this);
    return () => {
      clearInterval(turns);
      Surveyor.current.delete(this);
    };
  }

  private takeTurn(): void {
    const { at, tookMs, stamp } = this.last;
    const age = performance.now() - at;
    if (age >= MAX_AGE_MS || (stamp !== this.stamp && age >= (tookMs * Surveyor.current.size) / MAX_BUSY)) this.refresh();
    void this.visibility?.takeTurn(this.questions);
  }

  /** For a command. The rows must be there. */
  async askKueueOnce(): Promise<void> {
    let turns = 0;
    while (turns < MAX_TURNS_FOR_COMMAND && (await this.visibility?.takeTurn(this.questions))) turns += 1;
    if (turns > 0) this.refresh();
  }

  private get stamp(): string {
    return [this.fleet.store.ledger.version, this.batches, this.visibility?.version].join();
  }
}
