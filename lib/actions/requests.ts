// The requests of one fresh read, and the objects that they brought.
import type { JobRef } from '@/lib/api/jobs';
import { fields, list, type Fields } from '@/lib/model/objects/loose';
import { PODS } from '@/lib/model/objects/resources';
import { trim, type TrimRules } from '@/lib/model/objects/trim';
import type { KubeObject, Member, ResourceType, Trimmed } from '@/lib/model/objects/types';
import { byNames, namesOf, type Selector } from '@/lib/model/selectors';
import type { Discovery } from '@/lib/sources/cluster/discovery';
import { isStatus, unless } from '@/lib/sources/cluster/errors';
import type { HttpsClient } from '@/lib/sources/cluster/https-client';
import { listAll, type RawObject } from '@/lib/sources/cluster/list';
import { pathOf, type Collection } from '@/lib/sources/cluster/paths';

const METADATA_ONLY = { Accept: 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1' };

export interface ReadOptions {
  /** Writes will rest on this read. */
  isConfirmed?: boolean;
  /** An earlier read has met generated names. */
  hasGeneratedNames?: boolean;
  /** What an earlier read found. */
  known?: readonly Member[];
}

export class Requests {
  readonly objects: Trimmed[] = [];
  readonly listed = new Set<string>();
  readonly refused: string[] = [];
  hasGeneratedNames = false;

  constructor(
    private readonly client: HttpsClient,
    private readonly discovery: Discovery,
    private readonly rules: TrimRules,
    private readonly ref: JobRef,
    private readonly options: ReadOptions = {},
  ) {}

  /** The pods, children and parents that are known so far. */
  get members(): Member[] {
    return [...(this.options.known ?? []), ...this.objects.filter((object) => object.is === 'pod' || object.is === 'object')];
  }

  /** The object of this type that has the job's name. */
  async get(type: ResourceType): Promise<KubeObject | undefined> {
    const collection = this.collectionOf(type);
    if (!collection) return undefined;
    const raw = await this.client.json({ path: pathOf(collection, this.ref.name) }).catch(unless(404));
    const object = raw ? trim(raw as RawObject, type, collection.apiVersion, this.rules) : undefined;
    return object?.is === 'object' ? object : undefined;
  }

  /** Adds to `objects`. Only pods are required: any other type may be forbidden or not installed. */
  async list(type: ResourceType, selectors?: readonly Selector[]): Promise<void> {
    const collection = this.collectionOf(type);
    if (!collection) return;
    const keep = (raw: RawObject): Trimmed | undefined => trim(raw, type, collection.apiVersion, this.rules);
    try {
      const queries = selectors ? await this.withoutScans(collection, selectors) : [undefined];
      const lists = await Promise.all(queries.map((query) => listAll(this.client, collection, keep, { query })));
      for (const { items } of lists) for (const item of items) this.objects.push(item);
      this.listed.add(type.resource);
    } catch (error) {
      if (type === PODS || !isStatus(error, 403, 404)) throw error;
      if (isStatus(error, 403)) this.refused.push(type.resource);
    }
  }

  private collectionOf({ resource }: ResourceType): Collection | undefined {
    const apiVersion = this.discovery.resources.get(resource)?.apiVersion;
    return apiVersion ? { apiVersion, resource, namespace: this.ref.namespace } : undefined;
  }

  /**
   * To select by label afresh, the API server may read the whole namespace from etcd. So its cache gives the names,
   * and each object is then read afresh by its name.
   */
  private async withoutScans(collection: Collection, selectors: readonly Selector[]): Promise<readonly Selector[]> {
    const byLabel = selectors.filter((selector) => 'labelSelector' in selector);
    if (byLabel.length === 0 || this.options.hasGeneratedNames) return selectors;
    const cached = (await Promise.all(byLabel.map((selector) => this.cachedMetadata(collection, selector)))).flat();
    // The cache may lag. A replacement with a fixed name is read all the same, but one with a new name would be missed.
    const areGenerated = cached.some(({ generateName }) => generateName);
    this.hasGeneratedNames ||= areGenerated;
    if (this.options.isConfirmed && areGenerated) return selectors;
    const names = new Set([...cached.map(({ name }) => String(name)), ...namesOf(this.members, collection.resource)]);
    return byNames([...names])?.concat(selectors.filter((selector) => 'fieldSelector' in selector)) ?? selectors;
  }

  private async cachedMetadata(collection: Collection, selector: Selector): Promise<Fields[]> {
    const query = { ...selector, resourceVersion: '0' };
    const reply = await this.client.json({ path: pathOf(collection), query, headers: METADATA_ONLY });
    return list(fields(reply).items).map(({ metadata }) => fields(metadata));
  }
}
