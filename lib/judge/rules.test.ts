// Each row alters a recorded case to meet one sentence of an operator's rules, and names every finding that must then show.
import { describe, expect, test } from 'vitest';
import { scene } from './scene.fixture';

const pytorch = () => scene('pytorchjob-healthy-running');
const tf = () => scene('tfjob-worker-done-counts-stale');
const mpi = () => scene('mpijob-v2beta1-running-launcher-as-worker');
const volcano = () =>
  scene('vcjob-healthy-running')
    .spec({ policies: [] })
    .with(({ job }) => job.spec.tasks.forEach((task) => delete task.policies));
const batch = () => scene('job-success-policy-not-recorded');
const jobSet = () => scene('jobset-driver-done-not-recorded');
const ray = () => scene('rayjob-submitter-done-not-recorded');
const rayTraining = () => ray().status({ jobStatus: 'RUNNING' });
const workers = (restartPolicy) => pytorch().spec({ pytorchReplicaSpecs: { Worker: { restartPolicy } } });
const runningTrainJob = () => scene('trainjob-complete-while-jobset-runs').status({ conditions: [] });
const evictedAlone = () =>
  scene('pytorchjob-evicted-master-r301')
    .spec({ pytorchReplicaSpecs: { Worker: null } })
    .drop('Pod', 'worker');
const allPending = (reason) =>
  scene('mpijob-v1alpha2-launcher-sidecar')
    .pending('', reason)
    .status({ replicaStatuses: { Worker: { active: null } } });
/** The restart has made every Job anew, and RestartingJobSet is still True. */
const restarted = () =>
  scene('jobset-mid-restart')
    .with(({ job }) => (job.spec.replicatedJobs[0].replicas = 1))
    .drop('Job', 'workers-1')
    .drop('Pod', 'workers-1')
    .later(600);
const failsAgain = () =>
  restarted()
    .patch('Job', '', { spec: { backoffLimit: 0 } })
    .end('workers-0-0', 1);
/** The workers go at the finish, 648 s ago, and the cluster this long after it. */
const inTwoStages = (ttlSeconds) =>
  scene('rayjob-cluster-outlives-shutdown').spec({
    deletionStrategy: {
      deletionRules: [
        { policy: 'DeleteWorkers', condition: { jobStatus: 'SUCCEEDED' } },
        { policy: 'DeleteCluster', condition: { jobStatus: 'SUCCEEDED', ttlSeconds } },
      ],
    },
  });
/** Its cluster was deleted and its name cleared, and the cluster's pods are left. */
const suspendedRay = () =>
  ray()
    .spec({ suspend: true })
    .status({ jobDeploymentStatus: 'Suspended', rayClusterName: null })
    .drop('RayCluster')
    .drop('Job')
    .drop('Pod', 'cwd56');
const exitsZero = (restartPolicy) =>
  pytorch()
    .patch('Pod', 'worker-0', { spec: { restartPolicy } })
    .with((one) => {
      const terminated = { exitCode: 0, startedAt: one.ago(400), finishedAt: one.ago(5) };
      Object.assign(one.all('Pod', 'worker-0')[0].status.containerStatuses[0], { restartCount: 4, state: { terminated } });
    });
/** Its JobSet began a restart this long ago, and the old Job has gone with its pods. */
const restartingTrainJob = (ago) =>
  runningTrainJob()
    .with((one) => one.says('RestartingJobSet', { lastTransitionTime: one.ago(ago) }, one.all('JobSet')[0]))
    .drop('Job')
    .drop('Pod');
const waiting = (reason) => (one) =>
  Object.assign(one.all('Pod', 'worker-0')[0].status.containerStatuses[0], { state: { waiting: { reason } } });

