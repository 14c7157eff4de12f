// Where each context leads. Like files.ts it does without the library, so the command line can check a choice before the server starts.
import { dirname, resolve } from 'node:path';
import * as z from 'zod';
import { kubeconfigPaths, pemOf, readDocument } from './files';

/** Stands for the pod's own account, unless the kubeconfig has a context of this name. */
export const IN_CLUSTER = 'in-cluster';

export interface Destination {
  server: string;
  authority: string;
  /** What else decides which server answers at that address. */
  route: string;
}

export interface Contexts {
  current?: string;
  /** Undefined for a context that names no known cluster with a server. */
  destinations: ReadonlyMap<string, Destination | undefined>;
}

const text = z.string().nullish();
const contextEntry = z.object({ name: z.string(), context: z.object({ cluster: text }).nullish() });
const clusterEntry = z.object({
  name: z.string(),
  cluster: z.object({
    server: z.string().min(1),
    'certificate-authority': text,
    'certificate-authority-data': text,
    'proxy-url': text,
    'tls-server-name': text,
  }),
});

/** Without white space. Empty if there is none, or it cannot be read, which logging in reports. */
export function authorityIn(file: string | undefined, data: string | undefined): string {
  try {
    return pemOf(file, data)?.replace(/\s/g, '') ?? '';
  } catch {
    return '';
  }
}

function destinationOf({ cluster }: z.infer<typeof clusterEntry>, kubeconfig: string): Destination {
  const { server, 'certificate-authority': file, 'certificate-authority-data': data } = cluster;
  return {
    server: (URL.canParse(server) ? new URL(server).href : server).replace(/\/$/, ''),
    authority: authorityIn(file ? resolve(dirname(kubeconfig), file) : undefined, data ?? undefined),
    route: `${cluster['proxy-url'] ?? ''} ${cluster['tls-server-name'] ?? ''}`,
  };
}

/** As in kubectl, the first file to name something wins. */
export function contextsIn(kubeconfig: string | undefined): Contexts {
  const files = kubeconfigPaths(kubeconfig).map((path) => ({ path, document: readDocument(path) }));
  const clusters = files.flatMap(({ path, document }) =>
    (document.clusters ?? []).flatMap((entry) => clusterEntry.safeParse(entry).data ?? []).map((entry) => ({ path, entry })),
  );
  const destinations = new Map<string, Destination | undefined>();
  for (const entry of files.flatMap(({ document }) => document.contexts ?? [])) {
    const { name, context } = contextEntry.safeParse(entry).data ?? {};
    if (name === undefined || destinations.has(name)) continue;
    const cluster = clusters.find((one) => one.entry.name === context?.cluster);
    destinations.set(name, cluster && destinationOf(cluster.entry, cluster.path));
  }
  const current = files.map(({ document }) => text.safeParse(document['current-context']).data).find(Boolean);
  return { current: current ?? undefined, destinations };
}

/** Two private clusters can have one address, but then both the way to them and their authorities differ. */
export const isSameServer = (one: Destination, other: Destination): boolean =>
  one.server === other.server && (one.authority === other.authority || one.route === other.route);

export function whyNoCluster(name: string | undefined, known: Iterable<string>): string {
  const names = new Set(known);
  const missing = name ? `There is no context ${name} with a cluster` : 'The kubeconfig has no current context';
  const cause = name && names.has(name) ? `Context ${name} names no known cluster with a server` : missing;
  return `${cause}. Choose one with --context: ${[...names].join(', ') || 'there is none'}.`;
}
