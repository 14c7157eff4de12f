// What an action reports is what happened: with no operator up, with a reply lost, sent twice, or with a right taken away.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, test } from 'vitest';
import { scene } from '../../lib/judge/scene.fixture';
import { commonCauses } from '../../lib/judge/triage/causes';
import { groupOf } from '../../lib/judge/triage/groups';
import { whyNotInBulk } from '../../lib/judge/triage/offers';
import { waitFor } from '../support/cluster';
import { openStream } from '../support/stream';
import { runTrainwatch, startTrainwatch } from '../support/trainwatch';
import { serverForSuite, stage } from './acting.fixture';

const MINUTE = 60_000;
const site = serverForSuite({ proxied: true, mpi: 'v2beta1', tfjob: 'current', controllers: false, standIns: ['kubelet'] });
afterEach(() => site.proxy.restore());

const pytorch = () => scene('pytorchjob-healthy-running').spec({ runPolicy: { cleanPodPolicy: 'Running' } });
const unrecorded = () => pytorch().end('master');
const finished = () => scene('tfjob-succeeded-pods-not-deleted');
const queued = () => scene('job-kueue-waiting-for-quota');
const mpi = () => scene('mpijob-v2beta1-running-launcher-as-worker');
const batch = () => scene('job-success-policy-not-recorded').spec({ successPolicy: null });
const jobSet = () => scene('jobset-driver-done-not-recorded').spec({ successPolicy: { targetReplicatedJobs: ['workers'] } });
const trainJob = () => scene('trainjob-nodes-wait-for-initializer');
const ray = () => scene('rayjob-submitter-done-not-recorded').drop('Job').drop('Pod', 'cwd56').status({ jobStatus: 'RUNNING' });

const writesOf = (job) => job.writes().filter(({ resource, code }) => resource !== 'events' && code < 300);
const recordOf = (job, server = site.server) =>
  server.logs
    .filter(({ namespace, event }) => namespace === job.namespace && event.startsWith('action'))
    .map(({ event, outcome }) => outcome ?? event);
const commandLine = (action, job, kubeconfig, options) =>
  runTrainwatch([action, `${job.resource}/${job.name}`, '-n', job.namespace, '--kubeconfig', kubeconfig, '--yes'], options);

async function withServer(args, env, work) {
  const server = await startTrainwatch(['serve', ...args], env);
  await work(server).finally(() => server.stop());
}

test('with no operator up, no action that needs one says that it is done', async () => {
  const asleep = (one, spec) => one.spec(spec).drop('Pod').says('Suspended');
  const cases = {
    'suspend PyTorchJob': pytorch(),
    'suspend MPIJob': mpi(),
    'suspend Job': batch(),
    'suspend JobSet': jobSet(),
    'suspend TrainJob': trainJob(),
    'suspend RayJob': ray(),
    'suspend an admitted Workload': queued()
      .spec({ suspend: false })
      .status({ conditions: [] })
      .with((one) => one.says('QuotaReserved', {}, one.all('Workload')[0]).says('Admitted', {}, one.all('Workload')[0])),
    'resume PyTorchJob': scene('pytorchjob-suspended'),
    'resume a job that never had a status': scene('pytorchjob-suspended').with(({ job }) => delete job.status),
    'resume MPIJob': asleep(mpi(), { runPolicy: { suspend: true } }),
    'resume Job': asleep(batch(), { suspend: true }),
    'resume JobSet': asleep(jobSet(), { suspend: true }),
    'resume TrainJob': asleep(trainJob(), { suspend: true }),
    'resume RayJob': ray().spec({ suspend: true }).drop('Pod').drop('RayCluster').status({ jobDeploymentStatus: 'Suspended' }),
    'resume a Workload': queued().patch('Workload', '', { spec: { active: false } }),
    'revive TFJob': scene('tfjob-exitcode-137-marked-failed'),
  };
  const outcomes = await Promise.all(
    Object.entries(cases).map(async ([title, one]) => {
      const [action] = title.split(' ');
      const job = await stage(site, one);
      const { body } = await job.confirm(action, await job.plan(action));
      return [title, body.outcome ?? body.error.message];
    }),
  );
  expect(Object.fromEntries(outcomes)).toEqual(Object.fromEntries(Object.keys(cases).map((title) => [title, 'unconfirmed'])));
});

