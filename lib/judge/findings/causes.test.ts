// One cause gives one finding, in the cluster's own words, with a next step that follows from them.
import { describe, expect, test } from 'vitest';
import { outlookOf } from '@/lib/model/queues/kueue-advice';
import { scene } from '../scene.fixture';

const pytorch = () => scene('pytorchjob-healthy-running');
const IN_USE = 'insufficient unused quota for cpu in flavor a, 2 more needed';
const NEXT_SET = "; couldn't assign flavors to pod set worker: ";
const told = ({ message, nextStep }) => `${message} ${nextStep}`;

test.each([
  ['401 Unauthorized', /pull secret/],
  ['manifest unknown', /no such image/],
  ['dial tcp: lookup registry: no such host', /cannot reach the registry/],
  ['toomanyrequests', /limits pulls/],
])('a pull that fails with "%s"', (answer, nextStep) => {
  const job = scene('pytorchjob-image-pull-denied-r2001').patch('Event', '', { message: `Failed to pull image "x": ${answer}` });
  expect(job.finding('pods-cannot-start').message).toContain(answer);
  expect(job.finding('pods-cannot-start').nextStep).toMatch(nextStep);
});

test.each([
  ['0/4 nodes are available: 4 Insufficient nvidia.com/gpu.', /capacity/],
  ['0/4 nodes are available: 4 node(s) had untolerated taint {gpu: true}.', /toleration/],
  ["0/4 nodes are available: 4 node(s) didn't match Pod's node affinity/selector.", /nodeSelector/],
  ['0/4 nodes are available: persistentvolumeclaim "data" not found.', /Create the PersistentVolumeClaim/],
])('the scheduler says "%s"', (message, nextStep) => {
  const job = scene('vcjob-preempted-all-pending-r2884').with((one) =>
    one.all('Pod').forEach(({ status }) => (status.conditions[0].message = message)),
  );
  for (const code of ['pods-cannot-start', 'running-without-pods']) expect(job.finding(code).nextStep).toMatch(nextStep);
});

describe("an operator's own Warning", () => {
  test('replaces the advice to check that it runs', () => {
    const job = () => pytorch().drop('Pod', 'worker-0');
    expect(told(job().finding('running-without-pods'))).toContain('Check that training-operator runs');
    const warned = job().warning('FailedSync', 'failed calling webhook "x"', { ago: 10 }).finding('running-without-pods');
    expect(told(warned)).toMatch(/failed calling webhook.*does not answer/);
    expect(told(warned)).not.toContain('Check that');
  });

  test('that refuses the job is no missing operator', () => {
    const job = scene('pytorchjob-no-operator').warning(
      'PyTorchJobFailedValidation',
      'spec is invalid: no container named pytorch',
    );
    expect(job.codes()).toEqual(['pods-cannot-start']);
    expect(told(job.finding('pods-cannot-start'))).toMatch(/no container named pytorch.*Correct the field/);
  });

  test("is not Trainwatch's", () => {
    expect(scene('pytorchjob-no-operator').warning('TrainwatchSuspend', 'Suspend failed.').codes()).toEqual(['not-reconciled']);
  });
});

describe('a restart loop', () => {
  test('on a failing probe names the probe, whatever the exit code', () => {
    const job = scene('vcjob-restarts-after-success-r1075');
    job.warning('Unhealthy', 'Liveness probe failed: connection refused', { ago: 121, about: job.all('Pod')[0] });
    expect(told(job.finding('crash-looping'))).toMatch(/Liveness probe failed: connection refused.*failureThreshold/);
  });

  test('is the one finding for its pod', () => {
    expect(pytorch().later(3600).restarts('worker-0', 5, 120).codes()).toEqual(['crash-looping']);
  });

  test('is none where the JobSet restarts its group in place', () => {
    const job = () =>
      scene('trainjob-complete-while-jobset-runs')
        .status({ conditions: [] })
        .restarts('', 3, 120)
        .patch('Job', '', { spec: { backoffLimit: 2 ** 31 - 1 } });
    expect(job().codes()).toEqual(['crash-looping']);
    expect(
      job()
        .patch('JobSet', '', { spec: { failurePolicy: { restartStrategy: 'InPlaceRestart' } } })
        .codes(),
    ).toEqual([]);
  });
});

test.each([
  ['insufficient unused quota for gpu in flavor a, 2 more needed', true],
  [
    'insufficient quota for gpu in flavor a, request > maximum capacity (8 > 4), insufficient unused quota for gpu in flavor b, 2 more needed',
    true,
  ],
  [
    'insufficient quota for gpu in flavor a, request > maximum capacity (8 > 4), insufficient unused quota for cpu in flavor a, 2 more needed',
    false,
  ],
  ["flavor a doesn't match node affinity, insufficient unused quota for gpu in flavor b, 1 more needed", true],
  ['untolerated taint {spot true NoSchedule <nil>} in flavor a', false],
  ['resource nvidia.com/gpu unavailable in ClusterQueue', false],
  ['ClusterQueue gpus is inactive', false],
  ['ClusterQueue gpus not found', false],
  ['insufficient quota for gpu in flavor a in ClusterQueue', false],
  ['insufficient unused quota in cohort for gpu in flavor a, 2 more needed', undefined],
  ["borrowing limit for gpu in flavor b exceeded, flavor a doesn't match node affinity", undefined],
  ['topology "racks" allows to fit only 1 out of 4 pod(s). Total nodes: 3; excluded: resource "gpu": 2', undefined],
  [`${IN_USE}${NEXT_SET}insufficient quota for gpu in flavor b, request > maximum capacity (8 > 4)`, false],
  [
    `${IN_USE}${NEXT_SET}flavor a doesn't match node affinity, insufficient unused quota for gpu in flavor b, 1 more needed`,
    true,
  ],
  [
    `${IN_USE}, flavor b doesn't match node affinity${NEXT_SET}flavor a doesn't match node affinity, ${IN_USE.replace('flavor a', 'flavor b')}`,
    true,
  ],
  [`${IN_USE}${NEXT_SET}topology "racks" doesn't allow to fit any of 4 pod(s)`, undefined],
])('Kueue says "%s": the wait can end is %s', (message, canEnd) => {
  expect(outlookOf(`couldn't assign flavors to pod set main: ${message}`).canEnd).toBe(canEnd);
});

