// Puts each clue with the replica that it is about, and leaves out those that the job recovered from.
import { count, fields } from '@/lib/model/objects/loose';
import type { Exit, Ms } from '@/lib/model/objects/types';
import type { Reading } from '@/lib/model/subject';
import { MINUTE } from '@/lib/model/time';
import type { Clue } from './log/clue';
import { digestLog } from './log/digest';
import { trainedUntil } from './log/track';
import { failureOf, trainersIn, type Member } from './members';

/** A process takes up to this long to end after its error. */
export const EXIT_WITHIN = 2 * MINUTE;

export interface Statement extends Clue {
  /** Whose log holds it. */
  source: Member;
  /** Whose process it is about. */
  about: Member;
  /** The replica that it points at. */
  names?: Member;
  rank?: number;
}

const FOLLOWERS: readonly Clue['role'][] = ['timeout', 'lost-peer', 'waiting', 'unreachable', 'link'];

export const isFollower = ({ role }: Clue): boolean => FOLLOWERS.includes(role);

/** A line with no rank may be from any process of its pod. */
export function maySharePid(a: Statement, b: Statement): boolean {
  return a.about === b.about && (a.rank === undefined || b.rank === undefined || a.rank === b.rank);
}

/** Finds replicas by what a log calls them. Only the job's own can be found, whatever a log says. */
class Directory {
  private readonly byAddress = new Map<string, Member>();
  /** Undefined for a rank that several replicas claim. */
  private readonly byOwnRank = new Map<string, Member | undefined>();
  private readonly trainers: Member[];

  constructor(
    private readonly members: readonly Member[],
    private readonly ranksPerPod: number | undefined,
  ) {
    this.trainers = trainersIn(members);
    for (const member of members) {
      const { name, ip, owner } = member.pod;
      // An Indexed Job's pod has the host name JOB-INDEX, and a host file may say just TYPE-INDEX.
      const byIndex = [owner?.name, member.type.toLowerCase()].map((prefix) => `${prefix}-${member.index}`);
      for (const address of [...byIndex, name, ip]) if (address) this.byAddress.set(address, member);
    }
    for (const member of this.trainers) {
      const ranks = member.log?.clues.flatMap(({ facts: { rank, task, host } }) => (rank && !task && !host ? rank : []));
      for (const rank of new Set(ranks)) this.byOwnRank.set(rank, this.byOwnRank.has(rank) ? undefined : member);
    }
    // One pod that prints all the ranks may only relay them.
    if (new Set(this.byOwnRank.values()).size < 2) this.byOwnRank.clear();
  }

  /** Takes an address, a host name, or a DNS name with the host name as its first or second label. */
  host(host: string | undefined): Member | undefined {
    if (host === undefined) return undefined;
    const names = [host.replace(/^::ffff:/, ''), ...host.split('.', 2)];
    return names.map((name) => this.byAddress.get(name)).find(Boolean);
  }

  task(task: string, index: number): Member | undefined {
    if (task === 'jax_worker') return this.trainers[index];
    return this.members.find((member) => member.type.toLowerCase() === task && member.index === index);
  }

  /** By a line that names its host or by the pod that prints as that rank, else as launchers assign ranks: to one pod after the other. */
  rank(rank: number, { log }: Member): Member | undefined {
    const perPod = this.ranksPerPod ?? (this.trainers[0]?.pod.gpus || 1);
    return (
      this.host(log?.hosts.get(String(rank))) ?? this.byOwnRank.get(String(rank)) ?? this.trainers[Math.floor(rank / perPod)]
    );
  }
}

const inMessages = new WeakMap<Exit, Clue[]>();

/** With `terminationMessagePolicy: FallbackToLogsOnError`, the status holds the end of the log. */
function cluesInStatus(member: Member): Clue[] {
  const exit = failureOf(member)?.exit;
  if (!exit?.message) return [];
  if (!inMessages.has(exit)) inMessages.set(exit, digestLog(exit.message, { readAt: Infinity }).clues);
  return inMessages.get(exit) ?? [];
}

function statementOf(clue: Clue, source: Member, directory: Directory): Statement {
  const { host, task, peer, peerTask, quotedRank } = clue.facts;
  const [rank, peerRank] = [quotedRank ?? clue.facts.rank, clue.facts.peerRank ?? clue.facts.lateRank].map((text) =>
    text ? Number(text) : undefined,
  );
  const byRank = (one: number | undefined, ofTask: string | undefined): Member | undefined =>
    one === undefined ? undefined : ofTask ? directory.task(ofTask, one) : directory.rank(one, source);
  const isRelayed = source.role === 'launcher' || task !== undefined || quotedRank !== undefined;
  return {
    ...clue,
    source,
    about: directory.host(host) ?? (isRelayed ? byRank(rank, task) : undefined) ?? source,
    names: directory.host(peer) ?? byRank(peerRank, peerTask),
    rank: task ? undefined : rank,
  };
}

/** torchrun names a process's rank only in its summary, after the line that reports the exit. */
function withRanksOfPids(own: Statement[]): Statement[] {
  const ranks = new Map(
    own.flatMap(({ role, facts, rank }) => (role === 'exit' && rank !== undefined ? [[facts.pid, rank]] : [])),
  );
  return own.map((one) => (one.role === 'exit' && one.facts.pid ? { ...one, rank: ranks.get(one.facts.pid) } : one));
}

/** Other pods may keep training while one dies, so their progress does not clear what a pod said last. */
function isLastWord(statement: Statement, own: readonly Statement[]): boolean {
  const { at = 0, role, isFatal, source } = statement;
  const endedAt = failureOf(source)?.at;
  if (endedAt === undefined || endedAt - at > EXIT_WITHIN) return false;
  return role === 'exit' || (isFatal && !own.some((other) => other.isException && (other.at ?? 0) > at));
}

export function statementsOf(members: readonly Member[], { subject }: Reading): Statement[] {
  const directory = new Directory(members, count(fields(subject.job?.spec).slotsPerWorker));
  const overUntil: Ms = members.reduce((time, { log }) => Math.max(time, log ? trainedUntil(log.track) : 0), 0);
  return members.flatMap((member) => {
    const own = withRanksOfPids((member.log?.clues ?? cluesInStatus(member)).map((clue) => statementOf(clue, member, directory)));
    return own.filter((one) => one.at === undefined || one.at >= overUntil || isLastWord(one, own));
  });
}
