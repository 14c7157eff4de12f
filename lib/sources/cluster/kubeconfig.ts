// Finds the cluster, the way to it and its credentials, as kubectl does.
import { existsSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { clusterFields, contextFields, pemIn, userFields } from './config/entries';
import { broken, fieldsOf, kubeconfigPaths, readKubeconfig, readText, type Entry, type Kubeconfig } from './config/files';
import { logIn, type Login } from './config/login';
import { parseProxy, proxyFromEnvironment } from './config/proxy';
import type { Route } from './transport';

export interface ConfigChoice {
  kubeconfig?: string;
  context?: string;
}

export interface ClusterConfig extends Route {
  /** As people know the cluster: by its context's name. */
  name: string;
  /** Undefined inside a pod. */
  context?: string;
  userName: string;
  namespace?: string;
  /** The namespaces of all contexts that lead to this cluster. */
  knownNamespaces: string[];
  /** Logging in runs a plugin or asks an OIDC provider. */
  isLoginCostly: boolean;
  logIn(): Promise<Login>;
  /** The certificate authority that the kubeconfig names, in PEM. Empty if there is none, or it cannot be read. */
  authority(): string;
}

type Access = Omit<ClusterConfig, 'name' | 'context' | 'namespace' | 'knownNamespaces'>;

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

function accessOf(clusterEntry: Entry, userEntry: Entry): Access {
  const cluster = fieldsOf(clusterEntry, clusterFields);
  const user = fieldsOf(userEntry, userFields);
  const address = cluster.server ?? '';
  if (!/^https?:\/\//.test(address) || !URL.canParse(address))
    throw broken(`The kubeconfig gives "${address}" as the server of ${clusterEntry.name}. It must be an https:// address.`);
  const server = new URL(address);
  return {
    server,
    proxy: cluster['proxy-url'] ? parseProxy(cluster['proxy-url'], "the kubeconfig's proxy-url") : proxyFromEnvironment(server),
    serverName: cluster['tls-server-name'] || undefined,
    skipsVerification: cluster['insecure-skip-tls-verify'] ?? false,
    authority: () => {
      try {
        return pemIn(clusterEntry, cluster, 'certificate-authority')?.replace(/\s/g, '') ?? '';
      } catch {
        // Logging in reports it.
        return '';
      }
    },
    userName: userEntry.name,
    isLoginCostly: Boolean(user.exec ?? user['auth-provider']),
    logIn: () => logIn({ cluster: { entry: clusterEntry, fields: cluster }, user: { entry: userEntry, fields: user } }),
  };
}

const isInPod = (): boolean => Boolean(process.env.KUBERNETES_SERVICE_HOST) && existsSync(`${SERVICE_ACCOUNT}/token`);

/** In a pod, kubectl uses the pod's namespace, also with a context that names none. */
function podNamespace(): string | undefined {
  if (!isInPod()) return undefined;
  const file = `${SERVICE_ACCOUNT}/namespace`;
  return process.env.POD_NAMESPACE || (existsSync(file) ? readText(file).trim() : undefined);
}

function fromKubeconfig(config: Kubeconfig, name = ''): ClusterConfig {
  const entry = config.context.get(name);
  const context = entry && fieldsOf(entry, contextFields);
  const cluster = config.cluster.get(context?.cluster ?? '');
  if (!context || !cluster) {
    const missing = name ? `There is no context ${name}` : 'The kubeconfig has no current context';
    const cause = context ? `Context ${name} names no known cluster` : missing;
    throw broken(`${cause}. Choose one with --context: ${[...config.context.keys()].join(', ') || 'there is none'}.`);
  }
  const userName = context.user ?? '';
  const user = config.user.get(userName) ?? { section: 'user', name: userName, file: entry.file, fields: {} };
  const siblings = [...config.context.values()]
    .flatMap(({ fields }) => contextFields.safeParse(fields).data ?? [])
    .filter((other) => other.cluster === context.cluster);
  return {
    ...accessOf(cluster, user),
    name,
    context: name,
    namespace: context.namespace || podNamespace(),
    knownNamespaces: [...new Set(siblings.map(({ namespace }) => namespace || 'default'))],
  };
}

function fromServiceAccount(): ClusterConfig | undefined {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port = '443' } = process.env;
  const file = `${SERVICE_ACCOUNT}/token`;
  if (!host || !isInPod()) return undefined;
  const server = `https://${isIPv6(host) ? `[${host}]` : host}:${port}`;
  const namespace = podNamespace();
  return {
    ...accessOf(
      { section: 'cluster', name: 'in-cluster', file, fields: { server, 'certificate-authority': 'ca.crt' } },
      { section: 'user', name: 'inClusterUser', file, fields: { tokenFile: 'token' } },
    ),
    name: 'in-cluster',
    namespace,
    knownNamespaces: [namespace ?? 'default'],
  };
}

/** Undefined where no cluster is configured at all. */
export function findCluster(choice: ConfigChoice): ClusterConfig | undefined {
  const config = readKubeconfig(kubeconfigPaths(choice.kubeconfig));
  if (config.context.size === 0 && !choice.kubeconfig && !choice.context) return fromServiceAccount();
  return fromKubeconfig(config, choice.context || config.currentContext);
}
