// What it costs that the same jobs are in ten clusters and not in one.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Binaries } from '../../lib/sandbox/binaries';
import { Churn } from './churn';
import { type ClusterGroup, withClusters } from './cluster-group';
import { Viewer } from './listeners';
import type { Options } from './options';
import { untilQuiet } from './quiet';
import { figure, ratioRow, type Result } from './report';
import { type Server, withServer } from './server';

const CLUSTERS = 10;
const TARGET = 1.25;
/** Longer than a watch lasts, so that the first renewals and what the start left to do are not counted. */
const SETTLE_SECONDS = 20;
const WARM_UP_SECONDS = 10;
const LATEST_MS = 3000;

interface Costs {
  startMs: number;
  idleMs: number;
  churnMs: number;
  /** From the start of the process to the end of the changes. */
  wholeMs: number;
  heldMb: number;
}

/** Each cluster has a budget for logs, so ten would read more of them than one. */
function serving<T>(group: ClusterGroup, work: (server: Server) => Promise<T>): Promise<T> {
  return withServer(group, work, { args: [...group.flags, '--logs', 'off'], pollMs: 250 });
}

async function cpuMsIn(server: Server, seconds: number): Promise<number> {
  const before = await server.cpuMs();
  await sleep(seconds * 1000);
  return (await server.cpuMs()) - before;
}

/** The clusters take turns, so that the changes come as evenly as they do from one. */
async function startChurn({ members }: ClusterGroup, rate: number): Promise<Churn[]> {
  const churns: Churn[] = [];
  for (const member of members) {
    churns.push(new Churn(member, rate / members.length));
    await sleep(1000 / rate);
  }
  return churns;
}

interface Running {
  group: ClusterGroup;
  server: Server;
  viewer: Viewer;
  startMs: number;
}

async function running<T>(group: ClusterGroup, work: (running: Running) => Promise<T>): Promise<T> {
  await untilQuiet();
  return serving(group, async (server) => {
    const startMs = await server.cpuMs();
    await (await fetch(server.url)).arrayBuffer();
    const viewer = await Viewer.open(server.url);
    return work({ group, server, viewer, startMs }).finally(() => viewer.close());
  });
}

async function underChurn(
  { group, server, viewer }: Running,
  { churnSeconds, rate }: Options,
): Promise<{ warmUpMs: number; churnMs: number }> {
  let seen = 0;
  viewer.onJob = () => void seen++;
  const churns = await startChurn(group, rate);
  const warmUpMs = await cpuMsIn(server, WARM_UP_SECONDS);
  const churnMs = await cpuMsIn(server, churnSeconds);
  await Promise.all(churns.map((churn) => churn.stop()));
  await sleep(LATEST_MS);
  const arrived = seen;
  await Churn.endAll();
  const made = churns.reduce((sum, { count }) => sum + count, 0);
  if (viewer.lapses.length > 0) throw new Error(`The server was stale: ${viewer.lapses[0]}`);
  if (arrived < made * 0.9)
    throw new Error(`Of ${made} changes, only ${arrived} reached the viewer in time. Try a lower --rate.`);
  return { warmUpMs, churnMs };
}

/** The servers start and take their changes in turn. They idle over the same seconds. */
async function costsOf(servers: Running[], options: Options): Promise<Costs[]> {
  const idled = await Promise.all(
    servers.map(async (own) => ({
      own,
      settleMs: await cpuMsIn(own.server, SETTLE_SECONDS),
      idleMs: await cpuMsIn(own.server, options.idleSeconds),
    })),
  );
  const costs: Costs[] = [];
  for (const { own, settleMs, idleMs } of idled) {
    const { startMs, server } = own;
    const { warmUpMs, churnMs } = await underChurn(own, options);
    const wholeMs = startMs + settleMs + idleMs + warmUpMs + churnMs;
    costs.push({ startMs, idleMs, churnMs, wholeMs, heldMb: await server.heldMb() });
    await server.stop();
  }
  return costs;
}

async function compare(many: ClusterGroup, one: ClusterGroup, options: Options): Promise<Result[]> {
  await many.growTo(options.jobs);
  await one.growTo(many.jobs);
  const [ofOne, ofMany] = (await running(one, (first) => running(many, (second) => costsOf([first, second], options)))) as [
    Costs,
    Costs,
  ];
  const row = (what: string, unit: string, cost: keyof Costs): Result => {
    const measure = `${CLUSTERS} clusters of ${figure(many.pods / CLUSTERS)} pods: ${what}`;
    return ratioRow(measure, unit, ofMany[cost], [`one of ${figure(one.pods)}`, ofOne[cost]], TARGET);
  };
  return [
    row('CPU of the whole run', 'ms', 'wholeMs'),
    row('CPU of the start', 'ms', 'startMs'),
    row(`CPU in ${options.idleSeconds} idle seconds`, 'ms', 'idleMs'),
    row(`CPU in ${options.churnSeconds} s of ${options.rate} changes a second`, 'ms', 'churnMs'),
    row('memory held', 'MB', 'heldMb'),
  ];
}

export function measureClusters(binaries: Binaries, options: Options): Promise<Result[]> {
  return withClusters(binaries, CLUSTERS, (many) => withClusters(binaries, 1, (one) => compare(many, one, options)));
}
