// Several clusters, each a real API server, and the Capacity page.
import { readFile } from 'node:fs/promises';
import { expect } from '@playwright/test';
import { failedJob } from '../../lib/sandbox/kubeflow-jobs';
import { expectAccessible } from '../support/browser';
import { startCluster } from '../support/cluster';
import { button, freshness, jobAction, openLive, row, rowNames, test } from '../support/dashboard';
import { PREFIX, startGateway } from '../support/gateway';
import { startTrainwatch } from '../support/trainwatch';

const namespace = 'vision';
const idOf = (name) => `${namespace}/pytorchjobs.kubeflow.org/${name}`;
const panelOf = (page) => page.getByRole('region', { name: 'Job', exact: true });
const clusterMenu = (page) => page.getByRole('combobox', { name: 'Cluster', exact: true });
const sortedRows = async (page) => (await rowNames(page)).sort();
const isGrey = (element) =>
  element.evaluate((one) => one.closest('.grayscale') !== null || getComputedStyle(one).filter !== 'none');

test.describe('two clusters with jobs of the same names', () => {
  let east, west, server;

  test.beforeAll(async () => {
    [east, west] = await Promise.all(
      [0, 1].map(async () => {
        const cluster = await startCluster({ crds: ['pytorchjobs'], controllers: false, standIns: ['kubelet'] });
        for (const name of ['bert', 'done', 'gpt'])
          await cluster.addPyTorchJob({ namespace, name, workers: 0, restartPolicy: 'Never' });
        await cluster.endPod(namespace, 'done-master-0', { at: Date.now() - 300_000 });
        return cluster;
      }),
    );
    const clusters = ['--kubeconfig', `east=${east.kubeconfig}`, '--kubeconfig', `west=${west.kubeconfig}`];
    server = await startTrainwatch(['serve', ...clusters, '--link', 'Grafana=https://grafana.example/{cluster}/{job}']);
  });

  test.afterAll(async () => {
    await server?.stop();
    await Promise.all([east?.stop(), west?.stop()]);
  });

  async function fail(cluster, name) {
    const pod = await cluster.endPod(namespace, `${name}-master-0`, { exitCode: 137, reason: 'OOMKilled' });
    const job = await cluster.get('pytorchjobs', namespace, name);
    await cluster.admin.writeStatus(job, failedJob(job, [pod], Date.now()).status);
  }

  test('the list has a column and a filter, and a bulk plan says where each job is', async ({ page }) => {
    await openLive(page, server.url);
    await expect(page.getByTestId('cluster')).toHaveText('2 clusters');
    await expect(button(page, '2 Status is wrong')).toBeVisible();
    await button(page, 'Cluster').click();
    await expect
      .poll(async () => (await rowNames(page)).map((name) => name.slice(-4)).join())
      .toBe('east,east,east,west,west,west');

    await page.getByLabel('Select all that match').check();
    await button(page, 'Complete 2').click();
    const dialog = page.getByRole('dialog');
    await expect(dialog).toContainText('On east (1 job) and west (1 job).');
    await expect(dialog.getByRole('button', { name: /^vision\/done on west/ })).toBeVisible();
    await button(dialog, 'Cancel').click();

    await clusterMenu(page).selectOption('west');
    await expect(page).toHaveURL(/cluster=west/);
    await expect(button(page, '1 Status is wrong')).toBeVisible();
    await expect(page.getByRole('group', { name: 'Selected jobs' })).toContainText('3 selected');
    await page.setViewportSize({ width: 360, height: 740 });
    await expect(row(page, 'vision/bert on west').getByText('west ·')).toBeVisible();

    await page.goto(`${server.url}?cluster=north`);
    await expect(page.getByText('This server shows no cluster called north')).toBeVisible();
    await page.goto(`${server.url}?job=north:${idOf('bert')}`);
    await expect(panelOf(page)).toContainText('This server shows east and west.');
  });

  test('a link without a cluster asks which, and an action names it and changes that one alone', async ({ page }) => {
    await openLive(page, `${server.url}?job=${idOf('done')}&tab=events`);
    await expect(panelOf(page)).toContainText('Which cluster?');
    await button(panelOf(page), 'west Running').click();
    await expect(page).toHaveURL(`${server.url}?job=west:${idOf('done')}&tab=events`);
    await expect(panelOf(page).getByRole('heading', { level: 2 })).toHaveText('vision/done on west');
    await expect(page.getByRole('link', { name: 'Grafana' })).toHaveAttribute('href', 'https://grafana.example/west/done');

    await button(panelOf(page), 'Complete').click();
    const dialog = page.getByRole('dialog');
    await button(dialog, 'Complete').click();
    await expect(dialog.locator('[data-outcome=done]')).toBeVisible();
    await expect(dialog).toContainText('PyTorchJob on west');
    await button(dialog, 'Close').click();
    await expect(row(page, 'vision/done on west')).toContainText('Succeeded');
    await expect(row(page, 'vision/done on east').getByRole('img', { name: 'Status is wrong' })).toBeVisible();
  });

  test('a link without a cluster follows the only such job, and a deleted one opens from its own history', async ({ page }) => {
    await west.addPyTorchJob({ namespace, name: 'only', workers: 0, restartPolicy: 'Never' });
    await openLive(page, `${server.url}?job=${idOf('only')}`);
    await expect(page).toHaveURL(`${server.url}?job=west:${idOf('only')}`);
    await fail(west, 'only');
    await expect(panelOf(page)).toContainText('Out of memory');

    await west.delete('pods', namespace, 'only-master-0');
    await west.delete('pytorchjobs', namespace, 'only');
    await expect(panelOf(page)).toContainText('This job is gone.');
    await page.goto(`${server.url}?view=deleted`);
    await page.getByRole('link', { name: /vision\/only PyTorchJob on west/ }).click();
    await expect(panelOf(page)).toContainText(/Last state:.*Failed/);
    await page.keyboard.press('Escape');
    await clusterMenu(page).selectOption('east');
    await expect(page.getByText('No deleted job is recorded')).toBeVisible();

    await button(page, 'Report').click();
    await page.getByLabel('Group').selectOption('cluster');
    await expect(page.getByRole('table', { name: 'GPU-hours by cluster' }).locator('td:first-child')).toHaveText(['east']);
  });

  test('a dead cluster is named and grey, and the other stays live and is still told of', async ({ page, context }) => {
    await context.grantPermissions(['notifications']);
    await context.addInitScript(() => {
      window.shown = [];
      window.Notification = new Proxy(Notification, {
        construct: (Real, args) => window.shown[window.shown.push(new Real(...args)) - 1],
      });
    });
    await openLive(page, `${server.url}?job=east:${idOf('gpt')}`);
    await Promise.all([page.waitForResponse(/api\/stream\?deltas=true$/), button(panelOf(page), 'Notify me').click()]);
    await west.killApiServer();
    await expect(freshness(page)).toHaveText('Stale: west');
    await expect(page.getByTestId('banner').filter({ hasText: 'No connection to west.' })).toBeVisible();
    expect(await isGrey(panelOf(page).getByRole('tablist'))).toBe(false);
    await fail(east, 'gpt');
    await expect.poll(() => page.evaluate(() => window.shown.map(({ title }) => title))).toEqual(['vision/gpt on east: Failed']);

    await button(page, 'Close the job').click();
    await expect(row(page, 'vision/bert on west').getByRole('cell', { name: 'west stale' })).toBeVisible();
    expect(await isGrey(row(page, 'vision/bert on west').getByRole('rowheader'))).toBe(true);
    expect(await isGrey(row(page, 'vision/bert on east').getByRole('rowheader'))).toBe(false);
    await expectAccessible(page);
    const [download] = await Promise.all([page.waitForEvent('download'), button(page, 'Export CSV').click()]);
    const csv = await readFile(await download.path(), 'utf8');
    expect(csv).toMatch(/^vision,bert,.*,live,east\r$/m);
    expect(csv).toMatch(/^vision,bert,.*,stale since [^,]+,west\r$/m);

    await page.getByLabel('Search jobs').fill('no-such-job');
    await expect(page.getByText('Not known for west')).toBeVisible();
    await expect(page.getByText('No job that can be seen matches “no-such-job”.')).toBeVisible();
    await page.getByLabel('Search jobs').press('Escape');
    await page.keyboard.press('q');
    await expect(page.getByRole('region', { name: 'GPUs on west' })).toContainText(/Last seen|No connection/);
    await expect(page.getByRole('region', { name: 'GPUs on east' })).not.toContainText(/Last seen|No connection/);

    await clusterMenu(page).selectOption('east');
    await expect(freshness(page)).toHaveText('Live');
    await expect(page.getByTestId('banner').filter({ hasText: 'west' })).toBeHidden();
  });

  test('inside Kubeflow, a cluster that was never read is said to be missing, and a long name survives a reload', async ({
    page,
  }) => {
    const arn = 'arn:aws:eks:eu:1:cluster/east';
    await west.killApiServer();
    await server.stop();
    await east.grant('alice', [{ apiGroups: ['*'], resources: ['*'], verbs: ['get', 'list', 'watch'] }], namespace);
    const clusters = ['--kubeconfig', `${arn}=${east.kubeconfig}`, '--kubeconfig', `west=${west.kubeconfig}`];
    server = await startTrainwatch(['serve', ...clusters, '--auth', 'header', '--metrics-port', '0']);
    const gateway = await startGateway(server.url, 'alice');
    try {
      await page.goto(`${gateway.origin}/_${PREFIX}?ns=${namespace}`);
      const app = page.frameLocator('iframe');
      await expect(app.getByText('The list and the totals may lack its jobs.').first()).toBeVisible();
      await row(app, `vision/bert on ${arn}`).getByRole('link').click();
      await expect(page).toHaveURL(/job=.*bert&ns=vision$/);
      await page.reload();
      await expect(panelOf(app).getByRole('heading', { level: 2 })).toHaveText(`vision/bert on ${arn}`);
      await expect(panelOf(app)).toContainText('Its pods show');
    } finally {
      await gateway.close();
    }
  });
});