describe('a write whose reply is lost', () => {
  const onWrites = (fault) => (site.proxy.intercept = ({ method }) => (['PATCH', 'DELETE'].includes(method) ? fault : undefined));

  test.each([
    ['complete', 'reset', unrecorded],
    ['complete', 'timeout', unrecorded],
    ['clean-up', 'reset', finished],
  ])('%s is read back after a %s, and is done', async (action, lose, make) => {
    const job = await stage(site, make());
    onWrites({ lose });
    const { plan, result } = await job.run(action);
    expect(result.steps.map(({ detail }) => detail)).toEqual(plan.steps.map(() => expect.stringContaining('reply was lost')));
    expect(writesOf(job)).toHaveLength(plan.steps.length);
  });

  test('on the command line too', async () => {
    const job = await stage(site, unrecorded());
    onWrites({ lose: 'reset' });
    const { code, stdout } = await commandLine('complete', job, site.cluster.kubeconfigFor({ port: site.proxy.port }));
    expect({ code, stdout }).toEqual({ code: 0, stdout: expect.stringContaining('Complete is done.') });
  });

  test('is unconfirmed if it cannot be read back, and a refusal is still a failure', async () => {
    const [job, refused] = [await stage(site, finished()), await stage(site, unrecorded())];
    onWrites({ status: 429 });
    await refused.run('complete', { outcome: 'failed' });

    let hasWritten = false;
    site.proxy.intercept = ({ method, isWatch }) => {
      hasWritten ||= method === 'DELETE';
      return hasWritten && !isWatch ? { lose: 'reset' } : undefined;
    };
    const { result } = await job.run('clean-up', { outcome: 'unconfirmed' });
    expect(result.message).toContain('not known whether this was written');
    await expect.poll(() => recordOf(job)).toEqual(['action-started', 'unconfirmed']);
  });

  test('leaves no Volcano Command behind', async () => {
    const job = await stage(site, scene('vcjob-task-completed-missed'));
    site.proxy.intercept = ({ method, resource }) =>
      method === 'POST' && resource === 'commands' ? { lose: 'reset' } : undefined;
    expect((await job.run('complete', { outcome: 'failed' })).result.message).toContain('withdrawn');
    expect(await site.cluster.list('commands.bus.volcano.sh', job.namespace)).toEqual([]);
  });
});

describe('the same confirmation sent twice', () => {
  test.each([undefined, 'one-press'])('with the confirmation id %s gives its first result', async (confirmationId) => {
    const job = await stage(site, finished());
    const plan = await job.plan('clean-up');
    const first = await job.confirm('clean-up', plan, { confirmationId });
    await job.podsBecome(['worker-0']);
    expect(first.body.outcome).toBe('done');
    expect(await job.confirm('clean-up', plan, { confirmationId })).toEqual(first);
    expect((await job.confirm('clean-up', plan, { confirmationId: 'another-press' })).status).toBe(409);
    expect(writesOf(job)).toHaveLength(plan.steps.length);
    await expect.poll(() => recordOf(job)).toEqual(['action-started', 'done']);
  });

  test('is told from a new wish for the same plan', async () => {
    const job = await stage(site, queued());
    const [workload] = await site.cluster.list('workloads.kueue.x-k8s.io', job.namespace);
    const { plan } = await job.run('suspend');
    await site.cluster.patch('workloads.kueue.x-k8s.io', job.namespace, workload.metadata.name, { spec: { active: true } });
    expect((await job.confirm('suspend', plan)).body.outcome).toBe('done');
    expect((await site.cluster.list('workloads.kueue.x-k8s.io', job.namespace))[0].spec.active).toBe(false);
  });
});

