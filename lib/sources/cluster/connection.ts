import { TrainwatchError } from '@/lib/util/errors';
import { HttpsClient } from './https-client';
import { findCluster, type ClusterConfig, type ConfigChoice } from './kubeconfig';
import { whoAmI } from './reviews';

export interface ClusterConnection {
  config: ClusterConfig;
  client: HttpsClient;
  /** Our name as the cluster knows it; until it has said, the kubeconfig's. */
  user(): Promise<string>;
}

export function connectIfConfigured(choice: ConfigChoice): ClusterConnection | undefined {
  const config = findCluster(choice);
  if (!config) return undefined;
  const client = new HttpsClient(config, () => findCluster({ ...choice, context: config.context }) ?? config);
  let user: string | undefined;
  return {
    config,
    client,
    user: async () => (user ??= await whoAmI(client).catch(() => undefined)) ?? config.userName,
  };
}

export function connect(choice: ConfigChoice): ClusterConnection {
  const connection = connectIfConfigured(choice);
  if (connection) return connection;
  const ways = 'Set KUBECONFIG or pass --kubeconfig; read a dump with --file; or try "trainwatch sandbox".';
  throw new TrainwatchError('no-cluster', `No cluster is configured: there is no kubeconfig, and this is not a pod. ${ways}`);
}
