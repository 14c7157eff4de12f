// With followers only, the replica at fault is the one that differs from the rest.
import { groupBy } from '@/lib/util/collections';
import { endOf, hasEnded, hasSucceeded } from '@/lib/model/pods';
import { earliest, latest, SECOND } from '@/lib/model/time';
import { failureOf, logTargetOf, trainersIn, type Member } from './members';
import type { Scene } from './roots';
import { isFollower, type Statement } from './statements';
import type { Suspect } from './suspect';

/** Ranks that wait together fail within this time of each other. */
const TOGETHER = 5 * SECOND;

type Odd = Pick<Suspect, 'member' | 'rank'> & { shownBy?: Statement[] };

export function only<T>(things: Iterable<T>): T | undefined {
  const [first, second] = new Set(things);
  return second === undefined ? first : undefined;
}

const endedAt = (member: Member): number | undefined =>
  failureOf(member)?.at ?? (hasEnded(member.pod) ? endOf(member.pod, []) : undefined);

/** It has finished all the collectives that it began, and the others have begun more. */
function behindInCounts(statements: readonly Statement[]): Odd | undefined {
  const counted = statements.filter(({ facts }) => facts.enqueued !== undefined);
  const behind = [...groupBy(counted, ({ facts }) => facts.group ?? '0').values()].flatMap((group) => {
    const counts = group.map(({ facts }) => Number(facts.enqueued));
    const [least, most] = [earliest(counts), latest(counts)];
    return least === most
      ? []
      : group.filter(({ facts }) => Number(facts.enqueued) === least && facts.enqueued === facts.completed);
  });
  const member = only(behind.map(({ about }) => about));
  return member && { member, rank: only(behind.map(({ rank }) => rank)), shownBy: behind.slice(0, 1) };
}

/** Horovod's coordinator knows which ranks have not come. */
function namedAsLate(followers: readonly Statement[]): Odd | undefined {
  const naming = followers.filter(({ facts }) => facts.lateRank);
  const member = only(naming.map(({ names }) => names));
  return member && { member, rank: only(naming.map(({ facts }) => Number(facts.lateRank))), shownBy: naming.slice(0, 1) };
}

function silentOne(trainers: readonly Member[], followers: readonly Statement[]): Odd | undefined {
  const following = new Set(followers.map(({ about }) => about));
  const named = new Set(followers.map(({ names }) => names));
  const silent = trainers.filter((member) => !following.has(member));
  const isRelayed = followers.some(({ source }) => source.role === 'launcher');
  const known = silent.filter((member) => member.log !== undefined || !logTargetOf(member));
  // A parameter server is no trainer, and only its name in the others' errors shows it.
  const server = only([...named].filter((one) => one?.role === 'support' && !following.has(one)));
  const isCutShort = isRelayed && trainers.some(({ relaysOneError }) => relaysOneError);
  const member =
    server ??
    (following.size > (isCutShort ? 1 : 0) && trainers.length > 1 ? only(silent) : undefined) ??
    only(silent.filter((one) => named.has(one))) ??
    (isRelayed ? undefined : only(known)) ??
    // The others have not noticed yet.
    (followers.some(({ role }) => role === 'lost-peer') ? only(known.filter((one) => endedAt(one) !== undefined)) : undefined);
  return member && { member };
}

/** It came to the collective after the others had given up, or one of its ranks never did. */
function lateOne(trainers: readonly Member[], followers: readonly Statement[]): Odd | undefined {
  const timeouts = followers.filter(({ role }) => role === 'timeout');
  const byPod = groupBy(timeouts, ({ about }) => about.pod.uid);
  const read = trainers.filter((member) => followers.some(({ about }) => about === member));
  const ranksOf = ({ pod }: Member): number => new Set(byPod.get(pod.uid)?.map(({ rank }) => rank)).size;
  const most = latest(read.map(ranksOf)) ?? 0;
  const member = only(read.filter((one) => ranksOf(one) < most));
  if (!member || read.some(({ pod }) => pod.gpus !== member.pod.gpus)) return undefined;
  if (ranksOf(member) > 0) {
    const ranks = new Set(timeouts.map(({ rank }) => rank));
    const start = Math.floor((byPod.get(member.pod.uid)?.[0]?.rank ?? 0) / most) * most;
    return { member, rank: only(Array.from({ length: most }, (_, offset) => start + offset).filter((rank) => !ranks.has(rank))) };
  }
  const noticedAt = earliest(followers.map(({ about, at }) => (about === member ? at : undefined))) ?? 0;
  return noticedAt - (earliest(timeouts.map(({ at }) => at)) ?? Infinity) > TOGETHER ? { member } : undefined;
}

