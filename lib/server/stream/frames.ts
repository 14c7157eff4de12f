// The bytes of the stream's events.
import { deltaBetween } from '@/lib/api/delta';
import type { JobStreamEvents, StreamEvents } from '@/lib/api/stream';
import type { BoardRow } from '@/lib/fleet/board/transitions';
import { mapDefined } from '@/lib/util/collections';
import { perObject } from '@/lib/util/per-object';
import type { ListChanges } from '../seen/visible-list';

export interface StreamOptions {
  /** The id of the job whose changes the viewer wants as `job` events. */
  focus?: string;
  /** Whether it wants `touched` events. */
  touched?: boolean;
  /** Whether it takes a changed row as a delta. */
  deltas?: boolean;
}

/** A viewer may read a job again when it is told of it, so each job is told at most this often. */
export const TOUCHED_MS = 500;

export function frame(name: keyof StreamEvents | keyof JobStreamEvents, json: string): Uint8Array {
  return Buffer.from(`event: ${name}\ndata: ${json}\n\n`);
}

/** Every list that has the same two rows shares it. */
const deltaJson = perObject((old: BoardRow) =>
  perObject((row: BoardRow) => JSON.stringify([row.id, deltaBetween(old.summary, row.summary) ?? { fields: {} }])),
);

export function changesFrame(
  updated: ListChanges['updated'],
  removed: readonly string[],
  { deltas: takesDeltas }: StreamOptions = {},
): Uint8Array {
  const rows = mapDefined(updated, ([row, old]) => (takesDeltas && old ? undefined : row.json));
  const deltas = takesDeltas ? `,"deltas":[${mapDefined(updated, ([row, old]) => old && deltaJson(old)(row)).join()}]` : '';
  return frame('changes', `{"updated":[${rows.join()}],"removed":${JSON.stringify(removed)}${deltas}}`);
}

export function touchedFrame(ids: readonly string[]): Uint8Array {
  return frame('touched', JSON.stringify({ ids }));
}

/** Stands for all events about these jobs that a viewer missed. */
export function missedFrames(
  ids: readonly string[],
  rowOf: (id: string) => BoardRow | undefined,
  { touched, focus }: StreamOptions,
): Uint8Array {
  const updated = mapDefined(ids, rowOf).map((row): ListChanges['updated'][number] => [row, undefined]);
  const removed = ids.filter((id) => !rowOf(id));
  return Buffer.concat([
    changesFrame(updated, removed),
    ...(touched ? [touchedFrame(ids)] : []),
    ...(focus !== undefined && ids.includes(focus) ? [frame('job', JSON.stringify({ id: focus }))] : []),
  ]);
}
