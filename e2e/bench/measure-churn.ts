import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { AuditLog } from '../support/audit';
import { Arrivals, Churn, churnFor } from './churn';
import type { BenchCluster } from './cluster';
import { healthRow, watchHealth } from './health';
import { openRawWatch, openViewers, type Viewer } from './listeners';
import type { Options } from './options';
import { delayRow, figure, headline, limitRow, median, percentile, ratioRow, type Result, say } from './report';
import { type Server, withServer } from './server';

const SETTLE_MS = 3000;
const LATEST_MS = 15_000;
const FLOOD_FACTOR = 5;
/** A wait of 5 s to be judged, and of 10 s for a heartbeat. */
const MOST_LATE_WHILE_LIVE_MS = 15_000;
/** A delay under a lighter load than was asked for meets no target. */
const LEAST_SHARE_OF_RATE = 0.95;

/** How late the changes reach the viewers, and whether the server answers meanwhile. */
async function underChurn(
  fleet: BenchCluster,
  server: Server,
  viewers: Viewer[],
  { rate, churnSeconds, limitMs }: Pick<Options, 'rate' | 'churnSeconds'> & { limitMs: number },
): Promise<{ rows: Result[]; watchBytes: number }> {
  const raw = new Arrivals();
  const watch = await openRawWatch(fleet, (job, state) => raw.note(churn, job, state));
  const arrivals = viewers.map((viewer) => {
    const own = new Arrivals();
    viewer.reset();
    viewer.onJob = (job, state) => own.note(churn, job, state, viewer.liveAt);
    return own;
  });
  const stopProbing = watchHealth(server.url);
  const cpuBefore = await server.cpuMs();
  const churn = new Churn(fleet, rate);
  await churnFor(churnSeconds, churn);
  const cpuShare = ((await server.cpuMs()) - cpuBefore) / 1000 / churn.seconds;
  const deadline = performance.now() + LATEST_MS;
  while ([raw, ...arrivals].some(({ delays }) => delays.length < churn.count) && performance.now() < deadline) await sleep(100);
  const healthMs = await stopProbing();
  watch.close();
  for (const viewer of viewers) viewer.close();
  await churn.undo();

  const delays = arrivals.flatMap((own) => own.delaysOf(churn.count));
  const [ours, theirs] = [percentile(delays, 0.99), percentile(raw.delaysOf(churn.count), 0.99)];
  say(
    `median delay ${figure(median(delays), 'ms')}; the server took ${figure(cpuShare)} cores and peaked at ${figure(server.peakMb(), 'MB')}`,
  );
  const load = `at ${figure(churn.count / churn.seconds)} a second with ${viewers.length} viewers`;
  const delay = delayRow(`A pod's change to a viewer, p99, ${load}`, ours, theirs, limitMs);
  const lateWhileLive = Math.max(...arrivals.map(({ longestWhileLive }) => longestWhileLive));
  const rows = [
    headline({ ...delay, met: delay.met && churn.count / churn.seconds >= rate * LEAST_SHARE_OF_RATE }),
    limitRow(
      `The longest that a change was missing from rows called live, ${load}`,
      'ms',
      lateWhileLive,
      MOST_LATE_WHILE_LIVE_MS,
    ),
    limitRow(
      `Viewers who were not live throughout, ${load}`,
      '',
      viewers.filter(({ lapses, wasLate }) => wasLate || lapses.length > 0).length,
      0,
    ),
    healthRow(load, healthMs),
  ];
  return { rows, watchBytes: watch.bytes };
}

export function measureFlood(fleet: BenchCluster, options: Options): Promise<Result[]> {
  return withServer(fleet, async (server) => {
    const viewers = await openViewers(server.url, options.viewers);
    await sleep(SETTLE_MS);
    return (await underChurn(fleet, server, viewers, { ...options, rate: FLOOD_FACTOR * options.rate, limitMs: 500 })).rows;
  });
}

export function measureChurn(fleet: BenchCluster, options: Options): Promise<Result[]> {
  return withServer(fleet, async (server) => {
    // With the stream's defaults, as a script has it.
    const viewers = await openViewers(server.url, options.viewers, '');
    await sleep(SETTLE_MS);

    const silent = new Churn(fleet, options.rate, 'annotated');
    await churnFor(Math.min(5, options.churnSeconds), silent);
    await silent.undo();
    await sleep(SETTLE_MS);
    const silentBytes = Math.max(...viewers.map(({ newsBytes }) => newsBytes));

    const { rows, watchBytes } = await underChurn(fleet, server, viewers, { ...options, limitMs: 250 });
    const perViewer = (key: 'bytes' | 'plainBytes'): number => median(viewers.map((viewer) => viewer[key])) / 1000;
    const unpacked = `${figure(perViewer('plainBytes'), 'kB')} unpacked`;
    return [
      ...rows,
      ratioRow(
        `Bytes to a viewer, when every change shows (${unpacked})`,
        'kB',
        perViewer('bytes'),
        ['raw watch', watchBytes / 1000],
        0.1,
      ),
      limitRow(
        `Bytes to a viewer, heartbeats aside, for ${figure(silent.count)} changes that alter nothing shown`,
        'B',
        silentBytes,
        0,
      ),
    ];
  });
}

export async function measureUpstream(fleet: BenchCluster, { viewers }: Options): Promise<Result[]> {
  const one = await upstreamOf(fleet, 1);
  const many = await upstreamOf(fleet, viewers);
  const told = ({ lists, watches }: typeof one): string => `${watches} watches, ${lists} lists`;
  const met = one.watches > 0 && told(one) === told(many);
  return [
    {
      measure: `Upstream requests with ${viewers} viewers`,
      ours: told(many),
      against: `1 viewer: ${told(one)}`,
      result: '',
      target: 'the same',
      met,
    },
  ];
}

/** By the API server's own account: the lists in its audit log, and its gauge of open watches. */
async function upstreamOf(fleet: BenchCluster, count: number): Promise<{ lists: number; watches: number }> {
  const openWatches = async (): Promise<number> => {
    await sleep(SETTLE_MS);
    const metrics = await text(await fleet.plane.admin.open('GET', '/metrics'));
    const gauges = metrics.matchAll(/^apiserver_longrunning_requests\{.*verb="WATCH".*\} (\d+)$/gm);
    return [...gauges].reduce((sum, [, value]) => sum + Number(value), 0);
  };
  const ownWatches = await openWatches();
  const audit = new AuditLog(fleet.plane.auditLog);
  audit.clear();
  return withServer(fleet, async (server) => {
    const viewers = await openViewers(server.url, count);
    const watches = (await openWatches()) - ownWatches;
    // A later page belongs to the list that it continues.
    const lists = audit.requests().filter(({ verb, uri }) => verb === 'list' && !uri.includes('continue=')).length;
    for (const viewer of viewers) viewer.close();
    return { lists, watches };
  });
}
