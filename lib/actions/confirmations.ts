// Runs confirmations one at a time for each job, and answers a repeated one with its first result.
import { LRUCache } from 'lru-cache';
import type { ActionName, ActionResult } from '@/lib/api/actions';
import type { Conclusion } from './runner';

const REMEMBERED_MS = 60 * 60_000;
/** A result's size grows with its steps. */
const REMEMBERED_STEPS = 50_000;

export interface Confirmation {
  planId: string;
  /** The client's own name for one press of the button. */
  confirmationId?: string;
}

export interface Asker {
  user: string;
  /** The job's key. */
  job: string;
  action: ActionName;
}

const keyOf = ({ user, job, action }: Asker, { planId, confirmationId }: Confirmation): string =>
  JSON.stringify([user, job, action, planId, confirmationId]);

export class Confirmations {
  private readonly turns = new Map<string, Promise<unknown>>();
  private readonly results = new LRUCache<string, ActionResult>({
    ttl: REMEMBERED_MS,
    maxSize: REMEMBERED_STEPS,
    sizeCalculation: ({ steps, next }) => 10 + steps.length + (next?.steps.length ?? 0),
  });

  run(asker: Asker, confirmation: Confirmation, runPlan: () => Promise<Conclusion>): Promise<Conclusion> {
    const key = keyOf(asker, confirmation);
    const knownOnArrival = this.results.get(key);
    // While a restart waits for its old pods, a person must be able to Suspend, Delete or Force-remove.
    return this.inTurn(asker.action === 'restart' ? `${asker.job} restart` : asker.job, async () => {
      const first = this.results.get(key);
      if (!first) return this.remember(key, await runPlan());
      const repeat: Conclusion = { is: 'ran', result: first, isRepeat: true };
      const cameMeanwhile = first !== knownOnArrival;
      // An unconfirmed write may yet take effect, and a second Restart would spend a second retry.
      if (confirmation.confirmationId !== undefined || cameMeanwhile || first.outcome === 'unconfirmed') return repeat;
      // A plan's id alone does not distinguish a repeat from a new request. It is new if that same plan applies again.
      const again = await runPlan().catch(() => undefined);
      return again?.is === 'ran' ? this.remember(key, again) : repeat;
    });
  }

  /** The person has been shown this plan again, so their next confirmation of it is a new one. */
  planShown(asker: Asker, planId: string): void {
    this.results.delete(keyOf(asker, { planId }));
  }

  async idle(): Promise<void> {
    await Promise.all(this.turns.values());
  }

  private remember(key: string, conclusion: Conclusion): Conclusion {
    if (conclusion.is === 'ran') this.results.set(key, conclusion.result);
    return conclusion;
  }

  private inTurn(job: string, work: () => Promise<Conclusion>): Promise<Conclusion> {
    const turn = (this.turns.get(job) ?? Promise.resolve()).then(work);
    const over: Promise<unknown> = turn.catch(() => {}).then(() => this.turns.get(job) === over && this.turns.delete(job));
    this.turns.set(job, over);
    return turn;
  }
}
