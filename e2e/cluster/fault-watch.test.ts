import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { eventOn } from '../../lib/sandbox/objects';
import { inParallel } from '../../lib/sandbox/waiting';
import { waitFor } from '../support/cluster';
import { compactEtcd } from '../support/etcd';
import { GRACE_SECONDS, JOBS, NAMESPACE, outlastGrace, sceneForEachTest } from '../support/faults';

// So that later pages of a list come from etcd, and expire when it is compacted.
const scene = sceneForEachTest({ apiServerFlags: ['--feature-gates=ListFromCacheSnapshot=false'] });

const expired = (resource, isWatch) =>
  scene.proxy.requests.filter((request) => request.expired && request.resource === resource && request.isWatch === isWatch);

const workersWanted = (name) => scene.viewer.job(name)?.replicas.find(({ type }) => type === 'Worker').wanted;

test('a watch has expired (410), and objects were deleted in the gap', async () => {
  await scene.addJobs(JOBS);
  await scene.serve();
  scene.proxy.intercept = () => ({ status: 502 });
  scene.proxy.drop();
  await scene.changeEverything();
  // A new API server remembers no change from before its start.
  await scene.cluster.restartApiServer();

  scene.proxy.restore();
  await scene.expectEveryChange();
  expect(expired('pods', true)).not.toEqual([]);
});

test('a list expires (410) between its pages, and objects on the first page were deleted', async () => {
  await scene.addJobs(JOBS);
  let secondPage;
  const compacted = new Promise((resolve) => (secondPage = resolve)).then(async () => {
    await scene.changeEverything();
    await compactEtcd(scene.cluster);
  });
  scene.proxy.intercept = async ({ resource, query }) => {
    if (resource === 'pods' && Number(query.get('limit')) > 9) query.set('limit', '9');
    if (!query.has('continue')) return;
    secondPage();
    await compacted;
  };
  await scene.serve();
  await scene.expectEveryChange();
  expect(expired('pods', false)).toHaveLength(1);
});

test('429 is waited out for as long as Retry-After says', async () => {
  await scene.addJobs(JOBS);
  await scene.serve();
  scene.proxy.intercept = ({ resource }) => (resource === 'pods' ? { status: 429, retryAfterSeconds: 4 } : undefined);
  scene.proxy.drop('pods');
  const refusals = () => scene.proxy.requests.filter(({ status }) => status === 429);
  await waitFor('a refusal', () => refusals().length);
  await scene.changeEverything();
  await waitFor('three refusals', () => refusals().length >= 3);
  expect(scene.viewer.sync.state).toBe('stale');
  const [first, second, third] = refusals();
  expect(Math.min(second.at - first.at, third.at - second.at)).toBeGreaterThan(3900);

  scene.proxy.restore();
  await scene.expectEveryChange();
});

test.each(['pods', 'pytorchjobs'])('the watch of %s stalls while the others run', async (resource) => {
  await scene.addJobs(JOBS);
  await scene.serve();
  scene.proxy.stall(resource);
  await scene.changeEverything();
  await scene.untilSync('stale', 30_000);
  await outlastGrace();
  expect(scene.viewer.job('breaks').findings).toEqual([]);

  scene.proxy.restore();
  await scene.expectEveryChange();
});

test.each(['pods', 'pytorchjobs'])('the watch of %s fails while the others run', async (resource) => {
  await scene.addJobs([...JOBS, 'known']);
  await scene.breakJob('known');
  await scene.serve();
  await scene.viewer.until('the first finding', (viewer) => viewer.job('known')?.disagrees);
  scene.proxy.intercept = (request) => (request.resource === resource ? { status: 500 } : undefined);
  scene.proxy.drop(resource);
  await scene.untilSync('stale');
  await scene.changeEverything();
  await outlastGrace();
  expect(scene.viewer.sync).toMatchObject({ state: 'stale', problem: expect.stringContaining(resource) });
  expect(scene.viewer.job('breaks').findings).toEqual([]);
  expect(scene.viewer.job('known').disagrees).toBe(true);

  scene.proxy.restore();
  await scene.deleteJob('known');
  await scene.expectEveryChange();
});

test('a busy watch that lags is not taken for a current one', async () => {
  await scene.addJobs(['finishes', 'busy']);
  await scene.serve();
  scene.proxy.lag('pods', 9000);
  // What arrives from now on is old, and none of it is the end of the job.
  const keepBusy = async (ms) => {
    for (const until = Date.now() + ms; Date.now() < until; await sleep(200)) {
      await scene.cluster.patch('pods', NAMESPACE, 'busy-worker-0', { metadata: { labels: { beat: String(Date.now()) } } });
    }
  };
  await keepBusy(4000);
  await scene.finishJob('finishes');
  await keepBusy(9000);

  scene.proxy.restore();
  await scene.expectViewToEqualCheck();
  const shown = scene.viewer.events.flatMap(({ data, at }) => (data.updated ?? []).map((job) => ({ ...job, at })));
  const [halfSeen, allSeen] = [true, false].map((holdsGpus) =>
    shown.find(({ name, state, gpusHeld }) => name === 'finishes' && state === 'Succeeded' && gpusHeld > 0 === holdsGpus),
  );
  expect(allSeen.at - halfSeen.at, 'the lag must outlast the grace period').toBeGreaterThan(GRACE_SECONDS * 1000);
});

