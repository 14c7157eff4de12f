// Each person sees and does what Kubernetes lets them, on every route there is.
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { ACTIONS } from '../../lib/api/actions';
import { scene } from '../../lib/judge/scene.fixture';
import { traceback, trainingLog } from '../../lib/sandbox/stand-ins/training-log';
import { ApiProxy } from '../support/api-proxy';
import { startCluster, waitFor } from '../support/cluster';
import { openStream } from '../support/stream';
import { startTrainwatch } from '../support/trainwatch';
import { post, stage, serverForSuite } from './acting.fixture';

const site = serverForSuite({ controllers: false, standIns: ['kubelet'] }, ['--auth', 'header']);

const APP = join(import.meta.dirname, '../../app');
const READ = ['get', 'list', 'watch'];
const JOBS = { apiGroups: ['kubeflow.org', 'batch'], resources: ['tfjobs', 'pytorchjobs', 'jobs'], verbs: READ };
const core = (...resources) => ({ apiGroups: [''], resources, verbs: READ });
const WORKLOADS = { apiGroups: ['kueue.x-k8s.io'], resources: ['workloads'], verbs: READ };
const VIEW = [JOBS, WORKLOADS, core('pods', 'pods/log', 'events')];
const DELETE_PODS = { apiGroups: [''], resources: ['pods'], verbs: ['delete'] };
const EDIT = [...VIEW, DELETE_PODS, { apiGroups: ['kubeflow.org'], resources: ['pytorchjobs/status'], verbs: ['patch'] }];

const as = (user) => ({ headers: user ? { 'kubeflow-userid': user } : {} });
const get = async (user, path) => (await fetch(new URL(path, site.server.url), as(user))).json();

/** From the file tree, so that a new route cannot be forgotten. */
const ROUTES = readdirSync(APP, { recursive: true }).flatMap((file) => {
  if (!/(^|\/)(route\.ts|page\.tsx)$/.test(file)) return [];
  const methods = file.endsWith('route.ts')
    ? readFileSync(join(APP, file), 'utf8').match(/(?<!refuse as )\b(GET|POST|PUT|PATCH|DELETE)\b/g)
    : ['GET'];
  return methods.map((method) => ({ method, path: dirname(file).replace(/^\.$/, '') }));
});

async function textOf(reply, isStream) {
  if (!isStream || !reply.ok) return reply.text();
  let text = '';
  for await (const chunk of reply.body.pipeThrough(new TextDecoderStream()))
    if (/event: (jobs|detail)\n.*\n\n/.test((text += chunk))) break;
  return text;
}

/** It names every cause. As it was built, it holds nothing from the cluster. */
const builtFindingsPage = readFileSync(join(APP, '../dist/.next/server/app/findings.html.body'), 'utf8');

/** Asks every route about a job, with every action and with and without each query. */
async function walk(user, { namespace, resource, name, uid = 'none' }, pod = `${name}-master-0`) {
  const queries = [
    '',
    `?namespace=${namespace}&job=${namespace}/${resource}/${name}&pod=${pod}&override=true&touched=true`,
    '?orphans=true',
    '?download=true',
  ];
  const replies = [];
  for (const { method, path } of ROUTES) {
    const filled = path
      .replace('[namespace]', namespace)
      .replace('[resource]', resource)
      .replace('[name]', name)
      .replace('[uid]', uid)
      .replace('[...unknown]', 'api/unknown');
    const paths = path.includes('[action]')
      ? Object.values(ACTIONS).map(({ slug }) => filled.replace('[action]', slug))
      : [filled];
    expect(paths[0], 'a parameter that this test does not know').not.toContain('[');
    // The page repeats its own query string, which tells nothing.
    for (const url of paths.flatMap((one) => (path === '' ? [one] : queries.map((query) => one + query)))) {
      const headers = { ...as(user).headers, 'Content-Type': 'application/json' };
      const reply = await fetch(site.server.url + url, {
        method,
        headers,
        body: method === 'GET' ? undefined : '{"planId":"none"}',
      });
      const text = await textOf(reply, path.endsWith('/stream'));
      replies.push({ method, path, url, status: reply.status, text: text === builtFindingsPage ? '' : text });
    }
  }
  return replies;
}

const allText = (replies) => replies.map(({ text }) => text).join('\n');