const ROWS = {
  'Training Operator': [
    ['a Master that succeeded is success', () => pytorch().end('master'), ['completion-not-recorded']],
    ['nothing shows within the grace period', () => pytorch().end('master', 0, { ago: 59 }), []],
    ['failure wins over success', () => workers('Never').end('master').end('worker-0', 1), ['failure-not-recorded']],
    ['OnFailure replaces an evicted pod', () => workers('OnFailure').end('worker-0', 137), ['replica-counts-differ']],
    ['ExitCode retries 139 from v1.5', () => workers('ExitCode').end('worker-0', 139), ['replica-counts-differ']],
    ['ExitCode does not retry 127', () => workers('ExitCode').end('worker-0', 127), ['failure-not-recorded']],
    [
      'ExitCode did not retry 139 to v1.4',
      () =>
        tf()
          .spec({ tfReplicaSpecs: { Chief: { restartPolicy: 'ExitCode' } } })
          .end('chief', 139),
      ['failure-not-recorded'],
    ],
    [
      'a backoffLimit of 0 fails on a retryable exit',
      () =>
        workers('ExitCode')
          .spec({ runPolicy: { backoffLimit: 0 } })
          .end('worker-0', 137),
      ['failure-not-recorded'],
    ],
    [
      'restarts reach the backoffLimit',
      () =>
        workers('OnFailure')
          .spec({ runPolicy: { backoffLimit: 2 } })
          .restarts('worker-0', 2, 400),
      ['failure-not-recorded'],
    ],
    [
      'a dynamic worker does not fail a TFJob',
      () => tf().spec({ enableDynamicWorker: true }).end('worker-0', 1),
      ['replica-counts-differ'],
    ],
    ['a replica has no pod', () => pytorch().drop('Pod', 'worker-0'), ['running-without-pods']],
    ['a terminating pod is not absent', () => pytorch().terminating('worker-0', -20), []],
    [
      'all pods run and it says Created',
      () => pytorch().with(({ job }) => job.status.conditions.pop()),
      ['running-not-recorded'],
    ],
    [
      'Succeeded while the Master runs',
      () =>
        pytorch()
          .spec({ runPolicy: { cleanPodPolicy: 'None' } })
          .says('Succeeded'),
      ['succeeded-prematurely', 'pods-kept-by-policy'],
    ],
    [
      'but not if Trainwatch wrote it',
      () =>
        pytorch()
          .spec({ runPolicy: { cleanPodPolicy: 'None' } })
          .says('Succeeded', { reason: 'TrainwatchCompleted' }),
      ['pods-kept-by-policy'],
    ],
    [
      'a misspelt policy means All',
      () => scene('pytorchjob-default-policy-keeps-workers').spec({ runPolicy: { cleanPodPolicy: 'running' } }),
      ['pods-outlive-job'],
    ],
    [
      'a flat policy is ignored',
      () => scene('pytorchjob-default-policy-keeps-workers').spec({ cleanPodPolicy: 'All' }),
      ['pods-kept-by-policy'],
    ],
    [
      'suspension removes every pod',
      () =>
        pytorch()
          .spec({ runPolicy: { suspend: true } })
          .says('Suspended'),
      ['pods-outlive-job'],
    ],
    ['the pods of a job that is resuming are not overdue', () => pytorch().says('Suspended'), []],
    [
      'a deleted job does not go',
      () => pytorch().with((one) => (one.job.metadata.deletionTimestamp = one.ago(300))),
      ['stuck-transition'],
    ],
    [
      'unless its pods are shutting down',
      () =>
        pytorch()
          .with((one) => (one.job.metadata.deletionTimestamp = one.ago(300)))
          .terminating('', -20),
      [],
    ],
    ['an image cannot be pulled', () => pytorch().with(waiting('ImagePullBackOff')), ['pods-cannot-start', 'partial-gang']],
    [
      'a permanent code in an Event is a rightful failure',
      () =>
        scene('tfjob-exitcode-137-marked-failed').with((one) =>
          one.all('Event').forEach((event) => (event.message = event.message.replace('137', '1'))),
        ),
      [],
    ],
    [
      'the old bug shows after its Events expire',
      () => scene('tfjob-exitcode-137-marked-failed').drop('Event'),
      ['failed-despite-retry'],
    ],
    [
      'a crash loop past the limit does not renew the grace period',
      () =>
        workers('OnFailure')
          .spec({ runPolicy: { backoffLimit: 3 } })
          .restarts('worker-0', 9, 20),
      ['failure-not-recorded', 'crash-looping'],
    ],
    [
      'Events folded into one are no churn',
      () =>
        scene('pytorchjob-worker-recreated-again-and-again').with((one) =>
          one.all('Event').forEach((event) => (event.message = `(combined from similar events): ${event.message}`)),
        ),
      [],
    ],
    [
      'a pod that has just begun to go hides no stuck one',
      () => scene('pytorchjob-restarting-on-lost-node').terminating('worker-0', -20),
      ['stuck-transition', 'pod-stuck-terminating'],
    ],
    [
      "a peer's exit 0 is no permanent code",
      () =>
        scene('tfjob-exitcode-137-marked-failed').event(
          'ExitedWithCode',
          'Pod: ranking-kf.wide-deep-evaluator-1 exited with code 0',
          { ago: 615 },
        ),
      ['failed-despite-retry'],
    ],
    ["its Event dates the eviction of a job's only pod", () => evictedAlone(), []],
    ['which is then not replaced', () => evictedAlone().later(60), ['running-without-pods']],
    [
      'a pod that was refused once and is there explains no other absence',
      () =>
        pytorch()
          .event('FailedCreatePod', 'Error creating: pods "llama-finetune-worker-1" already exists', { ago: 602 })
          .drop('Pod', 'worker-0'),
      ['running-without-pods'],
    ],
    ['under Always, a container loops on exit 0 too', () => exitsZero('Always'), ['crash-looping']],
    ['otherwise exit 0 ends the loop', () => exitsZero('OnFailure'), []],
  ],
  MPIJob: [
    [
      "a deleted job's pods are all terminating",
      () => scene('mpijob-deleted-workers-remain').drop('StatefulSet').terminating('', -20),
      [],
    ],
    ['a Succeeded launcher pod counts though its Job lags', () => mpi().end('launcher'), ['completion-not-recorded']],
    ['an evicted worker fails it', () => mpi().end('worker-0', 137, { podReason: 'Evicted' }), ['failure-not-recorded']],
    ['another failed worker does not', () => mpi().end('worker-0', 1), ['replica-counts-differ', 'replica-lost']],
    ['the wait before a new launcher is no finding', () => mpi().end('launcher', 1, { ago: 65 }), []],
    ['a launcher that never comes is', () => mpi().end('launcher', 1, { ago: 75 }), ['running-without-pods']],
    [
      'Restarting with no new launcher is stuck',
      () => scene('mpijob-v1alpha2-restarting-retry-runs').drop('Pod', 'ffqtd'),
      ['stuck-transition'],
    ],
    [
      'orphans within their shutdown period are no finding',
      () => scene('mpijob-deleted-workers-remain').terminating('', -20),
      [],
    ],
    [
      'orphans past it are',
      () => scene('mpijob-deleted-workers-remain').terminating('', 100),
      ['orphaned-pods', 'pod-stuck-terminating'],
    ],
    ['v1alpha2 says Running while its pods start', () => allPending('ContainerCreating'), []],
    ['and when they cannot', () => allPending('ErrImagePull'), ['running-without-pods', 'pods-cannot-start']],
    [
      'Worker.replicas defaults to 0',
      () =>
        mpi()
          .spec({ mpiReplicaSpecs: { Worker: { replicas: null } } })
          .drop('Pod', 'worker')
          .status({ replicaStatuses: { Worker: null } }),
      [],
    ],
    [
      "the Training Operator's TTL never fires without completionTime",
      () =>
        scene('mpijob-training-operator-policy-all-pods-remain')
          .drop('Pod')
          .spec({ runPolicy: { ttlSecondsAfterFinished: 60 } })
          .status({ completionTime: null }),
      ['ttl-overdue'],
    ],
    [
      "the Training Operator words a worker's creation in its own way",
      () => mpi().event('SuccessfulCreatePod', 'Created worker pod: worker-0', { count: 3 }),
      ['pod-churn'],
    ],
  ],
  Volcano: [
    ['minSuccess is success at once', () => volcano().spec({ minSuccess: 1 }).end('worker-0'), ['completion-not-recorded']],
    ['all ended and too few succeeded', () => volcano().end('').end('worker-0', 1), ['failure-not-recorded']],
    [
      'enough successes beside a failure',
      () => volcano().spec({ minAvailable: 1 }).end('').end('worker-0', 1),
      ['completion-not-recorded'],
    ],
    [
      '* includes TaskCompleted',
      () =>
        volcano()
          .spec({ policies: [{ event: '*', action: 'RestartJob' }] })
          .end('worker'),
      ['policy-not-applied'],
    ],
    [
      'only order counts in a list',
      () =>
        volcano()
          .spec({
            policies: [
              { event: 'PodFailed', action: 'AbortJob' },
              { exitCode: 3, action: 'TerminateJob' },
            ],
          })
          .end('worker-0', 3),
      ['policy-not-applied'],
    ],
    [
      'a stale pod fires no policy',
      () => scene('vcjob-restart-policy-missed').status({ version: 9 }),
      ['replica-counts-differ', 'replica-lost'],
    ],
    ['the grace period starts after the timeout', () => scene('vcjob-policy-timeout-running').later(359), []],
    ['and then ends', () => scene('vcjob-policy-timeout-running').later(360), ['failure-not-recorded']],
    [
      'Failed straight from Running with retries left',
      () => scene('vcjob-restart-policy-missed').end('', 137).phase('Failed'),
      ['failed-despite-retry'],
    ],
    ['Aborted with running pods', () => volcano().phase('Aborted'), ['pods-outlive-job']],
  ],
  'batch Job': [
    ['without the policy, one success decides nothing', () => batch().spec({ successPolicy: null }), ['replica-counts-differ']],
    ['failure wins', () => batch().spec({ backoffLimit: 0 }).end('leader-1', 1), ['failure-not-recorded']],
    [
      'an ignored failure is not counted',
      () =>
        batch()
          .spec({
            backoffLimit: 0,
            podFailurePolicy: { rules: [{ action: 'Ignore', onExitCodes: { operator: 'In', values: [1] } }] },
          })
          .end('leader-1', 1),
      ['completion-not-recorded'],
    ],
    [
      'a spent index waits for the others',
      () =>
        batch()
          .spec({ successPolicy: null, backoffLimit: null, backoffLimitPerIndex: 0 })
          .end('leader-1', 1)
          .status({ active: 1 }),
      [],
    ],
    [
      'and then fails the Job',
      () => batch().spec({ successPolicy: null, backoffLimit: null, backoffLimitPerIndex: 0 }).end('leader-1', 1).end('leader-2'),
      ['failure-not-recorded'],
    ],
    [
      'the replacement is overdue after the back-off',
      () => scene('job-replacement-in-backoff').later(120),
      ['running-without-pods'],
    ],
    ['Finishing for good', () => batch().says('SuccessCriteriaMet'), ['stuck-transition']],
    ['Finishing while its pods shut down', () => batch().says('SuccessCriteriaMet').terminating('', -20), []],
    ['a live pod under a finished Job', () => batch().says('Complete'), ['pods-outlive-job']],
    [
      'an old refusal does not cut the back-off short',
      () =>
        scene('job-replacement-in-backoff').event(
          'FailedCreate',
          'Error creating: pods "unet-ddp-1-b2c4d" is forbidden: exceeded quota',
          { ago: 265 },
        ),
      [],
    ],
    [
      'a replacement that is refused shows after it',
      () =>
        scene('job-replacement-in-backoff')
          .later(180)
          .event('FailedCreate', 'Error creating: pods "unet-ddp-1-b2c4d" is forbidden: exceeded quota', { ago: 90 }),
      ['running-without-pods', 'pods-cannot-start', 'partial-gang'],
    ],
  ],
  'JobSet and TrainJob': [
    [
      'a Job whose pod failed fails it',
      () =>
        jobSet()
          .patch('Job', 'workers', { spec: { backoffLimit: 0 } })
          .end('workers-0-0', 1),
      ['failure-not-recorded'],
    ],
    [
      'a due restart is not a failure',
      () =>
        jobSet()
          .spec({ failurePolicy: { maxRestarts: 1 } })
          .patch('Job', 'workers', { spec: { backoffLimit: 0 } })
          .end('workers-0-0', 1),
      ['running-without-pods'],
    ],
    [
      'a failed Job whose pods shut down comes first',
      () =>
        jobSet()
          .with((one) => one.says('FailureTarget', {}, one.all('Job', 'workers')[0]))
          .terminating('workers', -20),
      [],
    ],
    [
      'nodes that cannot be placed after the initializer',
      () =>
        runningTrainJob().patch('Pod', '', {
          spec: { nodeName: null },
          status: { phase: 'Pending', containerStatuses: null, conditions: null },
        }),
      ['running-without-pods'],
    ],
    [
      'an undying pod blocks a restart',
      () => scene('jobset-mid-restart').later(120),
      ['stuck-transition', 'pod-stuck-terminating'],
    ],
    [
      'a finished initializer makes the nodes due',
      () => scene('trainjob-nodes-wait-for-initializer').end('initializer'),
      ['running-without-pods'],
    ],
    [
      'Trainer v2.0 writes no status',
      () => scene('trainjob-nodes-wait-for-initializer').with(({ job }) => delete job.status),
      [],
    ],
    [
      "a TrainJob's own deadline",
      () => scene('trainjob-nodes-wait-for-initializer').spec({ activeDeadlineSeconds: 60 }),
      ['failure-not-recorded'],
    ],
    ['nodes that pull their image after the initializer', () => runningTrainJob().pending('node'), []],
    [
      'nodes that cannot pull it',
      () => runningTrainJob().pending('node', 'ImagePullBackOff'),
      ['running-without-pods', 'pods-cannot-start'],
    ],
    ['a restart whose pods have all started', restarted, []],
    ['a Job fails again while the set is Restarting', failsAgain, ['running-without-pods']],
    ['with no restart left', () => failsAgain().spec({ failurePolicy: { maxRestarts: 1 } }), ['failure-not-recorded']],
    [
      'also where only `restarts` is written',
      () =>
        failsAgain()
          .spec({ failurePolicy: { maxRestarts: 1 } })
          .status({ restartsCountTowardsMax: null }),
      ['failure-not-recorded'],
    ],
    [
      'a Job that was restarted alone is of an earlier attempt',
      () =>
        failsAgain()
          .with(({ job }) => (job.status.replicatedJobsStatus[0].jobRestarts = [1]))
          .patch('Job', '', {
            metadata: { deletionTimestamp: '2026-12-25T04:00:00Z', labels: { 'jobset.sigs.k8s.io/job-restart-attempt': '0' } },
          })
          .patch('Pod', '', { metadata: { labels: { 'jobset.sigs.k8s.io/job-restart-attempt': '0' } } })
          .terminating('', -20),
      [],
    ],
    [
      "a TrainJob's JobSet that has finished is no longer restarting",
      () => scene('trainjob-jobset-completed-not-copied').with((one) => one.says('RestartingJobSet', {}, one.all('JobSet')[0])),
      ['completion-not-recorded'],
    ],
    [
      'a suspension that was not passed down',
      () => runningTrainJob().spec({ suspend: true }).says('Suspended'),
      ['pods-outlive-job'],
    ],
    ["a TrainJob's restart is dated by its JobSet", () => restartingTrainJob(5), []],
    ['and is stuck if no Job comes', () => restartingTrainJob(65), ['stuck-transition']],
    [
      'a Job that was just made has no pods yet',
      () =>
        runningTrainJob()
          .drop('Pod')
          .with((one) => one.patch('Job', '', { metadata: { creationTimestamp: one.ago(5) } })),
      [],
    ],
  ],
  RayJob: [
    ['Ray says FAILED', () => ray().status({ jobStatus: 'FAILED' }), ['failure-not-recorded']],
    [
      'without a submitter nothing is evidence',
      () => rayTraining().spec({ submissionMode: 'HTTPMode' }).drop('Job').drop('Pod', 'cwd56'),
      [],
    ],
    ['workers may be absent', () => rayTraining().drop('Job').drop('Pod', 'cwd56').drop('Pod', 'worker'), []],
    ['the head may not', () => rayTraining().drop('Job').drop('Pod', 'cwd56').drop('Pod', 'head'), ['running-without-pods']],
    [
      'onFailure goes by jobStatus',
      () =>
        scene('rayjob-cluster-outlives-shutdown')
          .spec({ deletionStrategy: { onFailure: { policy: 'DeleteCluster' } } })
          .status({ jobDeploymentStatus: 'Failed', jobStatus: 'RUNNING' }),
      ['pods-kept-by-policy'],
    ],
    [
      'Complete without endTime is never cleaned',
      () => scene('rayjob-cluster-outlives-shutdown').status({ endTime: null }),
      ['pods-outlive-job'],
    ],
    ['the TTL runs out', () => scene('rayjob-complete-within-ttl').later(3700), ['pods-outlive-job']],
    ['each deletion rule has its own grace period', () => inTwoStages(640).drop('Pod', 'worker'), []],
    ['which ends', () => inTwoStages(580).drop('Pod', 'worker'), ['pods-outlive-job']],
    ['and does not renew that of an earlier one', () => inTwoStages(640), ['pods-outlive-job']],
    ["the last cluster's pods shut down", () => suspendedRay().terminating('', -20), []],
    ['or do not', () => suspendedRay().terminating('', 100), ['pod-stuck-terminating']],
    [
      "the last attempt's head is not the next one's",
      () =>
        suspendedRay()
          .spec({ suspend: false })
          .status({ jobDeploymentStatus: 'Running', jobStatus: 'RUNNING', rayClusterName: 'sac-arm-bbbbb' })
          .terminating('', 100),
      ['running-without-pods', 'pod-stuck-terminating'],
    ],
    [
      'no submitter is missing while the cluster starts',
      () =>
        rayTraining()
          .drop('Job')
          .drop('Pod', 'cwd56')
          .status({ jobDeploymentStatus: 'Initializing' })
          .pending('')
          .event('FailedToCreateService', 'Failed creating service'),
      [],
    ],
    [
      "the submitter's container is the first in its template, not an injected one",
      () =>
        rayTraining().with((one) => {
          const { spec, status } = one.all('Pod', 'cwd56')[0];
          spec.containers.unshift({ name: 'istio-proxy' });
          status.containerStatuses.unshift({ name: 'istio-proxy', state: { running: { startedAt: one.ago(600) } } });
          Object.assign(status, { phase: 'Running' });
          one.all('Job')[0].status = { active: 1 };
        }),
      ['sidecar-blocks-completion'],
    ],
  ],
};

