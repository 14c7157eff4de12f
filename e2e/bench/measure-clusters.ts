// What it costs that the same jobs are in ten clusters and not in one.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Binaries } from '../../lib/sandbox/binaries';
import { Churn } from './churn';
import { type ClusterGroup, withClusters } from './cluster-group';
import { Viewer } from './listeners';
import type { Options } from './options';
import { untilQuiet } from './quiet';
import { figure, median, ratioRow, repeat, type Result, say } from './report';
import { type Server, withServer } from './server';

const CLUSTERS = 10;
const TARGET = 1.25;
/** Longer than a watch lasts, so that the first renewals and what the start left to do are not counted. */
const SETTLE_MS = 20_000;
const WARM_UP_MS = 10_000;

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

function costsOf(group: ClusterGroup, { idleSeconds, churnSeconds, rate }: Options): Promise<Costs> {
  return serving(group, async (server) => {
    const startMs = await server.cpuMs();
    await (await fetch(server.url)).arrayBuffer();
    const viewer = await Viewer.open(server.url);
    await sleep(SETTLE_MS);
    const idleMs = await cpuMsIn(server, idleSeconds);

    let seen = 0;
    viewer.onJob = () => void seen++;
    const churns = await startChurn(group, rate);
    await sleep(WARM_UP_MS);
    const churnMs = await cpuMsIn(server, churnSeconds);
    const wholeMs = await server.cpuMs();
    await Promise.all(churns.map((churn) => churn.stop()));
    for (const churn of churns) await churn.undo();
    viewer.close();

    const costs = { startMs, idleMs, churnMs, wholeMs, heldMb: await server.heldMb() };
    const told = Object.entries(costs).map(([name, value]) => `${name} ${figure(value)}`);
    say(`${group.members.length} × ${figure(group.pods / group.members.length)} pods: ${told.join(', ')}`);
    const made = churns.reduce((sum, { count }) => sum + count, 0);
    if (viewer.lapses.length > 0) throw new Error(`The server was stale: ${viewer.lapses[0]}`);
    if (seen < made * 0.9) throw new Error(`Of ${made} changes, only ${seen} reached the viewer in time. Try a lower --rate.`);
    return costs;
  });
}

async function compare(many: ClusterGroup, one: ClusterGroup, options: Options): Promise<Result[]> {
  await many.growTo(options.jobs);
  await one.growTo(many.jobs);
  // In turns, so that a slow stretch of the machine falls on both.
  const rounds = await repeat(options.repeats, async () => ({
    one: await untilQuiet().then(() => costsOf(one, options)),
    many: await untilQuiet().then(() => costsOf(many, options)),
  }));
  const row = (what: string, unit: string, cost: keyof Costs): Result => {
    const of = (who: 'one' | 'many'): number => median(rounds.map((round) => round[who][cost]));
    const measure = `${CLUSTERS} clusters of ${figure(many.pods / CLUSTERS)} pods: ${what}`;
    return ratioRow(measure, unit, of('many'), [`one of ${figure(one.pods)}`, of('one')], TARGET);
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
