// Finds the errors that began in a replica, in its log or its status, and picks the one that came first.
import { groupBy } from '@/lib/util/collections';
import type { Ms } from '@/lib/model/objects/types';
import { earliest, MINUTE, SECOND } from '@/lib/model/time';
import type { Failure } from './failures';
import { gistOf } from './gist';
import { failureOf, type Member } from './members';
import { EXIT_WITHIN, isFollower, maySharePid, type Statement } from './statements';
import type { Suspect } from './suspect';

const SIGNALS: Partial<Record<string, string>> = {
  ...{
    1: 'SIGHUP',
    2: 'SIGINT',
    4: 'SIGILL',
    6: 'SIGABRT',
    7: 'SIGBUS',
    8: 'SIGFPE',
    9: 'SIGKILL',
    11: 'SIGSEGV',
    15: 'SIGTERM',
  },
  ...{ Killed: 'SIGKILL', Aborted: 'SIGABRT', Interrupt: 'SIGINT', 'Bus error': 'SIGBUS' },
  ...{ 'Segmentation fault': 'SIGSEGV', 'Illegal instruction': 'SIGILL' },
};
const FROM_OUTSIDE = ['SIGHUP', 'SIGINT', 'SIGKILL', 'SIGTERM'];

/** Lines this close are one message. */
const SAME_MESSAGE = 2 * SECOND;
/** A launcher reports a death some seconds after the peers notice it. */
const REPORTED_WITHIN = MINUTE;
/** Kubernetes marks a lost node's pods minutes after their peers fail. */
const MARKED_WITHIN = 10 * MINUTE;
/** The longest usual timeout of a collective, and a little more. */
const NOTICED_WITHIN = 35 * MINUTE;

export interface Scene {
  members: readonly Member[];
  statements: readonly Statement[];
}

function signalOfCode(code: number): string | undefined {
  return code < 0 || code > 128 ? SIGNALS[code < 0 ? -code : code - 128] : undefined;
}

function signalOf({ facts: { signal, code } }: Statement): string | undefined {
  return signal?.startsWith('SIG') ? signal : signal ? SIGNALS[signal] : signalOfCode(Number(code));
}

/** How long after `first` `second` came. With no times, they count as simultaneous. */
export const gap = (first: { at?: Ms }, second: { at?: Ms }): number =>
  first.at === undefined || second.at === undefined ? 0 : second.at - first.at;

/** The other statements that may be from the same process. */
function neighboursIn(statements: readonly Statement[]): (statement: Statement) => Statement[] {
  const byPod = groupBy(statements, ({ about }) => about.pod.uid);
  return (statement) =>
    (byPod.get(statement.about.pod.uid) ?? []).filter((one) => one !== statement && maySharePid(one, statement));
}

/** Untagged output under a launcher names no rank, but the launcher says which process ended first. */
export function attributed(root: Statement, { statements, members }: Scene): Pick<Suspect, 'member' | 'alike' | 'rank'> {
  if (root.about.role !== 'launcher') return { member: root.about, rank: root.rank };
  // The pod that had this address has gone, and it was not the one that reports it.
  if (root.facts.host && (root.cause === 'evicted' || root.cause === 'unknown')) return {};
  const workers = members.filter(({ role }) => role === 'worker');
  const exit = statements.find(({ role, about }) => role === 'exit' && about.role !== 'launcher');
  const times = statements.reduce((sum, one) => sum + (one.quote.text === root.quote.text ? one.times : 0), 0);
  if (workers.length > 1 && (root.isException || root.remark) && times >= workers.length) return { alike: workers };
  return { member: exit?.about ?? root.about, rank: exit?.rank };
}

/** `fatal`: it ended the process. `known`: a table knows it, and nothing shows that it was handled. `vague`: the rest. */
type Weight = 'fatal' | 'known' | 'vague';

function weightOf(root: Statement, own: readonly Statement[]): Weight | undefined {
  const later = own.filter((one) => gap(root, one) >= 0);
  const isConsequence = own.some((one) => isFollower(one) && gap(one, root) > SAME_MESSAGE && gap(one, root) < 5 * MINUTE);
  // After its collective has timed out, a rank computes on garbage.
  const hadTimedOut = (one: Statement): boolean =>
    one.role === 'timeout' && one.rank !== undefined && one.rank === root.rank && gap(one, root) > 0 && gap(one, root) < MINUTE;
  if (root.cause === 'program-error' && own.some(hadTimedOut)) return undefined;
  const wasSurvived = later.some((one) => one.isException && gap(root, one) > MINUTE && (!isFollower(one) || root.isUnlisted));
  if (isConsequence || wasSurvived) return undefined;
  if (root.isFatal) return 'fatal';
  if (later.some(isFollower) || later.some(({ role, isFatal }) => role === 'root' && isFatal))
    return root.isUnlisted ? undefined : 'known';
  const failure = failureOf(root.source);
  const ends = [
    ...later.filter(({ role }) => role === 'exit').map((exit) => ({ at: exit.at, signal: signalOf(exit) })),
    ...(failure?.exit ? [{ at: failure.at, signal: signalOfCode(failure.exit.code) }] : []),
  ];
  const [end] = ends.filter((one) => gap(root, one) <= EXIT_WITHIN);
  const isSuperseded = later.some(({ role, isException }) => role === 'root' && isException);
  if (!root.isUnlisted) return end ? 'fatal' : 'known';
  if (!end || (end.signal ?? 'SIGABRT') !== 'SIGABRT') return 'vague';
  return isSuperseded ? 'vague' : 'fatal';
}

