// What the measures that read logs share.
import { readFileSync } from 'node:fs';
import type { JobSummary } from '../../lib/api/jobs';
import { GPU, timestamp } from '../../lib/sandbox/objects';
import { LogServer } from '../../lib/sandbox/stand-ins/log-server';
import { trainingLog } from '../../lib/sandbox/stand-ins/training-log';
import { World } from '../../lib/sandbox/stand-ins/world';
import { inParallel } from '../../lib/sandbox/waiting';
import type { BenchCluster } from './cluster';
import { say } from './report';
import type { Server } from './server';
import { BLANKS, GPUS_PER_NODE } from './specimens';

/** Log requests a second, by default. */
export const BUDGET = 5;
const LINE_MS = 3000;
const LINES_KEPT = 1000;
export const OOM = 'torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 9.50 GiB.';
export const PEER_CLOSED = 'torch.distributed.DistBackendError: NCCL error: remote process exited or there was a network error';

/** A stand-in kubelet for all of the fleet's nodes. Each pod prints a step every three seconds. Its Nodes go when it stops. */
export async function startKubelet({ plane, etcd, jobs }: BenchCluster): Promise<{ logs: LogServer; stop(): Promise<void> }> {
  const world = new World(plane.admin, say);
  // Logs that are not followed need no mirror of the pods.
  world.stop();
  const logs = new LogServer(world, { cert: readFileSync(plane.certificateFile), key: readFileSync(plane.keyFile) });
  const script = trainingLog({ total: 9_000_000 });
  logs.defaultScript = (run, after, until) => script(run, Math.max(after, until - LINES_KEPT * LINE_MS), until);
  const status = {
    addresses: [{ type: 'InternalIP', address: '127.0.0.1' }],
    daemonEndpoints: { kubeletEndpoint: { Port: await logs.listen() } },
    conditions: [{ type: 'Ready', status: 'True', lastTransitionTime: timestamp() }],
  };
  const names = Array.from({ length: Math.min(jobs, 5000) }, (_, index) => `gpu-node-${String(index).padStart(4, '0')}`);
  const gpus = { [GPU]: String(GPUS_PER_NODE) };
  const addNode = (name: string, more?: object): Promise<unknown> =>
    plane.admin.create({ apiVersion: 'v1', kind: 'Node', metadata: { name }, status: { ...status, ...more } });
  await inParallel(names, (name) => addNode(name, { capacity: gpus, allocatable: gpus }));
  await addNode(BLANKS.node);
  const stop = async (): Promise<void> => {
    logs.close();
    await etcd.deleteUnder('/registry/minions/');
  };
  return { logs, stop };
}

export async function rowsOf({ url }: Server, query = ''): Promise<JobSummary[]> {
  return ((await (await fetch(`${url}api/jobs${query}`)).json()) as { jobs: JobSummary[] }).jobs;
}
