// Which news shares a message, and when that message is complete. Alertmanager does this for itself.
import * as z from 'zod';
import type { Cause } from '@/lib/api/diagnosis';
import type { Ms } from '@/lib/model/objects/types';
import { MINUTE, SECOND } from '@/lib/model/time';
import { groupBy } from '@/lib/util/collections';
import { News } from './incident';
import type { Common } from './text';

/** How long to wait for more after the last, and at most after the first. */
const WAITS = {
  unrelated: { quietMs: SECOND, mostMs: 2 * SECOND },
  oneOnNode: { quietMs: 3 * SECOND, mostMs: 2 * MINUTE },
  severalOnNode: { quietMs: 4 * SECOND, mostMs: 2 * MINUTE },
  moreOnNode: { quietMs: 30 * SECOND, mostMs: 5 * MINUTE },
};
/** For this long after a message, further jobs on its node are gathered for longer. */
const NODE_REMEMBERED_MS = 10 * MINUTE;
/** One job with such a cause says nothing of its node. Any other cause is the program's own, or names the node by itself. */
const MAY_BE_OF_NODE: readonly (Cause | undefined)[] = ['killed', 'network', 'rank-stalled'];
const JOBS_TO_BLAME_A_NODE = 3;
const JOBS_TO_BLAME_AN_OPERATOR = 3;
/** More unrelated messages at once would flood a channel, so they become one. */
const MOST_AT_ONCE = 10;

export const Gathered = z.object({ news: News, at: z.number() });
export type Gathered = z.infer<typeof Gathered>;

export interface Group extends Common {
  members: Gathered[];
}

const pointsToNode = ({ news }: Gathered): boolean =>
  news.node !== undefined && (news.suspectsNode || MAY_BE_OF_NODE.includes(news.diagnosis));

/** Of the news that was sent, what still counts towards a node. */
export const stillRecent = (sent: readonly Gathered[], now: Ms): Gathered[] =>
  sent.filter((one) => now - one.at < NODE_REMEMBERED_MS && pointsToNode(one));

function suspectsIn(gathered: Gathered[], recent: Gathered[]): Set<string> {
  const waiting = gathered.filter(pointsToNode);
  const nodes = new Set(waiting.map(({ news }) => news.node));
  const byNode = groupBy([...waiting, ...recent.filter(({ news }) => nodes.has(news.node))], ({ news }) => news.node ?? '');
  const isSuspect = (own: Gathered[]): boolean =>
    own.some(({ news }) => news.suspectsNode) || new Set(own.map(({ news }) => news.uid)).size >= JOBS_TO_BLAME_A_NODE;
  return new Set([...byNode].flatMap(([node, own]) => (isSuspect(own) ? node : [])));
}

function isComplete(members: Gathered[], { quietMs, mostMs }: typeof WAITS.unrelated, now: Ms, expectsMore = false): boolean {
  const [first = 0, last = 0] = [members[0]?.at, members.at(-1)?.at];
  return now - first >= mostMs || (now - last >= quietMs && !expectsMore);
}

function byOperator(members: Gathered[]): Group[] {
  return [...groupBy(members, ({ news }) => news.operator ?? '')].flatMap(([operator, own]): Group[] =>
    operator && own.length >= JOBS_TO_BLAME_AN_OPERATOR ? [{ operator, members: own }] : own.map((one) => ({ members: [one] })),
  );
}

function groupsOfOneSort(gathered: Gathered[], recent: Gathered[], now: Ms, expectsMoreOn: (node: string) => boolean): Group[] {
  const suspects = suspectsIn(gathered, recent);
  const byNode = groupBy(gathered, ({ news: { node = '' } }) => (suspects.has(node) ? node : ''));
  const groups = [...byNode].flatMap(([node, members]): Group[] => {
    if (!node) return isComplete(members, WAITS.unrelated, now) ? byOperator(members) : [];
    const atFirst = members.length > 1 ? WAITS.severalOnNode : WAITS.oneOnNode;
    const waits = recent.some(({ news }) => news.node === node) ? WAITS.moreOnNode : atFirst;
    return isComplete(members, waits, now, expectsMoreOn(node)) ? [{ node, members }] : [];
  });
  const alone = groups.filter(({ members }) => members.length === 1);
  if (alone.length <= MOST_AT_ONCE) return groups;
  return [...groups.filter(({ members }) => members.length > 1), { members: alone.flatMap(({ members }) => members) }];
}

/** `gathered` is oldest first. News of one incident keeps its order. */
export function completeGroups(
  gathered: readonly Gathered[],
  recent: readonly Gathered[],
  now: Ms,
  expectsMoreOn: (node: string) => boolean,
): Group[] {
  const ids = new Set<string>();
  const next = gathered.filter(({ news }) => !ids.has(news.id) && ids.add(news.id));
  const sortOf = ({ news }: Gathered): string => (news.ending ? 'ended' : 'began');
  return [...groupBy(next, sortOf)].flatMap(([sort, own]) =>
    groupsOfOneSort(
      own,
      recent.filter((one) => sortOf(one) === sort),
      now,
      (node) => sort === 'began' && expectsMoreOn(node),
    ),
  );
}
