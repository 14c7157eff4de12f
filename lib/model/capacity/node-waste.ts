// Whose pods would find nodes, if the pods that waste GPUs were gone.
import { groupBy, sum } from '@/lib/util/collections';
import { perObject } from '@/lib/util/per-object';
import type { Pod } from '../objects/types';
import type { Wish } from './entries';
import type { Room } from './gpu-count';
import { podsSureToFit, refusalOf } from './headroom';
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
  /** The waiting pods that have been put here. */
  come: Pod[];
}

/** Where one party's pods go, and whose waste has to go for them. */
interface Plan {
  taken: Map<Space, Pod[]>;
  cleared: Set<Space>;
}

const gpusIn = (things: readonly { gpus: number }[]): number => sum(things.map(({ gpus }) => gpus));

const rulesOf = perObject(({ tolerations, selector, terms }: Wish) => JSON.stringify([tolerations, selector, terms]));

const shapeOf = ({ pod, wish }: Unplaced): string => `${pod.gpus} ${JSON.stringify(pod.requests)} ${rulesOf(wish)}`;

/** The scheduler must say that room is short, and name nothing that room would not cure. */
function lacksOnlyRoom(shapes: readonly Unplaced[][]): boolean {
  const refusals = shapes.map((alike) => refusalOf(alike.map(({ pod }) => pod)));
  const hasOtherNeed = refusals.some((one) => one.hasOtherObstacle) || shapes.flat().some(({ wish }) => wish.dependsOnPods);
  return !hasOtherNeed && refusals.some((one) => one.lacksRoom);
}

/** A gang that is half placed wastes what it has, and needs to keep it. */
const wasteBeside = (party: Party, { wasted }: Space): Holding[] => wasted.filter((holding) => holding.party !== party);

class Floor {
  private readonly spaces: Space[];
  private readonly byRules = new Map<string, Space[]>();
  /** There is never more room later. */
  private readonly tooLarge = new Set<string>();
  private readonly wasters: Set<Party>;

  constructor(rooms: readonly Room[]) {
    this.spaces = rooms
      .filter(({ takesPods, isCertain }) => takesPods && isCertain)
      .map((room) => ({ room, spare: room.spare, wasted: room.counted.filter(({ use }) => use === 'wasted'), come: [] }))
      .filter(({ spare, wasted }) => spare > 0 || wasted.length > 0);
    this.wasters = new Set(this.spaces.flatMap(({ wasted }) => wasted.map(({ party }) => party)));
  }

  /** Places all of them or none. Gives the waste whose going is sure to be enough, and is needed. */
  place({ party, pods }: Seeker): Holding[] {
    const shapes = [...groupBy(pods, shapeOf)];
    const whole = shapes.map(([shape, alike]) => `${alike.length} ${shape}`).join();
    if (this.tooLarge.has(whole)) return [];
    const largestFirst = shapes.map(([, alike]) => alike).sort((a, b) => (b[0]?.pod.gpus ?? 0) - (a[0]?.pod.gpus ?? 0));
    // For those behind it, it takes its GPUs whether or not it gets the rest.
    const byGpus = this.plan(party, largestFirst, false);
    if (!byGpus) {
      if (!this.wasters.has(party)) this.tooLarge.add(whole);
      return [];
    }
    const needsWaste = [...byGpus.taken].some(([{ spare }, own]) => gpusIn(own) > spare);
    const sure = needsWaste && lacksOnlyRoom(largestFirst) ? this.plan(party, largestFirst, true) : undefined;
    for (const [space, own] of (sure ?? byGpus).taken) {
      space.spare -= gpusIn(own);
      space.come.push(...own);
    }
    if (this.wasters.delete(party)) for (const space of this.spaces) space.wasted = wasteBeside(party, space);
    return [...(sure?.cleared ?? [])].flatMap(({ wasted }) => wasted);
  }

  private plan(party: Party, shapes: readonly Unplaced[][], mustBeSure: boolean): Plan | undefined {
    const plan: Plan = { taken: new Map(), cleared: new Set() };
    return shapes.every((alike) => this.placeAlike(party, alike, mustBeSure, plan)) ? plan : undefined;
  }

  private placeAlike(party: Party, alike: readonly Unplaced[], mustBeSure: boolean, { taken, cleared }: Plan): boolean {
    const [first] = alike;
    if (!first) return true;
    const { pod } = first;
    const refusal = mustBeSure ? refusalOf(alike.map((one) => one.pod)) : undefined;
    let left = alike.length;
    for (const mayClear of [false, true])
      for (const space of this.spacesFor(first)) {
        const [own, gone] = [taken.get(space) ?? [], mayClear ? wasteBeside(party, space) : []];
        let pods = Math.min(left, Math.floor((space.spare + gpusIn(gone) - gpusIn(own)) / pod.gpus));
        if (pods > 0 && refusal)
          pods = Math.min(pods, podsSureToFit(pod, refusal, space.room.node.name, gone, [...space.come, ...own]));
        if (pods <= 0) continue;
        taken.set(space, [...own, ...Array<Pod>(pods).fill(pod)]);
        if (mayClear) cleared.add(space);
        if ((left -= pods) === 0) return true;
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
    const inItsWay = floor.place(seeker);
    if (inItsWay.length > 0) blocked.set(seeker.party, { lacks: 'nodes', wasters: merged(inItsWay) });
  }
  return blocked;
}
