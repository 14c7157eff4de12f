// Every action of every kind, with the cluster read back afterwards.
import { execSync } from 'node:child_process';
import { dirname } from 'node:path';
import { describe, expect, test } from 'vitest';
import { scene } from '../../lib/judge/scene.fixture';
import { timestamp } from '../../lib/sandbox/objects';
import { waitFor } from '../support/cluster';
import { FRAMEWORKS, running, stage, serverForSuite } from './acting.fixture';

const suspendedCondition = (isSuspended) => ({
  conditions: [
    {
      type: 'Suspended',
      status: isSuspended ? 'True' : 'False',
      reason: 'Test',
      message: 'Test.',
      lastTransitionTime: timestamp(),
    },
  ],
});

/** For kinds that no stand-in runs here. The test answers each write as the operator would: with the status, and by stopping the pods. */
async function suspendsAndResumes({ cluster }, job, flagOf, statusOf = suspendedCondition) {
  const answer = async (isSuspended) => {
    await waitFor('the flag', async () => flagOf((await job.object()).spec) === isSuspended);
    await cluster.patch(job.resource, job.namespace, `${job.name}/status`, { status: statusOf(isSuspended) });
    for (const { metadata } of await cluster.list('jobs.batch', job.namespace))
      await cluster.patch('jobs.batch', job.namespace, metadata.name, { spec: { suspend: isSuspended } });
    for (const pod of isSuspended ? await cluster.list('pods', job.namespace) : [])
      if (pod.metadata.ownerReferences[0].kind !== 'Job') await cluster.admin.remove(pod);
  };
  const [{ plan }] = await Promise.all([job.run('suspend'), answer(true)]);
  expect(plan.confirmByName).toBe(true);
  await waitFor('Resume to apply', async () => (await job.plan('resume')).offered);
  await Promise.all([job.run('resume'), answer(false)]);
}

