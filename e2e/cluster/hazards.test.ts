// Each hazard in the operators' rules is refused or warned of, and nothing is written on the way.
import { request } from 'node:http';
import { describe, expect, test } from 'vitest';
import { scene } from '../../lib/judge/scene.fixture';
import { ADMIN_USER } from '../support/cluster';
import { startTrainwatch } from '../support/trainwatch';
import { post, stage, serverForSuite } from './acting.fixture';

const site = serverForSuite({ controllers: false, standIns: false });

const pytorch = () => scene('pytorchjob-healthy-running');
const finished = () => scene('tfjob-succeeded-pods-not-deleted');
const wronglyFailed = () => scene('tfjob-exitcode-137-marked-failed');
const batch = () => scene('job-success-policy-not-recorded');
const trainJob = () => scene('trainjob-nodes-wait-for-initializer');
const ray = () => scene('rayjob-submitter-done-not-recorded');
const rayRunning = () => ray().drop('Job').drop('Pod', 'cwd56').status({ jobStatus: 'RUNNING' });
const as = (name) => () => scene(name);
/** The one MPIJob CRD of this cluster serves v1, in which the children tell the flavour. */
const mpiV1 = (name) => scene(name).with(({ job }) => (job.apiVersion = 'kubeflow.org/v1'));

describe('refused, override or not', () => {
  test.each([
    ["a live job's pods would come back", 'clean-up', pytorch, /run again/],
    ['so would a launcher that has ended', 'clean-up', as('mpijob-launcher-done-job-running'), /Complete it first/],
    ['a live Volcano job would spend a retry', 'clean-up', as('vcjob-task-completed-missed'), /run again/],
    ['as would a restarting one', 'clean-up', () => scene('vcjob-healthy-running').phase('Restarting'), /run again/],
    ["a live Job's deleted pod counts as a failure", 'clean-up', batch, /run again/],
    ['a Job that is only finishing', 'clean-up', () => batch().says('SuccessCriteriaMet'), /still finishing/],
    ['a live JobSet makes its Jobs again', 'clean-up', as('jobset-driver-done-not-recorded'), /run again/],
    ['also under a TrainJob marked Failed', 'clean-up', () => trainJob().says('Failed'), /JobSet/],
    ["a live RayJob's cluster comes back", 'clean-up', ray, /run again/],
    [
      'a suspended job is not finished',
      'clean-up',
      () =>
        pytorch()
          .spec({ runPolicy: { suspend: true } })
          .says('Suspended'),
      /not finished/,
    ],
    ['a Failed job would have both outcomes', 'complete', wronglyFailed, /already finished/],
    ['so would a Failed MPIJob', 'complete', () => mpiV1('mpijob-evicted-worker-r647'), /already finished/],
    ['a suspended job stays Suspended', 'complete', as('pytorchjob-suspended'), /suspended/],
    ['Completing ignores commands', 'complete', as('vcjob-stuck-completing'), /would do nothing/],
    ['as does Restarting', 'complete', () => scene('vcjob-healthy-running').phase('Restarting'), /ignores commands/],
    ['a queued Job would hang in Finishing', 'complete', as('job-kueue-waiting-for-quota'), /queue/],
    ['as would one that has not started', 'complete', () => batch().status({ startTime: null }), /not started/],
    ['a failing Job cannot be completed', 'complete', () => batch().says('FailureTarget'), /already Finishing/],
    [
      'a TrainJob whose JobSet failed',
      'complete',
      () => trainJob().with((one) => one.says('Failed', {}, one.all('JobSet')[0])),
      /failure|failed/,
    ],
    ['a write to a TrainJob alone stops nothing', 'complete', () => trainJob().drop('JobSet'), /JobSet/],
    ['MultiKueue would overwrite the status', 'complete', as('job-multikueue-runs-elsewhere'), /managed by/],
    ['Failed on a TrainJob is erased', 'mark-failed', () => trainJob().spec({ activeDeadlineSeconds: 1 }), /no safe way/],
    ['a rightful failure', 'revive', as('pytorchjob-exitcode-1-rightly-failed'), /Only a job/],
    [
      'the deadline would fail it again',
      'revive',
      () => wronglyFailed().spec({ runPolicy: { activeDeadlineSeconds: 60 } }),
      /fail again/,
    ],
    [
      'the last retry would fail the job',
      'resume',
      () => scene('vcjob-aborted').status({ retryCount: 2 }),
      /would end as Failed/,
    ],
    ['Kueue would undo it', 'resume', as('job-kueue-waiting-for-quota'), /queue/],
    [
      'Kueue would resume it at once',
      'suspend',
      () => pytorch().patch('PyTorchJob', '', { metadata: { labels: { 'kueue.x-k8s.io/queue-name': 'gpu' } } }),
      /Workload/,
    ],
    [
      'a RayJob would turn ValidationFailed',
      'suspend',
      () => rayRunning().spec({ shutdownAfterJobFinishes: false }),
      /ValidationFailed/,
    ],
    ['resuming would rerun what has finished', 'suspend', () => pytorch().end('master'), /run the training again/],
    ['a pod within its shutdown period', 'force-remove', as('vcjob-completing-within-pod-grace'), /No pod is stuck/],
  ])('%s: %s', async (_, action, make, reason) => {
    const job = await stage(site, make());
    for (const override of [false, true]) {
      const plan = await job.plan(action, { override });
      expect(plan).toMatchObject({
        offered: false,
        overridable: false,
        steps: [],
        ...(override && { reason: expect.stringMatching(reason) }),
      });
      expect((await job.confirm(action, plan, { override })).status).toBe(422);
    }
    expect(job.writes()).toEqual([]);
  });
});

