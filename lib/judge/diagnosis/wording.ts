// A suspect in words: one line for the row, and what to do next.
import type { Cause } from '@/lib/api/diagnosis';
import { exitInWords, hasSucceeded } from '@/lib/model/pods';
import { counted } from '@/lib/util/words';
import { withoutPrefixes } from './log/match';
import { failureOf, logTargetOf, type Member } from './members';
import { certainCauseOf } from './roots';
import type { Suspect } from './suspect';
import { evictionInWords } from './evictions';

const MAX_DETAIL_LENGTH = 160;

export interface Setting {
  jobName: string;
  /** It runs and does not advance. */
  isStalled: boolean;
  hasLogs: boolean;
  logsPending: boolean;
  /** A log that was wanted could not be read. */
  lacksLogs: boolean;
  followers: number;
  /** The job's own words for its failure. */
  jobSays?: string;
}

function clipped(text: string): string {
  const line = text.replace(/\s+/g, ' ').trim();
  return line.length > MAX_DETAIL_LENGTH ? `${line.slice(0, MAX_DETAIL_LENGTH)}…` : line.replace(/\.$/, '');
}

function shortName({ pod }: Member, jobName: string): string {
  return pod.name.startsWith(`${jobName}-`) ? pod.name.slice(jobName.length + 1) : pod.name;
}

function subjectOf({ member, alike, rank }: Suspect, { jobName }: Setting): string | undefined {
  if (alike) return counted(alike.length, 'replica');
  if (!member) return undefined;
  const container = failureOf(member)?.container?.name ?? member.container;
  if (container !== member.container) return `Container ${container} of ${shortName(member, jobName)}`;
  return rank === undefined ? shortName(member, jobName) : `Rank ${rank} (${shortName(member, jobName)})`;
}

function unknownCause({ member, shownBy: [line] }: Suspect, who: string | undefined, setting: Setting): string {
  const { hasLogs, logsPending, lacksLogs } = setting;
  const exit = member && failureOf(member)?.exit;
  // Only a log that has been read can be said to show nothing.
  const ifItsLogIsRead = (words: string): string => (member?.log ? words : '');
  const ifAllAreRead = (words: string): string => (hasLogs && !logsPending && !lacksLogs ? words : '');
  if (who && line?.role === 'root') return `${who} lost a worker process, and the log does not say why`;
  if (who && member && hasSucceeded(member.pod)) return `${who} ended normally while the others still needed it`;
  if (who && exit) return `${who} exited with code ${exit.code}${ifItsLogIsRead(', and its log shows no cause')}`;
  if (who) return `${who} disconnected from the others${ifItsLogIsRead(', with no error in its log')}`;
  if (line?.role === 'timeout')
    return `The ranks timed out waiting for each other${ifAllAreRead(', and no log shows which one was late')}`;
  if (line) return `The ranks lost contact with each other${ifAllAreRead(', and no log shows why')}`;
  if (setting.isStalled) return `The training stopped advancing${ifAllAreRead(', and no log shows why')}`;
  const searched = hasLogs || logsPending ? ifAllAreRead(', and their logs show no cause') : ', and their status shows no cause';
  if (setting.followers > 0) return `${counted(setting.followers, 'replica')} failed${searched}`;
  return `No pod shows a failure${setting.jobSays ? `. The job says: ${clipped(setting.jobSays)}` : ''}`;
}

