// Who would get their quota, if the jobs that waste all their GPUs gave theirs back.
import { sum } from '@/lib/util/collections';
import { quantity } from '../objects/quantity';
import { outlookOf } from '../queues/kueue-advice';
import type { Quota, QuotaQueue, Ticket, Usage } from './entries';
import { merged, type Block, type Share } from './holding';

/** A job that wastes all that it holds, and the quota that it has. */
export interface WastedQuota {
  share: Share;
  queue: string;
  usage: readonly Usage[];
}

export interface Scene {
  queue: QuotaQueue;
  /** The other queues of its cohort. */
  peers: readonly QuotaQueue[];
  /** Some wait in those, and might borrow first. */
  peersWait: boolean;
  line: readonly Ticket[];
  /** Given out, and not yet in the queue's status. */
  promised: readonly Usage[];
  wasted: readonly WastedQuota[];
  isAccelerator(resource: string): boolean;
}

const SHORTAGE = /insufficient unused quota for (\S+) in flavor ([^\s,]+), (\S+) more needed/g;
/** Sums of millicores are not exact. */
const SLACK = 1e-6;

const keyOf = ({ flavor, resource }: Omit<Usage, 'amount'>): string => `${flavor} ${resource}`;

const shortagesOf = ({ refusal = '' }: Ticket): Usage[] =>
  [...refusal.matchAll(SHORTAGE)].map(([, resource = '', flavor = '', amount]) => ({
    flavor,
    resource,
    amount: quantity(amount),
  }));

/** What a queue has left, as its use changes. */
class Balance {
  private readonly changes = new Map<string, number>();
  private readonly known = new Map<Quota, number>();

  constructor(
    private readonly scene: Scene,
    private readonly mayBorrow: boolean,
  ) {}

  add(queue: string, usage: readonly Usage[], sign: 1 | -1): void {
    for (const one of usage) {
      const key = `${queue} ${keyOf(one)}`;
      this.changes.set(key, (this.changes.get(key) ?? 0) + sign * one.amount);
    }
    this.known.clear();
  }

  leftOf(quota: Quota): number {
    const left = this.known.get(quota) ?? this.workOut(quota);
    this.known.set(quota, left);
    return left;
  }

  /** A queue keeps for itself what is above its lending limit, and pools the rest with its cohort. */
  private workOut(quota: Quota): number {
    const { queue, peers } = this.scene;
    const partsOf = ({ name }: QuotaQueue, one: Quota): { used: number; kept: number; pooled: number } => {
      const { nominal = 0, lendingLimit = nominal } = one;
      const used = Math.max(0, (one.used ?? 0) + (this.changes.get(`${name} ${keyOf(one)}`) ?? 0));
      const own = Math.max(0, nominal - lendingLimit);
      return { used, kept: Math.max(0, own - used), pooled: nominal - own - Math.max(0, used - own) };
    };
    const { used, kept, pooled } = partsOf(queue, quota);
    if (queue.system === 'Volcano') return (quota.capability ?? Infinity) - used;
    const ofPeers = peers.flatMap((peer) =>
      peer.quotas.filter((one) => keyOf(one) === keyOf(quota)).map((one) => partsOf(peer, one).pooled),
    );
    return kept + pooled + Math.min(sum(ofPeers), this.mayBorrow ? (quota.borrowingLimit ?? Infinity) : 0);
  }
}

/** `unknown`: it cannot be told which flavors the job accepts. Kueue names those that lack only free quota. */
function fit(ticket: Ticket, { queue, isAccelerator }: Scene, balance: Balance): Usage[] | 'no' | 'unknown' {
  const shortages = shortagesOf(ticket);
  if (ticket.refusal && (shortages.length === 0 || outlookOf(ticket.refusal)?.canEnd === false)) return 'no';
  const asked = queue.quotas.filter(({ resource }) => ticket.requests[resource]);
  const amountOf = ({ resource }: Quota): number => ticket.requests[resource] ?? 0;
  const taken: Usage[] = [];
  for (const group of new Set(asked.map((quota) => quota.group))) {
    const own = asked.filter((quota) => quota.group === group);
    const flavors = [...new Set(own.map(({ flavor }) => flavor))];
    const named = flavors.filter((flavor) => shortages.some((one) => one.flavor === flavor));
    if (named.length === 0 && flavors.length > 1 && own.some(({ resource }) => isAccelerator(resource))) return 'unknown';
    const chosen = (named.length > 0 ? named : flavors)
      .map((flavor) => own.filter((quota) => quota.flavor === flavor))
      .find((quotas) => quotas.every((quota) => amountOf(quota) <= balance.leftOf(quota) + SLACK));
    if (!chosen) return 'no';
    taken.push(...chosen.map((quota) => ({ flavor: quota.flavor, resource: quota.resource, amount: amountOf(quota) })));
  }
  return taken;
}

/** Those ahead take their quota first. */
function admittedWithout(freed: readonly WastedQuota[], scene: Scene, mayBorrow: boolean): Map<Ticket, Usage[]> {
  const { queue, line, promised } = scene;
  const balance = new Balance(scene, mayBorrow);
  balance.add(queue.name, promised, 1);
  for (const one of freed) balance.add(one.queue, one.usage, -1);
  const admitted = new Map<Ticket, Usage[]>();
  for (const ticket of line) {
    const taken = fit(ticket, scene, balance);
    if (taken === 'unknown' || (taken === 'no' && queue.isStrict)) break;
    if (taken === 'no') continue;
    balance.add(queue.name, taken, 1);
    admitted.set(ticket, taken);
  }
  return admitted;
}

function blockOf(ticket: Ticket, taken: readonly Usage[], freed: readonly WastedQuota[], scene: Scene): Block | undefined {
  const keys = taken.filter(({ resource }) => scene.isAccelerator(resource)).map(keyOf);
  const inItsWay = freed.filter(({ usage }) => usage.some((one) => keys.includes(keyOf(one))));
  const freedOf = (key: string): number =>
    sum(inItsWay.flatMap(({ usage }) => usage.filter((one) => keyOf(one) === key).map(({ amount }) => amount)));
  // Kueue may know of more use than the queues show, as in a tree of cohorts.
  const isShort = shortagesOf(ticket).some((one) => keys.includes(keyOf(one)) && one.amount > freedOf(keyOf(one)));
  return inItsWay.length === 0 || isShort ? undefined : { lacks: 'quota', wasters: merged(inItsWay.map(({ share }) => share)) };
}

export function blockedInQueue(scene: Scene): Map<Ticket, Block> {
  const { queue, wasted, peersWait } = scene;
  const blocked = new Map<Ticket, Block>();
  if (wasted.length === 0 || queue.stopped || queue.quotas.every(({ used }) => used === undefined)) return blocked;
  const anyway = admittedWithout([], scene, true);
  // Kueue has refused one that these figures would admit, so they are not all that counts.
  if ([...anyway.keys()].some(({ refusal }) => refusal)) return blocked;
  const own = wasted.filter((one) => one.queue === queue.name);
  for (const freed of own.length === wasted.length ? [own] : [own, wasted])
    for (const [ticket, taken] of admittedWithout(freed, scene, !peersWait)) {
      const block = !anyway.has(ticket) && !blocked.has(ticket) && blockOf(ticket, taken, freed, scene);
      if (block) blocked.set(ticket, block);
    }
  return blocked;
}