describe('refused without an override', () => {
  test.each([
    ['the rule is not met', 'complete', as('mpijob-v1alpha2-launcher-sidecar')],
    [
      'success and failure tie',
      'complete',
      () =>
        scene('vcjob-task-completed-missed')
          .spec({ policies: [{ event: 'PodFailed', action: 'TerminateJob' }] })
          .end('launcher')
          .end('worker-0', 1),
    ],
    [
      'it succeeded prematurely',
      'clean-up',
      () =>
        pytorch()
          .spec({ runPolicy: { cleanPodPolicy: 'All' } })
          .says('Succeeded'),
    ],
    [
      'it should have been retried',
      'clean-up',
      () => scene('tfjob-exitcode-pod-deleted-no-exit-code').spec({ runPolicy: { cleanPodPolicy: 'Running' } }),
    ],
    ['the launcher runs on after an eviction', 'clean-up', () => mpiV1('mpijob-v2beta1-evicted-launcher-runs')],
    ['its JobSet still runs', 'clean-up', as('trainjob-complete-while-jobset-runs')],
    ['no policy cleans ValidationFailed', 'clean-up', () => ray().status({ jobDeploymentStatus: 'ValidationFailed' })],
    ['the process may still run', 'force-remove', as('vcjob-completing-pod-on-dead-node')],
  ])('%s: %s', async (_, action, make) => {
    const job = await stage(site, make());
    const plan = await job.plan(action);
    expect(plan).toMatchObject({ offered: false, overridable: true });
    expect((await job.confirm(action, plan)).status).toBe(422);
    const override = await job.plan(action, { override: true });
    expect(override).toMatchObject({ offered: true, override: true, confirmByName: true });
    expect((await job.confirm(action, override)).status).toBe(409);
    expect(job.writes()).toEqual([]);
  });

  test('orphans beside a live job of their name, whose own pods are never named', async () => {
    const renewed = pytorch().patch('Pod', 'worker', { metadata: { ownerReferences: null } });
    const job = await stage(site, renewed);
    expect(await job.plan('clean-up', { orphans: true })).toMatchObject({ offered: false, overridable: true });
    const { pods } = await job.plan('clean-up', { orphans: true, override: true });
    expect(pods).toEqual(renewed.all('Pod', 'worker').map(({ metadata }) => metadata.name));
  });

  test("pods are no orphans while their owner's kind is not served", async () => {
    const job = await stage(site, scene('mxjob-workers-done-scheduler-running'));
    await site.cluster.removeCrd(job.resource);
    expect(await site.cluster.podNames(job.namespace)).not.toEqual([]);
    expect((await fetch(job.url('actions/clean-up'))).status).toBe(404);
  });

  test("a live Job's pods are no orphans for having a deleted job's labels", async () => {
    const labels = scene('tfjob-orphaned-pods').all('Pod')[0].metadata.labels;
    const { namespace } = await stage(site, batch().patch('Pod', '', { metadata: { labels } }));
    const job = await stage(site, scene('tfjob-orphaned-pods'), namespace);
    expect((await job.plan('clean-up')).pods.toSorted()).toEqual(scene('tfjob-orphaned-pods').label.expect.cleanUp);
  });

  test("a TrainJob's JobSet cannot be acted on by itself", async () => {
    const job = await stage(site, trainJob());
    expect((await fetch(job.url('actions/suspend').replace(job.resource, 'jobsets.jobset.x-k8s.io'))).status).toBe(404);
  });
});

