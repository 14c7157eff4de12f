import { expect, test } from 'vitest';
import { waitFor } from '../support/cluster';
import { NAMESPACE, sceneForEachTest } from '../support/faults';

const scene = sceneForEachTest({ audit: true });

const urlOf = (action, server) => `${server.url}api/jobs/${NAMESPACE}/pytorchjobs.kubeflow.org/job/actions/${action}`;
const plan = async (action, server = scene.server) => (await fetch(urlOf(action, server))).json();
async function run(action, { id, confirmationId }, server = scene.server) {
  const headers = { 'content-type': 'application/json', origin: new URL(server.url).origin };
  const response = await fetch(urlOf(action, server), {
    method: 'POST',
    headers,
    body: JSON.stringify({ planId: id, confirmationId }),
  });
  return { status: response.status, ...(await response.json()) };
}
const writesTo = (resource) => scene.cluster.audit.writes().filter((write) => write.resource === resource && write.code < 300);

/** On no node, so that a deleted pod goes at once without a kubelet. */
async function addBrokenJob(workers = 2) {
  await scene.addJobs(['job'], { workers, nodeOf: () => '' });
  await scene.breakJob('job');
  scene.trueFindings.add('job: pods-outlive-job');
  scene.cluster.audit.clear();
}

test('Trainwatch is killed midway through a Clean Up, and running it again finishes the work', async () => {
  await addBrokenJob(12);
  await scene.recordSuccess('job');
  await scene.serve();
  let deletions = 0;
  scene.proxy.intercept = ({ method, resource }) =>
    method === 'DELETE' && resource === 'pods' && ++deletions > 5 ? new Promise(() => {}) : undefined;
  const interrupted = run('clean-up', await plan('clean-up')).catch(() => 'no answer');
  await waitFor('five pods to go', async () => (await scene.cluster.podNames(NAMESPACE)).length === 8);
  await scene.server.kill();
  expect(await interrupted).toBe('no answer');

  scene.proxy.restore();
  await scene.serve();
  const rest = await plan('clean-up');
  expect(rest.pods).toHaveLength(7);
  expect(await run('clean-up', rest)).toMatchObject({ status: 200, outcome: 'done' });
  expect(await scene.cluster.podNames(NAMESPACE)).toEqual(['job-master-0']);
  expect(writesTo('pods')).toHaveLength(12);
  await scene.expectViewToEqualCheck();
});

test('two people act on one job at once: one write', async () => {
  await addBrokenJob();
  await scene.serve();
  const confirmed = await plan('complete');
  const results = await Promise.all(['one', 'two'].map((confirmationId) => run('complete', { ...confirmed, confirmationId })));
  expect(results.map(({ status }) => status).sort()).toEqual([200, 409]);
  expect(writesTo('pytorchjobs.kubeflow.org')).toHaveLength(1);
  await scene.expectViewToEqualCheck();
});

test('they do so on two replicas that have both read the job: one write', async () => {
  await addBrokenJob();
  const replicas = [await scene.serve(), await scene.serve()];
  const confirmed = await plan('complete');
  const patches = () => scene.proxy.requests.filter(({ method }) => method === 'PATCH');
  scene.proxy.intercept = async ({ method }) =>
    void (method === 'PATCH' && (await waitFor('both writes', () => patches().length >= 2)));
  const results = await Promise.all(replicas.map((server) => run('complete', confirmed, server)));
  expect(results.filter(({ outcome }) => outcome === 'done')).toHaveLength(1);
  expect(writesTo('pytorchjobs.kubeflow.org')).toHaveLength(1);
  await scene.expectViewToEqualCheck();
});

test.each([
  ['nothing', () => true],
  ['no pod', ({ resource }) => resource === 'pods'],
])('an action is refused while the data is stale and %s can be read again', async (_, fails) => {
  await addBrokenJob();
  await scene.serve();
  const confirmed = await plan('complete');
  scene.proxy.intercept = (request) => (request.method === 'GET' && fails(request) ? { status: 503 } : undefined);
  scene.proxy.drop();
  await scene.untilSync('stale');
  expect(await run('complete', confirmed)).toMatchObject({
    status: 503,
    error: { message: expect.stringContaining('API server answered 503') },
  });
  expect(scene.cluster.audit.writes()).toEqual([]);

  scene.proxy.restore();
  expect(await run('complete', confirmed)).toMatchObject({ status: 200, outcome: 'done' });
  await scene.expectViewToEqualCheck();
});

test('a Clean Up deletes nothing when only the stale view says that the job is finished', async () => {
  await addBrokenJob();
  await scene.recordSuccess('job');
  await scene.serve();
  const confirmed = await plan('clean-up');
  expect(confirmed.pods).toHaveLength(2);
  scene.proxy.intercept = ({ isWatch, query }) =>
    isWatch || (query.has('limit') && !query.has('labelSelector') && !query.has('fieldSelector')) ? { status: 503 } : undefined;
  scene.proxy.drop();
  await scene.deleteJob('job');
  await scene.addJobs(['job']);

  expect([409, 422, 503]).toContain((await run('clean-up', confirmed)).status);
  expect(scene.cluster.audit.writes()).toEqual([]);
  scene.proxy.restore();
  await scene.expectViewToEqualCheck();
});
