import { Board } from './board';
import type { ClusterSource } from '../store/cluster-source';

/** Changes within this time are judged together, so a job of thousands of pods is judged once for all of them. */
const BATCH_MS = 80;
/** How often to look whether a grace period has ended. No request is made for it. */
const TICK_MS = 250;

export function liveBoard(source: ClusterSource, graceMs: number, { startsOld = false } = {}): Board {
  const board = new Board(source.store, source, graceMs, {
    confirm: source.confirm.bind(source),
    startsOld,
  });
  let batch: NodeJS.Timeout | undefined;
  const update = (): void => {
    clearTimeout(batch);
    batch = undefined;
    if (source.isSettled && board.update()) batch ??= setTimeout(update, BATCH_MS);
  };
  source.store.onTouched = () => (batch ??= setTimeout(update, BATCH_MS));
  // At once, so that no one is told that the data is live while the rows are still those from before.
  source.onChange = update;
  setInterval(() => batch ?? update(), TICK_MS).unref();
  return board;
}