describe('warned of', () => {
  test.each([
    ['a TTL starts', 'complete', () => pytorch().spec({ runPolicy: { ttlSecondsAfterFinished: 600 } }), /TTL.*10 min/],
    ['on Volcano too', 'complete', () => scene('vcjob-healthy-running').spec({ ttlSecondsAfterFinished: 60 }), /TTL/],
    ['a TTL of 0 takes the Job at once', 'complete', () => batch().spec({ ttlSecondsAfterFinished: 0 }), /at once/],
    [
      "a TrainJob's JobSet has a TTL",
      'complete',
      () => trainJob().patch('JobSet', '', { spec: { ttlSecondsAfterFinished: 5 } }),
      /runs the training again/,
    ],
    ['there is no undo', 'complete', as('jobset-driver-done-not-recorded'), /no undo/],
    ['the launcher is left running', 'complete', as('mpijob-v1alpha2-launcher-sidecar'), /leaves it running/],
    ['the Ray job runs on', 'complete', rayRunning, /does not stop the Ray job/],
    ['logs go with the pods', 'clean-up', finished, /logs/],
    ['orphans may be training', 'clean-up', as('tfjob-orphaned-pods'), /still be training/],
    [
      'the first operator made pods again',
      'clean-up',
      () => scene('tfjob-master-exited-job-running').says('Succeeded'),
      /June 2018/,
    ],
    ['a restart uses a retry', 'restart', as('vcjob-restart-policy-missed'), /uses a retry/],
    [
      'the last one fails the job',
      'restart',
      () => scene('vcjob-restart-policy-missed').status({ retryCount: 2 }),
      /end as Failed/,
    ],
    ['Succeeded pods run again', 'resume', as('vcjob-aborted'), /those that succeeded too/],
    ['only checkpoints bring training back', 'revive', wronglyFailed, /checkpoints/],
  ])('%s: %s', async (_, action, make, warning) => {
    const job = await stage(site, make());
    expect((await job.plan(action, { override: true })).warnings.join(' ')).toMatch(warning);
    expect(job.writes()).toEqual([]);
  });

  test('under policy None, Complete says that the pods stay and frees nothing', async () => {
    const job = await stage(
      site,
      pytorch()
        .spec({ runPolicy: { cleanPodPolicy: 'None' } })
        .end('master'),
    );
    const plan = await job.plan('complete');
    expect(plan.gpusFreed).toBe(0);
    expect(plan.podsKept.at(-1).why).toContain('keeps every pod');
  });
});

describe('between the preview and the click', () => {
  test('a job that came back to life is left alone', async () => {
    const job = await stage(site, finished());
    const plan = await job.plan('clean-up');
    await site.cluster.patch(job.resource, job.namespace, `${job.name}/status`, {
      status: { conditions: [{ type: 'Running', status: 'True' }] },
    });
    expect(await job.confirm('clean-up', plan)).toMatchObject({
      status: 409,
      body: { error: { code: 'plan-changed' }, plan: { offered: false } },
    });
    expect(job.writes()).toEqual([]);
  });

  test('a pod replaced under the same name is left alone, and so are the others', async () => {
    const job = await stage(site, finished());
    const plan = await job.plan('clean-up');
    const pod = await site.cluster.get('pods', job.namespace, plan.pods[0]);
    await site.cluster.admin.remove(pod, { gracePeriodSeconds: 0 });
    await site.cluster.create({ ...pod, metadata: { ...pod.metadata, uid: undefined, resourceVersion: undefined } });
    expect(await job.confirm('clean-up', plan)).toMatchObject({
      status: 409,
      body: { plan: { offered: true, pods: plan.pods } },
    });
    expect(job.writes()).toEqual([]);
  });

  test('a change that alters nothing in the plan does not stop it', async () => {
    const job = await stage(site, pytorch().end('master'));
    const plan = await job.plan('complete');
    await site.cluster.patch(job.resource, job.namespace, job.name, { metadata: { annotations: { note: 'x' } } });
    expect((await job.confirm('complete', plan)).status).toBe(200);
  });

  test('a double click acts once, and leaves an Event and log lines that name who did what', async () => {
    const job = await stage(site, pytorch().end('master'));
    const plan = await job.plan('complete');
    const replies = await Promise.all([job.confirm('complete', plan), job.confirm('complete', plan)]);
    expect(replies).toMatchObject([{ status: 200, body: { outcome: 'done' } }, replies[0]]);
    expect(job.writes()).toMatchObject([
      { verb: 'patch', subresource: 'status', body: { metadata: { resourceVersion: expect.any(String) } } },
      {
        resource: 'events',
        body: { reason: 'TrainwatchComplete', message: expect.stringContaining(ADMIN_USER), involvedObject: { name: job.name } },
      },
    ]);
    const lines = () =>
      site.server.logs.filter(({ namespace, event }) => namespace === job.namespace && event.startsWith('action'));
    await expect.poll(lines).toMatchObject([
      { event: 'action-started', user: ADMIN_USER },
      { event: 'action', user: ADMIN_USER, action: 'complete', name: job.name, outcome: 'done' },
    ]);
  });
});

