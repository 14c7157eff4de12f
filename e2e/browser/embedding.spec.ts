import { expect } from '@playwright/test';
import { expectAccessible } from '../support/browser';
import { startCluster } from '../support/cluster';
import { button, freshness, openLive, row, rowNames, rows, setHidden, test } from '../support/dashboard';
import { PREFIX, startGateway } from '../support/gateway';
import { startTrainwatch } from '../support/trainwatch';

const READ = { apiGroups: ['*'], resources: ['*'], verbs: ['get', 'list', 'watch'] };
const WRITE = { apiGroups: ['*'], resources: ['*'], verbs: ['*'] };
const RESNET = 'vision/pytorchjobs.kubeflow.org/resnet';
let cluster, server, gateway;

test.beforeAll(async () => {
  cluster = await startCluster({ crds: ['pytorchjobs'], controllers: false });
  for (const [namespace, name] of [
    ['vision', 'resnet'],
    ['vision', 'vit'],
    ['speech', 'wav'],
    ['secret', 'hidden'],
  ]) {
    await cluster.addPyTorchJob({ namespace, name });
    if (name !== 'resnet') await cluster.endPod(namespace, `${name}-master-0`, { at: Date.now() - 300_000 });
  }
  await cluster.grant('alice', [WRITE], 'vision');
  await cluster.grant('alice', [READ], 'speech');
  server = await startTrainwatch(['serve', '--kubeconfig', cluster.kubeconfig, '--auth', 'header', '--metrics-port', '0']);
});

test.afterAll(async () => {
  await server?.stop();
  await cluster?.stop();
});

test.beforeEach(async () => {
  gateway = await startGateway(server.url, 'alice');
});

test.afterEach(() => gateway.close());

const address = (query) => `${gateway.origin}/_${PREFIX}?${query}`;
const sortedRows = async (scope) => (await rowNames(scope)).sort();
const panelOf = (scope) => scope.getByRole('region', { name: 'Job', exact: true });

async function openFramed(page, query) {
  await page.goto(address(query));
  const app = page.frameLocator('iframe');
  await expect(freshness(app)).toHaveText('Live');
  return app;
}

test('in the dashboard, the parent picks the namespace, and nothing escapes the prefix', async ({ page }) => {
  const astray = [];
  page.on(
    'response',
    (response) => response.status() >= 400 && !response.url().endsWith('/favicon.ico') && astray.push(response.url()),
  );
  const app = await openFramed(page, 'ns=vision');
  await expect.poll(() => sortedRows(app)).toEqual(['vision/resnet', 'vision/vit']);
  await expect(app.getByRole('banner')).toBeHidden();
  await expect(app.getByLabel('Namespace', { exact: true })).toBeHidden();
  await expect(app.getByTestId('cluster')).toBeVisible();

  await button(app, 'All my namespaces').click();
  await expect.poll(() => sortedRows(app)).toEqual(['speech/wav', 'vision/resnet', 'vision/vit']);
  await expect(page).toHaveURL(address('scope=all&ns=vision'));

  await row(app, 'vision/resnet').click();
  await expect(panelOf(app)).toBeVisible();
  await expect(freshness(app)).toBeVisible();
  await page.getByLabel('Profile').selectOption('speech');
  await expect.poll(() => sortedRows(app)).toEqual(['speech/wav']);
  await expect(panelOf(app)).toBeHidden();
  await expect(page).toHaveURL(address('ns=speech'));
  await page.evaluate(() => history.back());
  await expect(panelOf(app)).toContainText('master-0');
  await expect(page).toHaveURL(address(`scope=all&job=${RESNET}&ns=vision`));
  await page.evaluate(() => history.forward());
  await expect.poll(() => sortedRows(app)).toEqual(['speech/wav']);

  await page.evaluate(() => frames[0].postMessage({ type: 'all-namespaces', value: ['vision', 'speech'] }, location.origin));
  await expect(rows(app)).toHaveCount(3);
  expect(astray).toEqual([]);
});

