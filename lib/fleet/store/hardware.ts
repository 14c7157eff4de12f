// Nodes and ResourceClaims. They belong to no row, and reach one through its pods.
import type { ClusterNode, GpuShortage, Pod, ResourceClaim, UnhealthyNode } from '@/lib/model/objects/types';
import { occupiesNode } from '@/lib/model/pods';
import { MultiMap } from '@/lib/util/multi-map';

type Change = 'add' | 'delete';

const claimKey = (namespace: string, name: string): string => `${namespace}/${name}`;

/** Merged dumps can hold two objects of one name. */
const lastOf = <T>(found: ReadonlySet<T>): T | undefined => [...found].at(-1);

export class Hardware {
  private readonly nodes = new MultiMap<ClusterNode>();
  private readonly claims = new MultiMap<ResourceClaim>();
  private readonly podsOnNode = new MultiMap<Pod>();
  private readonly podsUsingClaim = new MultiMap<Pod>();
  /** What all jobs' pods hold, by `NODE RESOURCE`. */
  private readonly held = new Map<string, number>();

  index(object: ClusterNode | ResourceClaim | Pod, change: Change): void {
    if (object.is === 'node') return this.nodes[change](object.name, object);
    if (object.is === 'claim') return this.claims[change](claimKey(object.namespace, object.name), object);
    for (const name of object.claimNames ?? []) this.podsUsingClaim[change](claimKey(object.namespace, name), object);
    if (!object.node) return;
    this.podsOnNode[change](object.node, object);
    if (!object.gpuResource || !occupiesNode(object)) return;
    const key = `${object.node} ${object.gpuResource}`;
    const total = (this.held.get(key) ?? 0) + (change === 'add' ? object.gpus : -object.gpus);
    if (total > 0) this.held.set(key, total);
    else this.held.delete(key);
  }

  podsOn(node: string): Iterable<Pod> {
    return this.podsOnNode.get(node);
  }

  podsUsing({ namespace, name }: ResourceClaim): Iterable<Pod> {
    return this.podsUsingClaim.get(claimKey(namespace, name));
  }

  /** Its pods hold more accelerators than it has in working order. */
  isShort(name: string): boolean {
    const node = lastOf(this.nodes.get(name));
    return node !== undefined && this.shortagesOn(node).length > 0;
  }

  /** Only claims that hold or ask for accelerators are kept. */
  hasClaimOf({ namespace, claimNames = [] }: Pod): boolean {
    return claimNames.some((name) => this.claims.get(claimKey(namespace, name)).size > 0);
  }

  /** The pod, with the accelerators of its claims counted in. */
  withClaims(pod: Pod): Pod {
    if (!pod.claimNames) return pod;
    const claimed = [...new Set(pod.claimNames)]
      .flatMap((name) => lastOf(this.claims.get(claimKey(pod.namespace, name))) ?? [])
      .filter(({ gpus }) => gpus > 0);
    return claimed.length > 0 ? { ...pod, claimed, gpus: claimed.reduce((sum, { gpus }) => sum + gpus, pod.gpus) } : pod;
  }

  unhealthyNodesUnder(pods: readonly Pod[]): UnhealthyNode[] {
    const names = new Set(pods.map(({ node }) => node ?? ''));
    return [...names].flatMap((name) => {
      const node = lastOf(this.nodes.get(name));
      if (!node) return [];
      const shortages = this.shortagesOn(node);
      return node.problems.length + shortages.length > 0 ? [{ ...node, shortages }] : [];
    });
  }

  private shortagesOn({ name, allocatable, capacity }: ClusterNode): GpuShortage[] {
    return Object.entries(allocatable).flatMap(([resource, left]) => {
      const held = this.held.get(`${name} ${resource}`) ?? 0;
      return held > left ? [{ resource, held, allocatable: left, capacity: capacity[resource] ?? left }] : [];
    });
  }
}
