import type { V1APIGroupList, V1APIResourceList, VersionInfo } from '@kubernetes/client-node';
import * as z from 'zod';
import { isStatus, unless } from './errors';
import type { HttpsClient } from './https-client';

export interface Served {
  apiVersion: string;
  hasStatus: boolean;
}

export interface Discovery {
  /** By `plural.group`, in the version that the server prefers. */
  resources: ReadonlyMap<string, Served>;
  serverMinor?: number;
  etag?: string;
}

const AGGREGATED = ['v2', 'v2beta1'].map(
  (version) => `application/json;g=apidiscovery.k8s.io;v=${version};as=APIGroupDiscoveryList`,
);
const CORE = ['pods', 'events', 'services', 'nodes'];

// The library has no type for aggregated discovery.
const servedResource = z.object({ resource: z.string(), subresources: z.array(z.object({ subresource: z.string() })).nullish() });
const aggregated = z.object({
  items: z.array(
    z.object({
      metadata: z.object({ name: z.string().default('') }),
      versions: z.array(z.object({ version: z.string(), resources: z.array(servedResource).nullish() })).nullish(),
    }),
  ),
});

function fromAggregated({ items }: z.infer<typeof aggregated>): [string, Served][] {
  return items.flatMap(({ metadata: { name: group }, versions }) =>
    (versions ?? []).flatMap(({ version, resources }) =>
      (resources ?? []).map(({ resource, subresources }): [string, Served] => [
        `${resource}.${group}`,
        {
          apiVersion: `${group}/${version}`,
          hasStatus: subresources?.some(({ subresource }) => subresource === 'status') ?? false,
        },
      ]),
    ),
  );
}

/** Before Kubernetes 1.27, each version of a group takes a request of its own. */
async function fromGroupList(
  client: HttpsClient,
  { groups }: V1APIGroupList,
  wanted: readonly string[],
): Promise<[string, Served][]> {
  const versions = groups.flatMap(({ name, versions: own }) =>
    wanted.includes(name) ? own.map((one) => ({ name, ...one })) : [],
  );
  const lists = versions.map(async ({ name: group, groupVersion }) => {
    const reply = (await client.json({ path: `/apis/${groupVersion}` }).catch(unless(404))) as V1APIResourceList | undefined;
    const names = reply?.resources.map(({ name }) => name) ?? [];
    return names.map((name): [string, Served] => [
      `${name}.${group}`,
      { apiVersion: groupVersion, hasStatus: names.includes(`${name}/status`) },
    ]);
  });
  return (await Promise.all(lists)).flat();
}

async function minorVersionOf(client: HttpsClient): Promise<number | undefined> {
  const reply = (await client.json({ path: '/version' }).catch(unless(403, 404))) as VersionInfo | undefined;
  return parseInt(reply?.minor ?? '') || undefined;
}

/** Returns `previous` itself if nothing has changed. */
export async function discover(client: HttpsClient, groups: readonly string[], previous?: Discovery): Promise<Discovery> {
  const headers = {
    Accept: [...AGGREGATED, 'application/json'].join(','),
    ...(previous?.etag && { 'If-None-Match': previous.etag }),
  };
  try {
    const response = await client.stream({ path: '/apis', headers });
    const body = client.parse(Buffer.concat(await response.toArray()));
    const whole = aggregated.safeParse(body);
    const entries = whole.success ? fromAggregated(whole.data) : await fromGroupList(client, body as V1APIGroupList, groups);
    const core = CORE.map((name): [string, Served] => [name, { apiVersion: 'v1', hasStatus: false }]);
    // Versions come best first, and the last entry of a name wins.
    return {
      resources: new Map([...entries.reverse(), ...core]),
      serverMinor: await minorVersionOf(client),
      etag: response.headers.etag,
    };
  } catch (error) {
    if (previous && isStatus(error, 304)) return previous;
    throw client.failure(error);
  }
}