let ours, theirs, queued, refused, gang;

beforeAll(async () => {
  const renamed = (one, name) => {
    one.items = JSON.parse(JSON.stringify(one.items).replaceAll(one.label.job.name, name));
    return one.with(() => (one.label.job.name = name));
  };
  ours = await stage(site, renamed(scene('pytorchjob-healthy-running'), 'ours').end('master'), 'team-a');
  theirs = await stage(site, renamed(scene('pytorchjob-healthy-running'), 'secret-model').end('master'), 'secret-team');
  await stage(site, renamed(scene('tfjob-orphaned-pods'), 'secret-orphan'), 'secret-team');
  queued = await stage(site, scene('job-kueue-waiting-for-quota'), 'team-a');
  refused = await stage(site, scene('pytorchjob-quota-refuses-worker-r2534'), 'team-a');
  gang = await stage(site, scene('pytorchjob-half-scheduled-gang-r2796'), 'team-a');
  site.cluster.logs.set({ namespace: 'team-a', pod: 'ours-master-0' }, 'a private loss value\n');
  await site.cluster.grant('owner', EDIT, 'team-a');
  await site.cluster.grant('viewer', VIEW, 'team-a');
  await site.cluster.grant('admin', VIEW);
  await waitFor('every finding', async () => {
    const { jobs } = await get('admin', 'api/jobs');
    const codes = jobs.flatMap(({ findings }) => findings.map(({ code }) => code));
    return (
      jobs.length === 6 && codes.filter((code) => code === 'pods-cannot-start').length === 2 && codes.includes('waiting-in-queue')
    );
  });
});

/** A job that failed, and was deleted once its log had been saved. */
async function deletedJob(namespace, name) {
  const { cluster } = site;
  const { uid } = (await cluster.addPyTorchJob({ namespace, name, workers: 0 })).job.metadata;
  const pod = `${name}-master-0`;
  cluster.logs.set({ namespace, pod }, `${traceback('ValueError: a private sample').join('\n')}\n`);
  await cluster.endPod(namespace, pod, 1);
  await cluster.patch('pytorchjobs', namespace, `${name}/status`, {
    status: { conditions: [{ type: 'Failed', status: 'True' }] },
  });
  await waitFor('its log', async () => (await get('admin', `api/history/${uid}`)).diagnosis?.fromLogs);
  await cluster.delete('pytorchjobs', namespace, name);
  await waitFor('its deletion', async () => (await get('admin', `api/history/${uid}`)).goneAt);
  return { namespace, resource: 'pytorchjobs.kubeflow.org', name, uid };
}

describe('a deleted job', () => {
  let past;
  beforeAll(async () => {
    past = await deletedJob('former-team', 'secret-past');
  });

  test('is found by someone who may read all of it', async () => {
    const replies = (await walk('admin', past)).filter(({ text }) => text.includes('a private sample'));
    expect([...new Set(replies.map(({ path }) => path))].sort()).toEqual(
      ['', '/[uid]', '/[uid]/logs', '/[uid]/record'].map((below) => `api/history${below}`),
    );
  });

  test('is refused in another namespace just as one that never was', async () => {
    const answers = async (uid) =>
      (await walk('owner', { ...past, uid }))
        .filter(({ path }) => path.includes('history'))
        .map(({ status, text }) => [status, text]);
    const existing = await answers(past.uid);
    expect(existing).toEqual(await answers('none'));
    expect(JSON.stringify(existing)).not.toContain('secret');
  });

  test('shows nothing of its logs without pods/log, not even to a search', async () => {
    await site.cluster.grant('late', [JOBS, core('pods', 'events')], past.namespace);
    await waitFor('the new right', async () => (await get('late', 'api/history')).total === 1);
    const text = allText(await walk('late', past));
    expect([text.includes('secret-past-master-0'), text.includes('private sample')]).toEqual([true, false]);
    expect((await get('late', 'api/history?q=private')).total).toBe(0);
  });

  test('is found by the name of a pod, as a live job is, only with the right to list pods', async () => {
    for (const namespace of [past.namespace, 'secret-team']) await site.cluster.grant('podless', [JOBS], namespace);
    for (const [route, name] of [
      ['history', 'secret-past'],
      ['jobs', 'secret-model'],
    ]) {
      const search = (user, q) => get(user, `api/${route}?q=${q}`);
      await waitFor('the new right', async () => (await search('podless', name)).jobs.length === 1);
      expect((await search('admin', `${name}-master-0`)).jobs).toMatchObject([{ name }]);
      for (const user of ['podless', 'owner']) {
        const [real, madeUp] = [await search(user, `${name}-master-0`), await search(user, `${name}-master-9`)];
        expect(real).toMatchObject({ jobs: [], noMatch: { certain: false } });
        expect(JSON.stringify(real.noMatch)).toBe(JSON.stringify(madeUp.noMatch).replaceAll('master-9', 'master-0'));
      }
    }
  });
});

