import { readFileSync } from 'node:fs';
import { expect } from '@playwright/test';
import { expectAccessible } from '../support/browser';
import { FOUNDING_INCIDENTS, MARKS, startCluster } from '../support/cluster';
import { button, jobAction, openLive, row, rows, test } from '../support/dashboard';
import { startTrainwatch } from '../support/trainwatch';

let cluster, server;

test.beforeAll(async () => {
  cluster = await startCluster({ crds: ['mpijobs', 'tfjobs', 'pytorchjobs', 'volcano'], mpi: 'legacy', audit: true });
  for (const incident of FOUNDING_INCIDENTS) await cluster.loadCase(incident);
  server = await startTrainwatch(['serve', '--kubeconfig', cluster.kubeconfig, '--grace', '5s']);
});

test.afterAll(async () => {
  await server?.stop();
  await cluster?.stop();
});

test.beforeEach(({ page }) => openLive(page, server.url));

const dialog = (page) => page.getByRole('dialog');
const expectPods = (namespace, names) => expect.poll(() => cluster.podNames(namespace)).toEqual(names);
const writesIn = (namespace) =>
  cluster.audit.writes().filter((write) => write.namespace === namespace && write.resource !== 'events');

async function conditionsOf(resource, namespace, name) {
  const { status } = await cluster.get(resource, namespace, name);
  return status.conditions.filter((condition) => condition.status === 'True').map(({ type }) => type);
}

async function plan(page, job, action) {
  await expect(row(page, job).getByRole('img', { name: 'Status is wrong' })).toBeVisible();
  await button(row(page, job), action).click();
  await expect(dialog(page).getByRole('heading', { name: `${action} ${job}` })).toBeVisible();
}

async function confirm(page, label) {
  await button(dialog(page), label).click();
  await expect(dialog(page).locator('[data-outcome=done]')).toBeVisible();
}

async function expectMended(page, job) {
  await button(dialog(page), 'Close').click();
  await expect(row(page, job).getByRole('img', { name: 'Status is wrong' })).toBeHidden();
}

async function planByKey(page, job, key) {
  await row(page, job).getByRole('link').focus();
  await page.keyboard.press(key);
}

async function addUnrecordedJob(namespace, cleanPodPolicy = 'Running') {
  await cluster.addPyTorchJob({ namespace, name: 'job', runPolicy: { cleanPodPolicy } });
  await cluster.endPod(namespace, 'job-master-0', { at: Date.now() - 300_000 });
}

test.describe('the founding incidents', () => {
  for (const [title, namespace, name, launcher] of [
    ['an MPIJob whose CRD cannot hold a status', 'vision-hpc', 'keras-mnist', 'keras-mnist-launcher-p4z9s'],
    ['an MPIJob whose launcher is done', 'translate-hpc', 'nmt-large', 'nmt-large-launcher-f86rd'],
  ]) {
    test(`${title} is completed, and its workers scaled to none`, async ({ page }) => {
      await plan(page, `${namespace}/${name}`, 'Complete');
      await confirm(page, 'Complete');
      expect(await conditionsOf('mpijobs', namespace, name)).toContain('Succeeded');
      await button(dialog(page), 'Review Clean Up…').click();
      await expect(dialog(page)).toContainText(`${name}-worker-1`);
      await confirm(page, 'Clean Up 2 pods');
      await expectPods(namespace, [launcher]);
      expect((await cluster.get('statefulsets', namespace, `${name}-worker`)).spec.replicas).toBe(0);
      await expectMended(page, `${namespace}/${name}`);
    });
  }

  test('the workers of a deleted MPIJob go for good, once its name is typed', async ({ page }) => {
    await expect(row(page, 'imaging-hpc/unet-3d')).toContainText('Deleted');
    await plan(page, 'imaging-hpc/unet-3d', 'Clean Up');
    const name = dialog(page).getByLabel('Type unet-3d to confirm');
    await name.fill('unet');
    await name.press('Enter');
    await expect(button(dialog(page), 'Clean Up 2 pods')).toBeDisabled();
    await expectAccessible(page);
    expect(writesIn('imaging-hpc')).toEqual([]);

    await name.fill('unet-3d');
    await confirm(page, 'Clean Up 2 pods');
    await expectPods('imaging-hpc', []);
    expect((await cluster.get('statefulsets', 'imaging-hpc', 'unet-3d-worker'))?.spec.replicas ?? 0).toBe(0);
    await expectMended(page, 'imaging-hpc/unet-3d');
  });

  test('a Volcano Job stuck Completing says why Complete would do nothing, and keeps its driver', async ({ page }) => {
    await planByKey(page, 'vision/resnet', 'c');
    await expect(dialog(page)).toContainText(/Complete does not apply\..*Completing/);
    await expectAccessible(page);
    await page.keyboard.press('Escape');

    await plan(page, 'vision/resnet', 'Clean Up');
    await expect(dialog(page).locator('section', { hasText: 'Pods that stay' })).toContainText('resnet-driver-0');
    const download = page.waitForEvent('download');
    await dialog(page).getByRole('link', { name: 'Download their logs first' }).click();
    expect(readFileSync(await (await download).path(), 'utf8')).toContain('resnet-worker-1');
    await confirm(page, 'Clean Up 2 pods');
    await expectAccessible(page);
    await expectPods('vision', ['resnet-driver-0']);
    await expectMended(page, 'vision/resnet');
  });

  test('a TFJob whose master has exited is completed, and its policy decides what goes', async ({ page }) => {
    await plan(page, 'smoke-kf/simple-trainer', 'Complete');
    await confirm(page, 'Complete');
    expect(await conditionsOf('tfjobs', 'smoke-kf', 'simple-trainer')).toContain('Succeeded');
    await button(dialog(page), 'Review Clean Up…').click();
    await confirm(page, 'Clean Up 6 pods');
    await expectPods('smoke-kf', ['simple-trainer-bpsh2']);
    await expectMended(page, 'smoke-kf/simple-trainer');
  });

  test('a TFJob that was failed for exit code 137 is revived, and runs again', async ({ page }) => {
    await expect(row(page, 'ranking-kf/wide-deep')).toContainText('137');
    await plan(page, 'ranking-kf/wide-deep', 'Revive');
    await confirm(page, 'Revive');
    await expect.poll(() => conditionsOf('tfjobs', 'ranking-kf', 'wide-deep')).toEqual(['Created', 'Running']);
    await expectMended(page, 'ranking-kf/wide-deep');
    await expect(row(page, 'ranking-kf/wide-deep')).toContainText('Running');
  });
});

