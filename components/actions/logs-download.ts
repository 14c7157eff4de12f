// Fetches the logs of the pods that plans would delete into one file, and knows which of them it did not get.
import pLimit from 'p-limit';
import { logsDownloadUrl } from '@/components/job/logs/urls';
import type { Plan } from '@/lib/api/actions';
import type { JobRef } from '@/lib/api/jobs';
import { LOG_IS_MISSING } from '@/lib/api/logs';
import { parseJobId } from '@/lib/api/paths';
import { apiFetch, RequestError } from '@/lib/browser/api';
import { messageOf } from '@/lib/util/errors';
import { podsLost } from './wording';

/** A browser has six connections to an origin, and the page needs two. */
const AT_ONCE = 4;

interface PodToSave {
  job: JobRef;
  pod: string;
}

export interface MissingLog {
  pod: string;
  why: string;
}

export function podsToSave(plans: Plan[]): PodToSave[] {
  return plans.flatMap((plan) => {
    const job = parseJobId(plan.job);
    return job && !plan.logsHidden ? podsLost(plan).map((pod) => ({ job, pod })) : [];
  });
}

/** Once a reply has begun, the server can report a failure only in the text. */
async function problemIn(log: Blob): Promise<string | undefined> {
  const reader = log.stream().pipeThrough(new TextDecoderStream()).getReader();
  for (let text = '', part = await reader.read(); !part.done; part = await reader.read()) {
    text = text.slice(-2 * LOG_IS_MISSING.length) + part.value;
    const [, rest] = text.split(`\n[trainwatch] ${LOG_IS_MISSING}`);
    if (rest !== undefined) return rest.split('\n')[0]?.trim() || 'It is incomplete.';
  }
  return undefined;
}

async function fetchLog({ job, pod }: PodToSave, signal: AbortSignal): Promise<{ log: Blob | string; why?: string }> {
  try {
    const log = await (await apiFetch(logsDownloadUrl(job, [pod]), { signal })).blob();
    return { log, why: await problemIn(log) };
  } catch (error) {
    signal.throwIfAborted();
    const neverStarted = error instanceof RequestError && error.code === 'no-log';
    return { log: `[trainwatch] ${messageOf(error)}\n`, why: neverStarted ? undefined : messageOf(error) };
  }
}

export async function fetchLogs(
  pods: PodToSave[],
  signal: AbortSignal,
  onOne: () => void,
): Promise<{ file: Blob; missing: MissingLog[] }> {
  const fetched = await pLimit(AT_ONCE).map(pods, async (one) => ({ ...one, ...(await fetchLog(one, signal).finally(onOne)) }));
  return {
    file: new Blob(fetched.flatMap(({ job, pod, log }) => [`==> ${job.namespace}/${pod} <==\n`, log, '\n'])),
    missing: fetched.flatMap(({ pod, why }) => (why ? { pod, why } : [])),
  };
}
