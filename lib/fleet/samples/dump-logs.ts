// Reads the logs of every job in a dump, once.
import type { Fleet } from '../fleet';
import { ANNOTATIONS } from '@/lib/api/annotations';
import { patternOf } from '@/lib/judge/diagnosis/log/user-pattern';
import { logTargetOf, membersOf } from '@/lib/judge/diagnosis/members';
import type { JobLogs, PodLog } from '@/lib/judge/diagnosis/samples';
import { messageOf } from '@/lib/util/errors';
import type { Reading } from '@/lib/model/subject';
import { idOf } from '@/lib/model/subject';
import { runNumber } from '@/lib/api/log-choice';
import type { StoredLogs } from '@/lib/sources/dumps/logs';
import { splitKubeletError } from '@/lib/sources/logs/kubelet-error';
import { inSlice } from '@/lib/util/slices';
import type { SignalSource } from '../board/board';
import { digestOnce } from './digests';

/** Of a longer log, only the end is read. */
const MAX_BYTES = 8 * 1024 * 1024;

async function readJob(reading: Reading, files: StoredLogs, readAt: number): Promise<JobLogs> {
  const { pattern, patternProblem } = patternOf(reading.subject.job);
  const patternSource = reading.subject.job?.labels[ANNOTATIONS.progressPattern];
  const tails: PodLog[] = [];
  let problem: string | undefined;
  for (const member of membersOf(reading)) {
    const { pod } = member;
    const { container = member.container, previous = false } = logTargetOf(member) ?? {};
    const status = pod.containers.find(({ name }) => name === container);
    try {
      const bytes = await files.read(
        pod.namespace,
        pod.name,
        container,
        container === member.container,
        status && runNumber(status, previous),
      );
      if (!bytes) continue;
      const { output, error } = splitKubeletError(bytes, pod.name);
      if (error) problem = error.message;
      if (error && output.length === 0) continue;
      const digest = await digestOnce(output.subarray(-MAX_BYTES), { readAt, pattern }, patternSource);
      tails.push({ pod, container, previous: false, readAt, ...digest });
    } catch (error) {
      problem = `The log of ${pod.name} could not be read: ${messageOf(error)}`;
    }
  }
  problem ??= tails.length === 0 ? 'The dump has no log of this job.' : undefined;
  return { followed: [], tails, tailsAt: readAt, problem, patternProblem };
}

export async function signalsInDump(fleet: Fleet, files: StoredLogs): Promise<SignalSource> {
  const checkedAt = fleet.now();
  const byJob = new Map<string, JobLogs>();
  for (const subject of files.isEmpty ? [] : fleet.subjects()) {
    const { reading } = await inSlice(() => fleet.judge(subject));
    if (reading) byJob.set(idOf(subject), await readJob(reading, files, checkedAt));
  }
  const none: JobLogs = { followed: [], tails: [], problem: 'The dump has no logs.' };
  return (subject) => ({ logs: { value: byJob.get(idOf(subject)) ?? none, checkedAt, freshUntil: Infinity } });
}