describe('across namespaces', () => {
  test('the walk does find the names, for someone who may see them', async () => {
    expect(ROUTES.length).toBeGreaterThan(10);
    expect(allText(await walk('admin', theirs))).toMatch(/secret-model-master-0/);
  });

  test.each(['owner', 'viewer', 'stranger'])('no name from another namespace reaches the %s', async (user) => {
    const replies = [...(await walk(user, theirs)), ...(await walk(user, ours))];
    expect(replies.filter(({ text }) => text.includes('secret')).map(({ url }) => url)).toEqual([]);
    expect(allText(replies).includes('ours-master-0')).toBe(user !== 'stranger');
    expect([ours.writes(), theirs.writes()]).toEqual([[], []]);
  });

  test('a job that exists is refused just as one that does not', async () => {
    const answers = async (name) =>
      (await walk('owner', { ...theirs, name }))
        .filter(({ path }) => path.includes('[name]'))
        .map(({ status, text }) => [status, text]);
    const existing = await answers(theirs.name);
    expect(existing).toEqual(await answers('no-such-job'));
    expect(new Set(existing.map(([status]) => status))).toEqual(new Set([403]));
  });

  test('someone who sees nothing is told which rights count', async () => {
    for (const query of ['', '?namespace=secret-team'])
      expect((await get('stranger', `api/jobs${query}`)).sync.notes.join()).toContain(
        'Only RoleBindings and ClusterRoleBindings count',
      );
  });

  test('without an identity, only the probes answer', async () => {
    const open = (await walk(undefined, ours)).filter(({ status }) => status !== 401);
    expect(new Set(open.map(({ path }) => path))).toEqual(new Set(['healthz', 'readyz']));
  });

  test('metrics are on a port of their own', async () => {
    expect((await fetch(`${site.server.url}metrics`, as('admin'))).status).toBe(404);
    const metrics = await (await fetch(/http:\S+metrics/.exec(site.server.stderr())[0])).text();
    expect(metrics).toContain('trainwatch_findings{code="completion-not-recorded",kind="PyTorchJob",namespace="secret-team"} 1');
    expect(metrics).toMatch(/trainwatch_wasted_gpus\{namespace="secret-team"\} [1-9]/);
    expect(metrics).toContain('trainwatch_watch_healthy{resource="pods"} 1');
    expect(metrics).not.toContain('secret-model');
  });
});