test('the filters can be read at every width, with a job open or not', async ({ page }) => {
  const app = await openFramed(page, 'kind=PyTorchJob&state=Running&finding=completion-not-recorded&ns=vision');
  const toolbar = app.getByRole('search');
  const cutOff = () =>
    toolbar.evaluate((bar) => {
      const pen = document.createElement('canvas').getContext('2d');
      const isCut = (control) => {
        const { font, paddingLeft, paddingRight } = getComputedStyle(control);
        pen.font = font;
        const text = control.selectedOptions?.[0].text ?? '';
        const needed = pen.measureText(text).width + parseFloat(paddingLeft) + parseFloat(paddingRight);
        return needed > control.clientWidth + 1 || control.getBoundingClientRect().right > bar.getBoundingClientRect().right;
      };
      const shown = [...bar.querySelectorAll('select, button')].filter((control) => control.checkVisibility());
      return shown.filter(isCut).map((control) => control.ariaLabel ?? control.textContent);
    });
  async function expectReadable(widths) {
    // The dashboard's menu takes 240 px, so 1040 is a window of 1280.
    for (const width of widths) {
      await page.locator('iframe').evaluate((frame, px) => Object.assign(frame.style, { width: `${px}px`, flex: 'none' }), width);
      await expect.poll(() => toolbar.evaluate(() => innerWidth)).toBe(width);
      await expect(toolbar.getByLabel('Finding')).toBeVisible();
      expect(await cutOff(), `${width} px`).toEqual([]);
      const footer = app.getByTestId('job-count').locator('..');
      expect(await footer.evaluate((bar) => bar.scrollWidth - bar.clientWidth), `${width} px`).toBe(0);
    }
  }
  await page.locator('iframe').evaluate((frame) => (frame.style.width = '360px'));
  await button(app, /^Filters/).click();
  await expectReadable([360, 784, 900, 1040, 1300, 1680, 1200]);
  await row(app, 'vision/vit').click();
  await expect(panelOf(app)).toBeVisible();
  await expectReadable([1040, 1200, 1680]);
});

test('a search says that it saw one namespace, and never what this person may not see', async ({ page }) => {
  const app = await openFramed(page, 'q=wav-master-0&ns=vision');
  await expect(app.getByText('Only the jobs in vision were searched.')).toBeVisible();
  await button(app, 'Search all my namespaces').click();
  await expect.poll(() => sortedRows(app)).toEqual(['speech/wav']);
  await app.getByRole('searchbox').fill('namespace=sec');
  await expect(app.getByText('No job that can be seen matches “namespace=sec”.')).toBeVisible();
  await expect(app.getByText('For namespace, try speech or vision.')).toBeVisible();
});

test('the address bar follows clicks, keys and Back, and a deep link survives a reload', async ({ page, context }) => {
  await context.grantPermissions(['clipboard-read', 'clipboard-write']);
  const app = await openFramed(page, 'state=Failed&ns=vision');
  await app.getByLabel('State').selectOption('Running');
  await app.getByTestId('job-count').click();
  await expect(page).toHaveURL(address('state=Running&ns=vision'));

  await row(app, 'vision/resnet').getByRole('link').press('Enter');
  await page.keyboard.press('y');
  const deepLink = address(`state=Running&job=${RESNET}&tab=yaml&ns=vision`);
  await expect(page).toHaveURL(deepLink);
  await button(app, 'Copy a link to this view').click();
  await expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toBe(deepLink);
  await page.evaluate(() => history.back());
  await expect(page).toHaveURL(address('state=Running&ns=vision'));
  await page.evaluate(() => history.forward());
  await expect(page).toHaveURL(deepLink);

  await page.reload();
  await expect(panelOf(app)).toContainText('kind: PyTorchJob');
  await expect(page).toHaveURL(deepLink);
  await page.evaluate(() => history.back());
  await expect(panelOf(app)).toBeHidden();
  await expect(page).toHaveURL(address('state=Running&ns=vision'));
  await page.evaluate(() => history.back());
  await expect(app.getByLabel('State')).toHaveValue('Failed');
  await page.evaluate(() => history.go(2));
  await expect(panelOf(app)).toContainText('kind: PyTorchJob');
  await expect(page).toHaveURL(deepLink);
});

test('a deep link does not come back with another namespace, and the menu entry closes the job', async ({ page }) => {
  const app = await openFramed(page, `job=${RESNET}&scope=all&ns=vision`);
  await button(app, 'Close the job').click();
  const reloaded = page.waitForResponse((response) => response.request().isNavigationRequest());
  await page.getByLabel('Profile').selectOption('speech');
  await reloaded;
  await expect.poll(() => sortedRows(app).catch(() => [])).toEqual(['speech/wav']);
  await expect(panelOf(app)).toBeHidden();
  await expect(page).toHaveURL(address('ns=speech'));

  await row(app, 'speech/wav').click();
  await expect(panelOf(app)).toBeVisible();
  await page.getByRole('link', { name: 'Training jobs' }).click();
  await expect(panelOf(app)).toBeHidden();
  await page.evaluate(() => history.back());
  await expect(panelOf(app)).toBeVisible();
});

test('a link to a job outside the parent’s namespace still follows that job', async ({ page }) => {
  const app = await openFramed(page, `job=${RESNET}&ns=speech`);
  await expect(panelOf(app)).toContainText('master-0');
  await cluster.endPod('vision', 'resnet-worker-1', { exitCode: 137, reason: 'OOMKilled', restart: true });
  await expect(panelOf(app)).toContainText('137');
});