/** A failed transfer has two ends. The one that is part of the most is at fault. */
function badLink(links: readonly Statement[], silent: Member | undefined): Suspect {
  const ends = links.map(({ about, names }) => [about, names].filter((end) => end !== undefined));
  const pairs = new Map(ends.map((pair) => [String(pair.map(({ pod }) => pod.uid).sort()), pair]));
  const common = ends[0]?.filter((end) => [...pairs.values()].every((pair) => pair.includes(end))) ?? [];
  const member = only(common.filter(({ role }) => role !== 'launcher')) ?? common.find((end) => end === silent);
  const shownBy = [...links.slice(0, 1), ...links.filter(({ about }) => about !== links[0]?.about).slice(0, 1)];
  return { cause: 'network', certainty: 'possible', member, at: earliest(links.map(({ at }) => at)), shownBy };
}

/** A rank that has run to its end waits at its launcher's barrier, and may log errors there when the others die. */
function endedEarly(trainers: readonly Member[], statements: readonly Statement[], isStalled: boolean): Suspect | undefined {
  // Old versions of torchrun wait at the barrier after a failure too.
  const failed = new Set(statements.filter(({ facts }) => facts.code).map(({ about }) => about));
  const finished = statements.filter(
    ({ role, facts, about }) => role === 'finished' && (facts.rank ?? !facts.task) && !failed.has(about),
  );
  const followers = statements.filter((one) => isFollower(one) && !finished.some(({ about }) => about === one.about));
  const troubled = new Set(statements.filter((one) => isFollower(one) || one.role === 'exit').map(({ about }) => about));
  const at = earliest(followers.map((one) => one.at));
  const hasLeft = (member: Member): boolean =>
    hasSucceeded(member.pod) && !troubled.has(member) && (endedAt(member) ?? 0) <= (at ?? Infinity) + TOGETHER;
  const member = only([...finished.map(({ about }) => about), ...trainers.filter(hasLeft)]);
  // Of two, the one that hangs may as well be stuck in its own last work.
  const isMissed = followers.length > 0 || (isStalled && trainers.length > 2);
  if (!member || !isMissed) return undefined;
  const shownBy = [...finished.slice(0, 1), ...followers.slice(0, 1)];
  return { cause: 'program-error', certainty: 'possible', member, endedEarly: true, at: at ?? endedAt(member), shownBy };
}

/** `idle` is the one replica whose GPUs do nothing. */
export function outlierIn({ members, statements }: Scene, idle: Member | undefined, isStalled: boolean): Suspect | undefined {
  const followers = statements.filter(isFollower).sort((a, b) => (a.at ?? 0) - (b.at ?? 0));
  const [firstFollower] = followers;
  const trainers = trainersIn(members);
  const early = endedEarly(trainers, statements, isStalled);
  if (early) return early;
  if (!firstFollower) return idle && { cause: 'rank-stalled', certainty: 'possible', member: idle, shownBy: [] };
  const { at } = firstFollower;
  const having = (...roles: Statement['role'][]): Statement[] => followers.filter(({ role }) => roles.includes(role));
  const silent = silentOne(trainers, followers);
  const hadEnded = (member: Member | undefined): boolean => ((member && endedAt(member)) ?? Infinity) < (at ?? 0) - TOGETHER;

  const links = having('link');
  if (links.length > 0 && !hadEnded(silent?.member)) return badLink(links, silent?.member);
  const hasTrained = members.some(({ log }) => (log?.track.all.count ?? 0) > 0);
  const joining = having('unreachable', 'waiting');
  if (joining.length > 0 && !hasTrained) {
    const member = silent?.member ?? (trainers.length > 1 ? only(having('unreachable').map(({ about }) => about)) : undefined);
    const own = joining.filter(({ about }) => about === member);
    return { cause: 'rendezvous', certainty: 'possible', member, at, shownBy: [...own, ...joining].slice(0, 2) };
  }
  const timeouts = having('timeout', 'waiting');
  const odd: Odd | undefined =
    behindInCounts(statements) ?? namedAsLate(followers) ?? silent ?? lateOne(trainers, followers) ?? (idle && { member: idle });
  const wasLate = odd && timeouts.length > 0 && !hadEnded(odd.member);
  const shownBy = [...(odd?.shownBy ?? []), timeouts[0] ?? firstFollower];
  return { cause: wasLate ? 'rank-stalled' : 'unknown', certainty: 'possible', ...odd, at, shownBy };
}