test('a plan that changes between its start and its write closes its log record', async () => {
  const job = await stage(site, unrecorded());
  const plan = await job.plan('complete');
  const status = { conditions: [{ type: 'Succeeded', status: 'True' }] };
  site.proxy.intercept = async ({ method }) =>
    void (method === 'PATCH' && (await site.cluster.patch(job.resource, job.namespace, `${job.name}/status`, { status })));
  expect((await job.confirm('complete', plan)).status).toBe(409);
  await expect.poll(() => recordOf(job)).toEqual(['action-started', 'failed']);
});

test('a right that is lost between the plan and the click is named', async () => {
  const { cluster } = site;
  const rule = (verbs, ...resources) => [{ apiGroups: ['*'], resources, verbs }];
  await cluster.grant('carol', rule(['get', 'list', 'watch'], 'pods', 'events', 'tfjobs', 'jobs'));
  const revokeDelete = await cluster.grant('carol', rule(['delete'], 'pods'));
  await cluster.grant('carol', rule(['patch'], 'workloads'));
  const revokeList = await cluster.grant('carol', rule(['list'], 'workloads'));
  await withServer(['--kubeconfig', cluster.kubeconfigFor({ user: 'carol' })], {}, async (server) => {
    for (const [action, one, revoke, right] of [
      ['clean-up', finished(), revokeDelete, 'delete pods'],
      ['suspend', queued(), revokeList, 'list workloads.kueue.x-k8s.io'],
    ]) {
      const job = await stage({ cluster, server }, one);
      const plan = await job.plan(action);
      expect([plan.offered, plan.denied]).toEqual([true, undefined]);
      await revoke();
      expect(await job.confirm(action, plan)).toMatchObject({
        status: 403,
        body: { error: { code: 'forbidden', message: expect.stringContaining(`right to ${right}`) } },
      });
    }
  });
});

