import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Admin } from '../admin';
import type { KubeObject } from '../objects';

const RETRY_MS = 1000;

/** A stand-in's copy of one resource, by uid. It outlasts a restart of the API server, and waits for a CRD that is not installed. */
export class Mirror<T extends KubeObject> {
  private objects = new Map<string | undefined, T>();
  /** Settles after the first attempt to list. */
  readonly firstListed: Promise<void>;

  constructor(
    private readonly admin: Admin,
    private readonly path: string,
    private readonly signal: AbortSignal,
    private readonly onChange: (now: T | undefined, before: T | undefined) => void,
  ) {
    this.firstListed = new Promise((resolve) => void this.follow(resolve));
  }

  all(): T[] {
    return [...this.objects.values()];
  }

  get(uid: string | undefined): T | undefined {
    return this.objects.get(uid);
  }

  private async follow(listed: () => void): Promise<void> {
    while (!this.signal.aborted) {
      try {
        await this.watch(await this.list().finally(listed));
      } catch {
        await sleep(RETRY_MS, undefined, { ref: false });
      }
    }
  }

  private async list(): Promise<string> {
    type List = { apiVersion: string; kind: string; metadata: { resourceVersion: string }; items: T[] };
    const { apiVersion, kind, metadata, items } = await this.admin.send<List>('GET', this.path);
    const before = this.objects;
    this.objects = new Map(items.map((item) => [item.metadata.uid, { ...item, apiVersion, kind: kind.replace(/List$/, '') }]));
    for (const [uid, object] of this.objects) this.onChange(object, before.get(uid));
    return metadata.resourceVersion;
  }

  private async watch(resourceVersion: string): Promise<void> {
    const response = await this.admin.open(
      'GET',
      `${this.path}?watch=true&allowWatchBookmarks=true&resourceVersion=${resourceVersion}`,
    );
    if (this.signal.aborted) return void response.destroy();
    try {
      for await (const line of createInterface({ input: response })) {
        const { type, object } = JSON.parse(line) as { type: string; object: T };
        if (type === 'ERROR') throw new Error('The watch has expired.');
        if (type === 'BOOKMARK') continue;
        const before = this.objects.get(object.metadata.uid);
        if (type === 'DELETED') this.objects.delete(object.metadata.uid);
        else this.objects.set(object.metadata.uid, object);
        this.onChange(this.objects.get(object.metadata.uid), before);
      }
    } finally {
      response.destroy();
    }
  }
}
