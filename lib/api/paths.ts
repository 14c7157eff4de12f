import type { JobRef } from './jobs';

/** With several clusters an id begins with its cluster's name. Inside a Fleet and in a record it never does. */
export function idIn(cluster: string | undefined, id: string): string {
  return cluster === undefined ? id : `${encodeURIComponent(cluster)}:${id}`;
}

function decoded(text: string): string | undefined {
  try {
    return decodeURIComponent(text);
  } catch {
    return undefined;
  }
}

/** The reverse of `idIn`, for the id of a row and for the uid of a record. */
export function splitId(whole: string): { cluster?: string; id: string } {
  const [prefix, name] = /^([^/:]+):/.exec(whole) ?? [];
  const cluster = name && decoded(name);
  return prefix && cluster ? { cluster, id: whole.slice(prefix.length) } : { id: whole };
}

export function jobId({ cluster, namespace, resource, name, orphans }: JobRef): string {
  return idIn(cluster, `${namespace}/${resource}/${name}${orphans ? '/orphans' : ''}`);
}

export function parseJobId(whole: string): JobRef | undefined {
  const { cluster, id } = splitId(whole);
  const [namespace, resource, name, suffix, ...rest] = id.split('/');
  if (!namespace || !resource || !name || rest.length > 0 || (suffix !== undefined && suffix !== 'orphans')) return undefined;
  return { ...(cluster && { cluster }), namespace, resource, name, orphans: suffix === 'orphans' };
}

/** The URL of a job or of something below it, such as `actions/complete`. It is relative, so that it works under any prefix. */
export function jobUrl(job: JobRef, below = '', query: Record<string, string> = {}): string {
  const path = [job.namespace, job.resource, job.name].map(encodeURIComponent).join('/');
  const search = new URLSearchParams({
    ...query,
    ...(job.orphans && { orphans: 'true' }),
    ...(job.cluster && { cluster: job.cluster }),
  }).toString();
  return `api/jobs/${path}${below && `/${below}`}${search && `?${search}`}`;
}