function clauseOf(suspect: Suspect, setting: Setting): string {
  const { cause, signal, shownBy, member, alike } = suspect;
  const who = subjectOf(suspect, setting);
  const first = member ?? alike?.[0];
  const failure = first && failureOf(first);
  const text = shownBy[0] && withoutPrefixes(shownBy[0].quote.text).text;
  const error = text && clipped(text.replace(/^.*(?:terminated with exception|what\(\)): +/, ''));
  const node = member?.pod.node ? ` on ${member.pod.node}` : '';
  switch (cause) {
    case 'program-error':
      return `${who} failed: ${error ?? clipped(failure?.exit?.message ?? exitInWords(failure?.exit ?? { code: 1 }))}`;
    case 'gpu-out-of-memory':
      return `${who} ran out of GPU memory`;
    case 'out-of-memory':
      return `${who} ran out of memory${failure?.exit?.reason === 'OOMKilled' ? ' (OOMKilled)' : ''}`;
    case 'shared-memory':
      return `/dev/shm is too small for ${who?.replace(/^Rank|^Container/, (word) => word.toLowerCase())}`;
    case 'disk-full':
      return `${who} ran out of disk space`;
    case 'gpu-fault':
      return `${who} had a GPU fault${node}: ${error}`;
    case 'network':
      return who ? `${who} had a network fault${node}` : 'A network link between the replicas failed';
    case 'rendezvous':
      return who ? `${who} never joined the others` : 'Not all ranks joined the rendezvous';
    case 'rank-stalled':
      if (suspect.isBehind) return `${who} stopped at an earlier step than the others`;
      return `${who} stopped answering${shownBy.length > 0 ? '; its peers timed out' : ': only its GPUs are idle'}`;
    case 'crashed':
      return `${who} crashed${signal ? ` (${signal})` : `: ${error}`}`;
    case 'killed':
      if (!who || failure?.taken) return `${who ?? 'The job'} was stopped at its deadline`;
      return signal ? `${who} ${alike ? 'were' : 'was'} killed (${signal})` : `${who} had a process killed: ${error}`;
    case 'evicted': {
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

const NEXT_STEPS: Record<Cause, string> = {
  'program-error': 'Read the lines before this error in the log, and fix the program or its input.',
  'gpu-out-of-memory':
    'Use a smaller batch or shorter sequences, turn on gradient checkpointing, or shard the model over more GPUs.',
  'out-of-memory': "Raise the container's memory limit, or use less memory, for example with fewer data loader workers.",
  'shared-memory': 'Mount an emptyDir volume with medium: Memory at /dev/shm. Without one, a container has 64 MB there.',
  'disk-full': 'Free or enlarge the volume that it writes to, or keep fewer checkpoints.',
  'gpu-fault': 'Check the GPUs and the driver on that node, and that the pod asks for a GPU. Run the job again on another node.',
  network: 'Check the adapters and links of the nodes in these lines. Run the job again on other nodes.',
  rendezvous: "Check that every replica started, and that each can resolve and reach the master's address and port.",
  'rank-stalled':
    'Find what it waits for, with py-spy dump if its pod still runs. Storage and data loading are the usual causes.',
  crashed: 'Native code crashed. Run it again with PYTHONFAULTHANDLER=1 to see where.',
  killed: "Find who sent the signal. SIGKILL is often the kernel's OOM killer, so compare the memory use with the limit.",
  evicted: 'Read the Events of the pod and its node. Run the job again from its last checkpoint.',
  unknown:
    'Run it again with NCCL_DEBUG=WARN, TORCH_NCCL_TRACE_BUFFER_SIZE=2000 and PYTHONFAULTHANDLER=1, so that the logs show more.',
};

export function nextStepOf({ cause, member, alike, signal }: Suspect, { isStalled, hasLogs, logsPending }: Setting): string {
  const first = member ?? alike?.[0];
  const failure = first && failureOf(first);
  if (cause === 'shared-memory' && first?.pod.hasShmVolume)
    return 'The pod has a volume at /dev/shm. Raise its sizeLimit and the memory limit, or use fewer data loader workers.';
  if (cause === 'killed' && !signal && (!first || failure?.taken)) return 'Raise activeDeadlineSeconds if the job needs longer.';
  if (cause === 'program-error' && failure && certainCauseOf(failure)) return "Check the container's command and image.";
  if (cause === 'rendezvous' && member && !logTargetOf(member)) return 'Find out why that pod did not start.';
  if (cause === 'unknown' && isStalled)
    return 'Run py-spy dump in each pod while it hangs. The rank whose stack differs is at fault.';
  if (cause === 'unknown' && logsPending) return "Wait for its logs to be read, or read its pods' logs yourself.";
  if (cause === 'unknown' && !hasLogs) return "Read the job's Events and its pods' logs. No log was read for this diagnosis.";
  return NEXT_STEPS[cause];
}
