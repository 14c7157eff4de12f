// Restart on a real API server: under the stand-ins, and under Kubernetes' own Job controller.
import { describe, expect, test, vi } from 'vitest';
import { ANNOTATIONS } from '../../lib/api/annotations';
import { jobUrl } from '../../lib/api/paths';
import { scene } from '../../lib/judge/scene.fixture';
import { trainingLog } from '../../lib/sandbox/stand-ins/training-log';
import { ADMIN_USER, MARKS, waitFor } from '../support/cluster';
import { runTrainwatch, startTrainwatch } from '../support/trainwatch';
import { FRAMEWORKS, post, running, serverForSuite, stage } from './acting.fixture';

const MINUTE = 60_000;

/** `expect.poll` does not work in concurrent tests. */
const eventually = (read, check) => vi.waitFor(async () => check(await read()), { timeout: 80_000, interval: 200 });

const site = serverForSuite({ crds: ['pytorchjobs', 'paddlejobs', 'volcano'] }, ['--grace', '1s', '--log-rate', '50']);

function jobAt(namespace, name, resource = 'pytorchjobs.kubeflow.org') {
  const url = (below, query, server = site.server) => server.url + jobUrl({ namespace, resource, name }, below, query);
  const job = {
    namespace,
    url,
    detail: async (server) => (await fetch(url('', {}, server))).json(),
    codes: async (server) => (await job.detail(server)).findings?.map(({ code }) => code),
    plan: async (action, query) => (await fetch(url(`actions/${action}`, query))).json(),
    confirm: (plan, action = 'restart', server = site.server) =>
      post(url(`actions/${action}`, {}, server), { planId: plan.id, avoidNode: plan.avoidNode }),
    run: async (action) => (await job.confirm(await job.plan(action), action)).body,
    object: () => site.cluster.get(resource, namespace, name),
    annotations: async () => (await job.object()).metadata.annotations ?? {},
    patch: (patch) => site.cluster.patch(resource, namespace, name, patch),
    pods: () => site.cluster.list('pods', namespace),
    uids: async () => (await job.pods()).map(({ metadata }) => metadata.uid),
    patches: () =>
      site.cluster.audit
        .writes()
        .filter((write) => write.namespace === namespace && write.user === ADMIN_USER && write.verb === 'patch'),
  };
  return job;
}

/** It saves every 5 minutes, and a save changes a plan. With `hungFor`, it got to step 1,390, and saved at step 1,000. */
async function pytorchJob(namespace, { hungFor = undefined, story = {}, ...options } = {}) {
  const stopsAt = hungFor && Date.now() - hungFor;
  site.cluster.logs.set({ namespace, pod: 'bert-master-0' }, trainingLog({ stopsAt, ...story }));
  site.cluster.logs.set({ namespace, pod: 'bert-worker-0' }, trainingLog({ stopsAt, ...story }));
  const ageMs = hungFor ? hungFor + 7 * MINUTE - 2000 : 6 * MINUTE;
  await site.cluster.addPyTorchJob({ namespace, name: 'bert', workers: 1, restartPolicy: 'Never', ageMs, ...options });
  return jobAt(namespace, 'bert');
}

async function batchJob(namespace) {
  const container = { name: 'train', image: 'example.com/trainer:1.0' };
  const template = { spec: { restartPolicy: 'Never', terminationGracePeriodSeconds: 1, containers: [container] } };
  const spec = { completionMode: 'Indexed', completions: 2, parallelism: 2, backoffLimit: 0, template };
  await site.cluster.create({ apiVersion: 'batch/v1', kind: 'Job', metadata: { namespace, name: 'bert' }, spec });
  const job = jobAt(namespace, 'bert', 'jobs.batch');
  await waitFor('its pods to be ready', async () => (await job.object()).status.ready === 2);
  return job;
}

/** Confirms a restart, and returns once only one old pod is left, which does not stop until it is released. */
async function halfWay(job, server = site.server) {
  const [{ metadata: held }] = await job.pods();
  await site.cluster.holdPod(job.namespace, held.name);
  const reply = job.confirm(await job.plan('restart'), 'restart', server).catch(() => undefined);
  const onlyOneLeft = eventually(job.uids, (seen) => expect(seen).toEqual([held.uid])).then(() => 'still waiting');
  expect(await Promise.race([reply, onlyOneLeft])).toBe('still waiting');
  await waitFor('its deletion', async () => (await job.pods())[0].metadata.deletionTimestamp);
  return { reply, held, release: () => site.cluster.holdPod(job.namespace, held.name, false) };
}

