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

const servedResource = z.object({ resource: z.string(), subresources: z.array(z.object({ subresource: z.string() })).nullish() });
const aggregated = z.object({
  items: z.array(
    z.object({
      metadata: z.object({ name: z.string().default('') }),
      versions: z.array(z.object({ version: z.string(), resources: z.array(servedResource).nullish() })).nullish(),
    }),
  ),
});
const groupList = z.object({
  groups: z.array(z.object({ name: z.string(), versions: z.array(z.object({ groupVersion: z.string() })) })),
});
const resourceList = z.object({ resources: z.array(z.object({ name: z.string() })) });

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
async function fromGroupList(client: HttpsClient, body: unknown, wanted: readonly string[]): Promise<[string, Served][]> {
  const versions = groupList
    .parse(body)
    .groups.flatMap(({ name, versions: own }) => (wanted.includes(name) ? own.map((one) => ({ name, ...one })) : []));
  const lists = versions.map(async ({ name: group, groupVersion }) => {
    const reply = await client.json({ path: `/apis/${groupVersion}` }).catch(unless(404));
    const names = reply ? resourceList.parse(reply).resources.map(({ name }) => name) : [];
    return names.map((name): [string, Served] => [
      `${name}.${group}`,
      { apiVersion: groupVersion, hasStatus: names.includes(`${name}/status`) },
    ]);
  });
  return (await Promise.all(lists)).flat();
}

async function minorVersionOf(client: HttpsClient): Promise<number | undefined> {
  const reply = z.object({ minor: z.string() }).safeParse(await client.json({ path: '/version' }).catch(unless(403, 404)));
  return (reply.success && parseInt(reply.data.minor)) || undefined;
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
    const entries = whole.success ? fromAggregated(whole.data) : await fromGroupList(client, body, groups);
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