test('one watch stalls just as the other recovers', async () => {
  await scene.addJobs(['again']);
  await scene.serve();
  const replace = (workers) => scene.deleteJob('again').then(() => scene.addJobs(['again'], { workers }));
  const fail = (...resources) => {
    scene.proxy.intercept = ({ resource }) => (resources.includes(resource) ? { status: 500 } : undefined);
    resources.forEach((resource) => scene.proxy.drop(resource));
  };
  fail('pytorchjobs');
  await replace(3);
  await outlastGrace();
  expect(workersWanted('again'), 'the view must still have the first job').toBe(2);
  fail('pytorchjobs', 'pods');
  await replace(4);
  fail('pods');
  await scene.viewer.until('the third job, with the pods of the second', () => workersWanted('again') === 4);
  await scene.viewer.until('the jobs’ watch to recover', ({ sync }) => /watch on pods is/.test(sync.problem));
  await outlastGrace();

  scene.proxy.restore();
  await scene.expectViewToEqualCheck();
});

test('pods are no orphans while their jobs are slow to be listed', async () => {
  await scene.addJobs(JOBS);
  scene.proxy.stall('pytorchjobs');
  await scene.serve({ untilLive: false });
  await waitFor('the pods to be listed and watched', () =>
    scene.proxy.requests.some(({ resource, isWatch }) => resource === 'pods' && isWatch),
  );
  await outlastGrace();
  expect(scene.viewer.sync.state).not.toBe('live');
  expect([...scene.viewer.jobs.values()].filter(({ state }) => state === 'Deleted')).toEqual([]);

  scene.proxy.restore();
  await scene.changeEverything();
  await scene.expectEveryChange();
});

test('a job is replaced by another of its name while its watch is stalled', async () => {
  await scene.addJobs(['again']);
  await scene.serve();
  scene.proxy.stall('pytorchjobs');
  await scene.deleteJob('again');
  await scene.addJobs(['again'], { workers: 3 });
  await outlastGrace();
  expect(workersWanted('again'), 'the view must still have the old job').toBe(2);

  scene.proxy.restore();
  await scene.expectViewToEqualCheck();
  expect([...scene.viewer.jobs.values()]).toMatchObject([{ namespace: NAMESPACE, name: 'again', gpusHeld: 4 }]);
});

const watchSeconds = (resource) =>
  scene.proxy.requests.flatMap((one) =>
    one.isWatch && one.resource === resource ? Number(one.query.get('timeoutSeconds')) : [],
  );

test.each(['pytorchjobs', 'events', 'statefulsets'])(
  'a quiet watch on %s that stalls makes the view stale within 30 s',
  async (resource) => {
    await scene.addJobs(['stays']);
    await scene.serve();
    await waitFor('the watch', () => scene.proxy.requests.some((one) => one.isWatch && one.resource === resource && one.status));
    scene.proxy.stall(resource);
    await scene.untilSync('stale', 30_000);
    expect(scene.viewer.sync.problem).toContain(resource);
  },
);

test('a watch that is never answered makes the view stale', async () => {
  scene.proxy.intercept = ({ resource, isWatch }) => void (resource === 'pytorchjobs' && isWatch && scene.proxy.stall(resource));
  await scene.serve();
  await scene.untilSync('stale', 30_000);
  expect(scene.viewer.sync.problem).toMatch(/^The watch on pytorchjobs.kubeflow.org is behind/);
});

test.each([
  ['are not listed again', 0, 1],
  ['are listed again if too many came to hold them', 1001, 2],
])('after a gap in the watch on jobs, Events %s', async (_, others, lists) => {
  const { cluster, proxy } = scene;
  await scene.serve();
  // The gap must start after the first list of Events, which drops those about unknown objects.
  await scene.addJobs(['stays']);
  await waitFor('the watch on jobs to show progress', () => watchSeconds('pytorchjobs').length > 2);
  proxy.intercept = ({ resource }) => (resource === 'pytorchjobs' ? { status: 500 } : undefined);
  proxy.drop('pytorchjobs');
  await scene.untilSync('stale');
  await scene.addJobs(['comes']);
  const job = await cluster.get('pytorchjobs', NAMESPACE, 'comes');
  const warn = (object) =>
    cluster.admin.create(eventOn(object, { type: 'Warning', reason: 'InTheGap', message: '', source: 'test' }));
  await warn(job);
  const strangers = Array.from({ length: others }, (_, index) => ({
    ...job.metadata,
    name: `other-${index}`,
    uid: randomUUID(),
  }));
  await inParallel(strangers, (metadata) => warn({ ...job, metadata }));

  proxy.restore();
  const url = `${scene.server.url}api/jobs/${NAMESPACE}/pytorchjobs.kubeflow.org/comes`;
  await waitFor('the Event', async () => (await (await fetch(url)).text()).includes('InTheGap'));
  await scene.untilSync('live');
  const isFirstPage = ({ resource, isWatch, query }) =>
    resource === 'events' && !isWatch && query.get('limit') !== '1' && !query.has('continue');
  expect(proxy.requests.filter(isFirstPage)).toHaveLength(lists);
});
