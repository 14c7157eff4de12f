// Asks Kueue for the order of the queues whose own rules do not settle it. The rate does not depend on the number of viewers.
import type { Pending } from '@/lib/model/capacity/line';
import { PENDING_IN_CLUSTER_QUEUE, PENDING_IN_LOCAL_QUEUE } from '@/lib/model/objects/resources';
import { MINUTE, SECOND } from '@/lib/model/time';
import { isStatus } from '@/lib/sources/cluster/errors';

export const REQUESTS_PER_TURN = 5;
const TIMEOUT_MS = 3 * SECOND;
const AFTER_CHANGE_MS = 2 * SECOND;
/** Fair sharing changes the order with no change in any object. */
const WITHOUT_CHANGE_MS = 15 * SECOND;
const AFTER_FAILURE_MS = 30 * SECOND;
const AFTER_REFUSAL_MS = 5 * MINUTE;
const LASTS_MS = MINUTE;
const LASTS_AFTER_CHANGE_MS = 20 * SECOND;

/** A ClusterQueue whose order is wanted. */
export interface Question {
  name: string;
  /** It changes when those who wait do. */
  signature: string;
  localQueues: readonly { namespace: string; name: string }[];
}

export interface Target {
  resource: string;
  namespace?: string;
  name: string;
}

export interface VisibilityApi {
  isServed(): boolean;
  read(target: Target, signal: AbortSignal): Promise<Pending>;
}

interface Attempt {
  at: number;
  signature: string;
  outcome: Pending | 'refused' | 'failed';
}

const keyOf = ({ namespace = '', name }: Target): string => `${namespace}/${name}`;

export class Visibility {
  /** Rises with each attempt. */
  version = 0;
  private readonly attempts = new Map<string, Attempt>();
  private isAsking = false;
  private pausedUntil = -Infinity;

  constructor(private readonly api: VisibilityApi) {}

  /** Why some places are missing. */
  get note(): string | undefined {
    const outcomes = [...this.attempts.values()].map(({ outcome }) => outcome);
    if (outcomes.includes('failed')) return "Kueue's visibility API does not answer, so some places in line are not known.";
    return outcomes.length > 0 && outcomes.every((outcome) => outcome === 'refused')
      ? "Trainwatch's credentials may not get pendingworkloads from Kueue's visibility API, so some places in line are not known."
      : undefined;
  }

  answerTo(question: Question): Pending | undefined {
    const answers = this.targetsOf(question).flatMap((target) => {
      const { at = 0, signature, outcome = 'failed' } = this.attempts.get(keyOf(target)) ?? {};
      const isFresh = performance.now() - at < (signature === question.signature ? LASTS_MS : LASTS_AFTER_CHANGE_MS);
      return typeof outcome !== 'string' && isFresh ? [outcome] : [];
    });
    return answers.length > 0 ? answers.flat().sort((a, b) => a.position - b.position) : undefined;
  }

  /** Makes the few requests that are most overdue. Says whether it made any. */
  async takeTurn(questions: readonly Question[]): Promise<boolean> {
    if (this.isAsking || performance.now() < this.pausedUntil) return false;
    const wanted = (this.api.isServed() ? questions : []).flatMap((question) =>
      this.targetsOf(question).map((target) => ({
        target,
        signature: question.signature,
        last: this.attempts.get(keyOf(target)),
      })),
    );
    const keys = new Set(wanted.map(({ target }) => keyOf(target)));
    for (const key of this.attempts.keys()) if (!keys.has(key)) this.attempts.delete(key);
    const due = wanted
      .filter(({ last, signature }) => !last || performance.now() - last.at >= pauseAfter(last, signature))
      .sort((a, b) => (a.last?.at ?? 0) - (b.last?.at ?? 0))
      .slice(0, REQUESTS_PER_TURN);
    this.isAsking = true;
    await Promise.all(due.map(({ target, signature }) => this.ask(target, signature)));
    this.isAsking = false;
    return due.length > 0;
  }

  /** Kueue lets those who submit jobs ask only about LocalQueues. */
  private targetsOf({ name, localQueues }: Question): Target[] {
    const whole = { resource: PENDING_IN_CLUSTER_QUEUE, name };
    const isRefused = this.attempts.get(keyOf(whole))?.outcome === 'refused';
    return [whole, ...(isRefused ? localQueues.map((local) => ({ resource: PENDING_IN_LOCAL_QUEUE, ...local })) : [])];
  }

  private async ask(target: Target, signature: string): Promise<void> {
    const outcome = await this.api.read(target, AbortSignal.timeout(TIMEOUT_MS)).catch((error: unknown) => {
      if (isStatus(error, 403)) return 'refused' as const;
      // A 404 is about one queue. Any other failure is about Kueue.
      if (!isStatus(error, 404)) this.pausedUntil = performance.now() + AFTER_FAILURE_MS;
      return 'failed' as const;
    });
    this.attempts.set(keyOf(target), { at: performance.now(), signature, outcome });
    this.version += 1;
  }
}

function pauseAfter({ outcome, signature }: Attempt, present: string): number {
  if (typeof outcome === 'string') return outcome === 'refused' ? AFTER_REFUSAL_MS : AFTER_FAILURE_MS;
  return signature === present ? WITHOUT_CHANGE_MS : AFTER_CHANGE_MS;
}
