// Questions about several clusters at once, against one kubectl for each.
import { setTimeout as sleep } from 'node:timers/promises';
import type { CapacityReply } from '../../lib/api/capacity';
import type { Binaries } from '../../lib/sandbox/binaries';
import type { BenchCluster } from './cluster';
import { type ClusterGroup, withClusters } from './cluster-group';
import { runTrainwatch } from './command';
import type { Options } from './options';
import { runKubectl } from './peers';
import { untilQuiet } from './quiet';
import { figure, LONG_RUN_SECONDS, median, ratioRow, repeat, type Result, secondsOf } from './report';
import { type Server, withServer } from './server';
import { GPUS_PER_NODE } from './specimens';

const CLUSTERS = 3;
const SMALL_JOBS = 60;
/** Long enough that no answer of before the change is still kept. */
const CHANGE_MS = 3000;

const GPUS = 'nvidia\\.com/gpu';
const COLUMNS = `NAME:.metadata.name,NODE:.spec.nodeName,PHASE:.status.phase,HAS:.status.capacity.${GPUS},HOLDS:.spec.containers[*].resources.limits.${GPUS}`;

const secondsWhenQuiet = (work: () => Promise<unknown>): Promise<number> => untilQuiet().then(() => secondsOf(work));

async function askCapacity({ url }: Server, group: ClusterGroup): Promise<void> {
  const { clusters } = (await (await fetch(`${url}api/capacity`)).json()) as CapacityReply;
  const models = clusters.flatMap((cluster) => cluster.models);
  const sum = (field: 'total' | 'free'): number => models.reduce((all, model) => all + (model[field] ?? 0), 0);
  // The master of a stuck job has ended.
  const isRight = sum('total') === group.jobs * GPUS_PER_NODE && sum('total') - sum('free') === group.pods - group.stuckJobs;
  if (!isRight) throw new Error(`Capacity shows ${sum('free')} of ${sum('total')} GPUs free, which is wrong.`);
}

async function check(group: ClusterGroup): Promise<void> {
  const { stdout, stderr } = await runTrainwatch([
    'check',
    '--logs=off',
    '-A',
    '-o',
    'json',
    '--kubeconfig',
    group.kubeconfig,
    ...group.flags,
  ]);
  const { jobs } = JSON.parse(stdout || '{}') as { jobs?: unknown[] };
  if (jobs?.length !== group.jobs) throw new Error(`check did not find every job:\n${stderr}`);
}

async function rowsAt(group: ClusterGroup, kubectl: string, repeats: number): Promise<Result[]> {
  const inEach = (work: (member: BenchCluster) => Promise<unknown>) => () => Promise.all(group.members.map(work));
  const medianOf = async (work: () => Promise<unknown>): Promise<number> =>
    median(
      await repeat(
        repeats,
        () => secondsWhenQuiet(work),
        (last) => last > LONG_RUN_SECONDS,
      ),
    );
  let turn = 0;
  const askAfterChange = async (server: Server): Promise<number> => {
    const state = turn++ % 2 === 0 ? 'pending' : 'running';
    await inEach((member) => member.etcd.put([member.workerOf(0, state)]))();
    await sleep(CHANGE_MS);
    return secondsWhenQuiet(() => askCapacity(server, group));
  };
  const capacity = await withServer(group, (server) => repeat(repeats, () => askAfterChange(server)), {
    args: [...group.flags, '--logs', 'off'],
  });
  await inEach((member) => member.etcd.put([member.workerOf(0, 'running')]))();
  const gpus = await medianOf(inEach((member) => runKubectl(kubectl, member, ['nodes,pods', '-o', `custom-columns=${COLUMNS}`])));
  const checked = await medianOf(() => check(group));
  const jobs = await medianOf(inEach((member) => runKubectl(kubectl, member)));
  const size = `${CLUSTERS} clusters with ${figure(group.pods)} pods on ${figure(group.jobs)} nodes`;
  return [
    ratioRow(`GET /api/capacity over ${size}`, 'ms', median(capacity) * 1000, ['kubectl', gpus * 1000], 0.1),
    ratioRow(`check over ${size}`, 's', checked, ['kubectl', jobs], 1),
  ];
}

export function measureCapacity(binaries: Binaries, kubectl: string, { jobs, repeats }: Options): Promise<Result[]> {
  return withClusters(binaries, CLUSTERS, async (group) => {
    const rows: Result[] = [];
    for (const size of [SMALL_JOBS, jobs]) {
      await group.growTo(size);
      rows.push(...(await rowsAt(group, kubectl, repeats)));
    }
    return rows;
  });
}
