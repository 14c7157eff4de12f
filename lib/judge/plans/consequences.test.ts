// What follows from each action, and what it must not do to a live run.
import { describe, expect, test } from 'vitest';
import { summaryOf } from '../views/summary';
import { detailOf } from '../views/detail';
import { scene } from '../scene.fixture';

const pytorch = () => scene('pytorchjob-healthy-running');
const volcano = () => scene('vcjob-healthy-running');
const ray = () => scene('rayjob-submitter-done-not-recorded');
const namesIn = (one, part = '') =>
  one
    .all('Pod', part)
    .map(({ metadata }) => metadata.name)
    .toSorted();
const going = (plan) => [...plan.pods, ...plan.podsRemovedByOperator].toSorted();
const said = (plan) => [plan.reason, ...plan.warnings].join(' ');

describe('Complete needs an override', () => {
  const scaledDownWorkers = () =>
    pytorch()
      .spec({ pytorchReplicaSpecs: { Master: null, Worker: { replicas: 1 } } })
      .drop('Pod', 'master')
      .end('worker-1');
  const scaledDownTask = () =>
    volcano()
      .with(({ job: { spec } }) => {
        spec.tasks.forEach((task) =>
          Object.assign(task, { replicas: 1, policies: [{ event: 'TaskCompleted', action: 'CompleteJob' }] }),
        );
      })
      .end('worker-1');

  test.each([
    ['after a worker beyond the replica count succeeded', scaledDownWorkers],
    ["after a pod beyond its Volcano task's count succeeded", scaledDownTask],
    [
      "where only an index beyond completions meets a Job's successPolicy",
      () => scene('job-elastic-scaled-down').spec({ successPolicy: { rules: [{ succeededCount: 1 }] } }),
    ],
    [
      'where the master exited with 0 because it was deleted',
      () => pytorch().end('master', 0, { ago: 5 }).terminating('master', -10),
    ],
    ...['', 'PENDING', 'RUNNING', 'STOPPED', 'FAILED'].map((jobStatus) => [
      `beside a submitter that exited with 0, where Ray says "${jobStatus}"`,
      () => ray().status({ jobStatus }),
    ]),
  ])('%s', (_, make) => expect(make().plan('complete')).toMatchObject({ offered: false, overridable: true }));

  test('but not where a pod that had succeeded is deleted later', () => {
    expect(pytorch().end('master').terminating('master', -10).plan('complete').offered).toBe(true);
  });
});

describe('a RayJob whose result is not known', () => {
  test('wastes no GPU while its first head runs, and all of them under a new head', () => {
    expect(scene('rayjob-training-failed-submitter-exit-0').detail()).toMatchObject({ disagrees: true, gpusWasted: 0 });
    const { gpusHeld, gpusWasted } = scene('rayjob-head-evicted-submitter-exits-0-r3860').detail();
    expect(gpusWasted).toBe(gpusHeld);
    expect(gpusWasted).toBeGreaterThan(0);
  });

  test('keeps STOPPED when it is completed', () => {
    expect(ray().status({ jobStatus: 'STOPPED' }).plan('complete', true).steps[0].command).toContain('"jobStatus":"STOPPED"');
  });

  test('cannot be suspended while it waits for a submission, which KubeRay would ignore', () => {
    expect(scene('rayjob-interactive-never-submitted-r4037').plan('suspend')).toMatchObject({
      offered: false,
      reason: expect.stringContaining('ignores'),
    });
  });
});

describe('nothing starts beside a terminating pod', () => {
  test.each([
    ['resume', () => scene('vcjob-aborted'), 'prep'],
    ['restart', () => scene('vcjob-restart-policy-missed'), 'master'],
    ['revive', () => scene('tfjob-exitcode-pod-deleted-no-exit-code'), 'chief'],
  ])('%s', (action, make, pod) => {
    expect(make().plan(action).offered).toBe(true);
    expect(make().terminating(pod, -10).plan(action, true)).toMatchObject({
      offered: false,
      reason: expect.stringContaining('terminating'),
    });
  });

  test('Resume, once the pod has gone', () => {
    expect(scene('pytorchjob-resume-while-terminating').drop('Pod').plan('resume').offered).toBe(true);
  });
});

describe("Volcano's Restart", () => {
  const withRetries = (maxRetry) => scene('vcjob-restart-races-slow-controller').spec({ maxRetry });

  test('says that it may spend two retries', () => {
    expect(withRetries(3).plan('restart')).toMatchObject({ offered: true, override: false });
    expect(said(withRetries(3).plan('restart'))).toContain('two retries');
  });

  test.each([1, 2])('needs an override with maxRetry %i', (maxRetry) => {
    expect(withRetries(maxRetry).plan('restart')).toMatchObject({
      offered: false,
      overridable: true,
      reason: expect.stringContaining('Failed'),
    });
    expect(withRetries(maxRetry).plan('restart', true)).toMatchObject({ override: true, confirmByName: true });
    expect(withRetries(maxRetry).finding('policy-not-applied').nextStep).toContain('override');
  });

  test('keeps the ended pods on the last retry', () => {
    expect(going(withRetries(1).plan('restart', true))).toEqual(['beit-master-0']);
  });
});

