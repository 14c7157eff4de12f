// Reads what a waiting job competes for. The watches keep only jobs' pods, and a free GPU is one that no pod at all holds.
import { CAPACITY_RIGHTS } from '@/lib/access/needs';
import type { Viewer } from '@/lib/access/viewer';
import type { Capacity, GpuDemand, KueueQuota } from '@/lib/api/capacity';
import { isStatus } from '@/lib/sources/cluster/errors';
import type { HttpsClient } from '@/lib/sources/cluster/https-client';
import { listAll } from '@/lib/sources/cluster/list';
import { pathOf } from '@/lib/sources/cluster/paths';
import { fields, list, text } from '@/lib/model/objects/loose';
import { CLUSTER_QUEUES, LOCAL_QUEUES, NODES, PODS, WORKLOADS } from '@/lib/model/objects/resources';
import { trim, type TrimRules } from '@/lib/model/objects/trim';
import type { KubeObject, Ms } from '@/lib/model/objects/types';
import { demandOf, holderOf, quotaOf, supplyOf, type Census } from '@/lib/model/queues/capacity';
import type { Reading, Subject } from '@/lib/model/subject';
import { iso } from '@/lib/model/time';
import type { Store } from '@/lib/fleet/store/store';

/** All viewers share one list of the cluster's pods for this long. */
const CENSUS_KEPT_MS = 30_000;
const MAX_HOLDERS = 10;

type DatedCensus = Census & { readAt: Ms };

export class CapacityReader {
  private readonly rules: TrimRules;
  private census?: { result: Promise<DatedCensus>; until: Ms };

  /** Without a client, it is a snapshot. */
  constructor(
    private readonly client: HttpsClient | undefined,
    private readonly store: Store,
    accelerators: readonly string[],
  ) {
    this.rules = store.catalog.trimRules(accelerators);
  }

  async read(reading: Reading | undefined, viewer: Viewer): Promise<Capacity> {
    const { client } = this;
    const asks = reading ? demandOf(reading, this.rules.accelerators) : [];
    if (!reading || asks.length === 0) return { asks };
    if (!client) return { asks, nodes: { unknown: 'A snapshot does not show what is free.' } };
    const { workload, subject } = reading;
    const [nodes, queue] = await Promise.all([
      this.readNodes(client, asks, viewer, subject),
      workload?.waiting && this.readQueue(client, workload.object, viewer),
    ]);
    return { asks, nodes, queue };
  }

  private async readNodes(
    client: HttpsClient,
    asks: GpuDemand[],
    viewer: Viewer,
    { namespace, pods }: Subject,
  ): Promise<Capacity['nodes']> {
    if ((await viewer.mayRead({ verb: 'list', resource: NODES.resource }, namespace)) !== 'allowed')
      return { unknown: 'It needs the right to list nodes.' };
    try {
      const census = await this.sharedCensus(client);
      const supplies = asks.map(({ resource }) => supplyOf(resource, census, pods));
      return (
        supplies.find((one) => 'unknown' in one) ?? { gpus: supplies.filter((one) => 'total' in one), readAt: iso(census.readAt) }
      );
    } catch (error) {
      if (isStatus(error, 403)) return { unknown: "Trainwatch's credentials may not list nodes and pods across the cluster." };
      return { unknown: 'The nodes and pods could not be read.' };
    }
  }

  private sharedCensus(client: HttpsClient): Promise<DatedCensus> {
    if (this.census && Date.now() < this.census.until) return this.census.result;
    const census = { result: this.takeCensus(client), until: Infinity };
    const expire = (): void => void (census.until = Date.now() + CENSUS_KEPT_MS);
    census.result.then(expire, expire);
    this.census = census;
    return census.result;
  }

  private async takeCensus(client: HttpsClient): Promise<DatedCensus> {
    const readAt = client.clock.now();
    const nodes = await listAll(client, { apiVersion: 'v1', resource: NODES.resource }, (raw) => {
      const node = trim(raw, NODES, 'v1', this.rules);
      return node.is === 'node' ? { ...node, taints: list(fields(raw.spec).taints) } : undefined;
    });
    const pods = await listAll(
      client,
      { apiVersion: 'v1', resource: PODS.resource },
      (raw) => {
        const pod = trim(raw, PODS, 'v1', this.rules);
        if (pod.is !== 'pod' || !(pod.gpuResource ?? pod.draResource)) return undefined;
        return { ...pod, tolerations: pod.node ? [] : list(fields(raw.spec).tolerations) };
      },
      { query: { fieldSelector: 'status.phase!=Succeeded,status.phase!=Failed' } },
    );
    return { nodes: nodes.items, pods: pods.items, readAt };
  }

  private async readQueue(client: HttpsClient, workload: KubeObject, viewer: Viewer): Promise<Capacity['queue']> {
    const { apiVersion, namespace } = workload;
    const outcomes = await Promise.all(CAPACITY_RIGHTS.map((right) => viewer.mayRead(right, namespace)));
    if (outcomes.some((outcome) => outcome !== 'allowed'))
      return { unknown: 'It needs the right to get localqueues and clusterqueues.' };
    const get = async (resource: string, name: unknown, within?: string): Promise<ReturnType<typeof fields>> =>
      fields(await client.json({ path: pathOf({ apiVersion, resource, namespace: within }, text(name) ?? '') }));
    try {
      const local = await get(LOCAL_QUEUES.resource, fields(workload.spec).queueName, namespace);
      const clusterQueue = text(fields(local.spec).clusterQueue) ?? '';
      const quota = quotaOf(await get(CLUSTER_QUEUES.resource, clusterQueue), this.rules.accelerators);
      return { clusterQueue, ...quota, holders: await this.holdersOf(clusterQueue, viewer) };
    } catch (error) {
      if (isStatus(error, 404)) return { unknown: 'Its LocalQueue or ClusterQueue does not exist.' };
      if (isStatus(error, 403)) return { unknown: "Trainwatch's credentials may not get localqueues and clusterqueues." };
      return { unknown: 'The queue could not be read.' };
    }
  }

  private async holdersOf(clusterQueue: string, viewer: Viewer): Promise<KueueQuota['holders']> {
    const holders = [...this.store.graph.all()].flatMap((object) => {
      const isWorkload = object.is === 'object' && object.resource === WORKLOADS.resource;
      return (isWorkload && holderOf(object, clusterQueue, this.rules.accelerators)) || [];
    });
    const right = { verb: 'list', resource: WORKLOADS.resource } as const;
    const namespaces = [...new Set(holders.map(({ namespace }) => namespace))];
    const outcomes = await Promise.all(namespaces.map((namespace) => viewer.mayRead(right, namespace)));
    const visible = new Set(namespaces.filter((_, index) => outcomes[index] === 'allowed'));
    return holders
      .filter(({ namespace }) => visible.has(namespace))
      .sort((a, b) => b.gpus - a.gpus)
      .slice(0, MAX_HOLDERS);
  }
}