describe('within a namespace', () => {
  test.each([
    ['pods', [JOBS, WORKLOADS, core('events')], () => gang, /Insufficient|-master-0|gpu-node/],
    ['Events', [JOBS, WORKLOADS, core('pods', 'pods/log')], () => refused, /exceeded quota/],
    ['Workloads', [JOBS, core('pods', 'pods/log', 'events')], () => queued, /unused quota|job-bert-ddp-/],
    ['logs', [JOBS, WORKLOADS, core('pods', 'events')], () => ours, /private loss/],
  ])('someone who may not read %s gets none of their text', async (what, rules, job, text) => {
    await site.cluster.grant(`no-${what}`, rules, 'team-a');
    expect(allText(await walk('viewer', job()))).toMatch(text);
    const replies = await walk(`no-${what}`, job());
    expect(replies.filter((reply) => text.test(reply.text)).map(({ url }) => url)).toEqual([]);
    // Nor is the job passed off as healthy.
    const row = (await get(`no-${what}`, 'api/jobs')).jobs.find(({ name }) => name === job().name);
    expect(row.error ?? row.findings[0]).toBeDefined();
  });

  test("a Node's text reaches only those who may list Nodes across the cluster", async () => {
    const job = await stage(site, scene('pytorchjob-gpu-unhealthy-under-running-pod-r519').drop('Node'), 'team-nodes');
    const problem = { type: 'GpuXidError', status: 'True', reason: 'Xid79', message: 'fallen off the bus' };
    const conditions = [{ ...problem, lastTransitionTime: new Date(Date.now() - 600_000).toISOString() }];
    await site.cluster.patch('nodes', undefined, 'gpu-node-2/status', { status: { conditions } });
    await site.cluster.grant('node-reader', [...VIEW, core('nodes')]);
    // A RoleBinding makes a review within its namespace say yes, though it gives no right to Nodes.
    await site.cluster.grant('no-nodes', [...VIEW, core('nodes')], 'team-nodes');
    const findingFor = async (user) =>
      (await get(user, 'api/jobs')).jobs
        .find(({ name }) => name === job.name)
        ?.findings.find(({ code }) => code === 'node-unhealthy');
    const text = /GpuXidError|Xid79|off the bus/;
    expect((await waitFor('the finding', () => findingFor('node-reader'))).message).toMatch(text);
    const replies = await walk('no-nodes', job);
    expect(replies.filter((reply) => text.test(reply.text)).map(({ url }) => url)).toEqual([]);
    expect((await findingFor('no-nodes')).message).toContain('hidden from you');
  });

  test('a diagnosis and progress reach only those who may read the logs; the others get the code and its age', async () => {
    const job = { namespace: 'team-logs', resource: 'pytorchjobs.kubeflow.org', name: 'hung' };
    const stopsAt = Date.now() - 20 * 60_000;
    const says = [{ at: stopsAt + 500, lines: traceback('RuntimeError: CUDA error: uncorrectable ECC error encountered') }];
    site.cluster.logs.set({ namespace: job.namespace, pod: 'hung-master-0' }, trainingLog({ total: 7_654_321, stopsAt }));
    site.cluster.logs.set({ namespace: job.namespace, pod: 'hung-worker-0' }, trainingLog({ total: 7_654_321, stopsAt, says }));
    await site.cluster.addPyTorchJob({ ...job, workers: 1, ageMs: 60 * 60_000 });
    await site.cluster.grant('reads-logs', VIEW, job.namespace);
    await site.cluster.grant('reads-no-logs', [JOBS, WORKLOADS, core('pods', 'events')], job.namespace);
    const rowFor = async (user) => (await get(user, 'api/jobs')).jobs[0];
    const viewer = await openStream(site.server.url, as('reads-no-logs'));
    onTestFinished(() => viewer.close());
    const whole = await waitFor('the stall', () => rowFor('reads-logs').then((row) => row?.findings[0] && row), 90_000);
    expect(whole).toMatchObject({ diagnosis: { cause: 'gpu-fault', blamesNode: true }, progress: { total: 7_654_321 } });

    const fromLogs = /7654321|ECC|gpu-fault|blamesNode|"diagnosis"|"progress"|"lastLogLine"|at step/;
    expect(allText(await walk('reads-logs', job))).toMatch(fromLogs);
    expect((await walk('reads-no-logs', job)).filter(({ text }) => fromLogs.test(text)).map(({ url }) => url)).toEqual([]);
    const [{ code, since }] = whole.findings;
    const [row] = await viewer.until('the stall', ({ jobs }) => [...jobs.values()][0]?.findings[0] && [...jobs.values()]);
    expect(row.findings).toMatchObject([{ code, since }]);
    expect(JSON.stringify(viewer.events)).not.toMatch(fromLogs);
    const metrics = await (await fetch(/http:\S+metrics/.exec(site.server.stderr())[0])).text();
    // Failures are counted for the whole cluster, with a series for every cause.
    expect(metrics.replace(/^trainwatch_failures_total\{cause="[a-z-]+"\} \d+$/gm, '')).not.toMatch(fromLogs);
  });

  test("a button that is not allowed names the missing right, and the server's own is not lent", async () => {
    const missing = expect.stringContaining('patch pytorchjobs.kubeflow.org/status');
    const { jobs } = await get('viewer', 'api/jobs');
    expect(jobs.find(({ name }) => name === 'ours').actions.complete).toEqual({ offered: true, denied: missing });
    const plan = await get('viewer', ours.url('actions/complete'));
    expect(await post(ours.url('actions/complete'), { planId: plan.id }, as('viewer').headers)).toMatchObject({
      status: 403,
      body: { error: { message: missing } },
    });
    expect(ours.writes()).toEqual([]);
  });

  test("the owner's action is recorded under the owner's name", async () => {
    const plan = await get('owner', ours.url('actions/complete'));
    expect((await post(ours.url('actions/complete'), { planId: plan.id }, as('owner').headers)).body).toMatchObject({
      outcome: 'done',
      audit: { recorded: true },
    });
    expect(ours.writes().at(-1).body.message).toMatch(/^owner ran Complete/);
  });

  test('a right that is taken away ends on an open stream and an open log, and stops a click at once', async () => {
    const revokeView = await site.cluster.grant('leaver', VIEW, 'secret-team');
    const revokeEdit = await site.cluster.grant('leaver', EDIT, 'secret-team');
    const viewer = await openStream(site.server.url, as('leaver'));
    await viewer.until('the jobs', ({ jobs }) => jobs.size === 2);
    const log = await fetch(theirs.url('logs', { pod: 'secret-model-worker-0', follow: 'true' }), as('leaver'));
    const job = await fetch(theirs.url('stream'), as('leaver'));
    const plan = await get('leaver', theirs.url('actions/complete'));
    await revokeEdit();
    expect((await post(theirs.url('actions/complete'), { planId: plan.id }, as('leaver').headers)).status).toBe(403);
    await revokeView();
    await viewer.until('the jobs to go', ({ jobs }) => jobs.size === 0, 30_000);
    await log.text().catch(() => {});
    expect(await job.text()).toContain('event: detail');
    await waitFor('the log to be closed upstream', () => site.cluster.logs.openStreams === 0);
    viewer.close();
  });
});

