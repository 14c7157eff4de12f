// Finds the cluster, the way to it and its credentials, as kubectl does.
import { KubeConfig } from '@kubernetes/client-node';
import { authorityIn, contextsIn, IN_CLUSTER, whyNoCluster } from './config/contexts';
import { broken, isInPod, kubeconfigPaths, usesKubeconfig, type ConfigChoice } from './config/files';
import { extrasOf, loadFile, merged } from './config/load';
import { logIn, type Account, type Login } from './config/login';
import { parseProxy, proxyFromEnvironment } from './config/proxy';
import type { Route } from './transport';

export type { ConfigChoice };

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

function accessOf(account: Account): Access {
  const { cluster, user } = account;
  if (!/^https?:\/\//.test(cluster.server) || !URL.canParse(cluster.server))
    throw broken(`The kubeconfig gives "${cluster.server}" as the server of ${cluster.name}. It must be an https:// address.`);
  const server = new URL(account.extras.server ?? cluster.server);
  return {
    server,
    proxy: cluster.proxyUrl ? parseProxy(cluster.proxyUrl, "the kubeconfig's proxy-url") : proxyFromEnvironment(server),
    serverName: cluster.tlsServerName || undefined,
    skipsVerification: cluster.skipTLSVerify,
    authority: () => authorityIn(cluster.caFile, cluster.caData),
    userName: user.name,
    isLoginCostly: Boolean(user.exec ?? user.authProvider),
    logIn: () => logIn(account),
  };
}

function podAccount(): (Account & { namespace?: string }) | undefined {
  if (!isInPod()) return undefined;
  const config = new KubeConfig();
  config.loadFromCluster();
  const [cluster, user] = [config.getCurrentCluster(), config.getCurrentUser()];
  if (!cluster || !user) return undefined;
  const namespace = process.env.POD_NAMESPACE || config.getContextObject(config.currentContext)?.namespace?.trim();
  return { cluster, user: { name: user.name }, extras: { file: '', tokenFile: user.authProvider.config.tokenFile }, namespace };
}

function fromKubeconfig(choice: ConfigChoice): ClusterConfig {
  const files = kubeconfigPaths(choice.kubeconfig).map(loadFile);
  const config = merged(files);
  const name = choice.context || config.currentContext;
  const context = config.getContextObject(name);
  const cluster = context && config.getCluster(context.cluster);
  if (!context || !cluster)
    throw broken(
      whyNoCluster(
        name,
        config.contexts.map((other) => other.name),
      ),
    );
  const user = config.getUser(context.user) ?? { name: context.user ?? '' };
  const siblings = config.contexts.filter(
    (other) => other.cluster === cluster.name && other === config.getContextObject(other.name),
  );
  return {
    ...accessOf({ cluster, user, extras: extrasOf(files, cluster.name, user.name) }),
    name,
    context: name,
    // In a pod, kubectl uses the pod's namespace also with a context that names none.
    namespace: context.namespace ?? podAccount()?.namespace,
    knownNamespaces: [...new Set(siblings.map(({ namespace }) => namespace ?? 'default'))],
  };
}

/** Undefined where no cluster is configured at all. */
export function findCluster(choice: ConfigChoice): ClusterConfig | undefined {
  const isOwnAccount = choice.context === IN_CLUSTER && isInPod() && !contextsIn(choice.kubeconfig).destinations.has(IN_CLUSTER);
  if (!isOwnAccount && usesKubeconfig(choice)) return fromKubeconfig(choice);
  const pod = podAccount();
  return pod && { ...accessOf(pod), name: IN_CLUSTER, namespace: pod.namespace, knownNamespaces: [pod.namespace ?? 'default'] };
}
