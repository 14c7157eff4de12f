import { availableParallelism, cpus, totalmem } from 'node:os';
import { createInterface } from 'node:readline';
import { type Binaries, findBinaries } from '../../lib/sandbox/binaries';
import { messageOf } from '../../lib/util/errors';
import { Churn } from './churn';
import { BenchCluster, type ClusterOptions } from './cluster';
import { measureBrowser, measurePage } from './measure-browser';
import { measureCapacity } from './measure-capacity';
import { measureChange } from './measure-change';
import { measureChurn, measureFlood, measureUpstream } from './measure-churn';
import { measureCleanUp } from './measure-clean-up';
import { measureClusters } from './measure-clusters';
import { measureDiagnosis, measureLogSize } from './measure-diagnosis';
import { measureDumpLog } from './measure-dump';
import { measureLongLines, measureMassFailure } from './measure-failures';
import { measureHistory } from './measure-history';
import { measureReport } from './measure-report';
import { measureIdle } from './measure-idle';
import { measureEvicted, measureOneNode, measureOpenJob } from './measure-large-job';
import { measureNamespaces, measureRefused } from './measure-namespaces';
import { measureNotify } from './measure-notify';
import { measureProtobuf } from './measure-protobuf';
import { measureReviews } from './measure-reviews';
import { measureLargest, measureScale, measureUnrelated } from './measure-size';
import { measureStart } from './measure-start';
import { measureAdmins, measureTeam } from './measure-team';
import { FLEET_MEASURES, type Measure, type Options, readOptions } from './options';
import { rawDownload, runKubectl } from './peers';
import { figure, median, repeat, type Result, say, table } from './report';

/** Prints a Markdown table, and returns the exit code: 0 if every target is met. */
export async function main(args: string[], prepareBrowser: () => Promise<void>): Promise<number> {
  const options = readOptions(args);
  const binaries = await findBinaries(say);
  if (options.hold) return hold(binaries, options);
  const { kubectl } = binaries;
  if (!kubectl) throw new Error('The benchmark needs kubectl, in KUBEBUILDER_ASSETS or on PATH.');
  if (options.measures.includes('page') || options.measures.includes('browser')) await prepareBrowser();

  const rows: Result[] = [];
  // One measure that breaks does not cost the run its other figures.
  const take = async (name: Measure, measure: () => Promise<Result[]>): Promise<void> => {
    if (!options.measures.includes(name)) return;
    say(`measuring: ${name}`);
    const found = await measure().catch((error: unknown): Result[] => {
      say(messageOf(error));
      return [{ measure: name, ours: 'not measured', against: '', result: '', target: '', met: false }];
    });
    for (const { measure, ours, against, result, met } of found)
      say(`${met ? 'met' : 'MISSED'}: ${measure}: ${ours}; ${against} ${result}`);
    rows.push(...found);
  };

  let size = '';
  if (FLEET_MEASURES.some((name) => options.measures.includes(name))) {
    const fleet = await filled(binaries, options.jobs);
    size = `${figure(fleet.jobs)} PyTorchJobs and ${figure(fleet.pods)} pods, ${figure((await rawDownload(fleet)).megabytes, 'MB')} of JSON. `;
    say(size);
    let kubectlSeconds: number | undefined;
    await take('start', async () => {
      const start = await measureStart(fleet, kubectl, options);
      kubectlSeconds = start.kubectlSeconds;
      return start.rows;
    });
    await take('protobuf', () => measureProtobuf(fleet, options));
    await take('page', async () => {
      kubectlSeconds ??= median(await repeat(options.repeats, async () => (await runKubectl(kubectl, fleet)).seconds));
      return measurePage(fleet, kubectlSeconds, options);
    });
    await take('change', () => measureChange(fleet, options));
    await take('churn', () => measureChurn(fleet, options));
    await take('flood', () => measureFlood(fleet, options));
    await take('upstream', () => measureUpstream(fleet, options));
    await take('browser', () => measureBrowser(fleet, options));
    await take('unrelated', () => measureUnrelated(fleet));
    await fleet.plane.stop();
  }
  const takeAlone = (
    name: Measure,
    measure: (fleet: BenchCluster, options: Options) => Promise<Result[]>,
    shape?: ClusterOptions,
  ): Promise<void> =>
    take(name, async () => {
      const fleet = await BenchCluster.start(binaries, shape);
      return measure(fleet, options).finally(() => fleet.plane.stop());
    });
  await takeAlone('scale', measureScale);
  await takeAlone('largest', measureLargest, { audit: false });
  await takeAlone('idle', measureIdle);
  await take('clusters', () => measureClusters(binaries, options));
  await take('capacity', () => measureCapacity(binaries, kubectl, options));
  await takeAlone('team', measureTeam, { namespaces: 200, audit: false });
  await takeAlone('reviews', measureReviews, { namespaces: 200 });
  await takeAlone('admins', measureAdmins, { audit: false });
  await takeAlone('open-job', measureOpenJob, { audit: false });
  await take('clean-up', measureCleanUp);
  await takeAlone('namespaces', measureNamespaces, { namespaces: 100, audit: false });
  await takeAlone('refused', measureRefused, { namespaces: 30 });
  await takeAlone('one-node', measureOneNode, { audit: false });
  await takeAlone('evicted', measureEvicted, { audit: false });
  await takeAlone('diagnosis', measureDiagnosis, { audit: false });
  await takeAlone('mass-failure', measureMassFailure, { audit: false });
  await takeAlone('notify', measureNotify, { audit: false });
  await takeAlone('long-lines', measureLongLines, { audit: false });
  await take('log-size', () => measureLogSize(options));
  await take('dump-log', measureDumpLog);
  await takeAlone('history', measureHistory, { audit: false });
  await takeAlone('report', measureReport, { audit: false });

  const machine = `${availableParallelism()} cores (${cpus()[0]?.model}), ${figure(totalmem() / 2 ** 30, 'GB')}, Node ${process.version}`;
  console.log(`\n${size}Times and peaks are medians of ${options.repeats}. ${machine}.\n\n${table(rows)}`);
  return rows.every(({ met }) => met) ? 0 : 1;
}

async function filled(binaries: Binaries, jobs: number): Promise<BenchCluster> {
  say(`filling a control plane with ${figure(jobs)} jobs`);
  const fleet = await BenchCluster.start(binaries);
  await fleet.growTo(jobs);
  return fleet;
}

async function hold(binaries: Binaries, { jobs, rate }: Options): Promise<never> {
  const fleet = await filled(binaries, jobs);
  say('ready. Enter turns churn on and off; Ctrl-C ends it.');
  console.log(`export KUBECONFIG=${fleet.kubeconfig}`);
  let churn: Churn | undefined;
  const lines = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
  while (!(await lines.next()).done) {
    await churn?.stop();
    await churn?.undo();
    churn = churn ? undefined : new Churn(fleet, rate);
    say(churn ? `${rate} changes a second` : 'no changes');
  }
  return new Promise(() => {});
}
