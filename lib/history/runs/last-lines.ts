// The logs that are saved when containers end show the last steps, and why a container failed.
import { ANNOTATIONS } from '@/lib/api/annotations';
import { digestOnce } from '@/lib/fleet/samples/digests';
import { patternOf } from '@/lib/judge/diagnosis/log/user-pattern';
import type { PodLog } from '@/lib/judge/diagnosis/samples';
import type { Pod } from '@/lib/model/objects/types';
import type { LogTarget } from '@/lib/model/samples';
import { SECOND } from '@/lib/model/time';
import type { RecordedLog } from '@/lib/sources/dumps/record';
import { exitOf, logsOf, runOf } from '../tails';
import type { FollowedRun } from './followed-run';

/** They come the most relevant first. */
const LOGS_TRIED_FOR_STEPS = 2;

/** `pods` are those that the job has, and those that it has lost. Returns whether any log was of use. */
export async function readLastLines(followed: FollowedRun, logs: readonly RecordedLog[], pods: readonly Pod[]): Promise<boolean> {
  const { stepsIn, faults, subject, run } = followed;
  const byUid = new Map(pods.map((pod) => [pod.uid, pod]));
  const saved = logs.flatMap((log) => {
    const pod = byUid.get(log.podUid);
    const target = pod && logsOf(pod).find((one) => one.container === log.container && runOf(one) === log.run);
    return target ? { ...log, target } : [];
  });
  const hasSteps = run.attempts.some(({ marks }) => marks.length > 0);
  const withSteps = saved
    .filter(({ podUid }) => !hasSteps || (stepsIn?.podUid ?? podUid) === podUid)
    .filter(({ readAt, ended }) => ended || Date.parse(readAt) > (stepsIn?.readAt ?? 0) + SECOND)
    .slice(0, LOGS_TRIED_FOR_STEPS);
  const failed = faults.needsLogs ? saved.filter(({ target }) => exitOf(target)?.code) : [];
  if (withSteps.length + failed.length === 0) return false;

  const { pattern } = patternOf(subject?.job);
  const digested = async ({ target, text, readAt: time }: RecordedLog & { target: LogTarget }): Promise<PodLog> => {
    // The time is cut to the second, and no line counts as later than its reading.
    const readAt = Date.parse(time) + SECOND - 1;
    const digest = await digestOnce(Buffer.from(text), { readAt, pattern }, subject?.job?.labels[ANNOTATIONS.progressPattern]);
    return { ...target, readAt, ...digest };
  };
  followed.addLastLines(await Promise.all(withSteps.map(digested)), await Promise.all(failed.map(digested)));
  return true;
}
