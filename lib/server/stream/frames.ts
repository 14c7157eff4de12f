// The bytes of the stream's events.
import type { JobStreamEvents, StreamEvents } from '@/lib/api/stream';
import type { BoardRow } from '@/lib/fleet/board/transitions';
import type { StreamOptions } from './tab';

/** A viewer may read a job again when it is told of it, so each job is told at most this often. */
export const TOUCHED_MS = 500;

export function frame(name: keyof StreamEvents | keyof JobStreamEvents, json: string): Uint8Array {
  return Buffer.from(`event: ${name}\ndata: ${json}\n\n`);
}

export function changesFrame(updated: readonly BoardRow[], removed: readonly string[]): Uint8Array {
  return frame('changes', `{"updated":[${updated.map(({ json }) => json).join(',')}],"removed":${JSON.stringify(removed)}}`);
}

export function touchedFrame(ids: readonly string[]): Uint8Array {
  return frame('touched', JSON.stringify({ ids }));
}

/** Stands for all events about these jobs that a viewer missed. */
export function missedFrames(
  ids: readonly string[],
  rows: ReadonlyMap<string, BoardRow>,
  { touched, focus }: StreamOptions,
): Uint8Array {
  const updated = ids.flatMap((id) => rows.get(id) ?? []);
  const removed = ids.filter((id) => !rows.has(id));
  return Buffer.concat([
    changesFrame(updated, removed),
    ...(touched ? [touchedFrame(ids)] : []),
    ...(focus !== undefined && ids.includes(focus) ? [frame('job', JSON.stringify({ id: focus }))] : []),
  ]);
}
