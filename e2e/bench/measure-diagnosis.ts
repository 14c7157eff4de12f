// What reading logs costs the cluster and the server, and how soon a failure is explained.
import { setTimeout as sleep } from 'node:timers/promises';
import { digestLog } from '../../lib/judge/diagnosis/log/digest';
import { failedJob, type KubeflowJob } from '../../lib/sandbox/kubeflow-jobs';
import { endedStatus } from '../../lib/sandbox/pod-status';
import type { LogServer } from '../../lib/sandbox/stand-ins/log-server';
import { traceback, trainingLog } from '../../lib/sandbox/stand-ins/training-log';
import { waitFor } from '../../lib/sandbox/waiting';
import { type BenchCluster, isStuck } from './cluster';
import { BUDGET, OOM, PEER_CLOSED, rowsOf, startKubelet } from './kubelet';
import { openViewers } from './listeners';
import type { Options } from './options';
import { untilQuiet } from './quiet';
import { figure, headline, limitRow, median, ratioRow, repeat, type Result } from './report';
import { type Server, withServer } from './server';
import { BLANKS } from './specimens';

const WORKERS = 256;
/** Neither the first to end nor the first by name. */
const AT_FAULT = 137;

/** Over the first seconds of a server, in which every job is due. */
function requestsPerSecond(fleet: BenchCluster, logs: LogServer, viewers: number, seconds: number): Promise<number> {
  return withServer(fleet, async (server) => {
    const open = await openViewers(server.url, viewers);
    let count = 0;
    logs.onRequest = () => count++;
    const started = performance.now();
    await sleep(seconds * 1000);
    const rate = count / ((performance.now() - started) / 1000);
    for (const viewer of open) viewer.close();
    return rate;
  });
}

async function secondsToDiagnosis(fleet: BenchCluster, logs: LogServer): Promise<number> {
  const { admin } = fleet.plane;
  const workers = await fleet.addGiant(WORKERS + 1);
  const measure = async (server: Server): Promise<number> => {
    const at = Date.now();
    for (const [index, { pod }] of workers.entries()) {
      const says = [{ at: at - (index === AT_FAULT ? 4000 : 3000), lines: traceback(index === AT_FAULT ? OOM : PEER_CLOSED) }];
      logs.set({ namespace: BLANKS.namespace, pod: pod.metadata.name }, trainingLog({ stopsAt: at - 5000, says }));
    }
    logs.set({ namespace: BLANKS.namespace, pod: 'giant-master-0' }, trainingLog({ stopsAt: at - 5000 }));
    const endOf = (index: number): number => at - (index < 20 ? 2000 : index === AT_FAULT ? 1000 : 0);
    await fleet.etcd.put(workers.map(({ pod, stored }, index) => stored(endedStatus(pod, { exitCode: 1, at: endOf(index) }))));
    const job = (await admin.get<KubeflowJob>('pytorchjobs.kubeflow.org', BLANKS.namespace, 'giant')) as KubeflowJob;
    await admin.writeStatus(job, failedJob(job, [], at).status);
    const isDiagnosed = async (): Promise<boolean> => {
      const diagnosis = (await rowsOf(server, `?namespace=${BLANKS.namespace}`)).find(({ name }) => name === 'giant')?.diagnosis;
      const { cause, pod, logsPending } = diagnosis ?? {};
      return cause === 'gpu-out-of-memory' && pod === `giant-worker-${AT_FAULT}` && !logsPending;
    };
    await waitFor('the right diagnosis', () => sleep(200).then(isDiagnosed), 120_000);
    return (Date.now() - at) / 1000;
  };
  return withServer(fleet, measure, { extraJobs: 1 }).finally(() => fleet.removeGiant());
}

/** After every running job has been read. A higher budget only shortens the wait. */
function heldMb(fleet: BenchCluster, readsLogs: boolean): Promise<number> {
  const running = Array.from({ length: fleet.jobs }, (_, index) => index).filter((index) => !isStuck(index)).length;
  const measure = async (server: Server): Promise<number> => {
    await (await fetch(server.url)).arrayBuffer();
    const areRead = async (): Promise<boolean> => (await rowsOf(server)).filter(({ progress }) => progress).length >= running;
    if (readsLogs) await waitFor('every job to show progress', () => sleep(3000).then(areRead), 300_000);
    else await areRead();
    return server.heldMb();
  };
  return withServer(fleet, measure, { args: readsLogs ? ['--log-rate', '25'] : ['--logs', 'off'] });
}