test('a right follows its role and its group, and an idle person in many namespaces costs few reviews', async () => {
  const { cluster } = site;
  const namespaces = Array.from({ length: 20 }, (_, index) => `wide-${index}`);
  const apiGroup = 'rbac.authorization.k8s.io';
  const create = (kind, metadata, rest) => cluster.create({ apiVersion: `${apiGroup}/v1`, kind, metadata, ...rest });
  for (const namespace of namespaces) {
    await cluster.addPyTorchJob({ namespace, name: 'job', workers: 1 });
    await create('Role', { namespace, name: 'view' }, { rules: VIEW });
    const binding = { roleRef: { apiGroup, kind: 'Role', name: 'view' }, subjects: [{ apiGroup, kind: 'Group', name: 'wide' }] };
    await create('RoleBinding', { namespace, name: 'view' }, binding);
  }
  const proxy = await ApiProxy.start(cluster);
  const kubeconfig = cluster.kubeconfigFor({ port: proxy.port });
  const server = await startTrainwatch(['serve', '--auth', 'header', '--groups-header', 'groups', '--kubeconfig', kubeconfig]);
  onTestFinished(() => server.stop().then(() => proxy.close()));
  await waitFor('the first sync', async () => (await fetch(`${server.url}readyz`)).ok);
  const viewer = await openStream(server.url, { headers: { ...as('dana').headers, groups: 'wide' } });
  await viewer.until('the jobs', ({ jobs, sync }) => jobs.size === 20 && sync.state === 'live');

  const reviews = () => proxy.requests.filter(({ resource }) => resource === 'subjectaccessreviews').length;
  const before = reviews();
  expect(before).toBeGreaterThan(40);
  // Longer than a grant lasts without the watch on RBAC.
  await sleep(24_000);
  expect(reviews() - before).toBeLessThanOrEqual(24);

  await cluster.patch(`roles.${apiGroup}`, 'wide-7', 'view', { rules: [core('pods')] });
  await viewer.until('the job to go', ({ jobs }) => jobs.size === 19, 30_000);
  await cluster.patch(`roles.${apiGroup}`, 'wide-7', 'view', { rules: VIEW });
  await viewer.until('the job to come back', ({ jobs }) => jobs.size === 20, 30_000);
});

