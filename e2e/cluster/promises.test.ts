// Each plan's promise about pods and GPUs, against what the stand-in operators and the real Job controller then do.
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { scene } from '../../lib/judge/scene.fixture';
import { waitFor } from '../support/cluster';
import { driven, FRAMEWORKS, running, serverForSuite, stage } from './acting.fixture';

const site = serverForSuite({ tfjob: 'current', crds: ['kubeflow', 'volcano'] });
const SETTLE = { timeout: 30_000 };
/** Several passes of a stand-in, in which it would take a pod that was promised to stay. */
const AFTERMATH_MS = 1500;

const podsOf = (job) => site.cluster.list('pods', job.namespace);
const namesOf = (pods) => pods.map(({ metadata }) => metadata.name).sort();
const gpusOf = (pods) =>
  pods
    .filter(({ spec, status }) => spec.nodeName && !['Succeeded', 'Failed'].includes(status.phase))
    .flatMap(({ spec }) => spec.containers)
    .reduce((sum, { resources }) => sum + Number(resources.limits?.['nvidia.com/gpu'] ?? 0), 0);

/** Runs the action, and compares. Pods are told apart by uid, as names are used again. */
async function expectPromiseKept(job, action, options) {
  const before = await podsOf(job);
  const { plan } = await job.run(action, options);
  const happened = async () => {
    const after = await podsOf(job);
    const isThere = ({ metadata }) => after.some((pod) => pod.metadata.uid === metadata.uid);
    return {
      gone: namesOf(before.filter((pod) => !isThere(pod))),
      kept: namesOf(before.filter(isThere)),
      // An action that starts work takes GPUs, and promises to free none.
      gpusFreed: Math.max(0, gpusOf(before) - gpusOf(after)),
    };
  };
  const promised = {
    gone: [...plan.pods, ...plan.podsRemovedByOperator].sort(),
    kept: plan.podsKept.map(({ name }) => name).sort(),
    gpusFreed: plan.gpusFreed + plan.gpusFreedByOperator,
  };
  await waitFor('the promise', async () => JSON.stringify(await happened()) === JSON.stringify(promised), SETTLE.timeout).catch(
    () => {},
  );
  await sleep(AFTERMATH_MS);
  expect(await happened(), `${action}: ${plan.steps.map(({ description }) => description)}`).toEqual(promised);
  return plan;
}

const phasesBecome = (job, phases) =>
  waitFor(
    `pods that are ${phases}`,
    async () => String((await podsOf(job)).map(({ status }) => status.phase).sort()) === String(phases),
  );

const pytorch = (cleanPodPolicy) => scene('pytorchjob-healthy-running').spec({ runPolicy: { cleanPodPolicy } });
const volcano = (...policies) => scene('vcjob-healthy-running').spec({ policies });
const indexed = () => scene('job-success-policy-not-recorded').spec({ successPolicy: null });
const wronglyFailed = () =>
  running(FRAMEWORKS[0])
    .spec({ runPolicy: { cleanPodPolicy: 'None' }, tfReplicaSpecs: { Worker: { restartPolicy: 'ExitCode' } } })
    .end('worker-0', 137)
    .says('Failed', { message: 'TFJob failed because 1 Worker replica(s) failed.' })
    .with((one) => one.status({ completionTime: one.ago(300) }));
const override = { override: true };