describe('no false alarm', () => {
  test("during a PodEvicted policy's timeout, with or without its Event; but afterwards", () => {
    const job = () => scene('vcjob-evicted-within-policy-timeout');
    expect(job().drop('Event').codes()).toEqual([]);
    expect(job().later(500).codes()).toEqual([]);
    expect(job().later(600).codes()).toEqual(['running-without-pods']);
  });

  test('just after the last pod of a long shutdown has gone; but once no shutdown could have lasted so long', () => {
    const job = () =>
      scene('vcjob-completing-within-pod-grace')
        .drop('Pod')
        .phase('Completing')
        .with(({ job: { spec } }) => spec.tasks.forEach(({ template }) => (template.spec.terminationGracePeriodSeconds = 600)));
    expect(job().codes()).toEqual([]);
    expect(job().later(400).codes()).toEqual(['stuck-transition']);
  });

  test('for a Ray head that was replaced under GCS fault tolerance', () => {
    const job = scene('rayjob-spot-head-drained-r2153').patch('RayCluster', '', {
      spec: { gcsFaultToleranceOptions: { redisAddress: 'r' } },
    });
    expect(job.codes()).toEqual([]);
  });

  test('for a failed pod of an elastic Volcano job', () => {
    expect(scene('vcjob-resumed-beside-stale-failed-pod').spec({ minAvailable: 1 }).codes()).toEqual([]);
  });

  test('for a Volcano job that Trainwatch completed', () => {
    expect(scene('vcjob-completed-though-only-pod-oom-r740').event('TrainwatchComplete', 'Complete is done.').codes()).toEqual(
      [],
    );
  });
});

describe("a RayJob's status", () => {
  test('counts no retry that it never had', () => {
    expect(scene('rayjob-log-stream-dropped-r4921').detail().policy).toContainEqual(
      expect.objectContaining({ text: expect.stringMatching(/^0 of 0 used/) }),
    );
  });

  test('is Failed where an old KubeRay writes Complete beside FAILED', () => {
    expect(scene('rayjob-complete-cluster-kept').status({ jobStatus: 'FAILED' }).detail().state).toBe('Failed');
  });
});

describe('waste keeps its first date after a late finish', () => {
  const justNow = (one) => ({ reason: 'TrainwatchCompleted', lastTransitionTime: one.ago(0) });

  test.each([
    [
      'an MPIJob',
      'mpijob-launcher-done-job-running',
      (one) => one.says('Succeeded', justNow(one)).status({ completionTime: one.ago(0) }),
    ],
    ['a PyTorchJob', 'pytorchjob-elastic-latecomer-r1751', (one) => one.says('Succeeded', justNow(one))],
    ['a TFJob that a sidecar held', 'tfjob-sidecar-keeps-chief-running', (one) => one.says('Succeeded', justNow(one))],
    ['a JobSet', 'jobset-driver-done-not-recorded', (one) => one.says('Completed', justNow(one))],
    ['a Job', 'job-success-policy-not-recorded', (one) => one.says('SuccessCriteriaMet', justNow(one))],
    [
      'a RayJob',
      'rayjob-submitter-done-not-recorded',
      (one) => one.status({ jobDeploymentStatus: 'Complete', endTime: one.ago(0) }),
    ],
    [
      'a Volcano Job',
      'vcjob-task-completed-missed',
      (one) => one.status({ version: 9, state: { phase: 'Completing', lastTransitionTime: one.ago(0) } }),
    ],
  ])('%s', (_, name, finish) => {
    const { gpusWasted, wastedSince } = scene(name).detail();
    expect(gpusWasted).toBeGreaterThan(0);
    expect(finish(scene(name)).detail()).toMatchObject({ gpusWasted, wastedSince });
  });
});

test('a back-off that the kubelet shows as terminated is a crash loop, and its log is the current one', () => {
  const one = scene('tfjob-worker-crash-looping');
  const statuses = one.all('Pod').flatMap(({ status }) => status.containerStatuses);
  const crashed = (ago) => ({ terminated: { exitCode: 1, startedAt: one.ago(ago + 3), finishedAt: one.ago(ago) } });
  for (const status of statuses.filter(({ state }) => state.waiting))
    Object.assign(status, { restartCount: 2, state: crashed(5), lastState: crashed(25) });
  expect(one.finding('crash-looping').command).not.toContain('--previous');
});
