// The order of those who wait in one queue, and whose place in it is certain.
import type { Ms } from '../objects/types';
import type { QuotaQueue, Ticket } from './entries';

export interface Standing {
  ticket: Ticket;
  position?: number;
  gpusAhead?: number;
  notInLine?: string;
}

export interface Line {
  standings: Standing[];
  /** `rules`: worked out from the queue's strategy. `expected`: the same, where that is not certain. */
  source: 'rules' | 'visibility' | 'expected';
}

/** From Kueue's visibility API, first to last. It may leave some out. */
export type Pending = readonly { namespace: string; name: string; position: number }[];

export interface Evidence {
  /** Every Workload that may wait in the queue is known. */
  seesAll: boolean;
  isListedIn(namespace: string): boolean;
  pending?: Pending;
}

/** What Kueue's own configuration decides, which cannot be read. */
interface Settings {
  requeuesByCreation: boolean;
  boosts: boolean;
  ignoresPriorityInCohort: boolean;
}

const DEFAULTS: Settings = { requeuesByCreation: false, boosts: false, ignoresPriorityInCohort: false };

function queuedAt({ createdAt, evictedAt = createdAt, evictedFor }: Ticket, settings: Settings): Ms {
  if (evictedFor === 'reclaim') return settings.ignoresPriorityInCohort ? evictedAt + 1 : createdAt;
  return evictedFor === 'check' || (evictedFor === 'podsNotReady' && !settings.requeuesByCreation) ? evictedAt : createdAt;
}

const priorityOf = ({ priority = 0, boost = 0 }: Ticket, { boosts }: Settings): number => priority + (boosts ? boost : 0);

const compare = (a: Ticket, b: Ticket, settings: Settings): number =>
  priorityOf(b, settings) - priorityOf(a, settings) || queuedAt(a, settings) - queuedAt(b, settings);

/** Volcano's default order is the same. */
export const inOrder = (tickets: readonly Ticket[], settings = DEFAULTS): Ticket[] =>
  tickets.toSorted((a, b) => compare(a, b, settings) || (a.uid < b.uid ? -1 : 1));

/** All settings that could order these in another way. */
function otherSettingsFor(tickets: readonly Ticket[]): Settings[] {
  const doubts: Partial<Settings>[] = [
    ...(tickets.some(({ evictedFor }) => evictedFor === 'podsNotReady') ? [{ requeuesByCreation: true }] : []),
    ...(tickets.some(({ boost }) => boost) ? [{ boosts: true }] : []),
    ...(tickets.some(({ evictedFor }) => evictedFor === 'reclaim') ? [{ ignoresPriorityInCohort: true }] : []),
  ];
  return doubts.reduce<Settings[]>((all, doubt) => [...all, ...all.map((one) => ({ ...one, ...doubt }))], [DEFAULTS]).slice(1);
}

const plus = (gpus: number | undefined, ticket: Ticket): number | undefined =>
  gpus === undefined || (ticket.hasClaims && ticket.gpus === 0) ? undefined : gpus + ticket.gpus;

function numbered(tickets: readonly Ticket[], settings: Settings): Standing[] {
  let gpusAhead: number | undefined = 0;
  return inOrder(tickets, settings).map((ticket, index, ordered) => {
    const standing = { ticket, position: index + 1, gpusAhead };
    gpusAhead = plus(gpusAhead, ticket);
    const tiesWith = (other?: Ticket): boolean => other !== undefined && compare(ticket, other, settings) === 0;
    return ticket.hasNoTieBreak && (tiesWith(ordered[index - 1]) || tiesWith(ordered[index + 1])) ? { ticket } : standing;
  });
}

/** A place holds only if it is the same under every setting. */
function byRules(tickets: readonly Ticket[]): Standing[] {
  const others = otherSettingsFor(tickets).map((settings) => numbered(tickets, settings));
  return numbered(tickets, DEFAULTS).map((standing, index) => {
    const { ticket, position, gpusAhead } = standing;
    if (others.some((other) => other[index]?.ticket !== ticket || !other[index].position)) return { ticket };
    return others.every((other) => other[index]?.gpusAhead === gpusAhead) ? standing : { ticket, position };
  });
}

/** The answer is a few seconds old, and has those that are set aside too. The watch tells who of them is not in line now. */
function byVisibility(tickets: readonly Ticket[], pending: Pending, { isListedIn }: Evidence): Standing[] {
  const untold = new Map(tickets.map((ticket) => [`${ticket.namespace}/${ticket.name}`, ticket]));
  const standings: Standing[] = [];
  let gone = 0;
  let gpus: number | undefined = 0;
  for (const { namespace, name, position } of pending) {
    const ticket = untold.get(`${namespace}/${name}`);
    if (!ticket) {
      gone += Number(isListedIn(namespace));
      continue;
    }
    untold.delete(`${namespace}/${name}`);
    const ahead = position - gone;
    standings.push({ ticket, position: ahead + 1, gpusAhead: ahead === standings.length ? gpus : undefined });
    gpus = plus(gpus, ticket);
  }
  return [...standings, ...inOrder([...untold.values()]).map((ticket) => ({ ticket }))];
}

export function lineOf(queue: QuotaQueue | undefined, waiting: readonly Ticket[], evidence: Evidence): Line {
  const tickets = waiting.filter(({ aside }) => !aside);
  const aside = inOrder(waiting).flatMap((ticket) => (ticket.aside ? { ticket, notInLine: ticket.aside.why } : []));
  const line = (source: Line['source'], standings: Standing[]): Line => ({ source, standings: [...standings, ...aside] });
  const followsRules = queue?.isStrict && !queue.isByUsage && !queue.stopped && evidence.seesAll;
  const ruled = followsRules ? byRules(tickets) : undefined;
  if (ruled?.every(({ position }) => position)) return line('rules', ruled);
  if (evidence.pending && !queue?.stopped) return line('visibility', byVisibility(tickets, evidence.pending, evidence));
  return line('expected', ruled ?? inOrder(tickets).map((ticket) => ({ ticket })));
}

export function describeOrder(system: Ticket['system'], queue: QuotaQueue | undefined, { source }: Line): string {
  if (system === 'Volcano')
    return "Those that it has admitted come first. Then by priority and by age, as in Volcano's default configuration. A later job that fits may start first.";
  const strategy = queue?.isStrict
    ? 'StrictFIFO: none is admitted before those ahead of it.'
    : 'BestEffortFIFO: a later job that fits may start first.';
  if (source === 'visibility') return `As Kueue's visibility API gives it.${queue ? ` ${strategy}` : ''}`;
  if (source === 'rules') return `By priority and then by age. ${strategy}`;
  const guess = 'Shown by priority and then by age.';
  if (queue?.isByUsage)
    return `${guess} Kueue puts first the LocalQueues that have used least, which only its visibility API shows.`;
  if (queue && !queue.isStrict) return `${guess} ${strategy}`;
  return queue?.stopped ? guess : `${guess} Only Kueue's visibility API could make every place certain.`;
}
