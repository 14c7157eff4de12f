// Workloads that are no job kind, for people and an account that may read nothing but pods. The tests follow one another.
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { ACTIONS } from '../../lib/api/actions';
import { scene } from '../../lib/judge/scene.fixture';
import { keepAsRecorded, replay } from '../../lib/sandbox/recording';
import { traceback } from '../../lib/sandbox/stand-ins/training-log';
import { startCluster, waitFor } from '../support/cluster';
import { startReceiver } from '../support/receiver';
import { runTrainwatch, startTrainwatch } from '../support/trainwatch';
import { post } from './acting.fixture';

const namespace = 'research';
const ERROR = 'ValueError: the batch holds no labels';
const CASES = ['workflow-step-retried', 'leaderworkerset-group-recreated', 'custom-resource-crash-looping', 'skypilot-running'];
const WORKFLOW = `${namespace}/workflows.argoproj.io/nightly`;
const LWS = `${namespace}/leaderworkersets.leaderworkerset.x-k8s.io/serve`;
const CUSTOM = `${namespace}/finetunes.training.example.com/legal`;
const POD = `${namespace}/pods/probe`;
const IDS = [CUSTOM, LWS, POD, `${namespace}/skypilotclusters.skypilot.co/qlora-12-4f2a`, WORKFLOW];
const RETRY = 'nightly-train-1162290417';
const scratch = mkdtempSync(join(tmpdir(), 'trainwatch-others-'));

let cluster, server, webhook;

const core = (verbs, ...resources) => ({ apiGroups: [''], resources, verbs });
const as = (user) => ({ 'kubeflow-userid': user });
const ask = (user, path) => fetch(server.url + path, { headers: as(user) });
const get = async (user, path) => (await ask(user, path)).json();
const until = (user, path, holds) => waitFor(path, async () => ((one) => holds(one) && one)(await get(user, path)));
const asAlice = (...args) => runTrainwatch([...args, '-n', namespace, '--kubeconfig', cluster.kubeconfigFor({ user: 'alice' })]);

beforeAll(async () => {
  [cluster, webhook] = await Promise.all([
    startCluster({ crds: [], controllers: false, standIns: ['kubelet'], audit: true }),
    startReceiver(),
  ]);
  const scenes = CASES.map((name) => scene(`other-${name}`));
  const probe = structuredClone(scenes[3].items[0]);
  probe.metadata = { ...probe.metadata, name: 'probe', uid: 'probe-uid', labels: { owner: 'lee' }, annotations: {} };
  const items = [...scenes.flatMap((one) => one.items), probe];
  await cluster.restore(keepAsRecorded(replay({ items, now: scenes[0].label.now }, Date.now())));
  await cluster.grant('alice', [core(['list', 'watch'], 'pods')], namespace);
  await cluster.grant('bob', [core(['get', 'list'], 'pods', 'pods/log', 'events')], namespace);
  await cluster.grant('carol', [{ apiGroups: ['argoproj.io', 'batch'], resources: ['*'], verbs: ['*'] }], namespace);
  const flags = ['--auth', 'header', '--history', join(scratch, 'history'), '--grace', '1s'];
  server = await startTrainwatch(['serve', '--kubeconfig', cluster.kubeconfig, ...flags], {
    TRAINWATCH_WEBHOOK_URL: webhook.url,
  });
  await waitFor('the first sync', async () => (await fetch(`${server.url}readyz`)).ok);
});

afterAll(async () => {
  await server?.stop();
  webhook?.stop();
  await cluster?.stop();
  rmSync(scratch, { recursive: true });
});

test('the right to list pods shows them, and nothing else does', async () => {
  const { jobs, sync } = await get('alice', `api/jobs?namespace=${namespace}`);
  expect(jobs.map(({ id }) => id).sort()).toEqual(IDS);
  expect(jobs.filter(({ error, disagrees, knownByPods }) => error || disagrees || !knownByPods)).toEqual([]);
  expect(sync.forbidden).toBeUndefined();
  expect((await get('carol', `api/jobs?namespace=${namespace}`)).jobs).toEqual([]);
  for (const below of ['', '/logs', '/yaml', '/record', '/stream', '/actions/delete'])
    expect((await ask('carol', `api/jobs/${WORKFLOW}${below}`)).status, below).toBe(403);
  expect((await ask('alice', `api/jobs/${namespace}/pods/index-0`)).status).toBe(404);
});

test("a custom resource's kind needs no group on the command line", async () => {
  const [checked, planned, waited, mistyped] = await Promise.all([
    asAlice('check', 'FineTune/legal', '-o', 'json'),
    asAlice('delete', 'finetunes/legal', '--dry-run'),
    asAlice('wait', 'finetune/legal', '--timeout', '0', '-o', 'json'),
    asAlice('delete', 'finetun/legal', '--dry-run'),
  ]);
  expect([JSON.parse(checked.stdout).jobs[0].id, JSON.parse(waited.stdout).job.id]).toEqual([CUSTOM, CUSTOM]);
  expect(planned).toMatchObject({ code: 1, stderr: expect.stringContaining('only by its pods') });
  expect(mistyped).toMatchObject({ code: 2, stderr: expect.stringContaining('"finetun" is not a kind of training job') });
});

