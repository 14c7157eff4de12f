// What to do about a suspect. No advice is better than wrong advice, so many errors have none.
import type { Cause, Diagnosis } from '@/lib/api/diagnosis';
import { isActive, trainingContainer } from '@/lib/model/pods';
import { kubectl } from '@/lib/util/words';
import { adviceOnEviction } from './evictions';
import { wholeTextOf } from './gist';
import { adviceFor } from './log/match';
import { failureOf, logTargetOf, trainersIn, type Member } from './members';
import { certainCauseOf } from './roots';
import { isFollower } from './statements';
import type { Suspect } from './suspect';
import type { Setting } from './wording';

/** The ranks are seldom PID 1, which is often torchrun or a shell. */
const DUMP_EACH_PYTHON =
  'for p in /proc/[0-9]*; do case $(readlink $p/exe) in */python*) py-spy dump --pid ${p#/proc/};; esac; done';
const NEEDS_PY_SPY = 'It needs py-spy in the container (`pip install py-spy`), and on some nodes SYS_PTRACE.';

const BY_CAUSE: Partial<Record<Cause, string>> = {
  'gpu-out-of-memory':
    'Use a smaller batch or shorter sequences, turn on gradient checkpointing, or shard the model over more GPUs.',
  'out-of-memory': "Raise the container's memory limit, or use less memory, for example with fewer data loader workers.",
  'shared-memory': 'Mount an emptyDir volume with medium: Memory at /dev/shm. Without one, a container has 64 MB there.',
  'disk-full': 'Free or enlarge the volume that it writes to, or keep fewer checkpoints.',
  'gpu-fault': 'Check the GPUs and the driver on that node. Run the job again on another node.',
  network: 'Check the adapters and links of the nodes in these lines. Run the job again on other nodes.',
  rendezvous: "Check that every replica started, and that each can resolve and reach the master's address and port.",
  'rank-stalled': 'Read the end of its log for what it did last. Storage and data loading are the usual causes.',
  crashed: 'Native code crashed. Run it again with PYTHONFAULTHANDLER=1 to see where.',
};

function afterKill({ member, alike, signal, probe, shownBy }: Suspect): string {
  const first = member ?? alike?.[0];
  if (probe) return 'Give the probe more time (failureThreshold, timeoutSeconds or a startupProbe), or fix what it checks.';
  if (!signal && (!first || failureOf(first)?.taken)) return 'Raise activeDeadlineSeconds if the job needs longer.';
  if (signal && signal !== 'SIGKILL')
    return "Something asked it to stop. Look in the pod's Events for a deletion, a drain or a preemption, then resume from the last checkpoint.";
  // The log tells of a process inside the container. Of the container's own, Kubernetes would say OOMKilled.
  return shownBy.length > 0
    ? "Compare the pod's memory use with its limit and its node's: SIGKILL to one process is often the kernel's OOM killer."
    : "Kubernetes does not blame its memory limit. Find who sent the signal in the pod's Events and the node's kernel log.";
}

function whenUnknown({ shownBy, member }: Suspect, { hasLogs, logsPending }: Setting): string | undefined {
  if (logsPending) return "Wait for its logs to be read, or read its pods' logs yourself.";
  if (!hasLogs) return "Read the job's Events and its pods' logs. No log was read for this diagnosis.";
  // A replica that exited by itself was not waiting for its peers.
  return shownBy.some((one) => isFollower(one) && /nccl|gloo|c10d|torch/i.test(one.quote.text)) && !(member && failureOf(member))
    ? 'Run it again with NCCL_DEBUG=WARN, TORCH_NCCL_TRACE_BUFFER_SIZE=2000 and PYTHONFAULTHANDLER=1, so that the logs show more.'
    : undefined;
}

function stepFor(suspect: Suspect, setting: Setting): string | undefined {
  const { cause, member, alike, shownBy, endedEarly } = suspect;
  const first = member ?? alike?.[0];
  const failure = first && failureOf(first);
  if (cause === 'evicted' && failure?.taken) return adviceOnEviction(failure.taken);
  if (endedEarly) return 'Give every rank the same number of batches and collectives. Uneven shards of data are the usual cause.';
  if (cause === 'rendezvous' && first && !logTargetOf(first))
    return `Find out why ${alike ? 'those pods' : 'that pod'} did not start.`;
  const [line] = shownBy;
  const advice = adviceFor(line ? wholeTextOf(line) : (failure?.exit?.message ?? ''), cause);
  if (advice) return advice.nextStep;
  if ((cause === 'network' || cause === 'gpu-fault') && new Set(alike?.map(({ pod }) => pod.node)).size > 1)
    return "Several nodes fail alike. Check what they share: the image, the driver, and the pods' devices and NCCL settings.";
  if (cause === 'shared-memory' && first?.pod.hasShmVolume)
    return 'The pod has a volume at /dev/shm. Raise its sizeLimit and the memory limit, or use fewer data loader workers.';
  if (cause === 'program-error' && failure && certainCauseOf(failure)) return "Check the container's command and image.";
  if (cause === 'out-of-memory' && first?.role === 'support') return "Raise the container's memory limit.";
  if (cause === 'rendezvous' && line?.source.role === 'launcher')
    return 'Check that every worker started, and that the launcher and the workers can resolve and reach each other.';
  if (suspect.signal === 'SIGBUS' || (cause === 'crashed' && line?.quote.text.includes('Bus error')))
    return `SIGBUS often means that /dev/shm is full, or that a mapped file went away.${first?.pod.hasShmVolume ? '' : ` ${BY_CAUSE['shared-memory']}`}`;
  if (suspect.signal === 'SIGILL') return "Use an image that is built for this node's CPU.";
  if (cause === 'killed') return afterKill(suspect);
  return cause === 'unknown' ? whenUnknown(suspect, setting) : BY_CAUSE[cause];
}

const stillRuns = ({ pod, container }: Member): boolean =>
  isActive(pod) && trainingContainer(pod, container)?.state === 'running';

export function nextStepOf(
  suspect: Suspect,
  setting: Setting,
  members: readonly Member[],
): Pick<Diagnosis, 'nextStep' | 'command'> {
  const { cause, member } = suspect;
  const hangs = cause === 'rank-stalled' || (cause === 'unknown' && setting.isStalled);
  const target = hangs ? (member ? [member] : [...trainersIn(members), ...members]).find(stillRuns) : undefined;
  if (!target) return { nextStep: stepFor(suspect, setting), command: undefined };
  const { pod, container } = target;
  const step = member
    ? 'See what it waits for with py-spy, while it still hangs.'
    : 'Run py-spy in each pod while the job hangs. The rank whose stack differs is at fault.';
  return {
    nextStep: `${step} ${NEEDS_PY_SPY}`,
    command: kubectl(pod.namespace, 'exec', pod.name, '-c', container, '--', 'sh', '-c', DUMP_EACH_PYTHON),
  };
}
