// What Clean Up costs the API server: for one job in a small and a large namespace, and for few and many jobs.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import type { ActionResult, Plan } from '../../lib/api/actions';
import { jobUrl } from '../../lib/api/paths';
import { freePort } from '../../lib/sandbox/control-plane';
import { jobCondition, type JobOutline, type KubeflowJob, runningJob } from '../../lib/sandbox/kubeflow-jobs';
import { controlledBy, MINUTE } from '../../lib/sandbox/objects';
import { inParallel, waitFor } from '../../lib/sandbox/waiting';
import { ApiProxy } from '../support/api-proxy';
import { type Cluster, startCluster } from '../support/cluster';
import { figure, ratioRow, type Result } from './report';

const FEW_PODS = 30;
const MANY_PODS = 3300;
const PODS_PER_NEIGHBOUR = 9;
const TARGET = { name: 'finished', replicas: { Master: 1, Worker: 2 } };
const FEW_JOBS = 30;
const MANY_JOBS = 300;
/** Linux counts a process's CPU time in hundredths of a second. */
const TICKS_PER_SECOND = 100;

type Outline = Pick<JobOutline, 'name' | 'replicas'>;

function trainwatch(cluster: Cluster, args: string[]): ChildProcess {
  const env = { ...process.env, XDG_STATE_HOME: cluster.plane.folder };
  return spawn(process.execPath, ['bin/trainwatch.js', ...args], { stdio: 'ignore', env });
}

function neighboursUpTo(podCount: number): Outline[] {
  return Array.from({ length: Math.ceil((podCount - 3) / PODS_PER_NEIGHBOUR) }, (_, index) => ({
    name: `neighbour-${index}`,
    replicas: { Master: 1, Worker: Math.min(PODS_PER_NEIGHBOUR, podCount - 3 - index * PODS_PER_NEIGHBOUR) - 1 },
  }));
}

/** The finished jobs' workers still run. As under the Training Operator, each pod has a Service. */
async function fill(cluster: Cluster, namespace: string, finished: Outline[], running: Outline[] = []): Promise<void> {
  const runPolicy = { cleanPodPolicy: 'Running' };
  const jobs = [...finished, ...running].map((outline) =>
    // On no node, so that a deleted pod goes at once without a kubelet.
    runningJob({ ...outline, kind: 'PyTorchJob', namespace, runPolicy }, Date.now() - 10 * MINUTE, () => ''),
  );
  await cluster.restore(jobs.flatMap(({ job, pods }) => [job, ...pods]));
  const services = jobs.flatMap(({ job, pods }) =>
    pods.map(({ metadata: { name, labels } }) => ({
      apiVersion: 'v1',
      kind: 'Service',
      metadata: { namespace, name, labels, ownerReferences: controlledBy(job) },
      spec: { clusterIP: 'None' },
    })),
  );
  await inParallel(services, (service) => cluster.create(service));
  await inParallel(finished, async ({ name }) => {
    await cluster.endPod(namespace, `${name}-master-0`);
    const job = (await cluster.get<KubeflowJob>('pytorchjobs', namespace, name)) as KubeflowJob;
    await cluster.admin.writeStatus(job, { ...job.status, conditions: [jobCondition(job, 'Succeeded', Date.now())] });
  });
}

/** The plan, the read at the click, the writes' replies and the read back. */
async function kilobytesToCleanUp(serverUrl: string, proxy: ApiProxy, namespace: string): Promise<number> {
  const url = serverUrl + jobUrl({ namespace, resource: 'pytorchjobs.kubeflow.org', name: TARGET.name }, 'actions/clean-up');
  const from = proxy.requests.length;
  const plan = (await (await fetch(url)).json()) as Plan;
  const post = { method: 'POST', headers: { 'Content-Type': 'application/json' }, body: JSON.stringify({ planId: plan.id }) };
  const result = (await (await fetch(url, post)).json()) as ActionResult;
  if (plan.pods.length !== 2 || result.outcome !== 'done') throw new Error(`Clean Up did not work: ${JSON.stringify(result)}`);
  // Discovery is left out, as only the first plan pays for it.
  const requests = proxy.requests.slice(from).filter(({ isWatch, resource }) => !isWatch && resource !== '');
  return requests.reduce((sum, { bytes }) => sum + bytes, 0) / 1000;
}

export async function measureCleanUpOne(): Promise<Result[]> {
  const cluster = await startCluster({ crds: ['pytorchjobs'], controllers: false, standIns: false });
  const proxy = await ApiProxy.start(cluster);
  let server: ChildProcess | undefined;
  try {
    await fill(cluster, 'small', [TARGET], neighboursUpTo(FEW_PODS));
    await fill(cluster, 'large', [TARGET], neighboursUpTo(MANY_PODS));
    const port = await freePort();
    const url = `http://127.0.0.1:${port}/`;
    const kubeconfig = cluster.kubeconfigFor({ port: proxy.port });
    server = trainwatch(cluster, ['serve', '--kubeconfig', kubeconfig, '--port', String(port), '--auth', 'none']);
    await waitFor('the first sync', async () => (await fetch(`${url}readyz`).catch(() => undefined))?.ok);
    const small = await kilobytesToCleanUp(url, proxy, 'small');
    const large = await kilobytesToCleanUp(url, proxy, 'large');
    const measure = `Bytes read for the Clean Up of one small job among ${figure(MANY_PODS)} pods`;
    return [ratioRow(measure, 'kB', large, [`among ${FEW_PODS}`, small], 2)];
  } finally {
    server?.kill();
    proxy.close();
    await cluster.stop();
  }
}

/** Of kube-apiserver and etcd together, in seconds. */
function controlPlaneCpu({ plane: { apiServer, etcd } }: Cluster): number {
  const ticks = [apiServer, etcd].flatMap((program) =>
    readFileSync(`/proc/${program?.pid}/stat`, 'utf8').split(' ').slice(13, 15),
  );
  return ticks.reduce((sum, count) => sum + Number(count), 0) / TICKS_PER_SECOND;
}

async function cpuToCleanUpAll(cluster: Cluster, count: number): Promise<number> {
  const namespace = `jobs-${count}`;
  const jobs = Array.from({ length: count }, (_, index) => ({ name: `job-${index}`, replicas: { Master: 1, Worker: 9 } }));
  await fill(cluster, namespace, jobs);
  const before = controlPlaneCpu(cluster);
  const args = ['clean-up', '--all', '--yes', '-n', namespace, '--kubeconfig', cluster.kubeconfig];
  const [code] = await once(trainwatch(cluster, args), 'exit');
  const seconds = controlPlaneCpu(cluster) - before;
  const left = (await cluster.podNames(namespace)).length;
  if (code !== 0 || left !== count)
    throw new Error(`clean-up --all left ${left} pods of ${count} jobs, and exited with ${code}.`);
  return seconds;
}

export async function measureCleanUpAll(): Promise<Result[]> {
  const cluster = await startCluster({ crds: ['pytorchjobs', 'kueue'], controllers: false, standIns: false });
  try {
    // What the API server does once would flatter the ratio.
    await cpuToCleanUpAll(cluster, 5);
    const few = await cpuToCleanUpAll(cluster, FEW_JOBS);
    const many = await cpuToCleanUpAll(cluster, MANY_JOBS);
    const measure = `CPU of kube-apiserver and etcd for clean-up --all of ${MANY_JOBS} jobs of 10 pods`;
    return [ratioRow(measure, 's', many, [`of ${FEW_JOBS}`, few], 12)];
  } finally {
    await cluster.stop();
  }
}