describe('a plan lists every pod that is deleted because of it', () => {
  const mpi = (cleanPodPolicy) =>
    scene('mpijob-v2beta1-running-launcher-as-worker').spec({ runPolicy: { cleanPodPolicy } }).end('worker-0', 1);

  test("Suspend takes an MPIJob's ended worker, except under cleanPodPolicy Running", () => {
    expect(going(mpi('None').plan('suspend'))).toEqual(namesIn(mpi('None')));
    expect(
      mpi('Running')
        .plan('suspend')
        .podsKept.map(({ name }) => name),
    ).toEqual(namesIn(mpi('None'), 'worker-0'));
  });

  test("Suspend takes a RayJob's ended submitter", () => {
    const job = scene('rayjob-training-failed-submitter-exit-0');
    expect(going(job.plan('suspend'))).toEqual(namesIn(job));
  });

  test("Suspend leaves a batch Job's ended pods", () => {
    expect(going(scene('job-elastic-scaled-down').plan('suspend'))).toEqual(['train-0-szs2d', 'train-1-9v9bk']);
  });

  test('Revive takes the failed pod', () => {
    const job = scene('tfjob-revive-beside-stuck-pod')
      .patch('Pod', 'worker', { metadata: { deletionTimestamp: null } })
      .end('worker', 137);
    expect(going(job.plan('revive'))).toEqual(['wide-worker-0']);
  });

  test("Volcano's Resume deletes the Failed pod itself, before the command", () => {
    const plan = scene('vcjob-resume-keeps-failed-pod').plan('resume');
    expect(plan.pods).toEqual(['resnet-worker-0']);
    expect(plan.steps.map(({ description }) => description.split(' ')[0])).toEqual(['Delete', 'Send']);
  });

  test("MPI's Clean Up deletes the launcher Job that would retry", () => {
    const plan = scene('mpijob-v2beta1-clean-up-leaves-retry').plan('cleanUp');
    expect(plan.steps.map(({ command }) => command)).toContainEqual(
      expect.stringContaining('delete jobs.batch/gromacs-launcher'),
    );
    expect(plan.podsRemovedByOperator).toEqual(['gromacs-launcher-wtbq7']);
  });

  test.each([
    [
      'a PyTorchJob',
      () =>
        pytorch()
          .end('master')
          .spec({ runPolicy: { ttlSecondsAfterFinished: 0 } }),
    ],
    ['a Volcano Job', () => scene('vcjob-task-completed-missed').spec({ ttlSecondsAfterFinished: 0 })],
    ['a Job', () => scene('job-success-policy-not-recorded').spec({ ttlSecondsAfterFinished: 0 })],
    ['a JobSet', () => scene('jobset-driver-done-not-recorded').spec({ ttlSecondsAfterFinished: 0 })],
  ])('Complete of %s with a TTL of 0 takes all', (_, make) => expect(going(make().plan('complete'))).toEqual(namesIn(make())));

  test.each([
    ['TerminateJob', ['yolo-master-0'], /Terminated/],
    ['RestartJob', ['yolo-master-0'], /uses a retry/],
    ['RestartTask', [], /its task/],
  ])('Force-remove sets off PodEvicted: %s', (action, others, words) => {
    const plan = scene('vcjob-force-remove-fires-policy')
      .spec({ policies: [{ event: 'PodEvicted', action }] })
      .plan('forceRemove', true);
    expect(plan.podsRemovedByOperator).toEqual(others);
    expect(said(plan)).toMatch(words);
  });

  test('but not for a pod that the controller is deleting itself', () => {
    const annotations = { 'volcano.sh/controller-out-of-sync': 'true' };
    const plan = scene('vcjob-force-remove-fires-policy')
      .patch('Pod', 'worker', { metadata: { annotations } })
      .plan('forceRemove', true);
    expect(said(plan)).not.toContain('PodEvicted');
  });
});

describe('GPUs freed', () => {
  test('are those of the pods that the plan deletes itself', () => {
    const job = scene('tfjob-succeeded-pods-not-deleted');
    expect(job.plan('cleanUp')).toMatchObject({ gpusFreed: job.detail().gpusHeld, gpusFreedByOperator: 0 });
  });

  test('are told apart where only the operator frees them', () => {
    expect(pytorch().plan('suspend')).toMatchObject({ gpusFreed: 0, gpusFreedByOperator: pytorch().detail().gpusHeld });
  });

  test("leave out a lost node's", () => {
    const plan = scene('tfjob-succeeded-pods-not-deleted')
      .patch('Pod', '', { status: { reason: 'NodeLost' } })
      .plan('cleanUp');
    expect(plan.gpusFreed).toBe(0);
    expect(said(plan)).toContain('lost node');
    expect(scene('pytorchjob-restarting-on-lost-node').plan('forceRemove', true)).toMatchObject({ offered: true, gpusFreed: 0 });
  });
});

test('a TrainJob whose JobSet is gone is never told to restart Trainer', () => {
  const expired = () => scene('trainjob-jobset-succeeded-and-expired');
  expect(expired().plan('complete').offered).toBe(true);
  for (const job of [expired(), expired().drop('Event')]) {
    const { nextStep } = job.detail().findings[0];
    expect(nextStep).toContain('Do not restart Trainer');
    expect(nextStep).not.toContain('Restarting it');
  }
});

test('a recipe that throws leaves that one job not judged', () => {
  const verdict = scene('mpijob-launcher-done-job-running').verdict();
  verdict.reading.model.writes.complete = () => {
    throw new Error('The recipe broke.');
  };
  for (const view of [summaryOf(verdict), detailOf(verdict, [])])
    expect(view).toMatchObject({ error: 'The recipe broke.', actions: { complete: { offered: false } } });
});
