// A job of four pods with one GPU each, over hours of made-up time, under the real sampler and tracker.
import { expect } from 'vitest';
import { objectsOf, sampled } from '@/lib/fleet/samples/sampler.fixture';
import { at, Run, START } from '@/lib/judge/diagnosis/run.fixture';
import { accountOf, usageOf } from './account';
import { liveViews } from './live-views';
import { RunTracker } from './run-tracker';

export const GPUS = 4;

const second = () => Math.floor((Date.now() - START) / 1000);

/** What the master prints: a step each `every` seconds from `from` to `until`, beginning with `step`. */
export const trains =
  (from, until, step = 1, every = 1, loss = () => 2) =>
  (now) =>
    now >= from && now <= until && (now - from) % every === 0
      ? `step ${step + (now - from) / every}/90000 loss=${loss(now)}\n`
      : '';

/** Stands in for the folder of records. */
function folderWith(runs, files) {
  const entries = [...runs].map(([uid, run]) => [
    uid,
    { fileName: uid, head: { uid, restsOn: [], usage: usageOf(accountOf(run)) } },
  ]);
  return {
    entries: new Map(entries),
    load: async () => {},
    read: async (uid) => ({ evidence: { run: runs.get(uid) } }),
    files: { read: async (name) => files.get(name), write: async (name, [bytes]) => void files.set(name, String(bytes)) },
  };
}

export function training(scripts, { annotations = {}, others = () => '', onOtherStream = undefined } = {}) {
  const { job, pods } = new Run({ annotations });
  const print = (name, now) =>
    (name.endsWith('master-0') ? scripts.map((script) => script(now)).join('') : '') + others(name, now);
  const site = sampled(objectsOf({ job, pods }), print, {
    printOther: onOtherStream && ((name, now) => (name.endsWith('master-0') ? onOtherStream(now) : '')),
  });
  const files = new Map();
  let made = 0;
  const world = {
    site,
    job,
    pods,
    until: site.until,
    start(runs = new Map()) {
      world.tracker = new RunTracker(site.board, folderWith(runs, files));
      void world.tracker.ready();
      world.views = liveViews(world.tracker);
      for (const id of site.board.rows.keys()) site.board.judgeAgain(id);
    },
    /** Returns what its records would hold. */
    async stop() {
      world.tracker.tick();
      const runs = [...world.tracker.runs.values()].map((run) => [run.uid, JSON.parse(JSON.stringify(run.current()))]);
      await world.tracker.close();
      return new Map(runs);
    },
    view(hidden = [], name = 'train') {
      const verdict = site.board.verdictOf({ namespace: 'ml', resource: 'pytorchjobs.kubeflow.org', name });
      return world.views(verdict, hidden);
    },
    incidents: (name = 'train') => world.tracker.runs.get(`ml/pytorchjobs.kubeflow.org/${name}`).usage().incidents,
    says(type) {
      job.status.conditions = [{ type, status: 'True', lastTransitionTime: at(second()) }];
      job.spec.runPolicy.suspend = type === 'Suspended';
      site.put(job);
    },
    change(places, change) {
      for (const place of places) {
        change(pods[place], pods[place].status.containerStatuses[0]);
        site.put(pods[place]);
      }
    },
    terminate: (places = [0, 1, 2, 3]) =>
      world.change(places, ({ metadata }) =>
        Object.assign(metadata, { deletionTimestamp: at(second() + 30), deletionGracePeriodSeconds: 30 }),
      ),
    remove(places = [0, 1, 2, 3]) {
      for (const place of places) site.remove(pods[place]);
    },
    create(places = [0, 1, 2, 3]) {
      const now = at(second());
      for (const place of places) {
        const pod = (pods[place] = new Run().pods[place]);
        Object.assign(pod.metadata, { uid: `new-${++made}`, creationTimestamp: now });
        pod.status.startTime = pod.status.containerStatuses[0].state.running.startedAt = now;
        site.newLog(pod.metadata.name);
        site.put(pod);
      }
    },
    exit: (places, exitCode, reason = 'Error') =>
      world.change(places, ({ status }, container) => {
        status.phase = exitCode === 0 ? 'Succeeded' : 'Failed';
        container.state = {
          terminated: { exitCode, reason, startedAt: container.state.running.startedAt, finishedAt: at(second()) },
        };
      }),
    /** As the kubelet does. */
    restartInPlace: (places, exitCode, reason = 'Error') =>
      world.change(places, ({ metadata }, container) => {
        container.lastState = {
          terminated: { exitCode, reason, startedAt: container.state.running.startedAt, finishedAt: at(second()) },
        };
        container.state = { running: { startedAt: at(second()) } };
        container.restartCount += 1;
        site.newLog(metadata.name);
      }),
  };
  world.start();
  return world;
}

/** In seconds of the whole job. What is not named must be nothing. */
export function expectUses({ gpuSeconds }, expected, within = 3) {
  const seconds = Object.entries(gpuSeconds).map(([use, value]) => {
    const wanted = expected[use] ?? 0;
    const [least, most] = Array.isArray(wanted) ? wanted : [wanted - (wanted && within), wanted + within];
    return [use, value / GPUS >= least && value / GPUS <= most ? expected[use] : value / GPUS];
  });
  expect(Object.fromEntries(seconds)).toEqual(expected);
}

/** What has come since the log was last read. */
export const LAST_MINUTE = [0, 65];

export async function restart(job, from) {
  await job.until(from);
  job.says('Suspended');
  job.terminate();
  await job.until(from + 30);
  job.remove();
  await job.until(from + 40);
  job.says('Running');
  job.create();
}