test('a preview writes nothing and a double click acts once', async ({ page }) => {
  await addUnrecordedJob('twice');
  const posts = [];
  page.on('request', (request) => request.method() === 'POST' && posts.push(request.url()));
  await plan(page, 'twice/job', 'Complete');
  await expect(dialog(page)).toContainText(
    `PyTorchJob on ${(await (await page.request.get(`${server.url}api/session`)).json()).cluster}`,
  );
  expect(writesIn('twice')).toEqual([]);

  await button(dialog(page), 'Complete').dblclick();
  await expect(dialog(page)).toContainText('Clean Up can follow.');
  expect(posts).toHaveLength(1);
  expect(writesIn('twice')).toMatchObject([{ resource: 'pytorchjobs.kubeflow.org', subresource: 'status' }]);
});

test('the copied kubectl commands do what the plan says, also without the Clipboard API', async ({ page }) => {
  await addUnrecordedJob('by-hand');
  await plan(page, 'by-hand/job', 'Complete');
  await page.evaluate(() => {
    Object.defineProperty(navigator, 'clipboard', { value: undefined });
    document.addEventListener('copy', ({ target }) => (window.copied = target.value));
  });
  await button(dialog(page), 'Copy as kubectl').click();
  await expect(dialog(page).getByText('Copied')).toBeAttached();
  await dialog(page).getByText('The same as kubectl commands').click();
  await expect(dialog(page).locator('pre')).toContainText(/kubectl .*patch .*job/);
  expect(await page.evaluate(() => window.copied)).toBe(await dialog(page).locator('pre').textContent());
});

test('a plan that has gone stale writes nothing, and the new one takes its place', async ({ page }) => {
  await addUnrecordedJob('changed');
  await plan(page, 'changed/job', 'Complete');
  await confirm(page, 'Complete');
  await button(dialog(page), 'Review Clean Up…').click();
  await expect(button(dialog(page), 'Clean Up 2 pods')).toBeEnabled();

  await cluster.endPod('changed', 'job-worker-0');
  cluster.audit.clear();
  await button(dialog(page), 'Clean Up 2 pods').click();
  await expect(dialog(page).getByRole('alert')).toContainText('The job changed, so nothing was written.');
  await expectAccessible(page);
  expect(writesIn('changed')).toEqual([]);
  await confirm(page, 'Clean Up 1 pod');
  await expectPods('changed', ['job-master-0', 'job-worker-0']);
});