describe.concurrent('the plan tells what goes, what stays and how many GPUs are freed', () => {
  test.each([
    ...['None', 'Running', 'All'].map((policy) => [
      `PyTorchJob under ${policy}`,
      'complete',
      () => driven(pytorch(policy)),
      override,
    ]),
    ['PyTorchJob with an ended pod', 'complete', () => driven(pytorch('Running').end('worker-0')), override],
    ['PyTorchJob', 'clean-up', () => pytorch('Running').end('master').says('Succeeded')],
    ['PyTorchJob whose policy keeps its pods', 'clean-up', () => scene('pytorchjob-default-policy-keeps-workers'), override],
    ['orphans', 'clean-up', () => scene('tfjob-orphaned-pods')],
    ['TFJob', 'revive', () => scene('tfjob-exitcode-137-marked-failed')],
    ['Volcano Job', 'complete', () => scene('vcjob-task-completed-missed')],
    ['Volcano Job', 'mark-failed', () => scene('vcjob-pod-failed-not-terminated')],
    ['Volcano Job', 'restart', () => scene('vcjob-restart-policy-missed'), override],
    ['Volcano Job on its last retry', 'restart', () => scene('vcjob-restart-policy-missed').status({ retryCount: 2 }), override],
    ['Volcano Job', 'abort', () => volcano({ event: 'PodFailed', action: 'AbortJob' }).end('worker-0', 1)],
    ['Volcano Job', 'clean-up', () => scene('vcjob-stuck-completing')],
    ['Job', 'complete', indexed, override],
  ])('%s: %s', async (_, action, make, options = undefined) => {
    await expectPromiseKept(await stage(site, make()), action, options);
  });

  test.each([
    ...FRAMEWORKS.filter(([kind]) => kind !== 'MXJob').map((framework) => [framework[0], () => driven(running(framework))]),
    ['PyTorchJob with an ended pod', () => driven(pytorch('None').end('worker-0'))],
    ['Volcano Job with an ended pod', () => volcano().end('worker-0')],
    ['Job', indexed],
  ])('%s: suspend, then resume', async (_, make) => {
    const job = await stage(site, make());
    await expectPromiseKept(job, 'suspend');
    await expectPromiseKept(job, 'resume');
    await waitFor('it to run again', async () => gpusOf(await podsOf(job)) > 0);
  });

  test('Mark Failed, once the operator is back', async () => {
    const job = await stage(site, running(FRAMEWORKS[1]).end('worker-0', 1));
    const run = job.run;
    const annotations = driven(pytorch('All')).job.metadata.annotations;
    const runThenWake = (...args) =>
      run(...args).finally(() => site.cluster.patch(job.resource, job.namespace, job.name, { metadata: { annotations } }));
    await expectPromiseKept({ ...job, run: runThenWake }, 'mark-failed');
  });

  test('Revive beside a Failed pod, which the operator replaces', async () => {
    const job = await stage(site, wronglyFailed());
    const plan = await expectPromiseKept(job, 'revive');
    expect(await job.condition('Failed')).toBeUndefined();
    expect((await job.object()).status.completionTime).toBeUndefined();
    expect(plan.podsRemovedByOperator).toEqual([expect.stringContaining('worker-0')]);
  });

  test("Volcano's Resume after PodFailed aborted the job brings the whole gang back", async () => {
    const job = await stage(site, driven(volcano({ event: 'PodFailed', action: 'AbortJob' })));
    await phasesBecome(job, ['Running', 'Running', 'Running']);
    await sleep(AFTERMATH_MS);
    await site.cluster.endPod(job.namespace, `${job.name}-worker-0`, 1);
    await waitFor('the abort', async () => (await job.object()).status.state.phase === 'Aborted');
    await expectPromiseKept(job, 'resume');
    await phasesBecome(job, ['Running', 'Running', 'Running']);
  });

  test('PyTorchJob: force-remove', async () => {
    const job = await stage(site, driven(pytorch('None').terminating('worker-0', 300)));
    // A plan that was made before this change of state would be refused after it.
    await waitFor('the operator to see the terminating pod', () => job.condition('Restarting'));
    await expectPromiseKept(job, 'force-remove', override);
  });

  test.each([
    ['Volcano Job with no policy', () => volcano()],
    ['Volcano Job that restarts on PodEvicted', () => volcano({ event: 'PodEvicted', action: 'RestartJob' })],
  ])('%s: force-remove', async (_, make) => {
    await expectPromiseKept(await stage(site, driven(make().terminating('worker-0', 300))), 'force-remove', override);
  });
});

describe.concurrent('no action starts work beside a terminating pod', () => {
  async function expectRefusedUntilGone(job, action, pod) {
    for (const options of [{}, override]) {
      const plan = await job.plan(action, options);
      expect(plan).toMatchObject({ offered: false, overridable: false, reason: expect.stringMatching(/terminat/) });
      expect((await job.confirm(action, plan, options)).status).toBe(422);
    }
    await site.cluster.holdPod(job.namespace, pod, false);
    await waitFor('the pod to go', async () => !namesOf(await podsOf(job)).includes(pod));
    await job.run(action);
    await waitFor('it to run', async () => (await job.condition('Running'))?.status === 'True');
  }

  async function suspendedWithOnePodLeft() {
    const job = await stage(site, driven(running(FRAMEWORKS[0])));
    const pod = `${job.name}-worker-0`;
    await site.cluster.holdPod(job.namespace, pod);
    await job.run('suspend');
    await waitFor('the other pods to go', async () => String(namesOf(await podsOf(job))) === pod);
    return { job, pod };
  }

  test('Resume', async () => {
    const { job, pod } = await suspendedWithOnePodLeft();
    await expectRefusedUntilGone(job, 'resume', pod);
  });

  test('a resume by hand at that time fails the job', async () => {
    const { job } = await suspendedWithOnePodLeft();
    await site.cluster.patch(job.resource, job.namespace, job.name, { spec: { runPolicy: { suspend: false } } });
    expect(await waitFor('the failure', () => job.condition('Failed'))).toMatchObject({ status: 'True' });
  });

  test('Revive', async () => {
    const job = await stage(site, wronglyFailed().terminating('worker-1', -600));
    await expectRefusedUntilGone(job, 'revive', `${job.name}-worker-1`);
  });
});
