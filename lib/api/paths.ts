import type { JobRef } from './jobs';

export function jobId({ namespace, resource, name, orphans }: JobRef): string {
  return `${namespace}/${resource}/${name}${orphans ? '/orphans' : ''}`;
}

export function parseJobId(id: string): JobRef | undefined {
  const [namespace, resource, name, suffix, ...rest] = id.split('/');
  if (!namespace || !resource || !name || rest.length > 0 || (suffix !== undefined && suffix !== 'orphans')) return undefined;
  return { namespace, resource, name, orphans: suffix === 'orphans' };
}

/** The URL of a job or of something below it, such as `actions/complete`. It is relative, so that it works under any prefix. */
export function jobUrl(job: JobRef, below = '', query: Record<string, string> = {}): string {
  const path = [job.namespace, job.resource, job.name].map(encodeURIComponent).join('/');
  const search = new URLSearchParams(job.orphans ? { ...query, orphans: 'true' } : query).toString();
  return `api/jobs/${path}${below && `/${below}`}${search && `?${search}`}`;
}