test('a live job refuses Clean Up outright, and Complete only by an override with its name typed', async ({ page }) => {
  await cluster.addPyTorchJob({ namespace: 'live', name: 'job' });
  await planByKey(page, 'live/job', 'd');
  await expect(dialog(page)).toContainText('Clean Up does not apply.');
  await expect(button(dialog(page), 'Plan an override…')).toBeHidden();
  await page.keyboard.press('Escape');

  await planByKey(page, 'live/job', 'c');
  await button(dialog(page), 'Plan an override…').click();
  await expect(dialog(page)).toContainText('This is an override.');
  await expect(button(dialog(page), 'Complete')).toBeDisabled();
  await page.keyboard.press('Control+Enter');
  await dialog(page).getByLabel('Type job to confirm').fill('job');
  expect(writesIn('live')).toEqual([]);
  await confirm(page, 'Complete');
  expect(await conditionsOf('pytorchjobs', 'live', 'job')).toContain('Succeeded');
});

test('Suspend and Resume run from the job’s panel, which follows them', async ({ page }) => {
  await cluster.addPyTorchJob({ namespace: 'pause', name: 'job', annotations: { [MARKS.driven]: 'true' } });
  await row(page, 'pause/job').click();
  const panel = page.getByRole('region', { name: 'Job', exact: true });
  for (const [action, suspend] of [
    ['Suspend', true],
    ['Resume', false],
  ]) {
    await jobAction(page, action);
    if (suspend) await dialog(page).getByLabel('Type job to confirm').fill('job');
    await confirm(page, action);
    expect((await cluster.get('pytorchjobs', 'pause', 'job')).spec.runPolicy.suspend).toBe(suspend);
    await page.keyboard.press('Escape');
    await expect(dialog(page)).toBeHidden();
    await expect(panel).toBeVisible();
  }
});

test('Mark Failed records a failure that the operator missed', async ({ page }) => {
  await cluster.addPyTorchJob({ namespace: 'failing', name: 'job', restartPolicy: 'Never' });
  await cluster.endPod('failing', 'job-worker-0', { exitCode: 1, at: Date.now() - 300_000 });
  await plan(page, 'failing/job', 'Mark Failed');
  await confirm(page, 'Mark Failed');
  expect(await conditionsOf('pytorchjobs', 'failing', 'job')).toContain('Failed');
  // Its policy keeps the other pods, so the Clean Up that follows is an override.
  await button(dialog(page), 'Plan an override…').click();
  await dialog(page).getByLabel('Type job to confirm').fill('job');
  await confirm(page, /^Clean Up \d pods$/);
  await expect.poll(() => cluster.podNames('failing')).not.toContain('job-worker-1');
});

for (const [action, outcome] of [
  ['Restart', { state: { phase: 'Running' }, retryCount: 1 }],
  ['Abort', { state: { phase: 'Aborted' } }],
]) {
  test(`${action} does what a Volcano Job’s policy asked for and its controller missed`, async ({ page }) => {
    const namespace = action.toLowerCase();
    const { name } = await cluster.loadCase('vcjob-restart-policy-missed', { namespace, olderByMs: 300_000 });
    await cluster.patch('jobs.batch.volcano.sh', namespace, name, {
      spec: { policies: [{ event: 'PodFailed', action: `${action}Job` }] },
    });
    await plan(page, `${namespace}/${name}`, action);
    await expect(dialog(page)).toContainText(`command ${action}Job`);
    // A restart takes its GPUs again.
    await expect(dialog(page).getByText(/^GPUs .*free/)).toHaveCount(action === 'Abort' ? 1 : 0);
    if (action === 'Restart') await dialog(page).getByRole('textbox').fill(name);
    await confirm(page, action);
    await expect.poll(async () => (await cluster.get('jobs.batch.volcano.sh', namespace, name)).status).toMatchObject(outcome);
    await expectMended(page, `${namespace}/${name}`);
  });
}

test('a pod that is stuck terminating is force-removed from the panel, as an override', async ({ page }) => {
  await cluster.addPyTorchJob({ namespace: 'stuck', name: 'job' });
  await cluster.holdPod('stuck', 'job-worker-1');
  await cluster.delete('pods', 'stuck', 'job-worker-1', { gracePeriodSeconds: 1 });
  await row(page, 'stuck/job').click();
  await jobAction(page, 'Force-remove');
  await expect(dialog(page)).toContainText('may still run');
  await dialog(page).getByLabel('Type job to confirm').fill('job');
  await confirm(page, 'Force-remove 1 pod');
  await expectPods('stuck', ['job-master-0', 'job-worker-0']);
});