test('only the parent may pick the namespace', async ({ page }) => {
  const app = await openFramed(page, 'ns=vision');
  const streams = [];
  page.on('request', (request) => request.url().includes('api/stream') && streams.push(new URL(request.url()).search));
  await page.frames()[1].evaluate(async () => {
    const data = { type: 'namespace-selected', value: 'empty' };
    dispatchEvent(new MessageEvent('message', { data, source: window, origin: location.origin }));
    dispatchEvent(new MessageEvent('message', { data, source: parent, origin: 'https://example.com' }));
  });
  await page.getByLabel('Profile').selectOption('speech');
  await expect.poll(() => sortedRows(app)).toEqual(['speech/wav']);
  expect(streams).toEqual(['?namespace=speech&touched=true&deltas=true']);
});

test('a parent that does not speak the protocol gets the whole page', async ({ page }) => {
  await page.goto(`${gateway.origin}/portal`);
  const app = page.frameLocator('iframe');
  await expect(app.getByRole('banner')).toContainText('alice');
  await expect(app.getByLabel('Namespace', { exact: true }).getByRole('option')).toHaveText([
    'Any namespace',
    'speech',
    'vision',
  ]);
});

test('a button follows the person’s own rights, and names the one that is missing', async ({ page }) => {
  const app = await openFramed(page, 'scope=all&ns=vision');
  await expectAccessible(page);
  const denied = button(row(app, 'speech/wav'), 'Complete');
  await expect(denied).toBeDisabled();
  await expect(denied).toHaveAttribute('title', /pytorchjobs.*status/);

  await button(row(app, 'vision/vit'), 'Complete').click();
  await button(app.getByRole('dialog'), 'Complete').click();
  await expect(app.locator('[data-outcome=done]')).toBeVisible();
  const { status } = await cluster.get('pytorchjobs', 'vision', 'vit');
  expect(status.conditions.at(-1)).toMatchObject({ type: 'Succeeded', status: 'True' });
});

test('a namespace that the person may not read is not called empty', async ({ page }) => {
  const app = await openFramed(page, 'ns=empty');
  await expect(app.getByText('You may not see the jobs in empty')).toBeVisible();
  await expect(app.getByRole('group', { name: 'Jobs by health' })).not.toContainText('0');
  await expect(app.getByTestId('banner')).toContainText('pytorchjobs.kubeflow.org');
});

test('ten tabs hold one stream between them, and a tab catches up when it is shown', async ({ page, context }) => {
  const tabs = [page];
  await openLive(page, gateway.origin + PREFIX);
  while (tabs.length < 10) {
    await setHidden(tabs.at(-1), true);
    tabs.push(await context.newPage());
    await openLive(tabs.at(-1), gateway.origin + PREFIX);
  }
  await expect.poll(gateway.openStreams).toBe(1);
  await expect(freshness(page)).toHaveText('Connecting');

  await cluster.addPyTorchJob({ namespace: 'speech', name: 'late' });
  await setHidden(page, false);
  await expect(row(page, 'speech/late')).toBeVisible();
  await expect(freshness(page)).toHaveText('Live');
});

for (const manner of ['refuse', 'redirect']) {
  test(`an ended login drops the data, when the gateway's way is to ${manner}`, async ({ page }) => {
    await openLive(page, `${gateway.origin}${PREFIX}?job=${RESNET}`);
    await expect(panelOf(page)).toContainText('master-0');
    Object.assign(gateway, { user: undefined, whenSignedOut: manner });
    // Either the stream finds out as it reconnects, or another request does while the stream is still open.
    if (manner === 'refuse') gateway.cutStreams();
    else await page.keyboard.press('c');

    await expect(page.getByRole('main').getByRole('alert')).toContainText('You are signed out');
    await expect(freshness(page)).toHaveText('Signed out');
    await expect(page.locator('body')).not.toContainText('resnet', { useInnerText: true });
    await expect.poll(gateway.openStreams).toBe(0);
    await expectAccessible(page);

    gateway.user = 'alice';
    await expect(panelOf(page)).toContainText('master-0');
  });
}

test('a stream that the gateway refuses drops the data, until it is let through again', async ({ page }) => {
  await openLive(page, `${gateway.origin}${PREFIX}?job=${RESNET}`);
  await expect(panelOf(page)).toContainText('master-0');
  // As Istio answers under an AuthorizationPolicy.
  await page.route(/api\/stream/, (route) => route.fulfill({ status: 403, body: 'RBAC: access denied' }));
  gateway.cutStreams();

  await expect(freshness(page)).toHaveText('Not allowed');
  await expect(page.getByRole('main')).toContainText(/You are not allowed to see the jobs.*HTTP 403/);
  await expect(page.locator('body')).not.toContainText('resnet', { useInnerText: true });
  await expectAccessible(page);

  await page.unroute(/api\/stream/);
  await expect(panelOf(page)).toContainText('master-0');
});
