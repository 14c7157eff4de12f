import { readFile } from 'node:fs/promises';
import { expect, type Page, test } from '@playwright/test';
import { setLogs } from '../../lib/sandbox/demo/scene';
import { outOfMemory } from '../../lib/sandbox/demo/showcase';
import { expectAccessible, watchForErrors } from '../support/browser';
import { type Cluster, FOUNDING_INCIDENTS, startCluster } from '../support/cluster';
import { actionsOf, button, menuItem } from '../support/dashboard';
import { startTrainwatch, type Trainwatch } from '../support/trainwatch';

const PRETRAIN = 'llm/pytorchjobs.kubeflow.org/pretrain-13b';
const LAST_WORDS = 'DataLoader worker (pid 412) is killed';

let cluster: Cluster;
let server: Trainwatch;

test.beforeAll(async () => {
  cluster = await startCluster({
    crds: ['pytorchjobs', 'tfjobs', 'mpijobs', 'volcano'],
    mpi: 'legacy',
    controllers: false,
    standIns: ['kubelet'],
  });
  const pretrain = outOfMemory(Date.now());
  setLogs(cluster.logs, pretrain);
  await cluster.restore(pretrain.objects);
  for (const name of FOUNDING_INCIDENTS) await cluster.loadCase(name);
  // An orphaning leaves no timestamp, so it counts only once the grace period has passed since first sight.
  server = await startTrainwatch(['serve', '--kubeconfig', cluster.kubeconfig, '--grace', '2s', '--log-rate', '50']);
});

test.afterAll(async () => {
  await server?.stop();
  await cluster?.stop();
});

const panelOf = (page: Page) => page.getByRole('region', { name: 'Job', exact: true });

test('an engineer finds which rank of 256 died first, why, and its log', async ({ page, context }) => {
  const errors = watchForErrors(page);
  const panel = panelOf(page);
  await context.grantPermissions(['clipboard-read', 'clipboard-write']);
  await page.goto(server.url);
  await page.locator(`[data-job="${PRETRAIN}"]`).getByText('pretrain-13b').first().click();

  const failure = panel.getByRole('article', { name: 'Diagnosis' });
  await expect(failure.getByRole('heading')).toContainText(/memory/i);
  for (const fact of ['worker-137 on node gpu-18', 'shard-04117', '12 other replicas', LAST_WORDS])
    await expect(failure).toContainText(fact);
  const pods = panel.getByRole('table', { name: 'Worker pods' });
  await expect(pods.getByRole('row').nth(1)).toContainText(/worker-137.*OOMKilled.*137.*gpu-18/);
  await panel.getByRole('button', { name: 'All 256 pods' }).click();
  await pods.locator('..').evaluate((scroller) => scroller.scrollTo(0, scroller.scrollHeight));
  await expect(pods.getByRole('button', { name: 'worker-255' })).toBeVisible();
  expect(await pods.getByRole('row').count()).toBeLessThan(50);
  await expectAccessible(page);

  await failure.getByRole('button', { name: LAST_WORDS }).click();
  const log = panel.getByRole('log');
  await expect(log.getByText(LAST_WORDS)).toBeInViewport();
  await panel.getByRole('searchbox', { name: 'Search the log' }).fill('host memory');
  await panel.getByRole('checkbox', { name: 'Matches only' }).check();
  await expect(log.locator('[data-index]')).toHaveText([/52\.4 of 64/, /61\.9 of 64/]);
  await expectAccessible(page);
  const [download] = await Promise.all([page.waitForEvent('download'), panel.getByRole('link', { name: 'Download' }).click()]);
  expect(download.suggestedFilename()).toBe('pretrain-13b-worker-137-pytorch.log');
  expect(await readFile(await download.path(), 'utf8')).toMatch(/Starting rank 137[^]*DataLoader worker/);

  await expect(page).toHaveURL(/logSearch=host/);
  await page.reload();
  await expect(log.locator('[data-index]')).toHaveCount(2);

  await panel.getByRole('tab', { name: 'Timeline' }).click();
  await expect(panel.getByRole('list', { name: 'Its pods show' }).getByRole('listitem').first()).toContainText(
    /worker-137.*at fault.*OOMKilled/,
  );
  await expect(panel.getByText('243 × Worker')).toBeVisible();
  await expectAccessible(page);

  await panel.getByRole('tab', { name: 'Replicas' }).click();
  await expect(panel.getByRole('listbox').getByRole('option')).toHaveCount(256);
  await expectAccessible(page);
  await panel.getByRole('checkbox', { name: 'Group by node' }).check();
  await expect(panel.getByRole('group', { name: 'gpu-18' }).getByRole('option', { name: /Failed/ })).toHaveCount(8);
  await expectAccessible(page);

  await panel.getByRole('tab', { name: 'Events' }).click();
  await expect(panel.getByRole('list', { name: 'Events' })).toContainText('worker-137 exited with code 137');
  await expectAccessible(page);

  await panel.getByRole('tab', { name: 'YAML' }).click();
  await panel.getByRole('button', { name: 'Copy YAML' }).click();
  await expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toMatch(/kind: Pod[^]*reason: OOMKilled/);
  await panel.getByRole('combobox', { name: 'Object' }).selectOption('');
  await expect(panel.getByRole('region', { name: 'YAML' })).toContainText('pytorchReplicaSpecs');
  await expectAccessible(page);

  await panel.getByRole('button', { name: 'Copy diagnosis' }).click();
  await expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toContain('- Pod: pretrain-13b-worker-137');
  expect(errors).toEqual([]);
});