test("with --auth none, the page follows the kubeconfig's own rights, and says what is hidden", async () => {
  await site.cluster.grant('carol', [{ ...JOBS, resources: ['pytorchjobs'] }, core('pods')], 'secret-team');
  const server = await startTrainwatch([
    'serve',
    '--kubeconfig',
    site.cluster.kubeconfigFor({ user: 'carol', namespace: 'secret-team' }),
  ]);
  try {
    await waitFor('the first sync', async () => (await fetch(`${server.url}readyz`)).ok);
    const { jobs, sync } = await get(undefined, `${server.url}api/jobs`);
    expect(new Set(jobs.map(({ namespace }) => namespace))).toEqual(new Set(['secret-team']));
    expect(jobs.find(({ name }) => name === theirs.name).actions.complete.denied).toContain(
      'patch pytorchjobs.kubeflow.org/status',
    );
    expect(sync).toEqual({
      state: 'live',
      notes: [
        expect.stringMatching(/^Hidden: tfjobs.*events/),
        expect.stringMatching(/^Hidden outside secret-team: pytorchjobs/),
      ],
    });
    // A refusal that it can do without must not fire TrainwatchStale.
    const metrics = await (await fetch(`${server.url}metrics`)).text();
    expect(metrics).toContain('trainwatch_watch_forbidden{resource="nodes"} 1');
    expect(metrics.match(/^trainwatch_watch_healthy.* 0$/gm)).toBeNull();
  } finally {
    await server.stop();
  }
});

test('where reviews fail, nothing is shown and the page is not called live', async () => {
  await site.cluster.grant('bob', [{ apiGroups: ['*'], resources: ['*'], verbs: READ }]);
  const server = await startTrainwatch([
    'serve',
    '--auth',
    'header',
    '--kubeconfig',
    site.cluster.kubeconfigFor({ user: 'bob' }),
  ]);
  try {
    await waitFor('the first sync', async () => (await fetch(`${server.url}readyz`)).ok);
    const sync = { state: 'stale', problem: expect.stringContaining('could not be checked') };
    expect(await get('admin', `${server.url}api/jobs`)).toMatchObject({ jobs: [], sync });
    const viewer = await openStream(server.url, as('admin'));
    expect(await viewer.until('the jobs', (one) => one.sync)).toMatchObject(sync);
    viewer.close();
  } finally {
    await server.stop();
  }
});

test('where the API server also asks a webhook, a right that only the webhook gives shows at once', async () => {
  // A stand-in for a cloud's authorizer.
  const webhook = createServer(async (request, response) => {
    const review = await json(request);
    const allowed = review.spec.user === 'ana' && review.spec.resourceAttributes?.namespace === 'by-webhook';
    response.setHeader('content-type', 'application/json').end(JSON.stringify({ ...review, status: { allowed } }));
  });
  await once(webhook.listen(0, '127.0.0.1'), 'listening');
  const folder = mkdtempSync(join(tmpdir(), 'trainwatch-test-'));
  const clusters = [{ name: 'one', cluster: { server: `http://127.0.0.1:${webhook.address().port}` } }];
  const contexts = [{ name: 'one', context: { cluster: 'one' } }];
  writeFileSync(join(folder, 'webhook'), JSON.stringify({ clusters, contexts, 'current-context': 'one' }));
  const apiServerFlags = ['--authorization-mode=Webhook', `--authorization-webhook-config-file=${join(folder, 'webhook')}`];
  const cluster = await startCluster({ crds: ['pytorchjobs'], controllers: false, standIns: ['kubelet'], apiServerFlags });
  onTestFinished(async () => {
    await cluster.stop();
    webhook.close();
    rmSync(folder, { recursive: true });
  });
  for (const namespace of ['by-role', 'by-nothing', 'by-webhook']) await cluster.addPyTorchJob({ namespace, name: 'sft' });
  await cluster.grant('ana', VIEW, 'by-role');
  const server = await startTrainwatch(['serve', '--kubeconfig', cluster.kubeconfig, '--auth', 'header', '--metrics-port', '0']);
  onTestFinished(() => server.stop());
  await waitFor('the first sync', async () => (await fetch(`${server.url}readyz`)).ok);
  const { jobs } = await (await fetch(`${server.url}api/jobs`, as('ana'))).json();
  expect(jobs.map(({ namespace }) => namespace).sort()).toEqual(['by-role', 'by-webhook']);
});