test.describe('the sandbox with two clusters', () => {
  let server;

  test.beforeAll(async () => {
    server = await startTrainwatch(['sandbox', '--clusters', '2']);
  });

  test.afterAll(() => server?.stop());

  test('a MultiKueue job is one row that leads to both parts, and another workload has no action', async ({ page }) => {
    await openLive(page, `${server.url}?q=moe-16b`);
    await expect.poll(() => sortedRows(page)).toEqual(['llm/moe-16b on sandbox-east']);
    await page.getByRole('link', { name: 'from sandbox', exact: true }).click();
    await expect(panelOf(page).getByRole('heading', { level: 2 })).toHaveText('llm/moe-16b on sandbox');
    await panelOf(page).getByRole('link', { name: 'sandbox-east', exact: true }).click();
    await expect(panelOf(page)).toContainText('MultiKueue sent it from sandbox');

    await page.getByLabel('Search jobs').fill('vocoder-debug');
    await row(page, 'speech/vocoder-debug on sandbox').getByRole('link').click();
    await expect(panelOf(page)).toContainText('no action');
    await expect(panelOf(page).getByRole('group', { name: 'Actions' })).toBeHidden();
  });

  test('Capacity adds up, leads from the line to the waste that holds it, and follows the cluster', async ({ page }) => {
    await openLive(page, `${server.url}?q=depth-large`);
    const waiting = row(page, 'vision/depth-large on sandbox');
    await expect(waiting).toContainText('1st in line');
    await expect(waiting.getByRole('link', { name: /wasted GPUs hold the quota/ })).toBeVisible();
    await waiting.locator('[data-job-link]').click();
    const card = page.getByRole('article', { name: 'Why it waits' });
    await expect(card.getByRole('link', { name: 'video-gen/motion-dit' })).toBeVisible();
    await card.getByRole('link', { name: 'All GPUs and queues' }).click();

    const gpus = page.getByRole('region', { name: 'GPUs on sandbox', exact: true });
    await expect(gpus).toContainText('Deployment serving/chat-api');
    await expect(page.getByRole('region', { name: 'GPUs on sandbox-east' })).toBeHidden();
    const [headline, ...parts] = await gpus
      .getByRole('article')
      .first()
      .locator('[data-testid=free], [aria-label="What the GPUs do"] b')
      .allInnerTexts();
    expect(headline).toMatch(new RegExp(` of ${parts.reduce((sum, part) => sum + Number(part), 0)} free$`));
    const line = page.getByRole('table', { name: 'Waiting in perception' });
    await expect(line.locator('td:first-child')).toHaveText([
      /^1st vision\/depth-large/,
      /^2nd video-gen\/upscaler/,
      /^3rd vision\/clip-probe/,
    ]);
    await expectAccessible(page);
    await page.setViewportSize({ width: 360, height: 740 });
    const scroller = page.getByRole('region', { name: 'Capacity' }).locator('> [tabindex]');
    expect(await scroller.evaluate(({ scrollWidth }) => scrollWidth)).toBeLessThanOrEqual(360);
    await page.setViewportSize({ width: 1440, height: 900 });

    await line
      .getByRole('link', { name: /wasted GPUs/ })
      .first()
      .click();
    await jobAction(page, 'Suspend');
    const dialog = page.getByRole('dialog');
    await dialog.getByRole('textbox').fill('motion-dit');
    await button(dialog, 'Suspend').click();
    await expect(dialog.locator('[data-outcome]')).toBeVisible();
    await button(dialog, 'Close').click();
    const holders = page.getByRole('article', { name: 'perception' }).getByRole('list', { name: 'Held by' });
    await expect(holders).toContainText('vision/depth-large');

    await page.route('**/api/capacity*', (route) => route.abort());
    await page.evaluate(() => document.dispatchEvent(new Event('visibilitychange', { bubbles: true })));
    await expect(page.getByRole('region', { name: 'Capacity' }).getByRole('alert')).toContainText('This may be out of date.');
    await expect(gpus.getByTestId('free').first()).toContainText('free when last seen');
  });
});
