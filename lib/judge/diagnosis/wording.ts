// A suspect in words: one line for the row, and what to do next.
import { exitInWords, hasSucceeded, podCondition } from '@/lib/model/pods';
import { counted } from '@/lib/util/words';
import { clipped, gistOf } from './gist';
import { isPlainSentence } from './log/error-words';
import { failureOf, logTargetOf, type Member } from './members';
import type { Suspect } from './suspect';
import { evictionInWords } from './evictions';

export interface Setting {
  jobName: string;
  /** It runs and does not advance. */
  isStalled: boolean;
  /** A log says that the training is done. */
  isDone: boolean;
  hasLogs: boolean;
  logsPending: boolean;
  /** A log that was wanted could not be read. */
  lacksLogs: boolean;
  followers: number;
  /** The job's own words for its failure. */
  jobSays?: string;
  /** Of the replica at fault. */
  lastLine?: string;
}

/** Without the job's name, and without the random end that a Job gives its pods' names. */
function shortName({ pod, index, role, namePrefix }: Member, jobName: string): string {
  const prefix = [namePrefix, jobName].find((one) => one && pod.name.startsWith(`${one}-`));
  const name = prefix ? pod.name.slice(prefix.length + 1) : pod.name;
  const stem = pod.owner?.kind === 'Job' ? name.replace(/-[a-z\d]{5}$/, '') : name;
  if (pod.owner?.kind === 'Job' && /^[a-z\d]{5}$/.test(name)) return pod.name;
  if (stem === String(index)) return `Index ${index}`;
  return stem.endsWith(`-${index}`) || stem === role ? stem : name;
}

const inSentence = (who: string): string => who.replace(/^(?:Rank|Container|Index) /, (word) => word.toLowerCase());

function subjectOf({ member, alike, rank }: Suspect, { jobName }: Setting): string | undefined {
  if (alike) return counted(alike.length, 'replica');
  if (!member) return undefined;
  const container = failureOf(member)?.container?.name ?? member.container;
  const name = shortName(member, jobName);
  if (container !== member.container) return `Container ${container} of ${inSentence(name)}`;
  return rank === undefined ? name : `Rank ${rank} (${inSentence(name)})`;
}

function unknownCause({ member, shownBy: [line] }: Suspect, who: string | undefined, setting: Setting): string {
  const { hasLogs, logsPending, lacksLogs, lastLine } = setting;
  const exit = member && failureOf(member)?.exit;
  // Only a log that has been read can be said to show nothing.
  const ifItsLogIsRead = (words: string): string => (member?.log ? words : '');
  const ifAllAreRead = (words: string): string => (hasLogs && !logsPending && !lacksLogs ? words : '');
  if (line?.role === 'root') return `${who ?? 'A pod'} lost a worker process, and the log does not say why`;
  if (who && member && hasSucceeded(member.pod)) return `${who} ended normally while the others still needed it`;
  if (who && line?.facts.code)
    return `${who} exited first, with code ${line.facts.code}${ifAllAreRead(', and no log shows why')}`;
  // `sys.exit('…')` prints a sentence and nothing else.
  if (who && exit && lastLine && isPlainSentence(lastLine))
    return `${who} exited with code ${exit.code}; its last line is: ${clipped(lastLine)}`;
  if (who && exit) return `${who} exited with code ${exit.code}${ifItsLogIsRead(', and its log shows no cause')}`;
  if (who)
    return `${who} disconnected from the others${ifItsLogIsRead(', with no error in its log')}${line?.reason ? `: ${gistOf(line)}` : ''}`;
  if (line?.role === 'timeout')
    return `The ranks timed out waiting for each other${ifAllAreRead(', and no log shows which one was late')}`;
  if (line) return `The ranks lost contact with each other: ${gistOf(line)}`;
  if (setting.isStalled && setting.isDone) return `It does not exit after its training${ifAllAreRead(', and no log shows why')}`;
  if (setting.isStalled) return `The training stopped advancing${ifAllAreRead(', and no log shows why')}`;
  const searched = hasLogs || logsPending ? ifAllAreRead(', and their logs show no cause') : ', and their status shows no cause';
  if (setting.followers > 0) return `${counted(setting.followers, 'replica')} failed${searched}`;
  return `No pod shows a failure${setting.jobSays ? `. The job says: ${clipped(setting.jobSays)}` : ''}`;
}

