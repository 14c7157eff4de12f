// A queue's quota, holders and waiters, before any is hidden from a person.
import type { QueueQuota, Waiter } from '@/lib/api/capacity';
import type { QueueState } from '@/lib/fleet/capacity/queues';
import type { Survey } from '@/lib/fleet/capacity/survey';
import type { Ticket } from '@/lib/model/capacity/entries';
import { merged, type Block, type Party, type Share } from '@/lib/model/capacity/holding';
import { inOrder, type Standing } from '@/lib/model/capacity/line';
import { iso } from '@/lib/model/time';
import { sum } from '@/lib/util/collections';
import { perObject } from '@/lib/util/per-object';

export interface Waiting extends Pick<Waiter, 'gpus' | 'position' | 'priority' | 'priorityClass' | 'since' | 'notInLine'> {
  party: Party;
  block?: Block;
}

const heldByParty = perObject((survey: Survey) => {
  const held = new Map<Party, number>();
  for (const { party, gpus } of survey.holdings) held.set(party, (held.get(party) ?? 0) + gpus);
  return held;
});

const soughtByParty = perObject(
  ({ seekers }: Survey) => new Map(seekers.map(({ party, pods }) => [party, sum(pods.map(({ pod }) => pod.gpus))])),
);

export function quotasIn(survey: Survey, { queue, admitted }: QueueState): QueueQuota[] {
  const usages = admitted.flatMap(({ admission }) => (admission?.isPlaced === false ? [] : (admission?.usage ?? [])));
  // Its use is that of all the others together.
  const isRoot = queue?.system === 'Volcano' && queue.name === 'root';
  return (queue?.quotas ?? [])
    .filter(({ resource }) => survey.isAccelerator(resource))
    .map(({ flavor, resource, nominal, borrowingLimit, capability, used: reported }) => {
      const used = reported ?? sum(usages.map((one) => (one.flavor === flavor && one.resource === resource ? one.amount : 0)));
      const mayBorrow = queue?.cohort ? borrowingLimit : 0;
      const limit = queue?.system === 'Volcano' ? capability : mayBorrow === undefined ? undefined : (nominal ?? 0) + mayBorrow;
      const borrowed = queue?.system === 'Kueue' && !queue.cohort ? 0 : Math.max(0, used - (nominal ?? used));
      return { flavor: flavor || undefined, resource, nominal, limit, used, borrowed };
    })
    .filter(({ limit }) => !isRoot || limit !== undefined);
}

/** Kueue counts what it has admitted, and Volcano what pods hold. */
export function holdersIn(survey: Survey, { system, admitted }: QueueState): Share[] {
  const { partyOf, fleet } = survey;
  const reservedBy = ({ admission, gpus }: Ticket): number =>
    Math.round(
      sum(admission?.usage.filter(({ resource }) => survey.isAccelerator(resource)).map(({ amount }) => amount) ?? []),
    ) || gpus;
  const shares = merged(
    admitted.map((ticket) => ({ party: partyOf(ticket), gpus: ticket.admission?.isPlaced === false ? 0 : reservedBy(ticket) })),
  ).map(({ party, gpus: reserved }) => {
    const row = fleet.rows.get(party.job ?? '')?.summary;
    const held = row?.gpusHeld ?? heldByParty(survey).get(party);
    const gpus = system === 'Volcano' || reserved === 0 ? (held ?? reserved) : reserved;
    return { party, gpus, wasted: Math.min(gpus, row?.gpusWasted ?? 0) || undefined };
  });
  return merged(shares.filter(({ gpus }) => gpus > 0));
}

export function waitersIn(survey: Survey, { line, admitted }: QueueState): Waiting[] {
  const { partyOf, fleet, blocked } = survey;
  const hasPodsWaiting = (ticket: Ticket): boolean =>
    fleet.rows.get(partyOf(ticket).job ?? '')?.summary.replicas.some(({ phases }) => phases.Pending) ?? true;
  const unplaced = inOrder(admitted.filter((ticket) => ticket.admission?.isPlaced === false && hasPodsWaiting(ticket))).map(
    (ticket): Standing => ({ ticket, notInLine: 'Admitted, and waits for nodes' }),
  );
  return [...unplaced, ...line.standings].map(({ ticket, position, notInLine }) => {
    const { priority, priorityClass, evictedAt, createdAt } = ticket;
    const party = partyOf(ticket);
    // A PodGroup need not say what it needs.
    const gpus = ticket.gpus || (ticket.system === 'Volcano' && soughtByParty(survey).get(party)) || 0;
    const since = iso(evictedAt ?? (createdAt || undefined));
    return { party, gpus, position, priority, priorityClass, since, notInLine, block: blocked.get(party) };
  });
}
