// Whether many failures at once, or one with awkward logs, hold up the rest of the server.
import { setTimeout as sleep } from 'node:timers/promises';
import type { PastJob } from '../../lib/api/history';
import type { JobSummary } from '../../lib/api/jobs';
import { failedJob, type KubeflowJob } from '../../lib/sandbox/kubeflow-jobs';
import type { KubeObject, Pod } from '../../lib/sandbox/objects';
import { endedStatus } from '../../lib/sandbox/pod-status';
import type { LogServer } from '../../lib/sandbox/stand-ins/log-server';
import { traceback, trainingLog } from '../../lib/sandbox/stand-ins/training-log';
import { waitFor } from '../../lib/sandbox/waiting';
import { groupBy } from '../../lib/util/collections';
import type { Entry } from './etcd';
import { type BenchCluster, keyOf } from './cluster';
import { healthRow, watchHealth } from './health';
import { BUDGET, OOM, PEER_CLOSED, rowsOf, startKubelet } from './kubelet';
import type { Options } from './options';
import { figure, limitRow, ratioRow, type Result } from './report';
import { type Server, withServer } from './server';
import { BLANKS, PODS_PER_JOB } from './specimens';

export const JOBS = 'pytorchjobs.kubeflow.org';
/** It ends first, and is no reporter of progress. */
const AT_FAULT = '-worker-4';
/** Of the budget. The queue's least share for progress is a little more. */
const LEAST_FOR_PROGRESS = 1 / 6;
const PODS_WITH_LONG_LINES = 64;
const LOG_BYTES = 520_000;
const AWKWARD_LINE = `step${' '.repeat(2984)}x1`;

function stored(object: KubeObject, kind: Pick<KubeObject, 'apiVersion' | 'kind'>): Entry {
  const whole = { ...object, ...kind, metadata: { ...object.metadata, resourceVersion: undefined } };
  return [keyOf(whole), JSON.stringify(whole)];
}

/** The job and its pods as they are stored once they have failed. It also gives them their logs. */
export function failure(job: KubeflowJob, pods: Pod[], logs: LogServer, at: number): Entry[] {
  const ended = pods.map((pod) => {
    const { namespace = '', name } = pod.metadata;
    const isAtFault = name.endsWith(AT_FAULT);
    const says = [{ at: at - (isAtFault ? 4000 : 3000), lines: traceback(isAtFault ? OOM : PEER_CLOSED) }];
    logs.set({ namespace, pod: name }, trainingLog({ stopsAt: at - 5000, says }));
    return { ...pod, status: endedStatus(pod, { exitCode: 1, at: at - (isAtFault ? 2000 : 0) }) };
  });
  return [
    ...ended.map((pod) => stored(pod, { apiVersion: 'v1', kind: 'Pod' })),
    stored(failedJob(job, ended, at), { apiVersion: 'kubeflow.org/v1', kind: 'PyTorchJob' }),
  ];
}

/** At the default size, 300 of 1,000 jobs fail, just after the start: every healthy job is then due to be read. */
export async function measureMassFailure(fleet: BenchCluster, { jobs }: Options): Promise<Result[]> {
  await fleet.growTo(Math.floor(jobs / 2));
  const { admin } = fleet.plane;
  const running = (await admin.list<KubeflowJob>(JOBS)).filter(({ metadata }) => metadata.name.startsWith('train-'));
  const failing = running.slice(0, Math.floor(fleet.jobs * 0.3));
  const names = new Set(failing.map(({ metadata }) => metadata.name));
  const podsOf = groupBy(await admin.list<Pod>('pods'), ({ metadata }) => metadata.ownerReferences?.[0]?.name ?? '');
  const kubelet = await startKubelet(fleet);
  const isHealthy = ({ name }: JobSummary): boolean => name.startsWith('train-') && !names.has(name);
  const isExplained = ({ name, diagnosis }: JobSummary): boolean =>
    diagnosis?.fromLogs === true && diagnosis.cause === 'gpu-out-of-memory' && diagnosis.pod === name + AT_FAULT;

  const measure = async (server: Server): Promise<Result[]> => {
    const unread = (rows: JobSummary[]): number => rows.filter((row) => isHealthy(row) && !row.progress).length;
    const stopProbing = watchHealth(server.url);
    const entries = failing.flatMap((job) => failure(job, podsOf.get(job.metadata.name) ?? [], kubelet.logs, Date.now()));
    const unreadBefore = unread(await rowsOf(server));
    const startedAt = performance.now();
    await fleet.etcd.put(entries);
    const onceExplained = async (): Promise<JobSummary[] | undefined> => {
      const rows = await sleep(1000).then(() => rowsOf(server));
      return rows.filter(isExplained).length === failing.length ? rows : undefined;
    };
    const rows = await waitFor('every failure to be explained', onceExplained, 300_000);
    const seconds = (performance.now() - startedAt) / 1000;
    const read = unreadBefore - unread(rows);
    const least = Math.min(unreadBefore, Math.floor(seconds * BUDGET * LEAST_FOR_PROGRESS));
    const load = `${figure(failing.length)} jobs of ${PODS_PER_JOB} pods fail at once`;
    return [
      limitRow(`${load}: until each has its cause from a log`, 's', seconds, 120),
      {
        ...limitRow('Healthy jobs whose progress was read meanwhile', '', read, least, `${figure(unreadBefore)} were due`),
        target: `≥ ${figure(least)}`,
        met: read >= least,
      },
      healthRow(`while ${load}`, await stopProbing()),
    ];
  };
  return withServer(fleet, measure).finally(kubelet.stop);
}

