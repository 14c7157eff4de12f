// Whose pods would find nodes, if the pods that waste GPUs were gone.
import { groupBy, sum } from '@/lib/util/collections';
import { perObject } from '@/lib/util/per-object';
import type { Pod } from '../objects/types';
import { podCondition } from '../pods';
import type { Wish } from './entries';
import type { Room } from './gpu-count';
import { merged, type Block, type Holding, type Party } from './holding';
import { mayGoTo } from './placement';

export interface Unplaced {
  pod: Pod;
  wish: Wish;
}

/** All of one party's pods that the scheduler is trying to place. */
export interface Seeker {
  party: Party;
  pods: Unplaced[];
}

/** A room as it fills up. `spare` goes below 0 as pods take the place of wasted ones. */
interface Space {
  room: Room;
  spare: number;
  wasted: Holding[];
}

const INSUFFICIENT = /Insufficient ([\w./-]*\w)/g;
const OTHER_OBSTACLE = /Too many pods|pod number exceeded|free ports|volume/i;

const rulesOf = perObject(({ tolerations, selector, terms }: Wish) => JSON.stringify([tolerations, selector, terms]));

/** CPU and memory are not counted here, so the scheduler must say that no node lacks them. */
function lacksOnlyGpus({ pods }: Seeker): boolean {
  const said = pods.map(({ pod, wish }) => {
    const message = podCondition(pod, 'PodScheduled')?.message ?? '';
    const lacking = [...message.matchAll(INSUFFICIENT)].map(([, resource]) => resource);
    const hasOtherNeed = wish.dependsOnPods || OTHER_OBSTACLE.test(message) || lacking.some((one) => one !== pod.gpuResource);
    return hasOtherNeed ? 'other' : lacking.length > 0 ? 'gpus' : 'nothing';
  });
  return said.includes('gpus') && !said.includes('other');
}

class Floor {
  private readonly spaces: Space[];
  private readonly byRules = new Map<string, Space[]>();
  /** There is never more room later. */
  private readonly tooLarge = new Set<string>();
  private readonly wasters: Set<Party>;

  constructor(rooms: readonly Room[]) {
    this.spaces = rooms
      .filter(({ takesPods, isCertain }) => takesPods && isCertain)
      .map((room) => ({ room, spare: room.spare, wasted: room.counted.filter(({ use }) => use === 'wasted') }))
      .filter(({ spare, wasted }) => spare > 0 || wasted.length > 0);
    this.wasters = new Set(this.spaces.flatMap(({ wasted }) => wasted.map(({ party }) => party)));
  }

  /** Places all of them or none. Gives the waste that had to go for it. */
  place({ party, pods }: Seeker): Holding[] | undefined {
    const shapes = [...groupBy(pods, ({ pod, wish }) => `${pod.gpus} ${pod.gpuResource} ${rulesOf(wish)}`)];
    const whole = shapes.map(([shape, alike]) => `${alike.length} ${shape}`).join();
    if (this.tooLarge.has(whole)) return undefined;
    // A gang that is half placed wastes what it has, and needs to keep it.
    const othersIn = ({ wasted }: Space): Holding[] => wasted.filter((holding) => holding.party !== party);
    const taken = new Map<Space, number>();
    const largestFirst = shapes.map(([, alike]) => alike).sort((a, b) => (b[0]?.pod.gpus ?? 0) - (a[0]?.pod.gpus ?? 0));
    for (const alike of largestFirst) {
      if (this.placeAlike(alike, taken, (space) => sum(othersIn(space).map(({ gpus }) => gpus)))) continue;
      if (!this.wasters.has(party)) this.tooLarge.add(whole);
      return undefined;
    }
    for (const [space, gpus] of taken) space.spare -= gpus;
    if (this.wasters.delete(party)) for (const space of this.spaces) space.wasted = othersIn(space);
    return [...taken.keys()].flatMap(({ spare, wasted }) => (spare < 0 ? wasted : []));
  }

  private placeAlike(alike: readonly Unplaced[], taken: Map<Space, number>, wasteIn: (space: Space) => number): boolean {
    const [first] = alike;
    if (!first) return true;
    const { gpus } = first.pod;
    let left = alike.length;
    for (const extraIn of [() => 0, wasteIn])
      for (const space of this.spacesFor(first)) {
        const before = taken.get(space) ?? 0;
        const pods = Math.min(left, Math.floor((space.spare + extraIn(space) - before) / gpus));
        if (pods > 0) taken.set(space, before + pods * gpus);
        if (pods > 0 && (left -= pods) === 0) return true;
      }
    return false;
  }

  private spacesFor({ pod, wish }: Unplaced): Space[] {
    const key = `${pod.gpuResource} ${rulesOf(wish)}`;
    const suits = ({ room: { resource, traits } }: Space): boolean =>
      resource === pod.gpuResource && traits !== undefined && mayGoTo(wish, traits);
    const spaces = this.byRules.get(key) ?? this.spaces.filter(suits);
    this.byRules.set(key, spaces);
    return spaces;
  }
}

/** The scheduler takes pods by priority and then by age, so those before a job take their room first. */
export function blockedOnNodes(seekers: readonly Seeker[], rooms: readonly Room[]): Map<Party, Block> {
  const floor = new Floor(rooms);
  const ranked = seekers.map((seeker) => ({
    seeker,
    priority: seeker.pods[0]?.wish.priority ?? 0,
    since: seeker.pods.reduce((first, { pod }) => Math.min(first, pod.createdAt ?? 0), Infinity),
  }));
  ranked.sort((a, b) => b.priority - a.priority || a.since - b.since || (a.seeker.party.name < b.seeker.party.name ? -1 : 1));
  const blocked = new Map<Party, Block>();
  for (const { seeker } of ranked) {
    const inItsWay = floor.place(seeker) ?? [];
    if (inItsWay.length > 0 && lacksOnlyGpus(seeker)) blocked.set(seeker.party, { lacks: 'nodes', wasters: merged(inItsWay) });
  }
  return blocked;
}
