import { expect, test } from 'vitest';
import { NAMESPACE, outlastGrace, sceneForEachTest } from '../support/faults';

const scene = sceneForEachTest();

const planToComplete = async () =>
  (await fetch(`${scene.server.url}api/jobs/${NAMESPACE}/mpijobs.kubeflow.org/nmt-large/actions/complete`)).json();

test('a CRD is installed, upgraded and removed while Trainwatch runs', async () => {
  const { cluster } = scene;
  await scene.addJobs(['stays']);
  await scene.serve();

  await cluster.installCrds(['mpijobs'], { mpi: 'legacy' });
  scene.trueFindings.add('nmt-large: completion-not-recorded');
  await cluster.loadCase('mpijob-launcher-done-job-running', { namespace: NAMESPACE });
  await scene.viewer.until('the new kind', (viewer) => viewer.job('nmt-large')?.disagrees);
  await scene.expectViewToEqualCheck();
  expect((await planToComplete()).steps[0].command).not.toContain('subresource');

  // The version that was being watched goes, and the other gains a status subresource.
  const { spec } = await cluster.get('customresourcedefinitions', undefined, 'mpijobs.kubeflow.org');
  const versions = spec.versions.map((version) => ({
    ...version,
    served: version.name === 'v1alpha2',
    subresources: { status: {} },
  }));
  await cluster.patch('customresourcedefinitions', undefined, 'mpijobs.kubeflow.org', { spec: { versions } });
  await scene.viewer.until('the other version', (viewer) => viewer.job('nmt-large')?.apiVersion === 'kubeflow.org/v1alpha2');
  await scene.expectViewToEqualCheck();
  expect((await planToComplete()).steps[0].command).toContain('subresource');

  // With no garbage collector running, the test removes what the job owned.
  await scene.deletePods('mpi_job_name=nmt-large');
  await cluster.delete('jobs.batch', NAMESPACE, 'nmt-large-launcher');
  await cluster.delete('statefulsets', NAMESPACE, 'nmt-large-worker');
  await cluster.removeCrd('mpijobs.kubeflow.org');
  await outlastGrace();
  await scene.expectViewToEqualCheck();
  expect([...scene.viewer.jobs.values()].map(({ name }) => name)).toEqual(['stays']);
});

test('kinds and their status subresources are found without aggregated discovery, as before Kubernetes 1.27', async () => {
  scene.proxy.intercept = ({ resource, headers }) => {
    if (!resource) headers.accept = 'application/json';
  };
  await scene.addJobs(['breaks']);
  await scene.breakJob('breaks');
  await scene.serve();
  await scene.viewer.until('the finding', (viewer) => viewer.job('breaks')?.disagrees);
  await scene.expectViewToEqualCheck();
  const plan = await fetch(`${scene.server.url}api/jobs/${NAMESPACE}/pytorchjobs.kubeflow.org/breaks/actions/complete`);
  expect((await plan.json()).steps[0].command).toContain('subresource');
  // One request for each version of each group, where the aggregated form takes one in all.
  expect(scene.proxy.requests.filter(({ resource }) => !resource).length).toBeGreaterThan(4);
});

test('the only training CRD is removed, and installed again', async () => {
  await scene.addJobs(['before']);
  await scene.serve();
  await scene.deleteJob('before');
  await scene.cluster.removeCrd('pytorchjobs.kubeflow.org');
  await scene.viewer.until('a note that none is installed', ({ sync }) => sync.state === 'live' && /CRD/.test(sync.notes.join()));

  await scene.cluster.installCrds(['pytorchjobs']);
  await scene.addJobs(['after']);
  await scene.viewer.until('the new job', (viewer) => viewer.job('after'));
  await scene.expectViewToEqualCheck();
  expect(scene.viewer.sync.notes).toEqual([]);
});
