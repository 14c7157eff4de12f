import { expect, test } from 'vitest';
import { scene } from '@/lib/judge/scene.fixture';
import { summaryOf } from '@/lib/judge/views/summary';

const referenceTo = ({ apiVersion, kind, metadata: { name, uid } }) => ({ apiVersion, kind, name, uid, controller: true });
const own = (owner, owned) => (owned.metadata.ownerReferences = [referenceTo(owner)]);
const rowsOf = (one) =>
  one
    .verdicts()
    .map(summaryOf)
    .map(({ kind, name, state, gpusHeld }) => [kind, name, state, gpusHeld]);

function submitter({ metadata: { namespace } }, limits = {}) {
  const template = { spec: { containers: [{ name: 'submit', resources: { limits } }] } };
  return { apiVersion: 'batch/v1', kind: 'Job', metadata: { namespace, name: 'submit', uid: 'submit' }, spec: { template } };
}

const HEALTHY = rowsOf(scene('pytorchjob-healthy-running'))[0];

test.each(['before', 'after'])('a plain Job that is read %s the job that it owns does not hide it', (order) => {
  const one = scene('pytorchjob-healthy-running');
  const owner = submitter(one.job);
  own(owner, one.job);
  one.items[order === 'before' ? 'unshift' : 'push'](owner);
  expect(rowsOf(one)).toEqual([HEALTHY]);
});

test('an owner with a GPU has a row of its own, without the pods of the job that it owns', () => {
  const one = scene('pytorchjob-healthy-running');
  const owner = submitter(one.job, { 'nvidia.com/gpu': '1' });
  own(owner, one.job);
  one.items.push(owner);
  expect(rowsOf(one)).toEqual([['Job', 'submit', expect.any(String), 0], HEALTHY]);
});

test('jobs that own each other both have a row', () => {
  const one = scene('pytorchjob-healthy-running');
  const other = { ...structuredClone(one.job), status: {} };
  Object.assign(other.metadata, { name: 'other', uid: 'other' });
  own(other, one.job);
  own(one.job, other);
  one.items.push(other);
  expect(rowsOf(one)).toEqual([HEALTHY, ['PyTorchJob', 'other', 'Unknown', 0]]);
});

test.each(['own child', 'own Workload', 'own self'])('a JobSet that is owned by its %s keeps its row and its pods', (owner) => {
  const one = scene('jobset-mid-restart');
  const before = rowsOf(one);
  const workload = { apiVersion: 'kueue.x-k8s.io/v1beta1', kind: 'Workload', metadata: { ...one.job.metadata, uid: 'queued' } };
  own(one.job, workload);
  one.items.push(workload);
  own({ 'own child': one.all('Job')[0], 'own Workload': workload, 'own self': one.job }[owner], one.job);
  expect(rowsOf(one)).toEqual(before);
});

test('a job that another controller owns says by whom, and its plans warn of that', () => {
  const one = scene('pytorchjob-healthy-running').end('master');
  expect(one.plan('complete').warnings.join()).not.toContain('owns this job');
  own({ apiVersion: 'argoproj.io/v1alpha1', kind: 'Workflow', metadata: { name: 'nightly', uid: 'flow' } }, one.job);
  expect(one.detail().note).toBe('Owned by Workflow nightly.');
  expect(one.plan('complete').warnings.join()).toContain('Workflow nightly owns this job');
});
