import type { PodView } from '@/lib/api/jobs';
import { byIndex } from '@/lib/api/log-choice';
import { groupBy } from '@/lib/util/collections';
import type { ReplicaType } from '../pods';

export interface GridRow {
  label: string;
  /** undefined stands for a replica that has no pod. */
  cells: (PodView | undefined)[];
}

/** A job may want a million completions, a few at a time. */
const MOST_GAPS = 4096;

/** Each pod at its index, so that a hole shows where a replica has no pod. Pods without a place of their own come last. */
function cellsByIndex({ wanted, pods }: ReplicaType): GridRow['cells'] {
  const cells: GridRow['cells'] = Array.from({ length: Math.min(wanted, pods.length + MOST_GAPS) }, () => undefined);
  const unplaced: PodView[] = [];
  for (const pod of pods.toSorted((a, b) => Number(!!a.superseded) - Number(!!b.superseded) || byIndex(a, b))) {
    if (pod.index !== undefined && pod.index in cells && !cells[pod.index]) cells[pod.index] = pod;
    else unplaced.push(pod);
  }
  // Where indexes repeat or are absent, as among a JobSet's replicated Jobs, a hole stands for no replica in particular.
  if (unplaced.every((pod) => pod.superseded)) return [...cells, ...unplaced];
  const byName = pods.toSorted((a, b) => a.name.localeCompare(b.name, 'en', { numeric: true }));
  return Array.from({ length: Math.max(cells.length, pods.length) }, (_, position) => byName[position]);
}

export function rowsByIndex(type: ReplicaType, columns: number): GridRow[] {
  const cells = cellsByIndex(type);
  return Array.from({ length: Math.ceil(cells.length / columns) }, (_, row) => ({
    label: String(row * columns),
    cells: cells.slice(row * columns, (row + 1) * columns),
  }));
}

/** Nodes with the most pods that differ come first. */
export function rowsByNode(pods: PodView[], odd: Set<string>): GridRow[] {
  const nodes = groupBy(pods.toSorted(byIndex), (pod) => pod.node ?? 'Not on a node');
  const oddIn = (cells: PodView[]): number => cells.filter(({ name }) => odd.has(name)).length;
  return [...nodes]
    .map(([label, cells]) => ({ label, cells }))
    .sort((a, b) => oddIn(b.cells) - oddIn(a.cells) || a.label.localeCompare(b.label, 'en', { numeric: true }));
}

/** The pod that a key leads to, passing over holes. It is undefined for a key that does not move. */
export function podAfterKey(rows: GridRow[], from: string | undefined, key: string): PodView | undefined {
  const pods = rows.flatMap(({ cells }) => cells.filter((pod) => pod !== undefined));
  const position = pods.findIndex(({ name }) => name === from);
  if (key === 'End') return pods.at(-1);
  if (key === 'Home' || (position < 0 && key.startsWith('Arrow'))) return pods[0];
  if (key === 'ArrowLeft' || key === 'ArrowRight') return pods[position + (key === 'ArrowLeft' ? -1 : 1)] ?? pods[position];
  if (key !== 'ArrowUp' && key !== 'ArrowDown') return undefined;

  const row = rows.findIndex(({ cells }) => cells.includes(pods[position]));
  const column = rows[row]?.cells.indexOf(pods[position]) ?? 0;
  const onwards = key === 'ArrowUp' ? rows.slice(0, row).reverse() : rows.slice(row + 1);
  return onwards.map(({ cells }) => cells[Math.min(column, cells.length - 1)]).find(Boolean) ?? pods[position];
}

/** The one after `from`, wrapping around at the end. */
export function nextAmong(pods: PodView[], from: string | undefined): PodView | undefined {
  return pods[(pods.findIndex(({ name }) => name === from) + 1) % pods.length];
}
