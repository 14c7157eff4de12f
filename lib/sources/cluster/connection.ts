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

const NO_CLUSTER =
  'No cluster is configured: there is no kubeconfig, and this is not a pod. Set KUBECONFIG or pass --kubeconfig; read a dump with --file; or try "trainwatch sandbox".';

export function connect(choice: ConfigChoice): ClusterConnection {
  const config = findCluster(choice);
  if (!config) throw new TrainwatchError('no-cluster', NO_CLUSTER);
  const client = new HttpsClient(config, () => findCluster({ ...choice, context: config.context ?? choice.context }) ?? config);
  let user: string | undefined;
  return {
    config,
    client,
    user: async () => (user ??= await whoAmI(client).catch(() => undefined)) ?? config.userName,
  };
}