test('and does so by keyboard alone', async ({ page }) => {
  const panel = panelOf(page);
  const press = async (...keys: string[]) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  async function tabTo(target: ReturnType<Page['locator']>) {
    for (let stops = 0; stops < 30 && !(await target.evaluate((element) => element === document.activeElement)); stops++)
      await press('Tab');
    await expect(target).toBeFocused();
  }

  await page.goto(server.url);
  await expect(page.locator(`[data-job="${PRETRAIN}"]`)).toBeVisible();
  await press('/');
  await page.keyboard.type('pretrain');
  await expect(page.locator('[data-job]')).toHaveCount(1);
  await press('Enter', 'Enter');
  await expect(panel.getByRole('article', { name: 'Diagnosis' })).toContainText(/memory[^]*worker-137/i);

  await press('o');
  await tabTo(panel.getByRole('button', { name: LAST_WORDS }));
  await press('Enter');
  await expect(panel.getByRole('log').getByText(LAST_WORDS)).toBeInViewport();
  await tabTo(panel.getByRole('searchbox', { name: 'Search the log' }));
  await page.keyboard.type('epoch 30:');
  await press('Enter');
  await expect(panel.getByRole('log').locator('[aria-current]')).toContainText('Validating epoch 30: 100%');
  await expect(panel.getByRole('log').locator('[aria-current]')).toBeInViewport();

  await press('Escape', 'r');
  await tabTo(panel.getByRole('listbox'));
  const selected = panel.getByRole('region', { name: 'Selected pod' });
  await expect(selected).toContainText(/worker-137.*OOMKilled/);
  await press('n');
  await expect(selected).toContainText('worker-136');
  await press('ArrowRight', 'ArrowRight', 'Enter');
  await expect(panel.getByRole('combobox', { name: 'Pod' })).toHaveValue('pod/pretrain-13b-worker-138');
  await expect(panel.getByRole('log')).toContainText('NCCL error');

  await press('y');
  await expect(panel.getByRole('region', { name: 'YAML' })).toContainText('name: pretrain-13b-worker-138');
  await press('Escape');
  await expect(panel).toBeHidden();
  await expect(page.locator(`[data-job="${PRETRAIN}"]:focus-within`)).toBeVisible();
});