/** Long enough that the last 1,000 lines are as large as the awkward log. */
function ordinaryLine(step: number): string {
  const metrics = Array.from({ length: 22 }, (_, layer) => `grad_norm_${layer}=${Math.abs(Math.sin(step + layer)).toFixed(6)}`);
  return `INFO step ${step}/9000 loss=1.234 ${metrics.join(' ')}`;
}

/** Through the job's failure, its deletion, and two openings of its record. */
async function costOfLogs(
  fleet: BenchCluster,
  logs: LogServer,
  lineOf: (step: number) => string,
): Promise<{ cpuMs: number; waitMs: number }> {
  const { admin } = fleet.plane;
  const workers = await fleet.addGiant(PODS_WITH_LONG_LINES + 1);
  const job = (await admin.get<KubeflowJob>(JOBS, BLANKS.namespace, 'giant')) as KubeflowJob;
  const measure = async (server: Server): Promise<{ cpuMs: number; waitMs: number }> => {
    const record = async (): Promise<Partial<PastJob>> =>
      (await fetch(`${server.url}api/history/${job.metadata.uid}`)).json() as Promise<Partial<PastJob>>;
    await record();
    const at = Date.now();
    const length = Math.ceil(LOG_BYTES / lineOf(1).length);
    for (const [rank, { pod }] of workers.entries()) {
      // A time of its own makes each log differ from the others.
      const lines = Array.from({ length }, (_, step) => ({ at: at - 60_000 + 10 * step + rank, text: `${lineOf(step)}\n` }));
      logs.set({ namespace: BLANKS.namespace, pod: pod.metadata.name }, lines);
    }
    const stopProbing = watchHealth(server.url);
    const before = await server.cpuMs();
    await fleet.etcd.put(workers.map(({ pod, stored }) => stored(endedStatus(pod, { exitCode: 1, at }))));
    await admin.writeStatus(job, failedJob(job, [], at).status);
    const isRead = async (): Promise<boolean> => {
      const [{ diagnosis } = {}] = await sleep(500).then(() => rowsOf(server));
      return diagnosis?.fromLogs === true && !diagnosis.logsPending;
    };
    await waitFor('its logs to be read', isRead, 300_000);
    await fleet.removeGiant();
    await waitFor('its record', async () => (await sleep(500).then(record)).goneAt, 300_000);
    const saved = (await record()).logs?.length ?? 0;
    if (saved < PODS_WITH_LONG_LINES - 1) throw new Error(`Its record has only ${saved} logs.`);
    return { cpuMs: (await server.cpuMs()) - before, waitMs: await stopProbing() };
  };
  // A higher budget only shortens the wait, and leaves the server less rest.
  return withServer(fleet, measure, { extraJobs: 1, args: ['--log-rate', '25'] });
}

export async function measureLongLines(fleet: BenchCluster): Promise<Result[]> {
  const { logs, stop } = await startKubelet(fleet);
  try {
    const ordinary = await costOfLogs(fleet, logs, ordinaryLine);
    const awkward = await costOfLogs(fleet, logs, () => AWKWARD_LINE);
    const load = `${PODS_WITH_LONG_LINES} failed pods with ${LOG_BYTES / 1000} KB of long lines each`;
    return [
      ratioRow(`CPU time for ${load}`, 'ms', awkward.cpuMs, ['ordinary logs', ordinary.cpuMs], 2),
      healthRow(`through the failure, deletion and record of ${load}`, Math.max(awkward.waitMs, ordinary.waitMs)),
    ];
  } finally {
    await stop();
  }
}