describe('with the current CRDs', () => {
  const site = serverForSuite({ mpi: 'v2beta1', tfjob: 'current', standIns: ['kubelet', 'volcano'] });

  describe.each(FRAMEWORKS)('%s', (...framework) => {
    test('Complete, then the Clean Up that follows', async () => {
      const job = await stage(site, running(framework).end(''));
      const { result } = await job.run('complete');
      expect(await job.condition('Succeeded')).toMatchObject({ status: 'True', reason: 'TrainwatchCompleted' });
      expect(await job.condition('Running')).toMatchObject({ status: 'False' });
      expect((await job.object()).status.completionTime).toBeDefined();
      expect((await job.confirm('clean-up', result.next)).body.outcome).toBe('done');
      await job.podsBecome([]);
    });

    test('Mark Failed', async () => {
      const job = await stage(site, running(framework).end('worker-0', 1));
      await job.run('mark-failed');
      expect(await job.condition('Failed')).toMatchObject({ status: 'True' });
      expect((await job.object()).status.completionTime).toBeDefined();
    });

    test('Suspend and Resume', async () =>
      suspendsAndResumes(site, await stage(site, running(framework)), (spec) => spec.runPolicy.suspend));
  });

  test("Clean Up takes a pod's Service only if the job owns it", async () => {
    const job = await stage(site, scene('tfjob-succeeded-pods-not-deleted'));
    const { apiVersion, kind, metadata } = await job.object();
    const owned = [{ apiVersion, kind, name: metadata.name, uid: metadata.uid, controller: true }];
    for (const [name, ownerReferences] of [
      ['seq2seq-ps-0', owned],
      ['seq2seq-ps-1', []],
      ['seq2seq-worker-0', owned],
    ]) {
      await site.cluster.create({
        apiVersion: 'v1',
        kind: 'Service',
        metadata: { name, namespace: job.namespace, ownerReferences },
        spec: { clusterIP: 'None' },
      });
    }
    await job.run('clean-up');
    await job.podsBecome(['worker-0']);
    expect((await site.cluster.list('services', job.namespace)).map(({ metadata }) => metadata.name)).toEqual([
      'seq2seq-ps-1',
      'seq2seq-worker-0',
    ]);
  });

  test('an override removes the running pods that the policy keeps, and spares the ended one', async () => {
    const job = await stage(site, scene('pytorchjob-default-policy-keeps-workers'));
    expect(await job.plan('clean-up')).toMatchObject({ offered: false, overridable: true });
    expect((await job.run('clean-up', { override: true })).plan).toMatchObject({ override: true, confirmByName: true });
    await job.podsBecome(['master-0']);
  });

  test('Force-remove takes only the pod that is stuck', async () => {
    const job = await stage(site, scene('pytorchjob-restarting-on-lost-node'));
    expect((await job.run('force-remove', { override: true })).plan.warnings.join()).toContain('may still run');
    await job.podsBecome(['master-0', 'worker-0']);
  });

  test.each(['tfjob-orphaned-pods', 'vcjob-orphaned-pods'])(
    'the orphans of %s go, each by uid and resourceVersion',
    async (name) => {
      const job = await stage(site, scene(name));
      expect((await job.run('clean-up')).plan.confirmByName).toBe(true);
      await job.podsBecome([]);
      const preconditions = job
        .writes()
        .filter(({ verb }) => verb === 'delete')
        .map(({ body }) => Object.keys(body.preconditions));
      expect(preconditions).toEqual(Array(3).fill(['uid', 'resourceVersion']));
    },
  );

  describe('MPIJob v2beta1', () => {
    const mpi = () => scene('mpijob-v2beta1-running-launcher-as-worker').spec({ runPolicy: { cleanPodPolicy: 'Running' } });

    test("Complete corrects the launcher's count, and Clean Up keeps the launcher", async () => {
      const job = await stage(site, mpi().end('launcher'));
      await job.run('complete');
      expect((await job.object()).status.replicaStatuses.Launcher).toEqual({ succeeded: 1 });
      await job.run('clean-up');
      await job.podsBecome(['launcher']);
    });

    test('after an eviction, completionTime is set before any worker goes', async () => {
      const job = await stage(site, scene('mpijob-evicted-worker-r647').patch('Job', '', { spec: { suspend: true } }));
      await job.run('clean-up');
      expect(job.writes()[0]).toMatchObject({ subresource: 'status', body: { status: { completionTime: expect.any(String) } } });
      await job.podsBecome(['launcher', 'worker-1']);
    });

    test('a live launcher goes with its Job, by override', async () => {
      const job = await stage(site, mpi());
      await job.run('complete', { override: true });
      await job.run('clean-up', { override: true });
      await job.podsBecome([]);
      expect(await site.cluster.list('jobs.batch', job.namespace)).toEqual([]);
    });

    test('Suspend and Resume', async () => suspendsAndResumes(site, await stage(site, mpi()), (spec) => spec.runPolicy.suspend));
  });

  describe('Volcano', () => {
    const reaches = (job, phase) =>
      expect.poll(async () => (await job.object()).status.state.phase, { timeout: 30_000 }).toBe(phase);

    test.each([
      ['complete', () => scene('vcjob-task-completed-missed'), 'CompleteJob', 'Completed'],
      ['mark-failed', () => scene('vcjob-pod-failed-not-terminated'), 'TerminateJob', 'Terminated'],
      ['restart', () => scene('vcjob-restart-policy-missed'), 'RestartJob', 'Running'],
      [
        'abort',
        () =>
          scene('vcjob-healthy-running')
            .spec({ policies: [{ event: 'PodFailed', action: 'AbortJob' }] })
            .end('worker-0', 1),
        'AbortJob',
        'Aborted',
      ],
      ['suspend', () => scene('vcjob-healthy-running'), 'AbortJob', 'Aborted'],
      ['resume', () => scene('vcjob-aborted'), 'ResumeJob', 'Running'],
    ])('%s sends one Command that the job owns', async (action, make, command, phase) => {
      const job = await stage(site, make());
      await job.run(action);
      await reaches(job, phase);
      const { uid } = (await job.object()).metadata;
      const sent = job.writes().filter(({ resource }) => resource === 'commands.bus.volcano.sh');
      expect(sent.map(({ body }) => body)).toMatchObject([{ action: command, metadata: { ownerReferences: [{ uid }] } }]);
    });

    test('Clean Up lets a job out of Completing, and keeps the driver', async () => {
      const job = await stage(site, scene('vcjob-stuck-completing'));
      await job.run('clean-up');
      await reaches(job, 'Completed');
      await job.podsBecome(['driver-0']);
    });
  });

  describe('batch Job', () => {
    const indexed = () => scene('job-success-policy-not-recorded').spec({ successPolicy: null });

    test('Complete writes SuccessCriteriaMet alone, and the Job controller does the rest', async () => {
      const job = await stage(site, indexed());
      await job.run('complete', { override: true });
      expect(job.writes()[0].body.status.conditions.map(({ type }) => type)).toEqual(['SuccessCriteriaMet']);
      expect(await job.condition('Complete')).toMatchObject({ reason: 'TrainwatchCompleted' });
      await job.podsBecome(['leader-0']);
    });

    test('Clean Up removes the live pods of a finished Job', async () => {
      const job = await stage(site, indexed().says('FailureTarget').says('Failed'));
      await job.run('clean-up');
      await expect.poll(async () => (await job.plan('clean-up')).offered).toBe(false);
      expect(
        job
          .writes()
          .filter(({ verb }) => verb === 'delete')
          .map(({ name }) => name)
          .sort(),
      ).toEqual(['ddp-leader-1-8x55t', 'ddp-leader-2-d74vh']);
    });

    test('under Kueue, both go through the Workload', async () => {
      const job = await stage(site, scene('job-kueue-waiting-for-quota'));
      const workload = async () => (await site.cluster.list('workloads.kueue.x-k8s.io', job.namespace))[0];
      const isActive = async () => (await workload()).spec.active;
      const answerAsKueue = async () => {
        await waitFor('the Workload to be active', isActive);
        const { status, ...rest } = await workload();
        const requeued = {
          type: 'Requeued',
          status: 'True',
          reason: 'Reactivated',
          message: '',
          lastTransitionTime: timestamp(),
        };
        await site.cluster.admin.writeStatus(rest, { ...status, conditions: [...status.conditions, requeued] });
      };
      await job.run('suspend');
      expect(await isActive()).toBe(false);
      await Promise.all([job.run('resume'), answerAsKueue()]);
      expect(job.writes().filter(({ resource }) => resource === 'jobs.batch')).toEqual([]);
    });
  });

  describe('JobSet and TrainJob', () => {
    test("Complete a JobSet, then Clean Up deletes the workers' Job and no pod", async () => {
      const job = await stage(site, scene('jobset-driver-done-not-recorded'));
      await job.run('complete');
      expect((await job.object()).status.terminalState).toBe('Completed');
      await job.run('clean-up');
      await job.podsBecome(['driver']);
      expect(job.writes().filter(({ verb }) => verb === 'delete')).toMatchObject([
        { resource: 'jobs.batch', body: { propagationPolicy: 'Background' } },
      ]);
    });

    test('Complete a TrainJob writes to its JobSet first', async () => {
      const job = await stage(site, scene('trainjob-nodes-wait-for-initializer'));
      await job.run('complete', { override: true });
      expect(
        job
          .writes()
          .slice(0, 2)
          .map(({ resource }) => resource),
      ).toEqual(['jobsets.jobset.x-k8s.io', job.resource]);
      await job.run('clean-up');
      await job.podsBecome([]);
      expect(await site.cluster.get('jobsets.jobset.x-k8s.io', job.namespace, job.name)).toBeDefined();
    });

    test('a JobSet that has completed is not written again', async () => {
      const job = await stage(site, scene('trainjob-jobset-completed-not-copied'));
      expect((await job.run('complete')).plan.steps).toHaveLength(1);
      expect(await job.condition('Complete')).toMatchObject({ status: 'True' });
    });

    test('under a TrainJob that says Complete too early, the override completes the JobSet before its Jobs go', async () => {
      const job = await stage(site, scene('trainjob-complete-while-jobset-runs'));
      await job.run('clean-up', { override: true });
      expect(job.writes()[0]).toMatchObject({ resource: 'jobsets.jobset.x-k8s.io', subresource: 'status' });
      await job.podsBecome([]);
    });

    test.each([
      ['JobSet', () => scene('jobset-driver-done-not-recorded').spec({ successPolicy: { targetReplicatedJobs: ['workers'] } })],
      ['TrainJob', () => scene('trainjob-nodes-wait-for-initializer')],
    ])('Suspend and Resume a %s, on the top object', async (_, make) =>
      suspendsAndResumes(site, await stage(site, make()), (spec) => spec.suspend),
    );
  });

  describe('RayJob', () => {
    test('Complete sets endTime, and Clean Up deletes the cluster and keeps the submitter', async () => {
      const job = await stage(site, scene('rayjob-submitter-done-not-recorded'));
      await job.run('complete');
      expect((await job.object()).status).toMatchObject({
        jobDeploymentStatus: 'Complete',
        jobStatus: 'SUCCEEDED',
        succeeded: 1,
        endTime: expect.any(String),
      });
      await job.run('clean-up');
      await job.podsBecome(['cwd56']);
      expect(await site.cluster.list('rayclusters.ray.io', job.namespace)).toEqual([]);
    });

    test('where only the workers are due, their groups are suspended first', async () => {
      const deletionRules = [{ policy: 'DeleteWorkers', condition: { jobStatus: 'SUCCEEDED' } }];
      const job = await stage(site, scene('rayjob-complete-cluster-kept').spec({ deletionStrategy: { deletionRules } }));
      await job.run('clean-up');
      expect((await site.cluster.list('rayclusters.ray.io', job.namespace))[0].spec.workerGroupSpecs).toMatchObject([
        { suspend: true },
      ]);
      expect(
        (await site.cluster.list('pods', job.namespace, 'ray.io/node-type=head'))[0].metadata.deletionTimestamp,
      ).toBeUndefined();
      await expect
        .poll(() => site.cluster.list('pods', job.namespace, 'ray.io/node-type=worker'), { timeout: 30_000 })
        .toEqual([]);
    });

    test('Suspend and Resume', async () => {
      const job = await stage(
        site,
        scene('rayjob-submitter-done-not-recorded').drop('Job').drop('Pod', 'cwd56').status({ jobStatus: 'RUNNING' }),
      );
      await suspendsAndResumes(
        site,
        job,
        (spec) => spec.suspend,
        (isSuspended) => ({ jobDeploymentStatus: isSuspended ? 'Suspended' : 'Initializing' }),
      );
    });
  });

  test.each([
    ['complete', 'rayjob-submitter-done-not-recorded'],
    ['complete', 'vcjob-task-completed-missed'],
    ['clean-up', 'tfjob-succeeded-pods-not-deleted'],
    ['revive', 'tfjob-exitcode-137-marked-failed'],
  ])('the kubectl commands of %s on %s do what the plan says', async (action, name) => {
    const job = await stage(site, scene(name));
    const env = {
      PATH: `${dirname(site.cluster.kubectlPath)}:${process.env.PATH}`,
      KUBECONFIG: site.cluster.kubeconfig,
      HOME: site.cluster.plane.folder,
    };
    for (const { command } of (await job.plan(action)).steps) execSync(command, { env });
    await expect.poll(async () => (await job.plan(action)).offered, { timeout: 30_000 }).toBe(false);
  });
});

