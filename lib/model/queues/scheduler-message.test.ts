import { expect, test } from 'vitest';
import { scene } from '@/lib/judge/scene.fixture';
import { restateSchedulerMessage } from './scheduler-message';

const NO_VICTIMS = 'preemption: 0/3 nodes are available: 3 No preemption victims found for incoming pod.';
const GANG = 'pod group is not ready, 4 Pending, 4 minAvailable; Pending: 1 Unschedulable, 3 Schedulable';

test.each([
  [
    `0/3 nodes are available: 3 Insufficient nvidia.com/gpu. ${NO_VICTIMS}`,
    'none of the 3 nodes have enough free nvidia.com/gpu',
  ],
  [
    `0/3 nodes are available: 3 node(s) were unschedulable. no new claims to deallocate, ${NO_VICTIMS}.`,
    'all 3 nodes are cordoned',
  ],
  [
    "0/12 nodes are available: 1 node(s) had untolerated taint {pool: cpu}, 3 node(s) didn't match Pod's node affinity/selector, 8 Insufficient memory.",
    '8 nodes do not have enough free memory, 3 nodes do not match the node selector or affinity and 1 node has the untolerated taint pool=cpu',
  ],
  [
    "0/1 nodes are available: 1 node(s) had taint {node-role.kubernetes.io/master: }, that the pod didn't tolerate.",
    'the only node has the untolerated taint node-role.kubernetes.io/master',
  ],
  [
    '0/2 nodes are available: 2 node(s) had untolerated taint(s). preemption: not eligible due to preemptionPolicy=Never.',
    'all 2 nodes have an untolerated taint',
  ],
  [
    `0/3 nodes are available: persistentvolumeclaim "data.v2" not found. ${NO_VICTIMS}`,
    'persistentvolumeclaim "data.v2" not found',
  ],
  ['all nodes are unavailable: 2 node(s) resource fit failed.', '2 nodes do not have enough free resources'],
  ['0/5 nodes are unavailable: 5 Insufficient cpu.', 'none of the 5 nodes have enough free cpu'],
  [`1/4 tasks in gang unschedulable: ${GANG}`, 'the gang needs 4 pods to be placed at once'],
  ['pod group is not ready, 1 Pending, 4 minAvailable', 'the gang needs 4 pods to be placed at once and has only 1'],
  ['pod group is not ready, 2 Pending, 2 minAvailable.', 'the gang needs 2 pods to be placed at once'],
  [
    `${GANG}. Origin reason is a-worker-3: 0/2 nodes are unavailable: 2 Insufficient cpu.`,
    'the gang needs 4 pods to be placed at once, but none of the 2 nodes have enough free cpu',
  ],
  [
    'Pod a/b can possibly be assigned to gpu-1, once minAvailable is satisfied',
    'a pod may fit on gpu-1, but waits for the rest of its gang',
  ],
])('restates "%s"', (message, plain) => {
  expect(restateSchedulerMessage(message)).toBe(plain);
});

test.each([
  [
    '0/4 nodes are available: 1 Insufficient cpu, 3 node(s) lack a fabric, or its $1 link.',
    '3 nodes report "lack a fabric, or its $1 link" and 1 node does not have enough free cpu',
  ],
  [
    '0/2 nodes are available: 2 Too many pods. preemption: not eligible due to a terminating pod on the nominated node.',
    'all 2 nodes have too many pods; preemption: not eligible due to a terminating pod on the nominated node',
  ],
  [`${GANG}. Origin reason is: queue a is overused`, 'the gang needs 4 pods to be placed at once, but queue a is overused'],
])('keeps the part that it does not know of "%s"', (message, plain) => {
  expect(restateSchedulerMessage(message)).toBe(plain);
});

test.each([
  '',
  'no nodes available to schedule pods',
  'running Bind plugin "x": timed out',
  `${GANG}; and more`,
  `pod group is not ready, 1 ${'a1111 '.repeat(40)}!`,
])('does not guess at "%s"', (message) => {
  expect(restateSchedulerMessage(message)).toBeUndefined();
});

const refusedWith = (...messages) =>
  scene('vcjob-preempted-all-pending-r2884')
    .with((one) =>
      one.all('Pod').forEach(({ status }, index) => (status.conditions[0].message = messages.at(index % messages.length))),
    )
    .detail()
    .findings.find(({ code }) => code === 'pods-cannot-start');

test('the finding has the plain sentence, and its evidence has the original once', () => {
  const original = `0/3 nodes are available: 3 Insufficient nvidia.com/gpu. ${NO_VICTIMS}`;
  expect(refusedWith(original)).toMatchObject({
    message: '2 pods cannot be scheduled: none of the 3 nodes have enough free nvidia.com/gpu.',
    evidence: [expect.stringContaining(original)],
    restatesEvidence: true,
  });
});

test('the finding goes by the pod that was given the reasons', () => {
  const { message, nextStep, evidence } = refusedWith(GANG, '0/2 nodes are unavailable: 2 node(s) were unschedulable.');
  expect([message, evidence.length]).toEqual(['2 pods cannot be scheduled: all 2 nodes are cordoned.', 2]);
  expect(nextStep).toMatch(/cordon/);
});

test('the finding quotes a message of an unknown form', () => {
  const { message, restatesEvidence } = refusedWith('No rack has room');
  expect([message, restatesEvidence]).toEqual(['2 pods cannot be scheduled: No rack has room', undefined]);
});

test('a job in a Volcano queue gets the plain sentence too', () => {
  const message = '3/0 tasks in gang unschedulable: pod group is not ready, 3 minAvailable';
  const job = scene('vcjob-waiting-in-queue')
    .with((one) => (one.items = one.items.filter(({ kind }) => kind !== 'Event')))
    .patch('PodGroup', '', { status: { conditions: [{ type: 'Unschedulable', status: 'True', message }] } });
  expect(job.finding('waiting-in-queue')).toMatchObject({
    message: expect.stringMatching(/: the gang needs 3 pods to be placed at once$/),
    evidence: [expect.stringContaining(message)],
  });
});
