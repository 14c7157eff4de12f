import { expect } from '@playwright/test';
import { eventOn } from '../../lib/sandbox/objects';
import { expectAccessible } from '../support/browser';
import { startCluster } from '../support/cluster';
import { actionsOf, button, jobAction, openLive, row, rowNames, rows, test } from '../support/dashboard';
import { addFinishedJob } from '../support/finished-jobs';
import { startTrainwatch } from '../support/trainwatch';

const OTHER_CLUSTER = 'https://trainwatch.research.example/';
let cluster, server;

const label = (namespace, name, labels) => cluster.patch('pytorchjobs', namespace, name, { metadata: { labels } });
const panelOf = (page) => page.getByRole('region', { name: 'Job', exact: true });
const dialog = (page) => page.getByRole('dialog');

test.beforeAll(async () => {
  cluster = await startCluster({ crds: ['pytorchjobs', 'kueue'], standIns: ['kubelet'] });
  const annotations = { 'trainwatch/link.wandb': 'https://wandb.example/run/1', 'trainwatch/link.bad': 'javascript:alert(1)' };
  await cluster.addPyTorchJob({ namespace: 'llm', name: 'llama-70b-continued-pretraining-seed-17', annotations });
  await label('llm', 'llama-70b-continued-pretraining-seed-17', { owner: 'dana', team: 'language' });
  await addFinishedJob(cluster, { namespace: 'llm', name: 'sft', cleanPodPolicy: 'None' });
  await label('llm', 'sft', { owner: 'dana', team: 'language' });
  await addFinishedJob(cluster, { namespace: 'vision', name: 'vit', isRecorded: false });
  await label('vision', 'vit', { owner: 'lee', team: 'perception' });
  for (const name of ['lr-1', 'lr-2', 'lr-3', 'lr-4', 'lr-5']) {
    await cluster.addPyTorchJob({ namespace: 'vision', name, workers: 0 });
    await label('vision', name, { 'katib.kubeflow.org/experiment': 'lr', owner: 'lee' });
  }
  const status = { capacity: { 'nvidia.com/gpu': '2' } };
  await cluster.create({ apiVersion: 'v1', kind: 'Node', metadata: { name: 'small' }, status });
  const gang = await cluster.loadCase('pytorchjob-half-scheduled-gang-r2796', { namespace: 'video' });
  await label('video', gang.name, { owner: 'dana', team: 'language' });
  const link = 'Grafana=https://grafana.example/d?job={job}&team={label:team}';
  const links = ['--link', link, '--cluster-link', `Research=${OTHER_CLUSTER}`];
  server = await startTrainwatch(['serve', '--kubeconfig', cluster.kubeconfig, '--grace', '3s', ...links]);
});

test.afterAll(async () => {
  await server?.stop();
  await cluster?.stop();
});

test('a sweep is one row until it is opened, and Back undoes a filter', async ({ page }) => {
  await openLive(page, `${server.url}?namespace=vision`);
  await expect.poll(() => rowNames(page)).toEqual(['vision/vit', 'vision/lr']);
  await expect(page.getByTestId('waste')).toContainText('2 GPUs wasted');
  await expect(row(page, 'vision/lr')).toContainText('5 jobs');
  await expectAccessible(page);
  await row(page, 'vision/lr').click();
  await expect(rows(page)).toHaveCount(5);
  await expect(button(page, 'sweep: vision/lr')).toBeVisible();
  await button(page, 'Job').click();
  await button(page, 'Job').click();
  await expect.poll(async () => (await rowNames(page))[0]).toBe('vision/lr-5');
  for (let steps = 0; steps < 3; steps++) await page.goBack();
  await expect(rows(page)).toHaveCount(2);
});

test('at any width, a row says what is wrong, what it wastes and what to do', async ({ page }) => {
  await openLive(page, `${server.url}?namespace=vision`);
  for (const [width, height] of [
    [360, 740],
    [740, 360],
    [1024, 768],
  ]) {
    await page.setViewportSize({ width, height });
    const vit = row(page, 'vision/vit');
    await expect(vit.getByText(/succeeded/i)).toBeInViewport();
    await expect(button(vit, 'Complete')).toBeInViewport({ ratio: 1 });
    await expect(vit.getByText(/2 wasted|^2 GPUs$/).filter({ visible: true })).toBeInViewport();
    await expect(page.getByText(/GPUs wasted/).filter({ visible: true })).toBeInViewport();
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
    await expectAccessible(page);
  }
});

test('on a short screen, a plan shows its warnings before the button that confirms it', async ({ page }) => {
  await page.setViewportSize({ width: 740, height: 360 });
  await openLive(page, `${server.url}?job=vision/pytorchjobs.kubeflow.org/lr-2`);
  await jobAction(page, 'Delete');
  await expect(dialog(page).getByText(/stops the training/)).toBeInViewport();
  await dialog(page).getByRole('textbox').fill('lr-2');
  await button(dialog(page), 'Delete').click({ trial: true });
});

test('the chart groups by team, and a team’s bar filters the list', async ({ page }) => {
  await openLive(page, server.url);
  await button(page, 'By team').click();
  const bars = page.getByRole('list', { name: 'GPUs wasted, by team' });
  await expect(bars.getByRole('button')).toHaveCount(2);
  await button(bars, /^perception: 2 GPUs wasted/).click();
  await expect(page).toHaveURL(`${server.url}?team=perception`);
  await expect.poll(() => rowNames(page)).toEqual(['vision/vit']);
});