describe("Clean Up's fresh read", () => {
  const listsOfWholeNamespace = (from) =>
    site.proxy.requests
      .slice(from)
      .filter(({ isWatch, query }) => !isWatch && Number(query.get('limit')) > 1)
      .filter(({ query }) => !query.has('labelSelector') && !query.has('fieldSelector'))
      .map(({ resource }) => resource);

  test.each([
    ['PyTorchJob', () => unrecorded().says('Succeeded')],
    [
      'MPIJob',
      () =>
        mpi()
          .spec({ runPolicy: { cleanPodPolicy: 'Running' } })
          .end('launcher')
          .says('Succeeded'),
    ],
    ['Volcano Job', () => scene('vcjob-stuck-completing')],
    ['Job', () => batch().says('FailureTarget').says('Failed')],
    ['JobSet', () => scene('jobset-driver-done-not-recorded').says('Completed')],
    // No selector finds the RayJobs that run on its cluster.
    ['RayJob', () => scene('rayjob-cluster-outlives-shutdown'), ['rayjobs']],
  ])('of a %s lists no whole namespace of pods, and finds the same ones', async (_, make, whole = []) => {
    const job = await stage(site, make());
    const from = site.proxy.requests.length;
    const { pods } = await job.plan('clean-up');
    expect(pods).not.toEqual([]);
    expect(pods).toEqual(make().plan('cleanUp').pods);
    expect(listsOfWholeNamespace(from)).toEqual(whole);
  });

  const scansSince = (from) =>
    site.proxy.requests
      .slice(from)
      .filter(({ query }) => query.has('labelSelector') && query.get('resourceVersion') !== '0')
      .map(({ resource }) => resource);

  /** Until the test ends, the API server's cache seems to hold what `change` makes of its items. */
  const lagCache = (change) => {
    site.proxy.intercept = (passing) => {
      if (passing.query.get('resourceVersion') === '0' && !passing.isWatch)
        passing.rewrite = (body) => JSON.stringify({ items: change(JSON.parse(body).items ?? []) });
    };
  };

  test('of pods with fixed names makes the API server scan no namespace for labels', async () => {
    const job = await stage(site, unrecorded().says('Succeeded'));
    const from = site.proxy.requests.length;
    expect((await job.run('clean-up')).result.outcome).toBe('done');
    expect(scansSince(from)).toEqual([]);
  });

  test('of pods with generated names takes none from the cache once it is confirmed', async () => {
    const generated = { metadata: { generateName: 'worker-' } };
    const job = await stage(site, unrecorded().says('Succeeded').patch('Pod', 'worker-0', generated));
    const plan = await job.plan('clean-up');
    const from = site.proxy.requests.length;
    expect((await job.confirm('clean-up', plan)).body.outcome).toBe('done');
    expect(scansSince(from)).toContain('pods');
  });

  test.each([
    ['no pod', () => []],
    ['too few pods', (items) => items.slice(1)],
    ['a pod that has gone', (items) => [...items, { metadata: { name: 'gone' } }]],
  ])('makes the same plan if the cache holds %s', async (_, change) => {
    const job = await stage(site, unrecorded().says('Succeeded'));
    const { id } = await job.plan('clean-up');
    lagCache(change);
    expect((await job.plan('clean-up')).id).toBe(id);
  });

  test('reads back each pod that it deleted, whatever the cache holds', async () => {
    const job = await stage(site, unrecorded().says('Succeeded'));
    const plan = await job.plan('clean-up');
    let from;
    site.proxy.intercept = (passing) => {
      if (passing.method !== 'DELETE') return;
      lagCache(() => []);
      from = site.proxy.requests.length;
    };
    expect((await job.confirm('clean-up', plan)).body.outcome).toBe('done');
    const reads = site.proxy.requests.slice(from).filter(({ resource }) => resource === 'pods');
    expect(reads.map(({ query }) => query.get('fieldSelector'))).toEqual(
      expect.arrayContaining(plan.pods.map((name) => `metadata.name=${name}`)),
    );
  });

  test('looks for replacements with generated names afresh, whatever the cache holds', async () => {
    const generated = { metadata: { generateName: 'worker-' } };
    const job = await stage(site, unrecorded().says('Succeeded').patch('Pod', 'worker-0', generated));
    const plan = await job.plan('clean-up');
    let from;
    site.proxy.intercept = (passing) => {
      if (passing.method !== 'DELETE') return;
      lagCache(() => []);
      from = site.proxy.requests.length;
    };
    expect((await job.confirm('clean-up', plan)).body.outcome).toBe('done');
    expect(scansSince(from)).toContain('pods');
  });

  test('finds a pod that has lost the label of its job', async () => {
    const unlabelled = { metadata: { labels: { 'training.kubeflow.org/job-name': null } } };
    const job = await stage(site, unrecorded().says('Succeeded').patch('Pod', 'worker-0', unlabelled));
    await job.run('clean-up');
    await job.podsBecome(['master']);
  });
});

