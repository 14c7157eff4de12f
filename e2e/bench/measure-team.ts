// Many different people on one server, with --auth header.
import { setTimeout as sleep } from 'node:timers/promises';
import { inParallel, waitFor } from '../../lib/sandbox/waiting';
import { Arrivals, Churn, churnFor } from './churn';
import { type BenchCluster, jobName } from './cluster';
import { healthRow, watchHealth } from './health';
import { openRawWatch, Viewer } from './listeners';
import type { Options } from './options';
import { delayRow, figure, headline, limitRow, median, percentile, ratioRow, type Result, say } from './report';
import { addAdmins, addMember, ADMIN, peopleCalled } from './rights';
import { deploymentLimitMb, withServer, type Server } from './server';

const SETTLE_MS = 10_000;
const LATEST_MS = 15_000;
const ADMINS = 30;

/** Each person has two namespaces, and all connect at once, as after a restart. */
export async function measureTeam(fleet: BenchCluster, { jobs, people: count, rate, churnSeconds }: Options): Promise<Result[]> {
  await fleet.growTo(jobs);
  const indexes = Array.from({ length: jobs }, (_, index) => index);
  const people = peopleCalled('person', count).map((name, turn) => {
    const own = [turn, turn + 1 + (turn % 7)].map((index) => fleet.namespaces[index % fleet.namespaces.length] ?? '');
    return { name, own, jobs: indexes.filter((index) => own.includes(fleet.namespaceOf(index))).map(jobName) };
  });
  await addAdmins(fleet);
  await inParallel(people, ({ name, own }) => Promise.all(own.map((namespace) => addMember(fleet, name, namespace))));

  const measure = async (server: Server): Promise<Result[]> => {
    const stopFirstProbe = watchHealth(server.url);
    const [openedAt, cpuAtOpen] = [performance.now(), await server.cpuMs()];
    const team = await Promise.all(
      people.map(async (person) => ({
        ...person,
        viewer: await Viewer.open(server.url, person.name),
        arrivals: new Arrivals(),
      })),
    );
    const openSeconds = (performance.now() - openedAt) / 1000;
    say(
      `all were live after ${figure(openSeconds, 's')}, and ${figure(((await server.cpuMs()) - cpuAtOpen) / 1000, 's')} of the server's CPU`,
    );
    await sleep(SETTLE_MS);
    const connectingMs = await stopFirstProbe();

    const stopProbing = watchHealth(server.url);
    const raw = new Arrivals();
    const watch = await openRawWatch(fleet, (job, state) => raw.note(churn, job, state));
    for (const { viewer, arrivals } of team) viewer.onJob = (job, state) => arrivals.note(churn, job, state);
    const cpuBefore = await server.cpuMs();
    const churn = new Churn(fleet, rate);
    await churnFor(churnSeconds, churn);
    const cpuShare = ((await server.cpuMs()) - cpuBefore) / 1000 / churn.seconds;
    const expected = (own: string[]): number => own.reduce((sum, job) => sum + (churn.changes.get(job)?.length ?? 0), 0);
    const isBehind = (): boolean =>
      raw.delays.length < churn.count || team.some(({ arrivals, jobs: own }) => arrivals.delays.length < expected(own));
    for (const deadline = performance.now() + LATEST_MS; isBehind() && performance.now() < deadline;) await sleep(100);
    const healthMs = await stopProbing();
    watch.close();
    for (const { viewer } of team) viewer.close();

    const delays = team.flatMap(({ arrivals, jobs: own }) => arrivals.delaysOf(expected(own)));
    say(`median delay ${figure(median(delays), 'ms')}; the server took ${figure(cpuShare)} cores`);
    const wrong = team.filter(
      ({ viewer: { sync, lapses, wasLate, ids }, jobs: own }) =>
        sync?.state !== 'live' ||
        lapses.length > 0 ||
        wasLate ||
        ids.size !== own.length ||
        [...ids].some((id) => !own.includes(id.split('/')[2] ?? '')),
    );
    for (const problem of new Set(team.flatMap(({ viewer }) => viewer.lapses))) say(`some were told: ${problem}`);
    const who = `${figure(count)} different people`;
    return [
      limitRow(
        `Of ${who} on ${fleet.namespaces.length} namespaces, those not live throughout with exactly their own jobs`,
        '',
        wrong.length,
        0,
        `all live after ${figure(openSeconds, 's')}`,
      ),
      headline(
        delayRow(
          `A pod's change to a person, p99, at ${figure(churn.count / churn.seconds)} a second with ${who}`,
          percentile(delays, 0.99),
          percentile(raw.delaysOf(churn.count), 0.99),
          300,
        ),
      ),
      healthRow(`while ${who} connect at once`, connectingMs),
      healthRow(`under changes with ${who}`, healthMs),
      headline(limitRow(`Peak server memory with ${who}`, 'MB', server.peakMb(), deploymentLimitMb())),
    ];
  };
  return withServer(fleet, measure, { admin: ADMIN, args: ['--max-streams', String(count)] });
}

export async function measureAdmins(fleet: BenchCluster, { jobs, idleSeconds }: Options): Promise<Result[]> {
  const finished = jobs * 5;
  const admins = peopleCalled('admin', ADMINS);
  await fleet.addFinished(finished);
  await addAdmins(fleet, admins);
  let connected = 0;
  const costOf = (people: string[]): Promise<{ cpuMs: number; heldMb: number }> =>
    withServer(
      fleet,
      async (server) => {
        const cpuAtOpen = await server.cpuMs();
        const viewers = await Promise.all(people.map((person) => Viewer.open(server.url, person)));
        const openCpuMs = (await server.cpuMs()) - cpuAtOpen;
        // Both idle over the same seconds, so that whatever else the machine does falls on both.
        connected++;
        await waitFor('the other server', () => connected === 2);
        // The collection also keeps the garbage of the start out of the idle time.
        const heldMb = await sleep(SETTLE_MS).then(() => server.heldMb());
        const cpuBefore = await sleep(SETTLE_MS).then(() => server.cpuMs());
        const cpuMs = (await sleep(idleSeconds * 1000).then(() => server.cpuMs())) - cpuBefore;
        for (const viewer of viewers) viewer.close();
        for (const { ids, lapses } of viewers) {
          if (lapses.length > 0) throw new Error(`An administrator was stale: ${lapses[0]}`);
          if (ids.size !== finished) throw new Error(`An administrator saw ${ids.size} jobs of ${finished}.`);
        }
        say(`${people.length} connected for ${figure(openCpuMs, 'ms')} of CPU; the peak was ${figure(server.peakMb(), 'MB')}`);
        return { cpuMs, heldMb };
      },
      { admin: ADMIN, extraJobs: finished },
    );
  const [one, all] = await Promise.all([costOf(admins.slice(0, 1)), costOf(admins)]);
  const who = `${ADMINS} idle administrators and ${figure(finished)} finished jobs`;
  return [
    ratioRow(`CPU in ${idleSeconds} s with ${who}`, 'ms', all.cpuMs, ['one', one.cpuMs], 1.5),
    ratioRow(`Memory held with ${who}`, 'MB', all.heldMb, ['one', one.heldMb], 1.5),
  ];
}