describe('after the write', () => {
  test('a field that the API server drops with a 200 is reported', async () => {
    const job = await stage(site, scene('jaxjob-one-worker-done'));
    const anything = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
    // As in the CRDs from before `suspend`.
    const spec = { type: 'object', properties: { jaxReplicaSpecs: anything, runPolicy: { type: 'object' } } };
    const schema = { openAPIV3Schema: { type: 'object', properties: { spec, status: anything } } };
    const crd = await site.cluster.get('customresourcedefinitions', undefined, job.resource);
    const versions = crd.spec.versions.map((version) => ({ ...version, schema }));
    await site.cluster.patch('customresourcedefinitions', undefined, job.resource, { spec: { versions } });
    const probe = () => site.cluster.patch(job.resource, job.namespace, job.name, { spec: { runPolicy: { suspend: false } } });
    await expect.poll(async () => (await probe()).spec.runPolicy, { timeout: 30_000 }).toEqual({});
    expect((await job.run('suspend', { outcome: 'failed' })).result.message).toContain('did not store it');
  });

  test('a pod that is created again during a Clean Up is reported', async () => {
    const job = await stage(site, scene('rayjob-cluster-outlives-shutdown'));
    const plan = await job.plan('clean-up');
    const reply = job.confirm('clean-up', plan);
    await expect.poll(() => site.cluster.list('rayclusters.ray.io', job.namespace), { timeout: 30_000 }).toEqual([]);
    const pods = await Promise.all(plan.pods.map((name) => site.cluster.get('pods', job.namespace, name)));
    const metadata = { ...pods[0].metadata, name: 'late-worker', uid: undefined, resourceVersion: undefined };
    await site.cluster.create({ ...pods[0], metadata });
    for (const pod of pods) await site.cluster.admin.remove(pod, { gracePeriodSeconds: 0 });
    expect((await reply).body).toMatchObject({
      outcome: 'unconfirmed',
      message: expect.stringContaining('created late-worker again'),
    });
  });
});

describe('the server', () => {
  const send = (url, headers, body) =>
    new Promise((resolve, reject) =>
      request(url, { method: body ? 'POST' : 'GET', headers, agent: false }, (reply) => resolve(reply.resume().statusCode))
        .on('error', reject)
        .end(body),
    );
  const json = { 'Content-Type': 'application/json' };

  test('writes nothing for a POST from elsewhere, one that is not JSON, or one that is too large', async () => {
    const job = await stage(site, finished());
    const url = job.url('actions/clean-up');
    const body = JSON.stringify({ planId: (await job.plan('clean-up')).id });
    const padded = body + ' '.repeat(20_000);
    const statuses = await Promise.all([
      send(url, { ...json, Origin: 'https://elsewhere.example' }, body),
      send(url, { ...json, Origin: 'http://127.0.0.1:1' }, body),
      send(url, { ...json, Origin: 'null' }, body),
      send(url, { ...json, 'Sec-Fetch-Site': 'cross-site' }, body),
      send(url, { ...json, Host: 'rebound.example', Origin: 'http://rebound.example' }, body),
      send(`${site.server.url}api/jobs`, { Host: 'rebound.example' }),
      send(url, { 'Content-Type': 'text/plain' }, body),
      send(url, json, padded),
      send(url, { ...json, 'Transfer-Encoding': 'chunked' }, padded),
      send(url, json, '{'),
    ]);
    expect(statuses).toEqual([403, 403, 403, 403, 403, 403, 415, 413, 413, 400]);
    expect(job.writes()).toEqual([]);
  });

  test('with -n plans nothing in another namespace', async () => {
    const server = await startTrainwatch(['serve', '--kubeconfig', site.cluster.kubeconfig, '-n', 'elsewhere']);
    try {
      const job = await stage({ ...site, server }, finished());
      expect((await job.plan('clean-up')).error.code).toBe('not-found');
      expect((await job.confirm('clean-up', { id: 'any' })).status).toBe(404);
    } finally {
      await server.stop();
    }
  });

  test('with --read-only shows the plan and runs none', async () => {
    const server = await startTrainwatch(['serve', '--kubeconfig', site.cluster.kubeconfig, '--read-only']);
    try {
      const job = await stage({ ...site, server }, finished());
      const plan = await job.plan('clean-up');
      expect(plan).toMatchObject({ offered: true, denied: expect.stringContaining('read-only') });
      expect((await post(job.url('actions/clean-up'), { planId: plan.id })).status).toBe(403);
      expect(job.writes()).toEqual([]);
    } finally {
      await server.stop();
    }
  });
});