describe('with the local clock off', () => {
  function clockOffBy(ms) {
    const file = join(site.cluster.plane.folder, `clock${ms}`);
    const set = (errorMs) => writeFileSync(file, String(errorMs));
    set(ms);
    return {
      set,
      env: { TEST_CLOCK_FILE: file, NODE_OPTIONS: `--import=${new URL('../support/wrong-clock.mjs', import.meta.url)}` },
    };
  }
  /** Healthy, with three minutes to go until its deadline. */
  const beforeDeadline = () =>
    pytorch()
      .spec({ runPolicy: { activeDeadlineSeconds: 240 } })
      .with((one) => one.status({ startTime: one.ago(60) }));
  const expectPresent = (time) => expect(Math.abs(Date.parse(time) - Date.now())).toBeLessThan(MINUTE);

  test("the command line judges and stamps by the API server's time, and says so", async () => {
    const [healthy, done] = [await stage(site, beforeDeadline()), await stage(site, unrecorded())];
    const { env } = clockOffBy(5 * MINUTE);
    const { kubeconfig } = site.cluster;
    const check = await runTrainwatch(['check', '-n', healthy.namespace, '--kubeconfig', kubeconfig, '-o', 'json'], { env });
    const { now, jobs, sync } = JSON.parse(check.stdout);
    expectPresent(now);
    expect(jobs).toMatchObject([{ findings: [] }]);
    expect(sync.notes.join()).toMatch(/about 5 ?m\w* ahead of/);

    const markFailed = await commandLine('mark-failed', healthy, kubeconfig, { env });
    expect(markFailed).toMatchObject({ code: 1, stderr: expect.stringMatching(/ahead of[^]*does not apply/) });
    expect((await commandLine('complete', done, kubeconfig, clockOffBy(-5 * MINUTE))).stderr).toContain('behind');
    expectPresent((await done.object()).status.completionTime);
  });

  test('the server stays live and right when the clock jumps from slow to fast', async () => {
    const healthy = await stage(site, beforeDeadline());
    const clock = clockOffBy(-10 * MINUTE);
    const args = ['--kubeconfig', site.cluster.kubeconfig, '-n', healthy.namespace, '--grace', '1s'];
    await withServer(args, clock.env, async (server) => {
      const viewer = await openStream(server.url);
      await viewer.until('the note', ({ sync }) => sync?.state === 'live' && /behind/.test(sync.notes.join()));
      clock.set(5 * MINUTE);
      await viewer.until('the new note', ({ sync }) => sync.state === 'live' && /ahead of/.test(sync.notes.join()));
      expect(viewer.job(healthy.name).findings).toEqual([]);
      const heartbeat = await viewer.until('a heartbeat', ({ events }) => events.findLast(({ name }) => name === 'heartbeat'));
      expectPresent(heartbeat.data.now);

      // A finding shows only once the watches have passed its time, so the two must be on one clock.
      await site.cluster.endPod(healthy.namespace, `${healthy.name}-master-0`);
      await viewer.until('the finding', () => viewer.job(healthy.name).disagrees);
      viewer.close();
    });
  });
});

test('after Complete, a job stays a fault with its first date until Clean Up, and the operator is still called down', async () => {
  const jobs = [await stage(site, unrecorded()), await stage(site, unrecorded()), await stage(site, unrecorded())];
  const viewer = await openStream(site.server.url, { query: `namespace=${jobs.map(({ namespace }) => namespace)}` });
  const rows = () => [...viewer.jobs.values()];
  const row = () => rows().find(({ namespace }) => namespace === jobs[0].namespace);
  const view = () => ({
    group: groupOf(row()),
    wasted: rows().reduce((sum, { gpusWasted }) => sum + gpusWasted, 0),
    since: row().wastedSince,
    causes: commonCauses(rows(), Date.now()).map(({ headline }) => headline),
  });
  await waitFor('three faults', () => rows().filter(({ disagrees }) => disagrees).length === 3);
  const before = view();
  expect(before).toMatchObject({
    group: 'disagree',
    since: expect.any(String),
    causes: [expect.stringContaining('probably down')],
  });
  const seen = [];
  viewer.onEvent = () => seen.push(view());

  await jobs[0].run('complete');
  await waitFor('the success to show', () => row().state === 'Succeeded');
  expect(seen).toEqual(seen.map(() => before));
  expect(whyNotInBulk(row(), 'cleanUp')).toBeUndefined();

  await jobs[0].run('clean-up');
  await waitFor('its GPUs to be free', () => row().gpusHeld === 0);
  expect(view()).toEqual({ group: 'finished', wasted: (before.wasted * 2) / 3, since: undefined, causes: before.causes });
  viewer.close();
});
