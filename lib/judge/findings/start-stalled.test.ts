import { expect, test } from 'vitest';
import { scene } from '../scene.fixture';

const gated = () => scene('mpijob-workers-stay-gated-r3494');
const unscheduled = () =>
  gated().patch('Pod', 'worker', { spec: { schedulingGates: null, schedulerName: 'volcano' }, status: { conditions: [] } });
const creating = () => scene('mpijob-dra-driver-not-registered-r814').drop('Event');
const aboutWorker = (one) => ({ about: one.all('Pod', 'worker-0')[0] });
const neverReady = () =>
  scene('pytorchjob-healthy-running')
    .later(3600)
    .with((one) => {
      const { status } = one.all('Pod', 'worker-0')[0];
      status.conditions = [{ type: 'Ready', status: 'False', lastTransitionTime: status.startTime }];
    });
const admittedWithoutPods = () =>
  gated()
    .drop('Pod')
    .drop('Job')
    .status({ replicaStatuses: { Launcher: null } });

test.each([
  ['a scheduling gate', gated, /gate kueue.x-k8s.io\/topology/, /Kueue/],
  ['a scheduler that never looks', unscheduled, /scheduler volcano has not tried to schedule/, /schedulerName/],
  ['a pod that stays in ContainerCreating', creating, /ContainerCreating/, /kubelet on gpu-node-1/],
  [
    'a Warning that no rule knows',
    () => creating().with((one) => one.warning('Odd', 'The hook hangs', aboutWorker(one))),
    /The hook hangs/,
    /./,
  ],
  [
    'a probe that never passes',
    () => neverReady().with((one) => one.warning('Unhealthy', 'Readiness probe failed: 503', aboutWorker(one))),
    /never been ready.*Readiness probe failed: 503/,
    /probes/,
  ],
  [
    'an admitted job that gets no pods',
    admittedWithoutPods,
    /admitted, and mpi-operator has created no pod/,
    /mpi-operator runs/,
  ],
  [
    "the same, with the operator's Warning",
    () => admittedWithoutPods().warning('SyncError', 'cannot create the SSH Secret'),
    /cannot create the SSH Secret/,
    /^Fix what/,
  ],
  [
    'an admission check that is never retried',
    () => scene('job-admission-check-stuck-in-retry-r5129'),
    /overdue.*node pool/,
    /Resume/,
  ],
  [
    'a PodGroup that no scheduler has seen',
    () => scene('vcjob-waiting-in-queue').later(600).patch('PodGroup', '', { status: null }),
    /Volcano scheduler has not processed/,
    /scheduler runs/,
  ],
  [
    'a resume that the operator ignores',
    () =>
      scene('pytorchjob-suspended')
        .later(600)
        .spec({ runPolicy: { suspend: false } }),
    /still says Suspended/,
    /training-operator runs/,
  ],
])('start-stalled names %s', (_, make, message, nextStep) => {
  expect(make().finding('start-stalled')).toMatchObject({
    message: expect.stringMatching(message),
    nextStep: expect.stringMatching(nextStep),
  });
});

test.each([
  ['before 15 minutes have passed', () => gated().later(-1500)],
  ['before five, for an admitted job that is still suspended', () => scene('job-admitted-but-suspended-r3936').later(-290)],
  [
    'while an image is pulled',
    () => creating().with((one) => one.event('Pulling', 'Pulling image', { ago: 2000, ...aboutWorker(one) })),
  ],
  ['while an init step runs', () => scene('trainjob-nodes-wait-for-initializer').later(7200)],
  ['while Kueue holds it', () => scene('job-kueue-waiting-for-quota').later(86_400)],
  ['while Volcano holds it', () => scene('vcjob-waiting-in-queue').later(86_400)],
  ['for a job that someone suspended', () => scene('pytorchjob-suspended').later(86_400)],
  ['for a healthy job', () => scene('pytorchjob-healthy-running').later(86_400)],
  ['for the spare workers of an elastic job', () => neverReady().spec({ elasticPolicy: { minReplicas: 1 } })],
  ['beside a finding that has the cause', () => scene('pytorchjob-image-pull-denied-r2001')],
])('there is no start-stalled %s', (_, make) => expect(make().codes()).not.toContain('start-stalled'));

test('the GPUs of a RayJob that waits for a submission are wasted', () => {
  expect(scene('rayjob-interactive-never-submitted-r4037').detail()).toMatchObject({ gpusHeld: 8, gpusWasted: 8 });
});

test.each([
  ['head', 0],
  ['head', 2],
  ['worker-c2v6w', 0],
])('a probe that keeps the Ray pod %s from being ready is quoted, after %i restarts', (part, restarts) => {
  const one = scene('rayjob-interactive-never-submitted-r4037').spec({ submissionMode: 'K8sJobMode' });
  one.status({ jobDeploymentStatus: 'Initializing' });
  const [pod] = one.all('Pod', part);
  pod.status.conditions = [{ type: 'Ready', status: 'False', lastTransitionTime: pod.status.startTime }];
  if (restarts > 0) one.restarts(part, restarts, 60);
  if (part === 'head') {
    const initContainerStatuses = [{ name: 'wait-gcs-ready', state: { running: { startedAt: pod.status.startTime } } }];
    const spec = { initContainers: [{ name: 'wait-gcs-ready' }] };
    one.pending('worker', 'PodInitializing').patch('Pod', 'worker', { spec, status: { initContainerStatuses } });
  }
  one.warning('Unhealthy', 'Readiness probe failed: bash: wget: command not found', { about: pod, ago: 1800 });
  one.warning('Unhealthy', 'Liveness probe failed: bash: wget: command not found', { about: pod, ago: 10 });
  const { message, nextStep } = one.finding('start-stalled');
  expect(message).toMatch(new RegExp(`${part}.* never been ready.*Readiness probe failed: bash: wget`));
  expect(nextStep).toContain('The image lacks the command');
});
