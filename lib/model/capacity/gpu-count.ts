// Puts each GPU that a node counts into exactly one figure.
import type { Gang, GpuModel } from '@/lib/api/capacity';
import { groupBy, sum } from '@/lib/util/collections';
import { IN_PERCENT } from '../objects/accelerators';
import type { ClusterNode } from '../objects/types';
import type { NodeTraits } from './entries';
import { merged, USES, type Holding, type Share } from './holding';
import { mayBeAlias, modelOf, taintsBeyond, takesPods } from './node-models';

export interface GpuNode {
  node: ClusterNode;
  traits?: NodeTraits;
}

/** One resource of one node. */
export interface Room extends GpuNode {
  resource: string;
  total: number;
  /** At most `total` in all. */
  counted: Holding[];
  takesPods: boolean;
  /** What is allocatable and not known to be held. Below 0 where pods hold more. */
  spare: number;
  /** Nothing that is not counted can be holding its GPUs. */
  isCertain: boolean;
}

export interface ModelCount extends Omit<GpuModel, 'holders' | 'wasters'> {
  holders: Share[];
  wasters: Share[];
}

export interface GpuCount {
  rooms: Room[];
  /** Held, and in no node's count. */
  beyond: Holding[];
  seesEveryPod: boolean;
}

const gpusIn = (things: readonly { gpus: number }[]): number => things.reduce((total, { gpus }) => total + gpus, 0);

export const openIn = ({ takesPods, spare }: Room): number => (takesPods ? Math.max(0, spare) : 0);

const isOf = (holding: Holding, resource: string): boolean => holding.isFromNode && holding.resource === resource;

/** What the node does not count, or has too few for, goes to `beyond`. */
function roomsOn({ node, traits }: GpuNode, holdings: readonly Holding[], seesEveryPod: boolean, beyond: Holding[]): Room[] {
  const totals = Object.entries({ ...node.allocatable, ...node.capacity }).filter(
    ([resource, total]) => total > 0 && resource !== IN_PERCENT,
  );
  // The pods of a node that is not Ready say what they did when it was last heard of.
  const isLost = node.problems.some(({ type }) => type === 'Ready');
  for (const holding of holdings) if (!totals.some(([resource]) => isOf(holding, resource))) beyond.push(holding);
  return totals.map(([resource, total]) => {
    const own = holdings.filter((holding) => isOf(holding, resource));
    const counted: Holding[] = [];
    let left = total;
    for (const holding of own.toSorted((a, b) => USES.indexOf(a.use) - USES.indexOf(b.use))) {
      if (isLost && holding.use !== 'wasted') continue;
      const gpus = Math.min(left, holding.gpus);
      left -= gpus;
      if (gpus > 0) counted.push(gpus === holding.gpus ? holding : { ...holding, gpus });
      if (gpus < holding.gpus) beyond.push({ ...holding, gpus: holding.gpus - gpus });
    }
    const mayHoldSome = ({ isFromNode, resource: other = '' }: Holding): boolean =>
      !isFromNode || (other !== resource && (mayBeAlias(other) || mayBeAlias(resource)));
    return {
      node,
      traits,
      resource,
      total,
      counted,
      takesPods: takesPods(node, traits),
      spare: Math.min(total, node.allocatable[resource] ?? 0) - gpusIn(own),
      isCertain: seesEveryPod && !holdings.some(mayHoldSome),
    };
  });
}

function heldIn(holdings: readonly Holding[]): Pick<ModelCount, Holding['use'] | 'holders' | 'wasters'> {
  const byUse = groupBy(holdings, ({ use }) => use);
  const of = (use: Holding['use']): Holding[] => byUse.get(use) ?? [];
  const shareOf = ({ party, gpus, isIdle }: Holding): Share => ({
    party,
    gpus,
    idle: isIdle === undefined ? undefined : Number(isIdle) * gpus,
  });
  return {
    training: gpusIn(of('training')),
    startingOrStopping: gpusIn(of('startingOrStopping')),
    wasted: gpusIn(of('wasted')),
    others: gpusIn(of('others')),
    holders: merged(of('others').map(shareOf)),
    wasters: merged(of('wasted').map(shareOf)),
  };
}

