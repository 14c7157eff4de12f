// Hazards that depend on a version, a flavour or a setting that the test cluster does not have.
import { describe, expect, test } from 'vitest';
import { ACTION_NAMES } from '@/lib/api/actions';
import { CASE_NAMES, scene } from '../scene.fixture';

const rayRunning = () =>
  scene('rayjob-submitter-done-not-recorded').status({ jobStatus: 'RUNNING' }).drop('Job').drop('Pod', 'cwd56');
const trainJob = () => scene('trainjob-nodes-wait-for-initializer');

/** The Training Operator's recording, with the labels of mpi-operator's old v1 controller. */
const oldV1 = () =>
  scene('mpijob-training-operator-policy-all-pods-remain')
    .drop('Event')
    .spec({ cleanPodPolicy: 'Running' })
    .with((one) =>
      one.all('Pod').forEach(({ metadata }) => {
        const role = metadata.name.includes('launcher') ? 'launcher' : 'worker';
        metadata.labels = { 'group-name': 'kubeflow.org', 'mpi-job-name': one.job.metadata.name, 'mpi-job-role': role };
      }),
    );
const oldV1Failed = (reason) => oldV1().end('launcher', 1).status({ conditions: [] }).says('Failed', { reason });

function underKueue(one) {
  const [workload] = scene('job-multikueue-runs-elsewhere').all('Workload');
  const { apiVersion, kind, metadata } = one.job;
  workload.metadata.namespace = metadata.namespace;
  workload.metadata.ownerReferences = [{ apiVersion, kind, name: metadata.name, uid: metadata.uid, controller: true }];
  return one.with(({ items }) => items.push(workload));
}

function expectRefusal(one, action, reason, options) {
  for (const override of [false, true]) {
    expect(one.plan(action, override, options)).toMatchObject({
      offered: false,
      overridable: false,
      steps: [],
      reason: expect.stringMatching(reason),
    });
  }
}

