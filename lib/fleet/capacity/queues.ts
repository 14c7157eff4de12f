// Sorts Workloads and PodGroups into their queues.
import type { LocalQueue, QueueSystem, QuotaQueue, Ticket } from '@/lib/model/capacity/entries';
import { lineOf, type Line } from '@/lib/model/capacity/line';
import { LOCAL_QUEUES, PRIORITY_CLASSES, WORKLOADS } from '@/lib/model/objects/resources';
import { distinct } from '@/lib/util/collections';
import { seesAll, type Surveyed } from './surveyed';
import type { Question, Visibility } from './visibility';

interface Members {
  system: QueueSystem;
  name: string;
  /** Undefined where it cannot be listed, or does not exist. */
  queue?: QuotaQueue;
  admitted: Ticket[];
  waiting: Ticket[];
}

export interface QueueState extends Members {
  line: Line;
  /** None waits in it that is not in `waiting`. */
  isWhole: boolean;
  /** Set where only Kueue can tell the order. */
  question?: Question;
}

export interface Queues {
  all: QueueState[];
  /** They wait, and their LocalQueue does not exist or cannot be listed. */
  unsorted: Ticket[];
}

const localKeyOf = (namespace: string, name: string): string => `${namespace}/${name}`;

function questionFor({ name, waiting }: Members): Question {
  const localQueues = waiting.map(({ namespace, queueName }) => ({ namespace, name: queueName }));
  return {
    name,
    signature: waiting.map(({ uid, priority, boost, evictedAt }) => [uid, priority, boost, evictedAt].join()).join(),
    localQueues: distinct(localQueues, (local) => localKeyOf(local.namespace, local.name)),
  };
}

function stateOf(members: Members, fleet: Surveyed, visibility: Visibility | undefined): QueueState {
  const { system, queue, waiting } = members;
  const isListed = system === 'Kueue' && seesAll(fleet, WORKLOADS.resource) && seesAll(fleet, LOCAL_QUEUES.resource);
  // In a dump or with -n, the queue's own count shows whether any is missing.
  const isWhole = isListed || queue?.pending === waiting.filter(({ aside }) => !aside || aside.isCounted).length;
  const isListedIn = (namespace: string): boolean => fleet.source.isListed(WORKLOADS.resource, namespace);
  const own = lineOf(queue, waiting, { seesAll: isWhole, isListedIn });
  const isOpen = system === 'Kueue' && own.source === 'expected' && !queue?.stopped && waiting.some(({ aside }) => !aside);
  const question = isOpen ? questionFor(members) : undefined;
  const pending = question && visibility?.answerTo(question);
  return {
    ...members,
    isWhole,
    question,
    line: pending ? lineOf(queue, waiting, { seesAll: isWhole, isListedIn, pending }) : own,
  };
}

export function queuesIn(fleet: Surveyed, visibility: Visibility | undefined): Queues {
  const { ledger } = fleet.store;
  const byName = new Map<string, Members>();
  const membersOf = (system: QueueSystem, name: string): Members => {
    const members = byName.get(`${system} ${name}`) ?? { system, name, admitted: [], waiting: [] };
    byName.set(`${system} ${name}`, members);
    return members;
  };
  for (const queue of ledger.all('quotas')) membersOf(queue.system, queue.name).queue = queue;
  const locals = new Map<string, LocalQueue>(ledger.all('localQueue').map((one) => [localKeyOf(one.namespace, one.name), one]));
  const classes = ledger.all('priorityClass');
  const byDefault =
    classes.find(({ isDefault }) => isDefault)?.value ?? (seesAll(fleet, PRIORITY_CLASSES.resource) ? 0 : undefined);
  const priorityOf = ({ priorityClass }: Ticket): number | undefined =>
    classes.find(({ name }) => name === priorityClass)?.value ?? byDefault;
  const unsorted: Ticket[] = [];
  for (const ticket of ledger.all('ticket')) {
    const { system, queueName, admission } = ticket;
    const local = locals.get(localKeyOf(ticket.namespace, queueName));
    if (system === 'Volcano')
      membersOf(system, queueName)[admission ? 'admitted' : 'waiting'].push({ ...ticket, priority: priorityOf(ticket) });
    else if (admission) membersOf(system, admission.queue).admitted.push(ticket);
    else if (!local) unsorted.push(ticket);
    else
      membersOf(system, local.clusterQueue).waiting.push(
        local.isStopped ? { ...ticket, aside: { why: 'Its LocalQueue is stopped' } } : ticket,
      );
  }
  const inOrder = [...byName].sort(([a], [b]) => (a < b ? -1 : 1));
  return { all: inOrder.map(([, members]) => stateOf(members, fleet, visibility)), unsorted };
}