test('Events, logs and YAML need their own rights', async () => {
  const [hers, his] = await Promise.all(['alice', 'bob'].map((user) => get(user, `api/jobs/${LWS}`)));
  expect([hers, his].map(({ findings }) => findings.map(({ code }) => code))).toEqual([['pod-churn'], ['pod-churn']]);
  expect([hers, his].map((job) => JSON.stringify(job).includes('serve-0-1 failed'))).toEqual([false, true]);
  cluster.logs.set({ namespace, pod: RETRY, container: 'main' }, 'this is the retry\n');
  for (const [below, text] of [
    [`logs?pod=${RETRY}`, 'this is the retry'],
    ['yaml', 'kind: Pod'],
    ['record', '"knownByPods":true'],
  ]) {
    expect((await ask('alice', `api/jobs/${WORKFLOW}/${below}`)).status, below).toBe(403);
    expect(await (await ask('bob', `api/jobs/${WORKFLOW}/${below}`)).text()).toContain(text);
  }
});

test('every plan is refused, and no owner is ever read', async () => {
  await cluster.grant('dana@example.com', [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }]);
  const before = await cluster.podNames(namespace);
  for (const id of [POD, CUSTOM])
    for (const { slug } of Object.values(ACTIONS)) {
      const path = `api/jobs/${id}/actions/${slug}`;
      const plan = await get('dana@example.com', `${path}?override=true`);
      expect(plan, path).toMatchObject({ offered: false, reason: expect.stringContaining('only by its pods') });
      expect((await post(server.url + path, { planId: plan.id, override: true }, as('dana@example.com'))).status).toBe(422);
    }
  expect(await cluster.podNames(namespace)).toEqual(before);
  expect(readFileSync(cluster.plane.auditLog, 'utf8')).not.toMatch(/"requestURI":"\/apis\/(argoproj|training|leaderworkerset)/);
});

test("a pod's failure is told, diagnosed, waited for and saved", async () => {
  cluster.logs.set({ namespace, pod: 'probe' }, `${traceback(ERROR).join('\n')}\n`);
  await cluster.endPod(namespace, 'probe', 1);
  await until('bob', `api/jobs/${POD}`, ({ diagnosis }) => diagnosis?.cause === 'program-error');
  await expect
    .poll(() => webhook.posts.flatMap(({ body }) => body.incidents).filter(({ job }) => job === 'probe'), { timeout: 30_000 })
    .toMatchObject([{ kind: 'Pod', owner: 'lee', cause: 'program-error' }]);
  const [waited, checked, saved] = await Promise.all([
    asAlice('wait', 'pod/probe'),
    asAlice('check', '-o', 'json'),
    asAlice('save', 'finetune.training.example.com/legal', '--to', scratch),
  ]);
  expect([waited.code, waited.stdout]).toEqual([1, expect.stringContaining('The job failed.')]);
  expect([
    checked.code,
    JSON.parse(checked.stdout)
      .jobs.map(({ id }) => id)
      .sort(),
  ]).toEqual([0, IDS]);
  const reopened = await runTrainwatch(['check', '--file', saved.stdout.trim(), '-o', 'json']);
  expect(JSON.parse(reopened.stdout).jobs).toMatchObject([
    { id: CUSTOM, team: 'language', findings: [{ code: 'crash-looping' }] },
  ]);
});

test('one whose pods have gone opens from the history, and is the same run when its next pod comes', async () => {
  const { uid, attempts } = await until('bob', `api/jobs/${WORKFLOW}`, (job) => job.attempts);
  expect(attempts).toHaveLength(2);
  const { metadata, spec } = await cluster.get('pods', namespace, RETRY);
  for (const name of await cluster.podNames(namespace))
    if (name.startsWith('nightly-')) await cluster.delete('pods', namespace, name, { gracePeriodSeconds: 0 });
  const past = await until('alice', `api/history/${uid}`, ({ goneAt }) => goneAt);
  expect([past.id, past.knownByPods, past.pods.length]).toEqual([WORKFLOW, true, 3]);
  expect((await ask('carol', `api/history/${uid}`)).status).toBe(404);
  const reported = async (user) => JSON.stringify(await get(user, `api/report?namespace=${namespace}`)).includes('nightly');
  expect([await reported('alice'), await reported('carol')]).toEqual([true, false]);

  const { labels, ownerReferences } = metadata;
  await cluster.create({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { namespace, name: 'nightly-test', labels, ownerReferences },
    spec,
  });
  expect(await until('bob', `api/jobs/${WORKFLOW}`, (job) => job.attempts?.length === 3)).toMatchObject({ uid });
  await until('bob', `api/history?namespace=${namespace}`, ({ jobs }) => jobs.length === 0);
  expect(webhook.posts.flatMap(({ body }) => body.incidents).filter(({ job }) => job === 'nightly')).toEqual([]);
});