describe.each(Object.entries(ROWS))('%s', (_, rows) => {
  test.each(rows)('%s', (__, make, codes) => expect(make().codes()).toEqual(codes));
});

describe('words', () => {
  const message = (one) => one.detail().findings[0].message;

  test('a finding that is only probable says so', () => {
    expect(message(scene('tfjob-exitcode-pod-deleted-no-exit-code'))).toContain('probably');
    expect(message(scene('tfjob-exitcode-137-marked-failed'))).not.toContain('probably');
  });

  test('a known pattern names its upstream bug and the fix', () => {
    expect(scene('tfjob-exitcode-137-marked-failed').detail().findings[0].upstream).toMatchObject({
      url: expect.stringMatching(/1560$/),
      fixedIn: 'v1.6',
    });
    expect(scene('tfjob-exitcode-pod-deleted-no-exit-code').detail().findings[0].upstream.url).toMatch(/2124$/);
    expect(scene('vcjob-stuck-completing').detail().findings[0].upstream.url).toMatch(/1956$/);
  });

  test.each([
    ['insufficient unused quota for gpu, 3 more needed', 'waiting for free quota'],
    ['insufficient quota for gpu, request > maximum capacity (8 > 4)', 'waiting will not help'],
    ["LocalQueue gpu doesn't exist", 'waiting will not help'],
  ])('a queue that says "%s" means %s', (said, meaning) => {
    const queued = scene('job-kueue-waiting-for-quota').with(
      (one) => (one.all('Workload')[0].status.conditions[0].message = said),
    );
    expect(message(queued)).toContain(meaning);
  });

  test('an evicted job says when it is queued again', () => {
    const evicted = scene('job-kueue-waiting-for-quota').with((one) => {
      one.says('Evicted', { reason: 'PodsReadyTimeout' }, one.all('Workload')[0]);
      one.patch('Workload', '', { status: { requeueState: { requeueAt: one.ago(-300) } } });
    });
    expect(evicted.detail().findings[0].evidence).toContain('It is queued again 10 min after the eviction.');
  });

  test('a job that is still admitted says that it is being evicted', () => {
    const admitted = scene('job-multikueue-runs-elsewhere');
    expect(admitted.detail().note).toContain('Admitted by');
    expect(admitted.says('Evicted', { reason: 'Preempted' }, admitted.all('Workload')[0]).detail().note).toContain(
      'Evicted for Preempted',
    );
  });

  test('the first failure tells memory from a kill, and comes before its followers', () => {
    const failed = (reason) =>
      pytorch().end('master', 1, { ago: 100 }).end('worker-1', 137, { ago: 100, reason }).detail().firstFailure;
    expect(failed('OOMKilled')).toMatchObject({
      pod: expect.stringMatching(/worker-1$/),
      meaning: expect.stringContaining('out of memory'),
      followers: 1,
    });
    expect(failed('Error').meaning).toMatch(/^killed/);
  });

  test('a stuck init container is named, not the native sidecar before it', () => {
    const meshed = scene('pytorchjob-worker-stuck-in-init').with((one) => {
      const { status } = one.all('Pod').find((pod) => pod.status.phase === 'Pending');
      status.initContainerStatuses.unshift({ name: 'istio-proxy', state: { running: { startedAt: one.ago(900) } } });
    });
    expect(message(meshed)).toContain('init container init-pytorch');
  });

  test('a pod shows the reason that kubectl would', () => {
    const reasons = (name) =>
      scene(name)
        .detail()
        .pods.map(({ reason }) => reason);
    expect(reasons('pytorchjob-worker-stuck-in-init')).toEqual(['Running', 'Running', 'Running', 'Init:0/1']);
    expect(reasons('pytorchjob-restarting-on-lost-node')).toEqual(['Running', 'Running', 'Terminating']);
    expect(reasons('pytorchjob-evicted-master-r301')[0]).toBe('Evicted');
    expect(reasons('tfjob-sidecar-keeps-chief-running')[0]).toBe('NotReady');
  });
});

