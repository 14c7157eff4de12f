// Who holds GPUs or waits for them.
import type { Named } from '@/lib/api/capacity';
import type { Amounts } from './entries';

/** A job or another workload. One survey has one object for each. */
export interface Party extends Omit<Named, 'gpus'> {
  /** Whoever may list this resource in its namespace may know of it. */
  listedAs: string;
}

export const USES = ['wasted', 'training', 'startingOrStopping', 'others'] as const;

/** What one pod holds of one resource. */
export interface Holding {
  party: Party;
  use: (typeof USES)[number];
  node: string;
  resource?: string;
  /** It comes out of the node's allocatable, in the node's own unit. */
  isFromNode: boolean;
  gpus: number;
  /** Its pod's, of every resource. */
  requests?: Amounts;
  /** Undefined where Prometheus does not say. */
  isIdle?: boolean;
}

export interface Share {
  party: Party;
  gpus: number;
  wasted?: number;
  idle?: number;
}

/** One for each party, the largest first. */
export function merged(shares: Iterable<Share>): Share[] {
  const plus = (a?: number, b?: number): number | undefined => (a === undefined ? b : a + (b ?? 0));
  const byParty = new Map<Party, Share>();
  for (const { party, gpus, wasted, idle } of shares) {
    const old = byParty.get(party);
    byParty.set(party, { party, gpus: gpus + (old?.gpus ?? 0), wasted: plus(wasted, old?.wasted), idle: plus(idle, old?.idle) });
  }
  const nameOf = ({ party }: Share): string => `${party.namespace}/${party.name}`;
  return [...byParty.values()].sort((a, b) => b.gpus - a.gpus || (nameOf(a) < nameOf(b) ? -1 : 1));
}

/** The jobs whose waste is in a waiting job's way. `gpus` is what each of them wastes. */
export interface Block {
  lacks: 'quota' | 'nodes';
  wasters: Share[];
}