describe('with the CRDs of old installs', () => {
  const site = serverForSuite({ crds: ['mpijobs', 'tfjobs'], standIns: ['kubelet'] });

  test('without a status subresource, Complete writes to the job, and Clean Up scales the workers to 0', async () => {
    const job = await stage(site, scene('mpijob-succeeded-event-no-status'));
    await job.run('complete');
    expect(job.writes()[0]).toMatchObject({
      subresource: undefined,
      body: { metadata: { resourceVersion: expect.any(String) } },
    });
    await job.run('clean-up');
    await job.podsBecome(['launcher']);
    expect((await site.cluster.list('statefulsets', job.namespace))[0].spec.replicas).toBe(0);
  });

  test('orphans go with their StatefulSet', async () => {
    const job = await stage(site, scene('mpijob-deleted-workers-remain'));
    await job.run('clean-up');
    await job.podsBecome([]);
    expect(await site.cluster.list('statefulsets', job.namespace)).toEqual([]);
  });

  test('a TFJob in the v1alpha2 shape is completed, and the old default removes what runs', async () => {
    const job = await stage(site, scene('tfjob-master-exited-job-running'));
    await job.run('complete');
    await job.run('clean-up');
    await job.podsBecome(['bpsh2']);
  });
});

describe("with the Training Operator's MPIJob, and no controller up", () => {
  const site = serverForSuite({ mpi: 'training', crds: ['mpijobs', 'volcano'], controllers: false, standIns: ['kubelet'] });
  const live = () =>
    scene('mpijob-training-operator-policy-all-pods-remain').status({ conditions: [], completionTime: null }).says('Running');

  test('Complete, then policy All takes the launcher too', async () => {
    const job = await stage(site, live());
    await job.run('complete');
    await job.run('clean-up');
    await job.podsBecome([]);
  });

  test('Suspend and Resume', async () =>
    suspendsAndResumes(site, await stage(site, live().drop('Pod', 'launcher')), (spec) => spec.runPolicy.suspend));

  test('a batch Job that stays Finishing is reported, not forced', async () => {
    const job = await stage(site, scene('job-success-policy-not-recorded'));
    expect((await job.run('complete', { outcome: 'unconfirmed' })).result.message).toContain('stays Finishing');
    expect(await job.condition('Complete')).toBeUndefined();
  });

  test('a Volcano Command that nobody takes is withdrawn', async () => {
    const job = await stage(site, scene('vcjob-task-completed-missed'));
    expect((await job.run('complete', { outcome: 'failed' })).result.message).toContain('not answering');
    expect(await site.cluster.list('commands.bus.volcano.sh', job.namespace)).toEqual([]);
  });
});