test('the header leads to the Trainwatch of another cluster', async ({ page }) => {
  await page.route(OTHER_CLUSTER, (route) => route.fulfill({ contentType: 'text/html', body: 'The other one' }));
  await openLive(page, server.url);
  await page.getByLabel('Go to another cluster').selectOption('Research');
  await expect(page).toHaveURL(OTHER_CLUSTER);
});

test('an engineer finds their jobs, sees why one waits, stops one and runs another again', async ({ page }) => {
  const name = 'llama-70b-continued-pretraining-seed-17';
  await openLive(page, server.url);
  await button(page, 'Mine').click();
  await page.getByLabel('Who are you?').selectOption('dana');
  await openLive(page, server.url);
  await button(page, 'Mine').click();
  await expect.poll(async () => (await rowNames(page)).sort()).toEqual([`llm/${name}`, 'llm/sft', 'video/motion-dit']);

  await row(page, 'video/motion-dit').getByRole('link').click();
  const panel = panelOf(page);
  await expect(panel.getByText(/cannot be scheduled: none of the 3 nodes have enough free nvidia.com\/gpu\./)).toHaveCount(1);
  const waits = panel.getByRole('article', { name: 'Why it waits' });
  await expect(waits).toContainText(/Waits for\s*\d+ nvidia.com\/gpu, up to \d+ in one pod/);
  await expect(waits).toContainText('2 of 2 nvidia.com/gpu free, at most 2 on one node.');
  const original = panel.getByText(/0\/3 nodes are available: 3 Insufficient/);
  await expect(original).toBeHidden();
  await panel.getByText('The scheduler’s original message').click();
  await expect(original).toBeVisible();
  await expectAccessible(page);

  await row(page, `llm/${name}`).getByRole('link').click();
  await expect(panel.getByRole('link', { name: 'Grafana' })).toHaveAttribute(
    'href',
    `https://grafana.example/d?job=${name}&team=language`,
  );
  await expect(panel.getByRole('link', { name: /^(wandb|bad)$/ })).toHaveText(['wandb']);
  // Nothing is wrong with it, so no action has a button.
  await expect(actionsOf(panel).getByRole('button')).toHaveText(['Actions']);
  await button(panel, 'Actions').click();
  await expect(page.getByRole('menuitem')).toHaveText(['Restart', 'Suspend', 'Run Again', 'Delete', /^Complete/, /^Clean Up/]);
  await page.keyboard.press('Escape');
  await expect(page.getByRole('menu')).toBeHidden();
  await page.keyboard.press('y');
  await expect(panel).toContainText('kind: PyTorchJob');
  await cluster.patch('pytorchjobs', 'llm', name, { metadata: { annotations: { note: 'edited' } } });
  await expect(panel).toContainText('note: edited');
  await jobAction(page, 'Delete');
  await expect(dialog(page)).toContainText('owned by dana (language)');
  await expect(button(dialog(page), 'Delete')).toBeDisabled();
  await expectAccessible(page);
  await button(dialog(page), 'Cancel').click();
  await expect(button(panel, 'Actions')).toBeFocused();
  await jobAction(page, 'Delete');
  await dialog(page).getByRole('textbox').fill(name);
  await button(dialog(page), 'Delete').click();
  await expect(dialog(page).locator('[data-outcome=done]')).toBeVisible();
  await button(dialog(page), 'Close').click();

  await row(page, 'llm/sft').getByRole('link').click();
  await jobAction(page, 'Run Again');
  await expect(dialog(page)).toContainText('trainwatch/copy-of: sft');
  await expectAccessible(page);
  await button(dialog(page), 'Run Again').click();
  await button(dialog(page), 'Open the copy').click();
  await expect(panel.getByRole('heading', { level: 2 })).toContainText(/llm\/sft-r[0-9a-f]{4}/);
  expect(await cluster.list('pytorchjobs', 'llm')).toHaveLength(2);
});

test('a queued job says what it waits for, and what is not known of its queue', async ({ page }) => {
  const { namespace, name } = await cluster.loadCase('job-kueue-waiting-for-quota');
  await openLive(page, `${server.url}?job=${namespace}/jobs.batch/${name}`);
  const card = page.getByRole('article', { name: 'Why it waits' });
  await expect(card).toContainText(/Waits for\s*\d+ nvidia.com\/gpu, up to \d+ in one pod/);
  await expect(card).toContainText('Not known. Its LocalQueue or ClusterQueue does not exist.');
});

test('the Events filters are in the address, and survive a reload', async ({ page }) => {
  const pod = await cluster.get('pods', 'vision', 'lr-1-master-0');
  for (const [type, reason] of [
    ['Warning', 'FailedMount'],
    ['Warning', 'Unhealthy'],
    ['Normal', 'Mounted'],
  ]) {
    await cluster.create(eventOn(pod, { type, reason, message: reason, source: 'kubelet' }));
  }
  await openLive(page, `${server.url}?job=vision/pytorchjobs.kubeflow.org/lr-1&tab=events`);
  await page.getByLabel('Filter the Events').fill('mount');
  const events = panelOf(page).getByRole('list', { name: 'Events' }).getByRole('listitem');
  await expect(events).toHaveCount(2);
  await button(page, 'Warnings only').click();
  await expect(page).toHaveURL(/&eventSearch=mount&eventType=Warning$/);
  await page.reload();
  await expect(events).toHaveText([/FailedMount/]);
});