test.describe('when the connection fails', () => {
  const alert = (page) => dialog(page).getByRole('alert');

  /** The server gets the next POST and runs it. `then` decides what the page gets. */
  function afterNextRun(page, then) {
    return page.route(/\/actions\//, async (route) => then(route, await route.fetch()), { times: 1 });
  }

  /** The page's timers can then be moved on. */
  async function reopenWithClock(page) {
    await page.clock.install();
    await openLive(page, server.url);
  }

  test('a request that the browser sends twice gives its first result', async ({ page }) => {
    await addUnrecordedJob('resent');
    await plan(page, 'resent/job', 'Complete');
    await confirm(page, 'Complete');
    await button(dialog(page), 'Review Clean Up…').click();
    await expect(button(dialog(page), 'Clean Up 2 pods')).toBeEnabled();
    await afterNextRun(page, (route) => route.continue());
    await confirm(page, 'Clean Up 2 pods');
    await expect(dialog(page)).toContainText('Clean Up is done: 2 pods deleted.');
  });

  test('a lost answer is told as not known, and confirming again fetches the result', async ({ page }) => {
    await addUnrecordedJob('unheard');
    await plan(page, 'unheard/job', 'Complete');
    await expect(button(dialog(page), 'Complete')).toBeEnabled();
    await afterNextRun(page, (route) => route.abort('connectionreset'));
    await button(dialog(page), 'Complete').click();
    await expect(alert(page)).toContainText('It is not known whether the plan ran.');
    await confirm(page, 'Complete');
    expect(writesIn('unheard')).toHaveLength(1);
  });

  test('silence lets the person leave, and then times out', async ({ page }) => {
    await addUnrecordedJob('silent');
    await reopenWithClock(page);
    await plan(page, 'silent/job', 'Complete');
    await expect(button(dialog(page), 'Complete')).toBeEnabled();
    await afterNextRun(page, () => {});
    await button(dialog(page), 'Complete').click();
    await expect(button(dialog(page), 'Cancel')).toBeDisabled();
    await page.clock.fastForward(13_000);
    await expect(button(dialog(page), 'Close')).toBeEnabled();
    await page.clock.fastForward(20_000);
    await expect(alert(page)).toContainText(/not known whether the plan ran.*did not answer/);
    await expectAccessible(page);
    await page.keyboard.press('Escape');
    await expect(dialog(page)).toBeHidden();
  });

  test('in bulk too, and the jobs stay selected until their GPUs are free', async ({ page }) => {
    for (const namespace of ['quiet-a', 'quiet-b']) await addUnrecordedJob(namespace);
    await page.clock.install();
    await openLive(page, `${server.url}?show=faults&q=quiet-`);
    await expect(rows(page)).toHaveCount(2);
    await page.getByLabel('Select all that match').check();
    await button(page, 'Complete 2').click();
    await expect(button(dialog(page), 'Complete 2 jobs')).toBeEnabled();
    await afterNextRun(page, () => {});
    await button(dialog(page), 'Complete 2 jobs').click();
    await expect(dialog(page)).toContainText('1 of 2');
    await page.clock.fastForward(13_000);
    await expect(button(dialog(page), 'Close')).toBeEnabled();
    await page.clock.fastForward(20_000);
    await expect(dialog(page)).toContainText('1 of 2 jobs done. The outcome of 1 is not known.');
    await expectAccessible(page);
    await button(dialog(page), 'Continue with 1 job').click();
    await expect(dialog(page)).toContainText('2 of 2 jobs done.');
    expect([...writesIn('quiet-a'), ...writesIn('quiet-b')]).toHaveLength(2);

    await button(dialog(page), 'Close').click();
    await button(page, 'Clean Up 2').click();
    await button(dialog(page), 'Clean Up 2 jobs').click();
    await expect(dialog(page)).toContainText('2 of 2 jobs done.');
    for (const namespace of ['quiet-a', 'quiet-b']) await expectPods(namespace, ['job-master-0']);
  });
});

test('a right that is lost before the click is told as that', async ({ page }) => {
  await addUnrecordedJob('revoked');
  await cluster.grant('alice', [{ apiGroups: ['', 'kubeflow.org'], resources: ['*'], verbs: ['get', 'list', 'watch'] }]);
  const revoke = await cluster.grant('alice', [{ apiGroups: ['*'], resources: ['pytorchjobs/status'], verbs: ['patch'] }]);
  const own = await startTrainwatch(['serve', '--kubeconfig', cluster.kubeconfigFor({ user: 'alice' }), '-n', 'revoked']);
  try {
    await openLive(page, own.url);
    await plan(page, 'revoked/job', 'Complete');
    await expect(button(dialog(page), 'Complete')).toBeEnabled();
    await revoke();
    await button(dialog(page), 'Complete').click();
    await expect(dialog(page).getByRole('alert')).toHaveText(
      'You cannot run this now. You lack the right to patch pytorchjobs.kubeflow.org/status in this namespace. Nothing was written.',
    );
  } finally {
    await own.stop();
  }
});
