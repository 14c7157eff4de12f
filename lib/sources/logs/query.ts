import type { PodView } from '@/lib/api/jobs';
import { LOG_LIMITS } from '@/lib/api/logs';
import { badRequest, notFound } from '@/lib/util/errors';

export interface LogQuery {
  /** Never empty, and always among the job's own pods. */
  pods: PodView[];
  /** Named, but not pods of this job. */
  unknownPods: string[];
  type?: string;
  container?: string;
  previous: boolean;
  follow: boolean;
  download: boolean;
  runs: boolean;
  tail?: number;
}

function flag(query: URLSearchParams, name: string): boolean {
  const value = query.get(name) ?? 'false';
  if (value !== 'true' && value !== 'false') throw badRequest(`"${name}" must be true or false.`);
  return value === 'true';
}

function tailOf(query: URLSearchParams): number | undefined {
  const value = query.get('tail');
  if (value === null) return undefined;
  if (!/^\d+$/.test(value) || Number(value) > LOG_LIMITS.maxTail) {
    throw badRequest(`"tail" must be a whole number from 0 to ${LOG_LIMITS.maxTail}. Download the log to get all of it.`);
  }
  return Number(value);
}

export function parseLogQuery(query: URLSearchParams, jobPods: PodView[]): LogQuery {
  const names = new Set(query.getAll('pod'));
  const type = query.get('type') ?? undefined;
  const container = query.get('container') ?? undefined;
  const options = { previous: flag(query, 'previous'), follow: flag(query, 'follow'), download: flag(query, 'download') };
  const tail = tailOf(query);
  if (names.size > 0 && type !== undefined) throw badRequest('Give "pod" or "type", not both.');
  if (options.follow && options.download) throw badRequest('A download cannot follow a log: it would never end.');

  const pods = jobPods.filter((pod) => (names.size > 0 ? names.has(pod.name) : type === undefined || pod.type === type));
  for (const pod of pods) names.delete(pod.name);
  const unknownPods = [...names];
  if (pods.length === 0) {
    if (unknownPods.length > 0)
      throw notFound(`This job has no pod named ${unknownPods[0]}. When a pod is deleted, its log is deleted too.`);
    throw notFound(type === undefined ? 'This job has no pods, so it has no logs.' : `This job has no pods of type ${type}.`);
  }
  if (container !== undefined && !pods.some((pod) => pod.containers.some(({ name }) => name === container))) {
    throw notFound(`There is no container named ${container} in ${pods.length === 1 ? 'this pod' : 'these pods'}.`);
  }
  return { pods, unknownPods, type, container, tail, runs: flag(query, 'runs'), ...options };
}