function bySignal(signal: string, rest: Omit<Suspect, 'cause' | 'certainty'>): Suspect {
  return { cause: FROM_OUTSIDE.includes(signal) ? 'killed' : 'crashed', certainty: 'likely', signal, ...rest };
}

/** A death by signal is a cause only if nothing else explains it. */
function isUnexplained(signal: string, death: { at?: Ms; rank?: number }, own: readonly Statement[], scene: Scene): boolean {
  const followers = scene.statements.filter(isFollower);
  if (followers.some((one) => gap(one, death) > REPORTED_WITHIN && gap(one, death) < NOTICED_WITHIN)) return false;
  // A rank that hangs is stopped by its launcher once its peers have timed out. JAX's peers time out long after a death.
  const hasTimedOut = (one: Statement): boolean => (one.role === 'timeout' || one.role === 'waiting') && gap(one, death) > 0;
  if (FROM_OUTSIDE.includes(signal) && followers.some(hasTimedOut)) return false;
  const before = own.filter((one) => one.role !== 'exit' && gap(one, death) >= -SAME_MESSAGE);
  // PyTorch's watchdog and JAX abort when a peer fails.
  if (signal === 'SIGABRT') return !before.some((one) => isFollower(one) || one.role === 'bystander');
  return !before.some((one) => isFollower(one) && (signal === 'SIGTERM' || (one.rank !== undefined && one.rank === death.rank)));
}

/** What Kubernetes itself says of a failure. */
export function certainCauseOf({ taken, exit }: Failure): Suspect['cause'] | undefined {
  if (taken) return taken.reason === 'DeadlineExceeded' ? 'killed' : 'evicted';
  if (exit?.reason === 'OOMKilled') return 'out-of-memory';
  const cannotStart =
    exit?.reason === 'StartError' || exit?.reason === 'ContainerCannotRun' || [126, 127].includes(exit?.code ?? 0);
  return cannotStart ? 'program-error' : undefined;
}

function fromStatus(member: Member, scene: Scene, firstEnd: Ms | undefined): Suspect[] {
  const failure = failureOf(member);
  if (!failure) return [];
  const { at } = failure;
  const lateBy = gap({ at: firstEnd }, failure);
  const cause = certainCauseOf(failure);
  const certainty = lateBy > 0 || member.wentEarly ? 'likely' : 'certain';
  const own = scene.statements.filter(({ source }) => source === member);
  // A launcher ends with the code of the worker that could not start its command.
  if (cause === 'program-error' && own.some(({ about, facts }) => about !== member && Number(facts.code) === failure.exit?.code))
    return [];
  if (cause) return lateBy > MARKED_WITHIN ? [] : [{ cause, certainty, member, at, shownBy: [] }];
  const signal = signalOfCode(failure.exit?.code ?? 0);
  if (!signal || own.some(({ role, facts }) => role === 'exit' && facts.code)) return [];
  // Without its log, an abort is as likely the watchdog's, and a late signal the operator's.
  if (!member.log && (signal === 'SIGABRT' || lateBy > SAME_MESSAGE)) return [];
  if (own.some((one) => isFollower(one) || (member.role === 'launcher' && one.role === 'exit'))) return [];
  return isUnexplained(signal, failure, own, scene) ? [bySignal(signal, { member, at, shownBy: [] })] : [];
}

function likenessOf({ cause, signal, shownBy: [line] }: Suspect): string {
  // A line that only announces its error is the same for many errors.
  const text = line?.quote.text.endsWith(':') ? gistOf(line) : (line?.quote.text ?? '');
  const error = cause === 'program-error' ? /(?<![\w.])[\w.]*(?:Error|Exception)\b.{0,30}/.exec(text)?.[0] : undefined;
  return `${cause} ${signal} ${line?.remark?.form ?? error?.replace(/\d+/g, '')}`;
}

