// Whose names a person may see. It asks as the list does, so a person of one team costs few reviews.
import type { Viewer } from '@/lib/access/viewer';
import type { Party } from '@/lib/model/capacity/holding';
import { PODS } from '@/lib/model/objects/resources';
import { distinct } from '@/lib/util/collections';

const MAX_WAIT_MS = 3000;

export interface Sight {
  /** It may be named. */
  sees(party: Party): boolean;
  /** So may what its pods hold and waste. */
  seesPodsOf(party: Party): boolean;
  /** Some review failed or was late, and counts as a denial. */
  isDoubtful: boolean;
}

/** From memory. A right that is still under review is not held. */
export function recalledSight(viewer: Viewer): Sight {
  const answers = new Map<string, boolean>();
  const may = (resource: string, namespace: string): boolean => {
    if (!viewer.person) return true;
    const key = `${resource} ${namespace}`;
    if (!answers.has(key)) {
      const answer = viewer.recall(resource, namespace, 'data', false);
      answers.set(key, answer === 'allowed');
      sight.isDoubtful ||= answer === 'asking' || answer === 'failed';
    }
    return answers.get(key) === true;
  };
  const sight: Sight = {
    sees: ({ listedAs, namespace }) => may(listedAs, namespace),
    seesPodsOf: (party) => sight.sees(party) && may(PODS.resource, party.namespace),
    isDoubtful: false,
  };
  return sight;
}

/** Waits for the reviews that these parties need, but not for long. */
export async function sightOf(viewer: Viewer, parties: readonly Party[], withinMs = MAX_WAIT_MS): Promise<Sight> {
  if (!viewer.person) return recalledSight(viewer);
  const places = distinct(parties, ({ listedAs, namespace }) => `${listedAs} ${namespace}`);
  const isAsking = ({ listedAs, namespace }: Party): boolean => {
    const answer = viewer.recall(listedAs, namespace, 'data', false);
    return (answer === 'allowed' ? viewer.recall(PODS.resource, namespace, 'data', false) : answer) === 'asking';
  };
  let wake = (): void => {};
  let isLate = false;
  const deadline = setTimeout(() => {
    isLate = true;
    wake();
  }, withinMs);
  const unsubscribe = viewer.subscribe(() => wake());
  try {
    // Not `some`: each recall starts its review.
    while (!isLate && places.filter(isAsking).length > 0) {
      await new Promise<void>((resolve) => (wake = resolve));
      await new Promise(setImmediate);
    }
    return recalledSight(viewer);
  } finally {
    clearTimeout(deadline);
    unsubscribe();
  }
}