describe.concurrent('Restart', () => {
  test('brings back the steps of a hung job, from its last save', async () => {
    const job = await pytorchJob('hung', { hungFor: 20 * MINUTE });
    await eventually(job.codes, (seen) => expect(seen).toEqual(['training-stalled']));
    expect((await job.detail()).actions.restart).toMatchObject({ offered: true, calledFor: true });
    const [old, { uid }] = [await job.uids(), (await job.object()).metadata];

    const plan = await job.plan('restart');
    expect(plan).toMatchObject({
      confirmByName: true,
      restart: { queuesAgain: false, step: 1390, savedStep: 1000, stepsLost: 390 },
    });
    expect(plan.warnings[0]).toContain('390 steps are lost');
    const { body } = await job.confirm(plan);
    expect(body).toMatchObject({ outcome: 'done', message: expect.stringContaining('2 new pods'), logs: { saved: 2 } });

    expect((await job.uids()).filter((one) => !old.includes(one))).toHaveLength(2);
    expect((await job.object()).metadata.uid).toBe(uid);
    expect(Object.keys(await job.annotations())).toEqual([ANNOTATIONS.restartedAt]);
    await eventually(
      async () => (await job.detail()).restarted?.steps,
      (seen) => expect(seen).toBe('advancing'),
    );
    const { progress, findings } = await job.detail();
    expect([findings, progress.step > 1000 && progress.step < 1390]).toEqual([[], true]);
  }, 120_000);

  test('does not take the old log for new steps', async () => {
    const job = await pytorchJob('silent');
    await eventually(
      async () => (await job.detail()).progress?.step,
      (seen) => expect(seen).toBeGreaterThan(0),
    );
    for (const { metadata } of await job.pods()) {
      site.cluster.logs.set({ namespace: 'silent', pod: metadata.name, uid: metadata.uid }, trainingLog());
      site.cluster.logs.set({ namespace: 'silent', pod: metadata.name }, 'Loading the data\n');
    }
    expect(await job.run('restart')).toMatchObject({ outcome: 'done' });
    await eventually(
      async () => (await job.detail()).lastLogLine?.line,
      (seen) => expect(seen).toBe('Loading the data'),
    );
    const { restarted, progress } = await job.detail();
    expect([restarted.steps, progress]).toEqual(['none', undefined]);
  }, 120_000);

  test('confirms while steps advance, but not once a hung job trains again', async () => {
    const job = await pytorchJob('recovers', { hungFor: 20 * MINUTE });
    await eventually(job.codes, (seen) => expect(seen).toEqual(['training-stalled']));
    const whileHung = await job.plan('restart');
    site.cluster.logs.set({ namespace: 'recovers', pod: 'bert-master-0' }, trainingLog());
    const { status, body } = await job.confirm(whileHung);
    expect([status, body.plan.warnings[0], job.patches()]).toEqual([409, expect.stringContaining('not known to hang'), []]);

    await waitFor('another step', async () => (await job.plan('restart')).restart.step > body.plan.restart.step, 40_000);
    expect((await job.confirm(body.plan)).body.outcome).toBe('done');
  }, 120_000);

  test('on the command line reads the log itself, and needs the name', async () => {
    const job = await pytorchJob('typed', { hungFor: 20 * MINUTE });
    const args = ['restart', 'pytorchjob/bert', '-n', 'typed', '--kubeconfig', site.cluster.kubeconfig];
    const declined = await runTrainwatch(args, { input: 'y\n' });
    expect([declined.code, job.patches()]).toEqual([1, []]);
    expect(declined.stdout).toContain('390 steps are lost');
    expect(await runTrainwatch(args, { input: 'bert\n' })).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('2 new pods'),
    });
  }, 120_000);

  test.each([
    ['a PyTorchJob', pytorchJob],
    ['a batch Job', batchJob],
  ])(
    'of %s starts nothing while an old pod terminates',
    async (what, make) => {
      const job = await make(`slow-${what.length}`);
      const { reply, held, release } = await halfWay(job);
      expect(await job.plan('resume')).toMatchObject({ offered: false });
      await eventually(
        async () => (await job.detail()).note,
        (seen) => expect(seen).toContain('A restart has suspended it'),
      );
      expect([await job.codes(), await job.uids(), job.patches().length]).toEqual([[], [held.uid], 1]);
      await release();
      expect((await reply).body).toMatchObject({ outcome: 'done' });
      expect((await job.object()).status.failed).toBeUndefined();
    },
    120_000,
  );

  test.each([
    ['edit', (job) => job.patch({ spec: { runPolicy: { backoffLimit: 3 } } })],
    ['suspend', async (job) => expect(await job.run('suspend')).toMatchObject({ outcome: 'done' })],
  ])(
    "does not override a person's %s",
    async (what, meddle) => {
      const job = await pytorchJob(`meddled-${what}`);
      const { reply, release } = await halfWay(job);
      await meddle(job);
      await release();
      expect((await reply).body).toMatchObject({ outcome: 'failed', message: expect.stringContaining('stays suspended') });
      expect((await job.object()).spec.runPolicy.suspend).toBe(true);
    },
    120_000,
  );

  test('after a kill half-way shows the job as left suspended, and Resume finishes it', async () => {
    const [job, other] = await Promise.all([batchJob('killed'), batchJob('killed-then-kubectl')]);
    const doomed = await startTrainwatch(['serve', '--kubeconfig', site.cluster.kubeconfig]);
    const waits = await Promise.all([halfWay(job, doomed), halfWay(other, doomed)]);
    await doomed.kill();
    for (const { release } of waits) await release();
    await eventually(other.uids, (seen) => expect(seen).toEqual([]));
    await other.patch({ spec: { suspend: false } });
    await other.patch({ spec: { suspend: true } });

    await eventually(job.codes, (seen) => expect(seen).toEqual(['left-suspended']));
    const check = () => runTrainwatch(['check', '-n', 'killed', '--kubeconfig', site.cluster.kubeconfig]);
    await eventually(
      async () => (await check()).stdout,
      (seen) => expect(seen).toMatch(/left suspended by a restart[^]*trainwatch resume/),
    );
    expect(await other.codes()).toEqual([]);

    expect(await job.run('resume')).toMatchObject({ outcome: 'done' });
    expect(Object.keys(await job.annotations())).toEqual([ANNOTATIONS.restartedAt]);
    await eventually(
      async () => (await job.object()).status.ready,
      (seen) => expect(seen).toBe(2),
    );
  }, 120_000);

  test('of a Volcano Job is one Command, and says that it queues again', async () => {
    const job = await stage(site, scene('vcjob-healthy-running'));
    const { plan, result } = await job.run('restart');
    expect([plan.restart.queuesAgain, plan.steps.length, result.message]).toEqual([true, 1, expect.stringContaining('new pods')]);
    await eventually(
      async () => (await fetch(job.url())).json(),
      (seen) => expect(seen).toMatchObject({ state: 'Running', restarted: {} }),
    );
  }, 120_000);
});