/** It counts requests and memory, so it may share the machine. */
export async function measureLogCost(fleet: BenchCluster, { jobs, viewers, idleSeconds }: Options): Promise<Result[]> {
  await fleet.growTo(jobs);
  const kubelet = await startKubelet(fleet);
  try {
    const [withLogs, without] = await Promise.all([heldMb(fleet, true), heldMb(fleet, false)]);
    const seconds = Math.min(idleSeconds, jobs / BUDGET / 2);
    const one = await requestsPerSecond(fleet, kubelet.logs, 1, seconds);
    const many = await requestsPerSecond(fleet, kubelet.logs, viewers, seconds);
    // One request more can fall into the window.
    const most = BUDGET + 1 / seconds;
    const requests = `Log requests a second at ${figure(jobs)} jobs`;
    return [
      { ...limitRow(`${requests}, 1 viewer`, '', one, BUDGET), met: one > 0 && one <= most },
      {
        ...ratioRow(`${requests}, ${viewers} viewers`, '', many, ['1 viewer', one], 1.05),
        met: many <= most && many <= one * 1.05,
      },
      ratioRow('Memory held once every log is read', 'MB', withLogs, ['--logs off', without], 1.2),
    ];
  } finally {
    await kubelet.stop();
  }
}

export async function measureDiagnosis(fleet: BenchCluster, { repeats }: Options): Promise<Result[]> {
  const kubelet = await startKubelet(fleet);
  try {
    // The budget for logs sets this time, so it is the same in each run.
    const diagnosis = await secondsToDiagnosis(fleet, kubelet.logs);
    const start = (args: string[]): Promise<number> =>
      untilQuiet().then(() => withServer(fleet, async ({ secondsToJudged }) => secondsToJudged, { args }));
    const starts = await repeat(repeats, async () => ({ on: await start([]), off: await start(['--logs', 'off']) }));
    const startOf = (mode: 'on' | 'off'): number => median(starts.map((pair) => pair[mode]));
    return [
      headline(limitRow(`A failure of ${WORKERS} workers to its diagnosis on the row`, 's', diagnosis, 20)),
      ratioRow('Process start to every job judged, reading logs', 's', startOf('on'), ['--logs off', startOf('off')], 1.05),
    ];
  } finally {
    await kubelet.stop();
  }
}

/** Steps, other output and a caught error now and then, and a fatal one at the end. */
function logOf(lines: number): string {
  const start = Date.parse('2026-01-01T00:00:00Z');
  const texts = Array.from({ length: lines }, (_, index) => {
    if (index % 500 === 499) return ['WARNING fetch failed, retrying', ...traceback('OSError: flaky')];
    return index % 2
      ? `INFO step ${index}/9000000 loss=1.234 lr=3.0e-04`
      : `INFO opened shard /data/train/shard-${index}.tar (1.1 GiB)`;
  });
  return [...texts.flat(), ...traceback(OOM)]
    .map((text, index) => `${new Date(start + index * 1000).toISOString()} ${text}\n`)
    .join('');
}

export async function measureLogSize({ repeats }: Options): Promise<Result[]> {
  const [small, large] = [logOf(20_000), logOf(200_000)];
  const cpuMs = (log: string): number => {
    const before = process.cpuUsage();
    if (digestLog(log, { readAt: Infinity }).clues.at(-1)?.cause !== 'gpu-out-of-memory')
      throw new Error('The cause was not found.');
    const { user, system } = process.cpuUsage(before);
    return (user + system) / 1000;
  };
  cpuMs(large);
  const rounds = await repeat(repeats, async () => ({ small: cpuMs(small), large: cpuMs(large) }));
  const msOf = (size: 'small' | 'large'): number => median(rounds.map((round) => round[size]));
  const megabytes = (log: string): string => figure(log.length / 2 ** 20, 'MB');
  return [ratioRow(`CPU time to read a log of ${megabytes(large)}`, 'ms', msOf('large'), [megabytes(small), msOf('small')], 11)];
}
