// The list-watch loops of one resource: one for the whole cluster, or one for each namespace.
import pLimit from 'p-limit';
import { collectionReader, type CollectionReader } from '@/lib/sources/cluster/collection-reader';
import { isStatus } from '@/lib/sources/cluster/errors';
import type { HttpsClient } from '@/lib/sources/cluster/https-client';
import { ListWatch, type LoopOptions, type Sink } from '@/lib/sources/cluster/list-watch';
import type { TrainwatchError } from '@/lib/util/errors';
import { EVENTS } from '@/lib/model/objects/resources';
import type { ResourceType } from '@/lib/model/objects/types';
import type { Item } from './admission';
import type { Store } from './store';

/** Lists that wait share connections. A hundred at once would each open their own. */
const LISTS_AT_ONCE = 8;

export type Loop = ListWatch<Item>;

export interface LoopHost extends Pick<Sink<Item>, 'ready' | 'rewound'> {
  client: HttpsClient;
  store: Store;
  options: LoopOptions;
  /** A list has replaced what was held. `isNew`: it has objects, and the loop had listed none before. */
  listed(isNew: boolean): void;
  /** A loop's standing, or whether it is behind, has changed. */
  notify(loop: Loop, formerStanding: Loop['standing']): void;
}

export class ResourceLoops {
  /** Undefined is the whole cluster. */
  private readonly byNamespace = new Map<string | undefined, Loop>();
  private readonly syncing = new Set<Loop>();
  /** The namespaces for which the store may hold something. */
  private readonly filled = new Set<string | undefined>();
  private readonly limit = pLimit(LISTS_AT_ONCE);
  private lastOutage?: TrainwatchError;

  constructor(
    readonly type: ResourceType,
    private readonly host: LoopHost,
  ) {}

  get all(): Loop[] {
    return [...this.byNamespace.values()];
  }

  get isWatched(): boolean {
    return this.byNamespace.size > 0;
  }

  /** Each loop has listed, was refused, or has failed. */
  get hasAnswered(): boolean {
    return this.syncing.size === 0;
  }

  get isRefusedAcrossCluster(): boolean {
    return this.byNamespace.get(undefined)?.standing === 'forbidden';
  }

  /** The version in which some loop is still being answered. */
  get answeringVersion(): string | undefined {
    return this.all.find(({ standing, error }) => standing === 'listed' && !isStatus(error, 404))?.collection.apiVersion;
  }

  listedIn(namespace: string): Loop | undefined {
    return [this.byNamespace.get(undefined), this.byNamespace.get(namespace)].find((loop) => loop?.standing === 'listed');
  }

  /** The loops that have not shown progress past a time. */
  lagging(namespace: string, time: number): Loop[] {
    const listed = this.listedIn(namespace);
    if (listed) return listed.confirmedAt < time ? [listed] : [];
    // What was listed in the version before may still be held, and is frozen.
    return this.filled.size > 0 ? this.all.filter(({ standing }) => standing !== 'forbidden' && standing !== 'listed') : [];
  }

  /** Starts and stops loops until they are these, and says whether any did. Without a version, the resource is not served. */
  arrange(apiVersion: string | undefined, namespaces: readonly (string | undefined)[]): boolean {
    const wanted = new Set(apiVersion ? namespaces : []);
    let hasChanged = false;
    for (const [namespace, loop] of this.byNamespace) {
      if (wanted.has(namespace) && loop.collection.apiVersion === apiVersion) continue;
      loop.stop();
      this.byNamespace.delete(namespace);
      this.syncing.delete(loop);
      const isTakenOver = wanted.has(namespace) || (wanted.size > 0 && this.byNamespace.get(undefined)?.standing === 'listed');
      if (!isTakenOver) this.replace(namespace, []);
      hasChanged = true;
    }
    for (const namespace of wanted) {
      if (!apiVersion || this.byNamespace.has(namespace)) continue;
      this.start(apiVersion, namespace);
      hasChanged = true;
    }
    return hasChanged;
  }

  private start(apiVersion: string, namespace: string | undefined): void {
    const { type, host } = this;
    const { store } = host;
    let standing: Loop['standing'] = 'syncing';
    const sink: Sink<Item> = {
      ready: host.ready,
      keep: (raw) => (type === EVENTS ? store.admitIfAboutKnown(raw) : store.admit(raw, type, apiVersion)),
      replace: (items) => {
        this.replace(namespace, items);
        host.listed(standing !== 'listed' && items.length > 0);
      },
      change: (raw, isGone) => {
        const item = isGone ? undefined : store.admit(raw, type, apiVersion);
        if (!item) return store.remove(raw, type);
        this.filled.add(namespace);
        store.put(item);
      },
      rewound: host.rewound,
      notify: () => {
        const former = standing;
        standing = loop.standing;
        if (standing !== 'syncing') this.syncing.delete(loop);
        host.notify(loop, former);
      },
    };
    const reader = collectionReader(host.client, { apiVersion, resource: type.resource, namespace });
    const loop = new ListWatch(this.inTurns(reader), sink, host.options);
    this.byNamespace.set(namespace, loop);
    this.syncing.add(loop);
  }

  private replace(namespace: string | undefined, items: Item[]): void {
    const { store } = this.host;
    const mayHoldSome = namespace === undefined ? this.filled.size > 0 : this.filled.has(namespace) || this.filled.has(undefined);
    // A replacement looks at everything in the store, which a first list need not.
    if (mayHoldSome) store.replace(this.type.resource, namespace, items);
    else for (const item of items) store.put(item);
    if (namespace === undefined) this.filled.clear();
    if (items.length > 0) this.filled.add(namespace);
    else this.filled.delete(namespace);
  }

  private inTurns(reader: CollectionReader): CollectionReader {
    const list: CollectionReader['list'] = (keep, signal) => {
      const outageBefore = this.lastOutage;
      return this.limit(async () => {
        // Behind a frozen server, each would take its whole timeout.
        if (this.lastOutage && this.lastOutage !== outageBefore) throw this.lastOutage;
        return reader.list(keep, signal).catch((error: unknown) => {
          const failure = reader.failure(error);
          if (failure.code === 'unreachable' && !signal.aborted) this.lastOutage = failure;
          throw error;
        });
      });
    };
    return { ...reader, list };
  }
}
