// Whether a limit that a message names is in use by other jobs, or too small for this one.
import { quantity } from '@/lib/model/objects/quantity';
import type { Pod } from '@/lib/model/objects/types';
import { isActive } from '@/lib/model/pods';

const KAI_LIMIT =
  /Limit is (?<limit>[\d.]+) (?<unit>\w+), currently [\d.]+ \w+ allocated and workload requested (?<asked>[\d.]+)/i;
const KAI_QUOTA = /Workload requested (?<asked>[\d.]+) (?<unit>\w+)[\w ]{0,9}, but \S+ quota is (?<limit>[\d.]+)/;
const RESOURCE_QUOTA = /exceeded quota: [^\s,]+, requested: (\S+), used: \S+, limited: (\S+)/;

const gpusOf = (pods: readonly Pod[]): number => pods.reduce((sum, pod) => sum + (isActive(pod) ? pod.gpus : 0), 0);

/** KAI counts what it would place next, which may be one pod of many. */
export function adviceOnKaiLimit(message: string, pods: readonly Pod[]): string | undefined {
  const overLimit = KAI_LIMIT.exec(message);
  const { limit, unit, asked } = (overLimit ?? KAI_QUOTA.exec(message))?.groups ?? {};
  if (limit === undefined) return undefined;
  const bound = `its queue's ${overLimit ? 'limit' : 'quota'} of ${limit} ${unit}`;
  const remedy = overLimit ? 'Raise the limit, or request less.' : 'Raise the quota, request less, or make the job preemptible.';
  if (Number(asked) > Number(limit)) return `Waiting will not help: the job is larger than ${bound}. ${remedy}`;
  if (unit !== 'GPUs')
    return `It does not fit within ${bound} now. Other jobs' ends help only if all its pods fit within that. ${remedy}`;
  return gpusOf(pods) > Number(limit)
    ? `Waiting for other jobs will not help: its own pods ask for ${gpusOf(pods)} GPUs, more than ${bound}. ${remedy}`
    : `Wait: other jobs hold too much of ${bound}.`;
}

const amountsIn = (pairs: string): [string, string][] =>
  pairs.split(',').map((pair) => [pair.slice(0, pair.indexOf('=')), pair.slice(pair.indexOf('=') + 1)]);

/** Undefined unless the quota is too small even with nothing else in the namespace. */
export function adviceOnSmallQuota(message: string, pods: readonly Pod[]): string | undefined {
  const [, requested, limited] = RESOURCE_QUOTA.exec(message) ?? [];
  if (requested === undefined || limited === undefined) return undefined;
  const asked = new Map(amountsIn(requested));
  for (const [name, limit] of amountsIn(limited)) {
    const own = gpusOf(pods.filter(({ gpuResource }) => name === `requests.${gpuResource}`));
    if (quantity(asked.get(name)) + own > quantity(limit))
      return `Waiting for other jobs will not help: this job alone needs more than the ResourceQuota's ${name}=${limit}. Raise the quota, or request less.`;
  }
  return undefined;
}
