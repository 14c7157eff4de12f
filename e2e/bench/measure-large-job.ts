// What a change to one job of thousands of pods costs.
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { jobUrl } from '../../lib/api/paths';
import { MINUTE, type Pod, type PodStatus } from '../../lib/sandbox/objects';
import { endedStatus } from '../../lib/sandbox/pod-status';
import { waitFor } from '../../lib/sandbox/waiting';
import type { Entry } from './etcd';
import type { BenchCluster, GiantWorker } from './cluster';
import { healthRow, watchHealth } from './health';
import { Viewer } from './listeners';
import type { Options } from './options';
import { figure, limitRow, median, ratioRow, repeat, type Result } from './report';
import { addAdmins, ADMIN, peopleCalled } from './rights';
import { headersOf, type Server, withServer } from './server';
import { BLANKS, pendingStatus } from './specimens';

const WARM_UPS = 3;
const CHANGES = 9;
const SETTLE_MS = 700;
const PEOPLE = 10;

const GIANT = jobUrl({ namespace: BLANKS.namespace, resource: 'pytorchjobs.kubeflow.org', name: 'giant' });

/** Reading logs in the background would add to the CPU time of whichever change it met. */
const GIANT_ALONE = { extraJobs: 1, args: ['--logs', 'off'] };

const sizeOf = ({ jobs }: Options): number => Math.round(jobs * 2.5);

/** The median CPU time of one change. `change` resolves once it has reached everyone. */
async function cpuMsPerChange(server: Server, change: () => Promise<unknown>): Promise<number> {
  const times = await repeat(WARM_UPS + CHANGES, async () => {
    const before = await server.cpuMs();
    await change();
    await sleep(SETTLE_MS);
    return (await server.cpuMs()) - before;
  });
  return median(times.slice(WARM_UPS));
}

function untilTouched(viewer: Viewer): Promise<unknown> {
  let isTouched = false;
  viewer.onTouched = () => (isTouched = true);
  return waitFor('word of the change', () => isTouched);
}

/** Each person does as the page does: they keep the list's stream open, and the job's own. */
export async function measureOpenJob(fleet: BenchCluster, options: Options): Promise<Result[]> {
  const workers = (await fleet.addGiant(sizeOf(options))).values();
  const people = peopleCalled('person', PEOPLE);
  await addAdmins(fleet, people);
  const load = `a change to a job of ${figure(sizeOf(options))} pods that ${PEOPLE} people have open`;
  const measure = async (server: Server): Promise<Result[]> => {
    const lists = await Promise.all(people.map((person) => Viewer.open(server.url, person)));
    const views = await Promise.all(people.map((person) => Viewer.openJob(server.url + GIANT, person)));
    const change = async (): Promise<void> => {
      const { pod, stored } = workers.next().value as GiantWorker;
      for (const viewer of [...lists, ...views]) viewer.reset();
      await fleet.etcd.put([stored(pendingStatus(pod))]);
      const isShown = ({ job }: Viewer): boolean => job?.pods.find(({ name }) => name === pod.metadata.name)?.phase === 'Pending';
      await waitFor('the change to reach everyone', () => views.every(isShown));
    };
    const cpuMs = await cpuMsPerChange(server, change);
    const bytes = Math.max(...views.map(({ plainBytes }, index) => plainBytes + (lists[index]?.plainBytes ?? NaN)));
    const stopProbing = watchHealth(server.url);
    await cpuMsPerChange(server, change);
    const healthMs = await stopProbing();

    const whole = await (await fetch(server.url + GIANT, { headers: headersOf(ADMIN) })).text();
    if (!views.every(({ job }) => isDeepStrictEqual(job, JSON.parse(whole))))
      throw new Error('The deltas do not add up to the job.');
    for (const viewer of [...lists, ...views]) viewer.close();
    return [
      limitRow(`CPU for ${load}`, 'ms', cpuMs, 25),
      limitRow(
        `Bytes to each person, unpacked, for ${load}`,
        'kB',
        bytes / 1000,
        20,
        `the whole job: ${figure(whole.length / 1000, 'kB')}`,
      ),
      healthRow(`under ${load}`, healthMs),
    ];
  };
  return withServer(fleet, measure, { ...GIANT_ALONE, admin: ADMIN });
}

/** The pods of the large job are all on one node. With the Node there, they hold more GPUs than it has. */
export async function measureOneNode(fleet: BenchCluster, options: Options): Promise<Result[]> {
  const metadata = { name: BLANKS.node };
  const gpus = { 'nvidia.com/gpu': '1' };
  await fleet.plane.admin.create({ apiVersion: 'v1', kind: 'Node', metadata, status: { capacity: gpus, allocatable: gpus } });
  const sizes = [sizeOf(options) / 5, sizeOf(options)].map(Math.round);
  const costs: number[] = [];
  for (const size of sizes) {
    await fleet.addGiant(size);
    costs.push((1000 * (await withServer(fleet, (server) => server.cpuMs(), GIANT_ALONE))) / size);
    await fleet.removeGiant();
  }
  const [few = NaN, many = NaN] = costs;
  const measure = `CPU of the start, per pod, with ${figure(sizeOf(options))} pods on one node`;
  return [ratioRow(measure, 'µs', many, [`${figure(sizes[0] ?? NaN)} pods`, few], 1.1)];
}

const ENDS: Record<string, (pod: Pod) => PodStatus> = {
  Failed: (pod) => endedStatus(pod, { exitCode: 1, at: Date.now() - 10 * MINUTE }),
  // The kubelet leaves no container's end to date it by.
  Evicted: (pod) => ({
    phase: 'Failed',
    reason: 'Evicted',
    message: 'The node was low on memory.',
    startTime: pod.status?.startTime,
  }),
};

/** Every pod has an Event of its own, as after a real eviction. */
export async function measureEvicted(fleet: BenchCluster, options: Options): Promise<Result[]> {
  const costs: number[] = [];
  for (const [reason, statusOf] of Object.entries(ENDS)) {
    const workers = await fleet.addGiant(sizeOf(options));
    await fleet.etcd.load(
      workers.flatMap(({ pod, stored, event }): Entry[] => [stored(statusOf(pod)), event(reason, 'It ended.')]),
    );
    const costOf = async (server: Server): Promise<number> => {
      const viewer = await Viewer.open(server.url);
      const { event } = workers[0] as GiantWorker;
      const cpuMs = await cpuMsPerChange(server, () =>
        Promise.all([untilTouched(viewer), fleet.etcd.put([event('Noticed', 'Once more.')])]),
      );
      viewer.close();
      return cpuMs;
    };
    costs.push(await withServer(fleet, costOf, GIANT_ALONE));
    await fleet.removeGiant();
  }
  const [failed = NaN, evicted = NaN] = costs;
  return [
    ratioRow(`CPU for an Event on a job of ${figure(sizeOf(options))} evicted pods`, 'ms', evicted, ['failed pods', failed], 1.5),
  ];
}
