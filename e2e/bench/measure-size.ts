import { setTimeout as sleep } from 'node:timers/promises';
import { Churn, churnFor } from './churn';
import type { Entry } from './etcd';
import type { BenchCluster } from './cluster';
import { Viewer } from './listeners';
import { medianStart, type Start, startOnce } from './measure-start';
import type { Options } from './options';
import { rawDownload } from './peers';
import { untilQuiet } from './quiet';
import { figure, headline, limitRow, median, ratioRow, repeat, say, type Result } from './report';
import { deploymentLimitMb, withServer } from './server';
import { pendingStatus } from './specimens';

/** What "does not grow" allows for noise. */
const FLAT = 1.1;
const SETTLE_MS = 2000;
const WARM_UP_SECONDS = 3;

export async function measureUnrelated(fleet: BenchCluster): Promise<Result[]> {
  const count = Math.min(fleet.jobs * 25, 99_000);
  const alone = await startOnce(fleet);
  await fleet.addBystanders(count);
  const among = await startOnce(fleet);
  say(`among them the start took ${figure(among.seconds, 's')} and peaked at ${figure(among.peakMb, 'MB')}`);
  const measure = `Memory held beside ${figure(count)} pods with no accelerator and as many Events`;
  return [ratioRow(measure, 'MB', among.heldMb, ['the fleet alone', alone.heldMb], 1.1)];
}

/** `fleet` is empty, and is grown here. */
export async function measureScale(fleet: BenchCluster, options: Options): Promise<Result[]> {
  const small = await costsAt(fleet, Math.round(options.jobs / 4), options);
  const giant = await measureGiant(fleet, Math.round(options.jobs * 2.5));
  const large = await costsAt(fleet, Math.round(options.jobs * 2.5), options);
  const row = (what: string, unit: string, cost: (costs: Costs) => number): Result =>
    ratioRow(`${what}, at ${figure(large.jobs)} jobs`, unit, cost(large), [`${figure(small.jobs)} jobs`, cost(small)], FLAT);
  return [
    row('Time to judged, per pod', 'µs', ({ seconds, pods }) => (seconds * 1e6) / pods),
    row('Peak memory per pod', 'kB', ({ peakMb, pods }) => (peakMb * 1024) / pods),
    row('Memory held per pod', 'kB', ({ heldMb, pods }) => (heldMb * 1024) / pods),
    row('CPU per change', 'ms', ({ cpuMsPerChange }) => cpuMsPerChange),
    giant,
  ];
}

/** By default 150,000 pods, which is Kubernetes' own limit for a cluster. It is started once, as that takes long. */
export async function measureLargest(fleet: BenchCluster, { jobs }: Options): Promise<Result[]> {
  await fleet.growTo(Math.round(jobs * 7.5));
  const raw = await untilQuiet().then(() => rawDownload(fleet));
  const { seconds, peakMb, heldMb } = await untilQuiet().then(() => startOnce(fleet));
  const size = `${figure(fleet.pods)} pods (${figure(raw.megabytes, 'MB')} of JSON)`;
  return [
    headline(ratioRow(`Process start to every job judged, at ${size}`, 's', seconds, ['raw download', raw.seconds], 1.75)),
    headline(
      limitRow(
        `Peak server memory at ${figure(fleet.pods)} pods (${figure(heldMb, 'MB')} held)`,
        'MB',
        peakMb,
        deploymentLimitMb(),
      ),
    ),
  ];
}

interface Costs extends Start {
  jobs: number;
  pods: number;
  cpuMsPerChange: number;
}

async function costsAt(fleet: BenchCluster, jobs: number, { repeats, rate, churnSeconds }: Options): Promise<Costs> {
  await fleet.growTo(jobs);
  const start = await medianStart(fleet, repeats);
  say(
    `${figure(jobs)} jobs: ${figure(start.seconds, 's')}, peak ${figure(start.peakMb, 'MB')}, held ${figure(start.heldMb, 'MB')}`,
  );
  const cpuMsPerChange = await withServer(fleet, async (server) => {
    const viewer = await Viewer.open(server.url);
    const churn = new Churn(fleet, rate);
    await sleep(WARM_UP_SECONDS * 1000);
    const [countBefore, cpuBefore] = [churn.count, await server.cpuMs()];
    await churnFor(churnSeconds, churn);
    const cpuMs = (await server.cpuMs()) - cpuBefore;
    viewer.close();
    await churn.undo();
    return cpuMs / (churn.count - countBefore);
  });
  return { ...start, jobs, pods: fleet.pods, cpuMsPerChange };
}

/** Were the job judged for each change, a burst would cost as much as that many single changes. */
async function measureGiant(fleet: BenchCluster, size: number): Promise<Result> {
  const workers = (await fleet.addGiant(size)).map(({ pod, stored }) => stored(pendingStatus(pod)));
  const burst = workers.slice(-Math.round(size / 10));
  const row = await withServer(
    fleet,
    async (server) => {
      const viewer = await Viewer.open(server.url);
      let verdicts = 0;
      viewer.onJob = () => void verdicts++;
      const cpuMsFor = async (entries: Entry[]): Promise<number> => {
        const before = await server.cpuMs();
        verdicts = 0;
        await fleet.etcd.put(entries);
        await sleep(SETTLE_MS);
        if (verdicts === 0) throw new Error('A change to the large job did not reach the viewer.');
        return (await server.cpuMs()) - before;
      };
      const singles = workers.values();
      const single = median(await repeat(5, () => cpuMsFor([singles.next().value as Entry])));
      const together = await cpuMsFor(burst);
      viewer.close();
      const measure = `CPU for a burst of ${burst.length} changes to a job of ${figure(size)} pods (verdicts sent: ${verdicts})`;
      return ratioRow(measure, 'ms', together, ['the changes one by one', single * burst.length], 0.1);
    },
    { extraJobs: 1 },
  );
  await fleet.removeGiant();
  return row;
}