function whyNotStarted({ pod }: Member): string {
  const waiting = pod.containers.find(({ state }) => state === 'waiting');
  const why = podCondition(pod, 'PodScheduled')?.message?.split(' preemption: ')[0] ?? waiting?.message ?? waiting?.reason;
  return why ? `: ${clipped(why)}` : '';
}

function howKilled({ signal, probe, alike }: Suspect, code: number | undefined): string | undefined {
  const was = alike ? 'were' : 'was';
  if (probe) return `${was} stopped by the kubelet: ${clipped(probe)}`;
  if (signal === 'SIGTERM' && code === 137) return `${was} told to stop (SIGTERM), did not, and ${was} killed`;
  return signal && `${was} killed (${signal})`;
}

function clauseOf(suspect: Suspect, setting: Setting): string {
  const { cause, signal, shownBy, member, alike } = suspect;
  const who = subjectOf(suspect, setting);
  const first = member ?? alike?.[0];
  const failure = first && failureOf(first);
  const [line] = shownBy;
  const error = line && gistOf(line);
  const because = error ? `: ${error}` : '';
  const node = member?.pod.node ? ` on ${member.pod.node}` : '';
  switch (cause) {
    case 'program-error':
      if (suspect.endedEarly) return `${who} finished early, with no error, while the others still needed it`;
      if (line?.remark && suspect.certainty === 'possible') return `${who} failed after logging: ${error}`;
      return `${who} failed: ${error ?? clipped(failure?.exit?.message ?? exitInWords(failure?.exit ?? { code: 1 }))}`;
    case 'gpu-out-of-memory':
      return `${who} ran out of GPU memory`;
    case 'out-of-memory':
      if (failure?.exit?.reason === 'OOMKilled' && failure.exit.code !== 137)
        return `${who} had a process killed for lack of memory (OOMKilled)`;
      return `${who} ran out of memory${failure?.exit?.reason === 'OOMKilled' ? ' (OOMKilled)' : ''}`;
    case 'shared-memory':
      return `/dev/shm is too small for ${who && inSentence(who)}`;
    case 'disk-full':
      return `${who} ran out of disk space`;
    case 'gpu-fault':
      return `${who} had a GPU fault${node}: ${error}`;
    case 'network':
      return `${who ? `${who} had a network fault${node}` : 'A network link between the replicas failed'}${because}`;
    case 'rendezvous':
      if (who && first && !logTargetOf(first)) return `${who} never started${whyNotStarted(first)}`;
      if (!who || (alike && line?.about === line?.source)) return `Not all ranks joined the rendezvous${because}`;
      if (first?.role === 'launcher') return `${who} could not start the ranks${because}`;
      return `${who} never joined the others${line?.about === first || line?.remark ? because : ''}`;
    case 'rank-stalled':
      if (suspect.isBehind) return `${who} stopped at an earlier step than the others`;
      if (setting.isStalled && line?.facts.lateRank) return `${who} stopped answering; its peers still wait for it`;
      return `${who} stopped answering${shownBy.length > 0 ? '; its peers timed out' : ': only its GPUs are idle'}`;
    case 'crashed':
      return `${who} crashed${signal ? ` (${signal})` : ''}${signal && !line?.remark ? '' : because}`;
    case 'killed':
      if (!who || failure?.taken) return `${who ?? 'The job'} was stopped at its deadline`;
      return `${who} ${howKilled(suspect, failure?.exit?.code) ?? `had a process killed${because}`}`;
    case 'evicted': {
      if (line && !failure?.taken) return `${who ?? 'A pod'} stopped sending heartbeats, and Ray marked it dead`;
      const { reason, message } = failure?.taken ?? { reason: 'NodeLost' };
      if (reason === 'NodeLost') return `${who} lost ${alike ? 'their' : 'its'} node${node.replace(' on', '')}`;
      const pods = (alike ?? (member ? [member] : [])).map(({ pod }) => pod);
      return `${who} ${evictionInWords({ reason, message }, pods)}`;
    }
    case 'unknown':
      return unknownCause(suspect, who, setting);
  }
}

export function messageOf(suspect: Suspect, setting: Setting): string {
  const hasFollowers = suspect.member && setting.followers > 0 && suspect.cause !== 'rank-stalled';
  return `${clauseOf(suspect, setting)}${hasFollowers ? `; ${counted(setting.followers, 'other replica')} followed` : ''}.`;
}
