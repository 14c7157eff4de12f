import { createInterface } from 'node:readline';
import { type Binaries, findBinaries } from '../../lib/sandbox/binaries';
import { Churn } from './churn';
import { BenchCluster, type ClusterOptions } from './cluster';
import { measureBrowser, measurePage } from './measure-browser';
import { measureCapacity } from './measure-capacity';
import { measureChange } from './measure-change';
import { measureChurn, measureFlood, measureUpstream } from './measure-churn';
import { measureCleanUpAll, measureCleanUpOne } from './measure-clean-up';
import { measureClusters } from './measure-clusters';
import { measureDiagnosis, measureLogCost, measureLogSize } from './measure-diagnosis';
import { measureDumpLog } from './measure-dump';
import { measureLongLines, measureMassFailure } from './measure-failures';
import { measureFeatures } from './measure-features';
import { measureHistory } from './measure-history';
import { measureIdle } from './measure-idle';
import { measureEvicted, measureOneNode, measureOpenJob } from './measure-large-job';
import { measureNamespaces, measureRefused } from './measure-namespaces';
import { measureNotify } from './measure-notify';
import { measureProtobuf } from './measure-protobuf';
import { measureReport } from './measure-report';
import { measureReviews } from './measure-reviews';
import { measureLargest, measureScale, measureUnrelated } from './measure-size';
import { measureStart } from './measure-start';
import { measureAdmins, measureTeam } from './measure-team';
import { type Measure, type Options, readOptions, slownessOf, SMALL_JOBS } from './options';
import { runKubectl } from './peers';
import { figure, median, repeat, type Result, say } from './report';
import { Results } from './results';

type OnFleet = (fleet: BenchCluster, options: Options) => Promise<Result[]>;

const NO_AUDIT = { audit: false };

/** A control plane that is filled when a measure first asks for it. */
function shared(
  binaries: Binaries,
  jobs: number,
  shape?: ClusterOptions,
): { get(): Promise<BenchCluster>; stop(): Promise<void> } {
  let fleet: Promise<BenchCluster> | undefined;
  const fill = async (): Promise<BenchCluster> => {
    const started = await BenchCluster.start(binaries, shape);
    if (jobs > 0) await started.growTo(jobs);
    return started;
  };
  return {
    get: () => (fleet ??= fill()),
    // A failure to start has been reported with the measure that asked.
    stop: async () => (await fleet?.catch(() => undefined))?.plane.stop(),
  };
}

/** Prints each row as it comes, and at the end the manual's table. Returns the exit code: 0 if every target is met. */
export async function main(args: string[], prepareBrowser: () => Promise<void>): Promise<number> {
  const options = readOptions(args);
  const binaries = await findBinaries(say);
  if (options.hold) return hold(await shared(binaries, options.jobs).get(), options);
  const { kubectl } = binaries;
  if (!kubectl) throw new Error('The benchmark needs kubectl, in KUBEBUILDER_ASSETS or on PATH.');
  if (options.measures.some((name) => ['page', 'browser', 'features'].includes(name))) await prepareBrowser();

  const results = new Results(options.measures, slownessOf(options));
  process.on('uncaughtException', (error) => results.noteStray(error));
  // A run that is cut short prints what it has.
  process.on('exit', () => console.log(results.summary()));
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));
  await takeAll(results, binaries, kubectl, options);
  return results.areMet ? 0 : 1;
}

async function takeAll(results: Results, binaries: Binaries, kubectl: string, options: Options): Promise<void> {
  const on = (fleet: ReturnType<typeof shared>, name: Measure, measure: OnFleet): Promise<void> =>
    results.take(name, async () => measure(await fleet.get(), options));
  const alone = (name: Measure, measure: OnFleet, shape: ClusterOptions = NO_AUDIT): Promise<void> => {
    const fleet = shared(binaries, 0, shape);
    return on(fleet, name, measure).finally(fleet.stop);
  };

  const large = shared(binaries, options.jobs);
  const small = shared(binaries, SMALL_JOBS, NO_AUDIT);
  let kubectlSeconds: number | undefined;
  await on(large, 'start', async (fleet) => {
    const start = await measureStart(fleet, kubectl, options);
    kubectlSeconds = start.kubectlSeconds;
    return start.rows;
  });
  await on(large, 'protobuf', measureProtobuf);
  await on(large, 'page', async (fleet) => {
    kubectlSeconds ??= median(await repeat(options.repeats, async () => (await runKubectl(kubectl, fleet)).seconds));
    return measurePage(fleet, kubectlSeconds, options);
  });
  await on(large, 'change', measureChange);
  await on(large, 'churn', measureChurn);
  await on(large, 'flood', measureFlood);
  await on(large, 'browser', measureBrowser);
  await on(large, 'diagnosis', measureDiagnosis);
  await on(large, 'features', async (fleet) => measureFeatures(await small.get(), fleet, kubectl, options));
  await on(small, 'history', measureHistory);
  await on(small, 'report', measureReport);
  await small.stop();

  // These count requests or bytes, or compare two servers over the same seconds. So they can wait side by side.
  await Promise.all([
    alone('idle', measureIdle, {}),
    alone('reviews', measureReviews, { namespaces: 200 }),
    alone('log-cost', measureLogCost),
    results.take('clean-up-one', measureCleanUpOne).then(() => alone('admins', measureAdmins)),
    on(large, 'upstream', measureUpstream)
      .then(() => on(large, 'unrelated', measureUnrelated))
      .finally(large.stop),
    alone('refused', measureRefused, { namespaces: 30 }),
  ]);

  await alone('team', measureTeam, { ...NO_AUDIT, namespaces: 200 });
  await alone('open-job', measureOpenJob);
  await alone('mass-failure', measureMassFailure);
  await alone('notify', measureNotify);
  const growing = shared(binaries, 0, NO_AUDIT);
  await on(growing, 'scale', measureScale);
  await on(growing, 'largest', measureLargest);
  await growing.stop();
  await results.take('capacity', () => measureCapacity(binaries, kubectl, options));
  await results.take('clusters', () => measureClusters(binaries, options));
  await alone('namespaces', measureNamespaces, { ...NO_AUDIT, namespaces: 100 });
  await alone('one-node', measureOneNode);
  await alone('evicted', measureEvicted);
  await results.take('log-size', () => measureLogSize(options));
  await results.take('dump-log', measureDumpLog);
  await alone('long-lines', measureLongLines);
  await results.take('clean-up-all', measureCleanUpAll);
}

async function hold(fleet: BenchCluster, { rate }: Options): Promise<never> {
  say(`${figure(fleet.jobs)} jobs are ready. Enter turns churn on and off; Ctrl-C ends it.`);
  console.log(`export KUBECONFIG=${fleet.kubeconfig}`);
  let churn: Churn | undefined;
  const lines = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
  while (!(await lines.next()).done) {
    await Churn.endAll();
    churn = churn ? undefined : new Churn(fleet, rate);
    say(churn ? `${rate} changes a second` : 'no changes');
  }
  return new Promise(() => {});
}
