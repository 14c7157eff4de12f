// A waiting job's place, in words.
import type { BlockedByWaste, PlaceInLine } from '@/lib/api/jobs';

const SUFFIXES: Partial<Record<Intl.LDMLPluralRule, string>> = { one: 'st', two: 'nd', few: 'rd' };
const ORDINALS = new Intl.PluralRules('en', { type: 'ordinal' });

export const ordinal = (position: number): string => `${position}${SUFFIXES[ORDINALS.select(position)] ?? 'th'}`;

/** `3rd in line; 64 GPUs ahead` */
export function placeInWords({ position, gpusAhead }: PlaceInLine): string {
  return `${ordinal(position)} in line${gpusAhead ? `; ${gpusAhead} ${gpusAhead === 1 ? 'GPU' : 'GPUs'} ahead` : ''}`;
}

/** A clause without a full stop. */
export function blockInWords({ lacks, gpus }: BlockedByWaste): string {
  const wasted = gpus === 1 ? '1 wasted GPU holds' : `${gpus} wasted GPUs hold`;
  return `${wasted} the ${lacks === 'quota' ? 'quota' : 'room on nodes'} that it needs`;
}
