// How the Capacity page is worded.
import type { Gang, GpuModel, Listing, QueueQuota } from '@/lib/api/capacity';
import { formatCount, plural } from '@/lib/util/format';

export const MAY_BE_PASSED = 'A later job that fits may start first.';

/** In the order of the bar. Together they are a model's total. */
export const PARTS = {
  training: 'Training',
  startingOrStopping: 'Starting or stopping',
  wasted: 'Wasted',
  others: 'Held by others',
  unavailable: 'Unhealthy or cordoned',
  unknown: 'Not known',
  free: 'Free',
} satisfies Partial<Record<keyof GpuModel, string>>;

export type Part = keyof typeof PARTS;

/** Those that have any GPU. */
export function partsOf(model: GpuModel): [part: Part, gpus: number][] {
  return (Object.keys(PARTS) as Part[]).flatMap((part): [Part, number][] => (model[part] ? [[part, model[part]]] : []));
}

/** Only a current and whole picture may say that GPUs are free. */
export function headlineOf(model: GpuModel, isCurrent: boolean): [figure: string, rest: string] {
  const { total, free, unknown } = model;
  if (total === undefined)
    return [formatCount(partsOf(model).reduce((sum, [, gpus]) => sum + gpus, 0)), 'held; the total is not known'];
  if (free === undefined) return [formatCount(total), 'in all; how many are free is not known'];
  const doubt = unknown ? `; ${formatCount(unknown)} not known` : '';
  return [formatCount(free), `of ${formatCount(total)} free${isCurrent ? '' : ' when last seen'}${doubt}`];
}

const gangInWords = ({ pods, gpusPerPod }: Gang): string => `${plural(pods, 'pod')} of ${plural(gpusPerPod, 'GPU')}`;

/** A line for each. */
export function describeGangs({ largestGangs }: GpuModel): string[] {
  if (largestGangs?.length === 0) return ['No gang fits'];
  return largestGangs?.map((gang, place) => `${place === 0 ? 'Largest gang:' : 'or'} ${gangInWords(gang)}`) ?? [];
}

/** `72 in use: its own 64, and 8 borrowed; at most 96` */
export function describeQuota({ nominal, limit, used, borrowed }: QueueQuota): string {
  const use = `${formatCount(used)}${nominal === undefined ? '' : ` of ${formatCount(nominal)}`} in use`;
  const most = limit === undefined || limit === nominal ? '' : `; at most ${formatCount(limit)}`;
  if (borrowed === 0) return `${use}${most}`;
  return `${formatCount(used)} in use: its own ${formatCount(used - borrowed)}, and ${formatCount(borrowed)} borrowed${most}`;
}

export const countOf = ({ items, hidden, more }: Listing<unknown>): number =>
  items.length + (hidden?.count ?? 0) + (more?.count ?? 0);

/** Those of a listing that are counted and not named. */
export function describeUnnamed({ hidden, more }: Listing<unknown>): { words: string; gpus: number }[] {
  return [
    ...(more?.count ? [{ words: `${formatCount(more.count)} more`, gpus: more.gpus }] : []),
    ...(hidden?.count ? [{ words: `${formatCount(hidden.count)} that you may not list`, gpus: hidden.gpus }] : []),
  ];
}
