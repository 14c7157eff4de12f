// What an administrator, or time, does to a cluster's etcd.
import { cp, rm } from 'node:fs/promises';
import type { Cluster } from './cluster';

/** Backs up etcd, and gives the function that restores it. Each restarts the API server. */
export async function backUpEtcd(cluster: Cluster): Promise<() => Promise<void>> {
  const { plane } = cluster;
  const backup = `${plane.etcdFolder}-backup`;
  const copy = async (from: string, to: string): Promise<void> => {
    await cluster.killApiServer();
    plane.etcd?.signal('SIGTERM');
    await plane.etcd?.exited;
    await rm(to, { recursive: true, force: true });
    await cp(from, to, { recursive: true });
    await plane.startEtcd();
    await plane.startApiServer();
  };
  await copy(plane.etcdFolder, backup);
  return () => copy(backup, plane.etcdFolder);
}

/** Makes etcd forget all but the present, as it does every few minutes. */
export async function compactEtcd(cluster: Cluster): Promise<void> {
  const { metadata } = await cluster.admin.send('GET', '/api/v1/namespaces?limit=1');
  const body = JSON.stringify({ revision: metadata.resourceVersion });
  const response = await fetch(`${cluster.plane.etcdUrl}/v3/kv/compaction`, { method: 'POST', body });
  if (!response.ok) throw new Error(`etcd did not compact: ${await response.text()}`);
}