/** Pods of the most that one node has free, and then of each smaller power of two with which more GPUs fit. */
export function gangsIn(free: readonly number[]): Gang[] {
  const gangs: Gang[] = [];
  let fitting = 0;
  for (let size = free.reduce((most, gpus) => Math.max(most, gpus), 0); size >= 1; size = 2 ** (Math.ceil(Math.log2(size)) - 1)) {
    const pods = sum(free.map((gpus) => Math.floor(gpus / size)));
    if (pods * size > fitting) gangs.push({ pods, gpusPerPod: size });
    fitting = Math.max(fitting, pods * size);
  }
  return gangs;
}

function freeIn(rooms: readonly Room[]): Pick<GpuModel, 'free' | 'tainted' | 'largestGangs'> {
  const working = rooms
    .filter(({ takesPods }) => takesPods)
    .map((room) => ({ room, taints: taintsBeyond(room.resource, room.traits) }));
  // A taint on every node of a model only keeps other work off it.
  const common = (working[0]?.taints ?? []).filter((taint) => working.every(({ taints }) => taints.includes(taint)));
  const open = working
    .filter(({ room }) => room.isCertain && room.spare > 0)
    .map(({ room, taints }) => ({ gpus: room.spare, taints: taints.filter((taint) => !common.includes(taint)) }));
  const reserved = open.filter(({ taints }) => taints.length > 0);
  const taints = [...new Set(reserved.flatMap((one) => one.taints))].sort();
  return {
    free: gpusIn(open),
    tainted: reserved.length > 0 ? { gpus: gpusIn(reserved), taints } : undefined,
    largestGangs: gangsIn(open.filter((one) => one.taints.length === 0).map(({ gpus }) => gpus)),
  };
}

function countOf(rooms: readonly Room[], seesEveryPod: boolean): Omit<ModelCount, 'model' | 'resource'> {
  const unknown = sum(rooms.filter(({ isCertain }) => !isCertain).map(openIn));
  return {
    total: sum(rooms.map(({ total }) => total)),
    nodes: rooms.length,
    ...heldIn(rooms.flatMap(({ counted }) => counted)),
    unavailable: sum(rooms.map((room) => room.total - gpusIn(room.counted) - openIn(room))),
    ...(seesEveryPod ? { ...freeIn(rooms), unknown: unknown || undefined } : { unknown }),
  };
}

export function countGpus(nodes: readonly GpuNode[], holdings: readonly Holding[], seesEveryPod: boolean): GpuCount {
  const byNode = groupBy(holdings, ({ node }) => node);
  const names = new Set(nodes.map(({ node }) => node.name));
  const beyond = holdings.filter(({ node }) => !names.has(node));
  const rooms = nodes.flatMap((one) => roomsOn(one, byNode.get(one.node.name) ?? [], seesEveryPod, beyond));
  return { rooms, beyond, seesEveryPod };
}

export function modelsIn({ rooms, beyond, seesEveryPod }: GpuCount): ModelCount[] {
  const sorts = rooms.map((room) => ({ room, sort: { resource: room.resource, ...modelOf(room.resource, room.traits) } }));
  const onNodes = [...groupBy(sorts, ({ sort }) => `${sort.resource} ${sort.model} ${sort.isShare}`)]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([, own]) => ({
      ...own[0]?.sort,
      ...countOf(
        own.map(({ room }) => room),
        seesEveryPod,
      ),
    }))
    .sort((a, b) => Number(a.isShare ?? 0) - Number(b.isShare ?? 0) || (b.total ?? 0) - (a.total ?? 0));
  const elsewhere = [...groupBy(beyond, ({ resource = '' }) => resource)]
    .sort(([a], [b]) => (a < b ? 1 : -1))
    .map(([resource, own]) => ({ resource: resource || undefined, ...modelOf(resource, undefined), ...heldIn(own) }));
  return [...onNodes, ...elsewhere];
}
