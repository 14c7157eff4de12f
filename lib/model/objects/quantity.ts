import { tableOf } from '@/lib/util/collections';

const SCALES = tableOf<number>({
  '': 1,
  m: 1e-3,
  k: 1e3,
  M: 1e6,
  G: 1e9,
  T: 1e12,
  P: 1e15,
  Ki: 2 ** 10,
  Mi: 2 ** 20,
  Gi: 2 ** 30,
  Ti: 2 ** 40,
  Pi: 2 ** 50,
});

/** The amount of a Kubernetes quantity, or 0 for anything else. */
export function quantity(value: unknown): number {
  if (typeof value !== 'string' && typeof value !== 'number') return 0;
  const [, digits, suffix = ''] = /^([\d.]+(?:e\d+)?)([A-Za-z]\w*)?$/.exec(String(value)) ?? [];
  const amount = Number(digits) * (SCALES[suffix] ?? 0);
  return Number.isFinite(amount) ? amount : 0;
}
