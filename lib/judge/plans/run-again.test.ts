import { expect, test } from 'vitest';
import { CASE_NAMES, scene } from '../scene.fixture';

const live = () => scene('pytorchjob-healthy-running');
const marked = (metadata, one = live()) => one.patch('PyTorchJob', '', { metadata });
const ownedBy = (apiVersion, kind) => ({ ownerReferences: [{ apiVersion, kind, name: 'one', uid: 'owner', controller: true }] });
const TRIAL = ownedBy('kubeflow.org/v1beta1', 'Trial');

test('Delete needs the name typed, and is refused for orphans and for a job that is being deleted', () => {
  expect(live().plan('delete')).toMatchObject({ offered: true, confirmByName: true, podsKept: [] });
  const going = marked({ deletionTimestamp: live().ago(5) });
  expect([going.plan('delete').offered, going.plan('runAgain').offered]).toEqual([false, false]);
  const orphans = CASE_NAMES.map(scene).find(({ label }) => label.expect.state === 'Deleted');
  expect(orphans.plan('delete', true).offered).toBe(false);
});

test.each([
  [TRIAL, 'delete Trial one instead'],
  [{ annotations: { 'argocd.argoproj.io/tracking-id': 'app' }, labels: { 'app.kubernetes.io/managed-by': 'Helm' } }, 'Argo CD'],
  [{ labels: { 'kustomize.toolkit.fluxcd.io/name': 'app' } }, 'Flux manages'],
  [{ labels: { 'app.kubernetes.io/managed-by': 'Helm' } }, 'Helm manages'],
  [{ finalizers: ['example.com/hold'] }, 'example.com/hold'],
])('Delete says what would bring the job back or hold it (%#)', (metadata, warning) => {
  expect(marked(metadata).plan('delete').warnings.join()).toContain(warning);
  expect(live().plan('delete').warnings.join()).not.toContain(warning);
});

test('Delete says that it stops the running pods of a job that says it has finished', () => {
  expect(live().says('Succeeded').plan('delete').warnings[0]).toContain('will be stopped');
});

test('Run Again is refused while the owner would create the deleted job again', () => {
  expect(marked(TRIAL).plan('runAgain')).toMatchObject({ offered: false, reason: expect.stringContaining('beside the copy') });
  expect(marked(TRIAL, live().end('').says('Failed')).plan('runAgain').warnings.join()).toContain('The copy has no owner');
  expect(marked(ownedBy('argoproj.io/v1alpha1', 'Workflow')).plan('runAgain').offered).toBe(true);
});

test('Run Again is refused beside pods that may still train, whatever the status says', () => {
  expect(live().says('Succeeded').plan('runAgain')).toMatchObject({
    offered: false,
    reason: expect.stringContaining('beside them'),
  });
  expect(live().end('master').says('Succeeded').plan('runAgain').offered).toBe(true);
});

test('the pasted deletion is not in the foreground, where Trainer would create its JobSet again', () => {
  expect(live().plan('runAgain').steps[1].command).toMatch(/ delete \S+ --wait=false$/);
});

test('on a MultiKueue worker, a live job is not run again', () => {
  const reason = expect.stringMatching(/MultiKueue.*manager cluster/);
  expect(scene('job-multikueue-worker-copy').plan('runAgain')).toMatchObject({ offered: false, reason });
});

test('an elastic job runs while its scale-up waits, however long that takes', () => {
  const job = scene('job-kueue-elastic-scale-up-waits').later(7200).detail();
  expect(job).toMatchObject({ findings: [], note: expect.stringMatching(/Admitted by research.*scale-up waits.*2 more needed/) });
});
