// One person's remembered reviews.
import { rightName, type Right } from '@/lib/model/steps';
import { notYetAsked, type Remembered } from './review-memory';

/** Far more than 1,000 namespaces need. It bounds the memory that requests for made-up names can take. */
const MAX_REVIEWS = 50_000;

export class ReviewTable {
  /** By namespace, where undefined is the whole cluster, and then by the right's name. */
  private readonly reviews = new Map<string | undefined, Map<string, Remembered>>();
  private size = 0;

  all(): Remembered[] {
    const all: Remembered[] = [];
    for (const byRight of this.reviews.values()) for (const review of byRight.values()) all.push(review);
    return all;
  }

  in(namespace: string | undefined): Remembered[] {
    return [...(this.reviews.get(namespace)?.values() ?? [])];
  }

  find(right: Right, namespace: string | undefined): Remembered | undefined {
    return this.reviews.get(namespace)?.get(rightName(right));
  }

  /** Undefined if the table is full. */
  findOrAdd(right: Right, namespace: string | undefined): Remembered | undefined {
    const known = this.find(right, namespace);
    if (known || this.size >= MAX_REVIEWS) return known;
    const review = notYetAsked({ ...right, namespace });
    this.reviews.set(namespace, (this.reviews.get(namespace) ?? new Map<string, Remembered>()).set(rightName(right), review));
    this.size += 1;
    return review;
  }

  delete({ question }: Remembered): void {
    const byRight = this.reviews.get(question.namespace);
    if (byRight?.delete(rightName(question))) this.size -= 1;
    if (byRight?.size === 0) this.reviews.delete(question.namespace);
  }
}
