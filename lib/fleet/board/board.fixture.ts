import { CATALOG } from '@/lib/model/kinds/catalog';
import { DEFAULT_ACCELERATORS } from '@/lib/model/objects/accelerators';
import { Fleet } from '../fleet';
import { Store } from '../store/store';

/** A board whose clock, and whose watches' progress, the test moves. */
export function boardOn(one, place = { cluster: 'prod' }) {
  const world = { time: one.now, watchesAt: Infinity, sync: { state: 'live', notes: [] } };
  const source = {
    isListed: () => true,
    isWithheld: () => false,
    hasStatusSubresource: () => true,
    serverMinor: () => 34,
    now: () => world.time,
    sync: () => world.sync,
  };
  const store = new Store(source.isListed, { accelerators: DEFAULT_ACCELERATORS, showsEveryJob: false }, CATALOG);
  const board = new Fleet({ ...source, store }, { graceMs: 60_000, place, confirm: (_, __, time) => world.watchesAt >= time });
  const batches = [];
  let version = 0;
  const put = (raw) => {
    const item = store.admit(
      { ...raw, metadata: { ...raw.metadata, resourceVersion: String(++version) } },
      CATALOG.watchedTypeOf(raw),
      raw.apiVersion,
    );
    if (item) store.put(item);
  };
  one.items.filter((raw) => CATALOG.watchedTypeOf(raw)).forEach(put);
  board.update();
  board.subscribe((batch) => batches.push(batch));
  const after = (seconds) => {
    for (const step of [0, seconds * 1000, 500]) {
      world.time += step;
      board.update();
    }
    return [...board.rows.values()].flatMap(({ summary }) => [summary.state, ...summary.findings.map(({ code }) => code)]);
  };
  return { board, world, store, batches, put, after, remove: (raw) => store.remove(raw, CATALOG.watchedTypeOf(raw)) };
}