describe('refused, override or not', () => {
  test("a Job's Complete on Kubernetes 1.30, which answers 422", () => {
    const job = scene('job-success-policy-not-recorded');
    expectRefusal(job, 'complete', /Kubernetes 1\.30 .* Suspend/, { serverMinor: 30 });
    expect(job.plan('complete', false, { serverMinor: 34 }).offered).toBe(true);
  });

  test('there, the Suspend that it points to is offered', () => {
    const job = scene('job-success-policy-not-recorded');
    expect(job.plan('suspend', false, { serverMinor: 30 })).toMatchObject({ offered: true, confirmByName: true });
    expect(job.plan('suspend', false, { serverMinor: 34 }).offered).toBe(false);
  });

  test('Clean Up of an old v1 MPIJob that was evicted, whose operator carries on', () => {
    expectRefusal(oldV1Failed('MPIJobEvicted'), 'cleanUp', /continues after an eviction/);
    expect(oldV1Failed('MPIJobFailed').plan('cleanUp').pods).toEqual(['two-tower-worker-0', 'two-tower-worker-1']);
  });

  test('Revive beside a pod that has failed for good', () => {
    const job = scene('tfjob-exitcode-pod-deleted-no-exit-code');
    expect(job.plan('revive').offered).toBe(true);
    expectRefusal(job.end('chief', 1), 'revive', /fail again at once/);
  });

  test('Suspend of a RayJob on a shared cluster', () => {
    const borrower = rayRunning().spec({ shutdownAfterJobFinishes: true, clusterSelector: { 'ray.io/cluster': 'shared' } });
    expectRefusal(borrower, 'suspend', /ValidationFailed/);
  });

  test('Suspend of a RayJob that would turn ValidationFailed, also through its Workload', () => {
    const queued = (shutdownAfterJobFinishes) => underKueue(rayRunning().spec({ shutdownAfterJobFinishes }));
    expectRefusal(queued(false), 'suspend', /ValidationFailed/);
    expect(queued(true).plan('suspend').steps).toMatchObject([{ description: expect.stringContaining('Workload') }]);
  });

  test("no plan deletes a TrainJob's JobSet, or a pod that its Job would replace", () => {
    const commands = CASE_NAMES.filter((name) => name.startsWith('trainjob') && !name.endsWith('expired'))
      .flatMap((name) => [scene(name), scene(name).with((one) => one.says('Failed').says('Failed', {}, one.all('JobSet')[0]))])
      .flatMap((one) => ACTION_NAMES.flatMap((action) => [false, true].flatMap((override) => one.plan(action, override).steps)));
    const deleted = commands.flatMap(({ command }) => / delete ([\w.-]+)\//.exec(command)?.[1] ?? []);
    expect([...new Set(deleted)]).toEqual(['jobs.batch', 'trainjobs.trainer.kubeflow.org']);
  });
});

describe('warned of', () => {
  test("forcing Complete under the Training Operator takes an MPIJob's live launcher, and starts the TTL", () => {
    const plan = scene('mpijob-training-operator-policy-all-pods-remain')
      .spec({ runPolicy: { cleanPodPolicy: 'Running', ttlSecondsAfterFinished: 600 } })
      .status({ conditions: [], completionTime: null })
      .says('Running')
      .patch('Pod', 'launcher', { status: { phase: 'Running' } })
      .plan('complete', true);
    expect(plan.podsRemovedByOperator).toContain('two-tower-launcher');
    expect(plan.warnings.join(' ')).toMatch(/TTL.*10 min/);
  });

  test("a v2beta1 MPIJob's TTL runs the training again if it beats the operator", () => {
    const done = scene('mpijob-v2beta1-running-launcher-as-worker').end('launcher');
    const evidence = () => done.detail().findings[0].evidence.join(' ');
    expect(evidence()).not.toContain('runs again');
    done.spec({ runPolicy: { ttlSecondsAfterFinished: 3600 } });
    expect(evidence()).toMatch(/60 min.*runs again/);
  });

  test.each([
    ['its JobSet', (set) => set.spec, /failed training then runs again/],
    ['a Job template', (set) => set.spec.replicatedJobs[0].template.spec, /that step runs again/],
  ])("a TrainJob's policy tells what a TTL on %s does", (_, specOf, words) => {
    const job = trainJob().with((one) => (specOf(one.all('JobSet')[0]).ttlSecondsAfterFinished = 60));
    expect(job.detail().policy.map(({ text }) => text)).toContainEqual(expect.stringMatching(words));
  });

  test('a Volcano job with no retry left cannot be resumed once suspended', () => {
    const { warnings } = scene('vcjob-healthy-running').status({ retryCount: 2 }).plan('suspend');
    expect(warnings.join(' ')).toContain('cannot be resumed');
  });

  test('Restart takes every pod, where the policy asks for one', () => {
    const job = scene('vcjob-restart-policy-missed').with(({ job: { spec } }) => {
      spec.tasks.forEach((task) => delete task.policies);
      spec.policies = [{ event: 'PodFailed', action: 'RestartPod' }];
    });
    expect(job.plan('restart').warnings.join(' ')).toContain('only for RestartPod');
  });
});

test("the next step for a RayJob's submitter, which nothing removes, is no Clean Up", () => {
  const kept = scene('rayjob-complete-cluster-kept');
  const nextStep = () => kept.detail().findings.find(({ code }) => code === 'pods-kept-by-policy').nextStep;
  expect(nextStep()).toContain('Clean Up with an override');
  kept
    .drop('Pod', 'head')
    .drop('Pod', 'worker')
    .patch('Pod', '', { status: { phase: 'Running' } });
  expect(nextStep()).toContain('delete the job');
});

test.each([
  ['offered', () => oldV1Failed('MPIJobFailed'), /^Clean Up removes them\.$/],
  ['an override', () => scene('trainjob-complete-while-jobset-runs'), /with an override/],
  ['refused', () => oldV1Failed('MPIJobEvicted'), /not possible.*Delete the job/],
])('the next step for pods that outlive their job says so where Clean Up is %s', (_, make, words) => {
  expect(
    make()
      .detail()
      .findings.find(({ code }) => code === 'pods-outlive-job').nextStep,
  ).toMatch(words);
});

test.each([
  ['resume', 'vcjob-aborted'],
  ['restart', 'vcjob-restart-policy-missed'],
])("Volcano's %s takes every pod and its log, and frees no GPU", (action, name) => {
  const job = scene(name);
  const plan = job.plan(action);
  expect([...plan.pods, ...plan.podsRemovedByOperator].toSorted()).toEqual(
    job
      .all('Pod')
      .map(({ metadata }) => metadata.name)
      .toSorted(),
  );
  expect(plan).toMatchObject({ podsKept: [], gpusFreed: 0, warnings: expect.arrayContaining([expect.stringContaining('logs')]) });
});
