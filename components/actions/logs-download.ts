// Fetches the logs of the pods that plans would delete into one file, and knows which of them it did not get.
import pLimit from 'p-limit';
import { logsDownloadUrl } from '@/components/job/logs/urls';
import type { Plan } from '@/lib/api/actions';
import type { JobRef } from '@/lib/api/jobs';
import { LOG_IS_MISSING, LOG_MAY_LACK_START } from '@/lib/api/logs';
import { parseJobId } from '@/lib/api/paths';
import { apiFetch, RequestError } from '@/lib/browser/api';
import { onCluster } from '@/lib/judge/triage/clusters';
import { messageOf } from '@/lib/util/errors';
import { podsLost } from './wording';

/** A browser has six connections to an origin, and the page needs two. */
const AT_ONCE = 4;
const LONGEST_REMARK = 4096;

export interface PodToSave {
  job: JobRef;
  pod: string;
}

/** What became of one pod's log. */
export interface SavedLog extends PodToSave {
  /** Why it is missing or incomplete. */
  why?: string;
  /** It was read to its end, but is empty or may have been rotated. */
  doubt?: string;
}

export function podsToSave(plans: Plan[]): PodToSave[] {
  return plans.flatMap((plan) => {
    const job = parseJobId(plan.job);
    return job && !plan.logsHidden ? podsLost(plan).map((pod) => ({ job, pod })) : [];
  });
}

/** Once a reply has begun, the server can report only in the text. This gives the rest of the first line with such a remark. */
async function remarkIn(log: Blob, remark: string): Promise<string | undefined> {
  const reader = log.stream().pipeThrough(new TextDecoderStream()).getReader();
  for (let text = '\n', part = await reader.read(); !part.done; part = await reader.read()) {
    text = text.slice(-LONGEST_REMARK) + part.value;
    const [line, next] = text.split(`\n[trainwatch] ${remark}`)[1]?.split('\n') ?? [];
    if (next !== undefined) return line?.trim();
  }
  return undefined;
}

async function fetchLog({ job, pod }: PodToSave, signal: AbortSignal): Promise<SavedLog & { log: Blob | string }> {
  try {
    const log = await (await apiFetch(logsDownloadUrl(job, [pod]), { signal })).blob();
    return { job, pod, log, why: await remarkIn(log, LOG_IS_MISSING), doubt: await remarkIn(log, LOG_MAY_LACK_START) };
  } catch (error) {
    const neverStarted = error instanceof RequestError && error.code === 'no-log';
    const why = signal.aborted ? 'The download was stopped.' : messageOf(error);
    return { job, pod, log: `[trainwatch] ${why}\n`, why: neverStarted ? undefined : why };
  }
}

/** If it is stopped, the file has the logs that were read until then. There is no file if nothing was read. */
export async function fetchLogs(
  pods: PodToSave[],
  signal: AbortSignal,
  onOne: () => void,
): Promise<{ file?: Blob; logs: SavedLog[] }> {
  const fetched = await pLimit(AT_ONCE).map(pods, (one) => fetchLog(one, signal).finally(onOne));
  const parts = fetched.flatMap(({ job, pod, log }) => [
    `==> ${onCluster(`${job.namespace}/${pod}`, job.cluster)} <==\n`,
    log,
    '\n',
  ]);
  return {
    file: fetched.some(({ why }) => !why) ? new Blob(parts) : undefined,
    logs: fetched.map(({ job, pod, why, doubt }) => ({ job, pod, why, doubt })),
  };
}