describe('rows', () => {
  const rows = (one, options) =>
    one.verdicts(options).map(({ subject }) => `${subject.kind.kind}${subject.job ? '' : ' orphans'}`);

  test('a plain Job with no sign of training has none, unless asked for', () => {
    const plain = batch()
      .spec({ completionMode: 'NonIndexed', parallelism: 1 })
      .with(({ job }) => delete job.spec.template.spec.containers[0].resources);
    expect([rows(plain), rows(plain, { showsEveryJob: true })]).toEqual([[], ['Job']]);
  });

  test("an earlier job's pods stand beside the new job, and are not its own", () => {
    const renewed = pytorch().with(({ job }) => (job.metadata.uid = 'new'));
    expect(rows(renewed)).toEqual(['PyTorchJob', 'PyTorchJob orphans']);
    expect(renewed.detail().pods).toEqual([]);
  });

  test('orphans go by the topmost kind that their labels name', () => {
    const orphaned = (one, kind) =>
      one
        .with(({ job }) => (one.items = one.items.filter((item) => item !== job)))
        .patch(kind, '', { metadata: { ownerReferences: null } });
    expect(rows(orphaned(jobSet(), 'Job'))).toEqual(['JobSet orphans']);
    expect(rows(orphaned(ray(), 'RayCluster'))).toEqual(['RayJob orphans']);
    expect(rows(orphaned(batch(), 'Pod'))).toEqual(['Job orphans']);
  });

  test("a RayJob takes no other cluster's pods for being named after it", () => {
    const podsOf = (one) => one.detail().pods.length;
    const ofCluster = (name) => suspendedRay().patch('Pod', '', { metadata: { labels: { 'ray.io/cluster': name } } });
    expect(podsOf(suspendedRay().terminating('', 100))).toBe(3);
    expect(podsOf(suspendedRay())).toBe(0);
    expect(podsOf(ofCluster('sac-arm').terminating('', 100))).toBe(0);
    expect(podsOf(ofCluster('sac-arm-large').terminating('', 100))).toBe(0);
  });

  test('orphans beside a live TrainJob of their name need an override', () => {
    const renewed = scene('trainjob-nodes-wait-for-initializer')
      .drop('JobSet')
      .patch('Job', '', { metadata: { ownerReferences: null } });
    expect(renewed.plan('cleanUp', false, { orphans: true })).toMatchObject({ offered: false, overridable: true });
  });

  test("a finished JobSet's unfinished Job goes even if it has no pod just now", () => {
    const set = scene('jobset-completed-workers-remain').with((one) =>
      one.items.push({
        ...one.all('Job', 'workers')[0],
        metadata: { ...one.all('Job', 'workers')[0].metadata, name: 'in-backoff', uid: 'other' },
      }),
    );
    expect(set.plan('cleanUp').steps.map(({ description }) => description)).toContain('Delete Job in-backoff with its pods');
  });

  test('a malformed job names its field, and is offered nothing', () => {
    const job = volcano().spec({ tasks: 'two' }).detail();
    expect(job.error).toContain('spec.tasks');
    expect(Object.values(job.actions).map(({ offered, overridable }) => offered || overridable)).toEqual([false, false]);
  });
});
