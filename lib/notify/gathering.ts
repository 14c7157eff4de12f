// Which news shares a message, and when that message is complete. Alertmanager does this for itself.
import { z } from 'zod';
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
};
const JOBS_TO_BLAME_AN_OPERATOR = 3;
/** More unrelated messages at once would flood a channel, so they become one. */
const MOST_AT_ONCE = 10;

export const Gathered = z.object({ news: News, at: z.number() });
export type Gathered = z.infer<typeof Gathered>;

export interface Group extends Common {
  members: Gathered[];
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

function groupsOfOneSort(gathered: Gathered[], now: Ms, expectsMoreOn: (node: string) => boolean): Group[] {
  const suspects = new Set(gathered.flatMap(({ news }) => (news.suspectsNode ? news.node : [])));
  const byNode = groupBy(gathered, ({ news: { node = '' } }) => (suspects.has(node) ? node : ''));
  const groups = [...byNode].flatMap(([node, members]): Group[] => {
    if (!node) return isComplete(members, WAITS.unrelated, now) ? byOperator(members) : [];
    const waits = members.length > 1 ? WAITS.severalOnNode : WAITS.oneOnNode;
    return isComplete(members, waits, now, expectsMoreOn(node)) ? [{ node, members }] : [];
  });
  const alone = groups.filter(({ members }) => members.length === 1);
  if (alone.length <= MOST_AT_ONCE) return groups;
  return [...groups.filter(({ members }) => members.length > 1), { members: alone.flatMap(({ members }) => members) }];
}

/** `gathered` is oldest first. News of one incident keeps its order. */
export function completeGroups(gathered: readonly Gathered[], now: Ms, expectsMoreOn: (node: string) => boolean): Group[] {
  const ids = new Set<string>();
  const next = gathered.filter(({ news }) => !ids.has(news.id) && ids.add(news.id));
  return [...groupBy(next, ({ news }) => (news.ending ? 'ended' : 'began'))].flatMap(([sort, own]) =>
    groupsOfOneSort(own, now, (node) => sort === 'began' && expectsMoreOn(node)),
  );
}