/** The earliest one. If most failed in the same way, and did so at once or no replica has only follower errors, all of those. */
export function first(suspects: readonly Suspect[], scene: Scene): Suspect | undefined {
  const timeOf = ({ at, member }: Suspect): Ms => at ?? (member && failureOf(member)?.at) ?? Infinity;
  const isKnown = ({ shownBy: [line] }: Suspect): number => Number(line?.isUnlisted !== true);
  const isCertain = ({ certainty }: Suspect): number => Number(certainty === 'certain');
  const sorted = suspects.toSorted((a, b) => timeOf(a) - timeOf(b) || isCertain(b) - isCertain(a) || isKnown(b) - isKnown(a));
  const [earliestOne] = sorted;
  if (!earliestOne?.member) return earliestOne;
  const inPod = sorted.filter(({ member }) => member === earliestOne.member);
  const best = refined(earliestOne, inPod);
  // A launcher only repeats its workers' errors.
  const similar = suspects.filter((one) => likenessOf(one) === likenessOf(best) && one.member?.role !== 'launcher');
  const same = new Set(similar.flatMap(({ member }) => member ?? []));
  const atOnce = new Set(similar.filter((one) => timeOf(one) - timeOf(best) <= SAME_MESSAGE).map(({ member }) => member));
  const rest = scene.members.filter((one) => !same.has(one) && one.role !== 'launcher' && (one.log ?? failureOf(one)));
  const hasFollower = scene.statements.some((one) => isFollower(one) && rest.includes(one.about));
  const isAlike = same.size > 1 && same.size > rest.length && (!hasFollower || atOnce.size >= same.size);
  return isAlike ? { ...best, member: undefined, rank: undefined, alike: scene.members.filter((one) => same.has(one)) } : best;
}

/** The log says that a process died, and the status or a later line gives the cause. */
function refined(suspect: Suspect, inPod: readonly Suspect[]): Suspect {
  const isVague = ({ cause, shownBy }: Suspect): boolean =>
    cause === 'killed' || cause === 'unknown' || shownBy[0]?.quote.text.includes('exited unexpectedly') === true;
  const rank = suspect.rank ?? inPod.find((one) => one.rank !== undefined)?.rank;
  const failure = suspect.member && failureOf(suspect.member);
  const cause = failure && certainCauseOf(failure);
  // The kernel killed a child, and its parent raised an error about that.
  const lostChild =
    cause === 'out-of-memory' && suspect.shownBy[0]?.isUnlisted === true && gap(suspect, failure ?? {}) < EXIT_WITHIN;
  if (!isVague(suspect) && !lostChild) return { ...suspect, rank };
  if (cause) return { ...suspect, rank, cause, signal: undefined, certainty: 'certain' };
  return { ...(inPod.find((one) => !isVague(one) && gap(suspect, one) < EXIT_WITHIN) ?? suspect), rank };
}

export interface Roots {
  /** An error that ended a process, else one that a table knows. */
  clear?: Suspect;
  /** Errors that may have been handled. */
  vague: Suspect[];
}

export function rootsIn(scene: Scene): Roots {
  const { members, statements } = scene;
  const neighboursOf = neighboursIn(statements);
  const firstEnd = earliest(members.map((member) => failureOf(member)?.at));
  const firstSign = earliest([firstEnd, ...statements.filter(isFollower).map(({ at }) => at)]);
  const found: Record<Weight, Suspect[]> = { fatal: [], known: [], vague: [] };
  for (const statement of statements) {
    const { role, cause = 'unknown', at } = statement;
    const signal = role === 'exit' ? signalOf(statement) : undefined;
    if (signal && isUnexplained(signal, statement, neighboursOf(statement), scene))
      found.fatal.push(bySignal(signal, { ...attributed(statement, scene), at, shownBy: [statement] }));
    const weight = role === 'root' ? weightOf(statement, neighboursOf(statement)) : undefined;
    if (!weight || (weight !== 'fatal' && gap(statement, { at: firstSign }) > NOTICED_WITHIN)) continue;
    const certainty = weight === 'vague' || cause === 'unknown' ? 'possible' : 'likely';
    const whose = attributed(statement, scene);
    // A pod that asks for no GPU can do without one.
    if (cause === 'gpu-fault' && whose.member?.pod.gpus === 0 && statement.quote.text.includes('Warning: ')) continue;
    found[weight].push({ cause, certainty, ...whose, at, shownBy: [statement] });
  }
  found.fatal.push(...members.flatMap((member) => fromStatus(member, scene, firstEnd)));
  // A known error just before a process's end explains it better than the exception or the signal that it led to.
  // A program can go on for a while before it misses its GPU.
  const reachOf = ({ cause }: Suspect): number => (cause === 'gpu-fault' ? MINUTE : 10 * SECOND);
  const explains = (known: Suspect): boolean =>
    found.fatal.some(
      (one) =>
        one.member === known.member &&
        one.shownBy[0]?.isUnlisted !== false &&
        gap(known, one) > -10 * SECOND &&
        gap(known, one) < reachOf(known),
    );
  const clear = first([...found.known.filter(explains), ...found.fatal], scene) ?? first(found.known, scene);
  return { clear, vague: found.vague };
}

/** The last error line of a replica that is suspect for other reasons, or of all if all ended alike. */
export function vagueRoot({ vague }: Roots, scene: Scene, member?: Member): Suspect | undefined {
  const lastOfEach = new Map(vague.map((suspect) => [suspect.member, suspect]));
  return member ? lastOfEach.get(member) : first([...lastOfEach.values()], scene);
}
