interface Feed<Item> {
  source: AsyncIterator<Item[]>;
  batch: Item[];
  position: number;
  /** When the read under way began. */
  askedAt?: number;
  done: boolean;
}

/**
 * Merges sources that are each in time order. It holds one batch of each, and reads on only when that is used up, so a
 * slow consumer slows the sources. A source that has been silent for `patienceMs` no longer holds the others back.
 */
export async function* mergeByTime<Item>(
  sources: AsyncIterator<Item[]>[],
  timeOf: (item: Item) => string,
  patienceMs = Infinity,
): AsyncGenerator<Item[]> {
  const feeds = sources.map((source): Feed<Item> => ({ source, batch: [], position: 0, done: false }));
  const isEmpty = (feed: Feed<Item>) => feed.position >= feed.batch.length;
  let failure: { error: unknown } | undefined;
  // One callback, not Promise.race: racing a silent source again and again would pile up handlers on it.
  let wake = () => {};

  async function read(feed: Feed<Item>): Promise<void> {
    feed.askedAt = Date.now();
    try {
      const result = await feed.source.next();
      if (result.done) feed.done = true;
      else [feed.batch, feed.position] = [result.value, 0];
    } catch (error) {
      failure = { error };
    }
    feed.askedAt = undefined;
    wake();
  }

  /** Stops when a feed's batch is empty: its next batch may hold the earliest item. */
  function takeInOrder(ready: Feed<Item>[]): Item[] {
    const taken: Item[] = [];
    const headOf = (feed: Feed<Item>) => feed.batch[feed.position] as Item;
    for (;;) {
      const earliest = ready.reduce((best, feed) => (timeOf(headOf(feed)) < timeOf(headOf(best)) ? feed : best));
      taken.push(headOf(earliest));
      earliest.position += 1;
      if (isEmpty(earliest)) return taken;
    }
  }

  while (!failure) {
    const awaited = feeds.filter((feed) => isEmpty(feed) && !feed.done);
    const ready = feeds.filter((feed) => !isEmpty(feed));
    if (awaited.length === 0 && ready.length === 0) return;
    for (const feed of awaited) if (feed.askedAt === undefined) void read(feed);

    const waitMs = Math.max(0, ...awaited.map(({ askedAt = 0 }) => askedAt + patienceMs - Date.now()));
    if (ready.length > 0 && waitMs === 0) {
      yield takeInOrder(ready);
      continue;
    }
    let timer: NodeJS.Timeout | undefined;
    await new Promise<void>((resolve) => {
      wake = resolve;
      if (ready.length > 0 && waitMs < Infinity) timer = setTimeout(resolve, waitMs);
    });
    clearTimeout(timer);
  }
  throw failure.error;
}