const PICTURES = [
  ['vision-hpc/mpijobs.kubeflow.org/keras-mnist', 'No status', /launcher.*Succeeded.*worker-0.*Running/, 'MPIJobSucceeded'],
  ['translate-hpc/mpijobs.kubeflow.org/nmt-large', 'Running', /launcher.*Succeeded.*worker-0.*Running/, 'Completed'],
  ['imaging-hpc/mpijobs.kubeflow.org/unet-3d/orphans', 'Deleted', /worker-0.*Running.*worker-1.*Running/, ''],
  ['vision/jobs.batch.volcano.sh/resnet', 'Completing', /driver-0.*Succeeded.*worker-0.*Running/, 'CompleteJob'],
  ['smoke-kf/tfjobs.kubeflow.org/simple-trainer', 'Running', /Master.*Succeeded.*Worker.*Running/, ''],
  ['ranking-kf/tfjobs.kubeflow.org/wide-deep', 'Failed', /evaluator-0.*Exit 137/, 'is restarting'],
] as const;

test('the timeline alone shows each founding incident', async ({ page }) => {
  const timeline = page.getByRole('figure', { name: 'Timeline' });
  for (const [id, says, podsShow, event] of PICTURES) {
    await test.step(id, async () => {
      await page.goto(`${server.url}?job=${id}&tab=timeline`);
      await expect(timeline.getByRole('list', { name: 'The job says' })).toContainText(says);
      await expect(timeline.getByRole('list', { name: 'Its pods show' })).toContainText(podsShow);
      await expect(timeline).toContainText(event);
      await expect(timeline.getByText(/^Status is wrong for/)).toBeVisible();
    });
  }
});

test('a finding gives its grounds, and a button that does not apply says why', async ({ page }) => {
  const panel = panelOf(page);
  await page.goto(`${server.url}?job=vision/jobs.batch.volcano.sh/resnet`);
  const finding = panel.getByRole('article', { name: 'stuck-transition' });
  await expect(finding.getByRole('term')).toContainText(['Next step', 'Evidence', 'Rule']);
  await expect(finding.getByRole('link', { name: 'stuck-transition' })).toHaveAttribute('href', 'findings.html#stuck-transition');

  await expect(panel.getByTestId('problem')).toHaveText('Status is wrong: Stuck in a temporary state');
  await expect(actionsOf(panel).getByRole('button')).toHaveText(['Clean Up', 'Actions']);
  await button(panel, 'Actions').press('Enter');
  await expect(page.getByRole('menuitem').first()).toBeFocused();
  // In the menu, a letter finds an item and Esc closes it. Neither is the page's shortcut.
  await page.keyboard.press('c');
  await expect(menuItem(page, 'Complete')).toBeDisabled();
  await expect(menuItem(page, 'Complete')).toHaveAccessibleDescription(/Completing/);
  await expectAccessible(page);
  await page.keyboard.press('Escape');
  await expect(button(panel, 'Actions')).toBeFocused();
  await panel.getByRole('button', { name: 'Clean Up', exact: true }).click();
  await expect(page.getByRole('dialog')).toContainText('resnet-worker-1');

  await page.goto(`${server.url}?job=${PRETRAIN}`);
  await button(panel, 'Free 243 GPUs…').click();
  await expect(page.getByRole('dialog').getByRole('textbox')).toBeVisible();
});

test('no tab is wider than a phone', async ({ page }) => {
  await page.setViewportSize({ width: 375, height: 740 });
  await page.goto(`${server.url}?job=${PRETRAIN}`);
  await expect(button(actionsOf(page), 'Free 243 GPUs…')).toBeInViewport();
  await expect(page.getByRole('button', { name: 'Help' })).toBeInViewport({ ratio: 1 });
  const node = await page.getByRole('cell', { name: 'gpu-18' }).first().boundingBox();
  expect(node.x + node.width).toBeLessThanOrEqual(375);
  const tabs = {
    Overview: LAST_WORDS,
    Timeline: '243 × Worker',
    Replicas: '243 Running',
    Logs: LAST_WORDS,
    Events: 'ExitedWithCode',
    YAML: 'apiVersion',
  };
  for (const [name, text] of Object.entries(tabs)) {
    await page.getByRole('tab', { name }).click();
    const tab = page.getByRole('tabpanel', { name });
    await expect(tab).toContainText(text);
    expect(await tab.evaluate((element) => element.scrollWidth), name).toBeLessThanOrEqual(375);
  }
});
