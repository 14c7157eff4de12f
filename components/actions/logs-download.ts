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

interface PodToSave {
  job: JobRef;
  pod: string;
}

export interface MissingLog {
  pod: string;
  why: string;
}

export interface Shortfall {
  missing: MissingLog[];
  /** They were read to their end, but are empty or may have been rotated. */
  doubtful: MissingLog[];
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

async function fetchLog(
  { job, pod }: PodToSave,
  signal: AbortSignal,
): Promise<{ log: Blob | string; why?: string; doubt?: string }> {
  try {
    const log = await (await apiFetch(logsDownloadUrl(job, [pod]), { signal })).blob();
    return { log, why: await remarkIn(log, LOG_IS_MISSING), doubt: await remarkIn(log, LOG_MAY_LACK_START) };
  } catch (error) {
    signal.throwIfAborted();
    const neverStarted = error instanceof RequestError && error.code === 'no-log';
    return { log: `[trainwatch] ${messageOf(error)}\n`, why: neverStarted ? undefined : messageOf(error) };
  }
}

export async function fetchLogs(pods: PodToSave[], signal: AbortSignal, onOne: () => void): Promise<{ file: Blob } & Shortfall> {
  const fetched = await pLimit(AT_ONCE).map(pods, async (one) => ({ ...one, ...(await fetchLog(one, signal).finally(onOne)) }));
  return {
    file: new Blob(
      fetched.flatMap(({ job, pod, log }) => [`==> ${onCluster(`${job.namespace}/${pod}`, job.cluster)} <==\n`, log, '\n']),
    ),
    missing: fetched.flatMap(({ job, pod, why }) => (why ? { pod: onCluster(pod, job.cluster), why } : [])),
    doubtful: fetched.flatMap(({ job, pod, why, doubt }) =>
      doubt && !why ? { pod: onCluster(pod, job.cluster), why: doubt } : [],
    ),
  };
}