test.concurrent(
  'Run Again keeps the copy off the node that the diagnosis blames',
  async () => {
    const ecc = 'RuntimeError: CUDA error: uncorrectable ECC error encountered';
    const annotations = { [MARKS.driven]: 'true', [ANNOTATIONS.restartedAt]: new Date().toISOString() };
    await site.cluster.addPyTorchJob({ namespace: 'ecc', name: 'bert', workers: 7, restartPolicy: 'Never', annotations });
    await site.cluster.endPod('ecc', 'bert-worker-0', { exitCode: 1, message: ecc, at: Date.now() - 5000 });
    const job = jobAt('ecc', 'bert');
    await eventually(
      async () => (await job.plan('run-again')).blamedNode,
      (seen) => expect(seen).toBe('node-1'),
    );
    await waitFor('the failure', async () => (await job.detail()).state === 'Failed');

    expect((await job.plan('run-again', { avoidNode: 'node 1' })).error.message).toContain("a node's name");
    const plan = await job.plan('run-again', { avoidNode: 'node-1' });
    expect((await job.confirm({ id: plan.id }, 'run-again')).status).toBe(409);
    const { created } = (await job.confirm(plan, 'run-again')).body;
    const copy = jobAt('ecc', created.split('/').at(-1));
    expect(await copy.annotations()).not.toHaveProperty([ANNOTATIONS.restartedAt]);
    await eventually(
      async () => (await copy.detail()).nodes,
      (seen) => expect(seen).toEqual(['node-2', 'node-3', 'node-4']),
    );
    const log = () => site.cluster.kubectl(['logs', '-n', 'ecc', `${created.split('/').at(-1)}-worker-0`]).catch(() => '');
    await eventually(log, (seen) => expect(seen).toContain('loaded checkpoint from /checkpoints at iteration 1000'));
  },
  120_000,
);

test('Restart stores nothing where the CRD has no suspend, as under Training Operator v1.6', async () => {
  const job = await stage(site, running(FRAMEWORKS.find(([kind]) => kind === 'PaddleJob')));
  const anything = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
  const runPolicy = { type: 'object', properties: { cleanPodPolicy: { type: 'string' } } };
  const schema = { type: 'object', properties: { spec: { ...anything, properties: { runPolicy } }, status: anything } };
  const [version] = (await site.cluster.get('customresourcedefinitions', undefined, job.resource)).spec.versions;
  const versions = [{ ...version, schema: { openAPIV3Schema: schema } }];
  await site.cluster.patch('customresourcedefinitions', undefined, job.resource, { spec: { versions } });
  const tryPatch = ['patch', job.resource, job.name, '-n', job.namespace, '--type=merge', '--dry-run=server', '-o', 'json', '-p'];
  await waitFor(
    'the schema',
    async () => !(await site.cluster.kubectl([...tryPatch, '{"spec":{"runPolicy":{"suspend":true}}}'])).includes('"suspend"'),
  );

  const { result } = await job.run('restart', { outcome: 'failed' });
  expect(result.message).toMatch(/restarting\. Its CRD lacks that field[^{]*$/);
  expect((await job.object()).metadata.annotations ?? {}).not.toHaveProperty([ANNOTATIONS.restarting]);
});
