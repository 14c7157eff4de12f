import { expect } from '@playwright/test';
import { ApiProxy } from '../support/api-proxy';
import { expectAccessible } from '../support/browser';
import { startCluster } from '../support/cluster';
import { button, openLive, row, test } from '../support/dashboard';
import { startTrainwatch } from '../support/trainwatch';

const namespace = 'ml';
let cluster, proxy, server;

test.beforeAll(async () => {
  cluster = await startCluster({ crds: ['pytorchjobs'], controllers: false, standIns: ['kubelet'] });
  for (const name of ['logs', 'panel']) await cluster.addPyTorchJob({ namespace, name });
  proxy = await ApiProxy.start(cluster);
  server = await startTrainwatch(['serve', '--kubeconfig', cluster.kubeconfigFor({ port: proxy.port })]);
});

test.afterEach(() => proxy.restore());

test.afterAll(async () => {
  await server?.stop();
  proxy?.close();
  await cluster?.stop();
});

const panelOf = (page) => page.getByRole('region', { name: 'Job', exact: true });
const open = (page, name, view = '') => openLive(page, `${server.url}?job=${namespace}/pytorchjobs.kubeflow.org/${name}&${view}`);
const asksForLog = ({ query }) => query.has('tailLines');

function gate() {
  let release;
  return { released: new Promise((resolve) => (release = resolve)), release };
}

/** The viewer also retries by itself. While its requests wait, a failure stays on show. Returns the way to let them pass. */
function holdLogs() {
  const { released, release } = gate();
  proxy.intercept = (request) => (asksForLog(request) ? released : undefined);
  return release;
}

test('a log that fails or is cut off says so, and goes on with no line lost or repeated', async ({ page }) => {
  const master = { namespace, pod: 'logs-master-0' };
  cluster.logs.set(master, 'one.\n');
  proxy.intercept = (request) => (asksForLog(request) ? { status: 500 } : undefined);
  await open(page, 'logs', 'tab=logs');
  const panel = panelOf(page);
  await expect(panel.getByRole('alert')).toContainText(/The log could not be read.*500/);
  await expectAccessible(page);

  let release = holdLogs();
  await button(panel, 'Try again').click();
  await expect(panel).toContainText('Reading the log…');
  release();
  await expect(page.getByRole('log')).toHaveText('one.');

  release = holdLogs();
  proxy.drop('pods');
  const leftOut = page.getByRole('list', { name: 'Left out' });
  await expect(leftOut).toContainText('cut this log off');
  await expect(panel).not.toContainText('Following');
  cluster.logs.append(master, 'two.\n');
  release();
  await expect(page.getByRole('log')).toHaveText('one.two.');
  await expect(panel).toContainText('Following');
  await expect(leftOut).toBeHidden();
});

test('a job that cannot be read is not called gone, and one that cannot be refreshed loses its colour', async ({ page }) => {
  const detail = /api\/jobs\/.*\/panel$/;
  const panel = panelOf(page);
  // As a gateway answers while it has no route.
  await page.route(detail, (route) => route.fulfill({ status: 404, body: 'no route' }));
  await open(page, 'panel');
  await expect(panel.getByRole('alert')).toContainText(/The job could not be read.*HTTP 404/);
  await expectAccessible(page);
  await page.unroute(detail);
  await button(panel, 'Try again').click();
  const restarts = page
    .getByRole('row', { name: /worker-1/ })
    .getByRole('cell')
    .nth(3);
  await expect(restarts).toHaveText('0');

  await page.route(detail, (route) => route.abort());
  await cluster.endPod(namespace, 'panel-worker-1', { exitCode: 1, restart: true });
  await expect(panel.getByRole('alert')).toContainText('This may be out of date.');
  await expect(panel.locator('.grayscale').getByRole('tabpanel')).toBeVisible();
  // A read that the stream prompts must not take the button away before the click.
  const { released, release } = gate();
  await page.route(detail, (route) => released.then(() => route.continue()));
  await button(panel, 'Try again').click();
  release();
  await expect(restarts).toHaveText('1');
  await expect(panel.locator('.grayscale')).toHaveCount(0);
});

test('a link to a job waits for a server that is still reading the cluster', async ({ page }) => {
  proxy.stall('pods');
  const starting = await startTrainwatch(['serve', '--kubeconfig', cluster.kubeconfigFor({ port: proxy.port })]);
  try {
    await page.goto(`${starting.url}?job=${namespace}/pytorchjobs.kubeflow.org/absent`);
    await expect(panelOf(page)).toContainText('Waiting until the cluster is read…');
    proxy.restore();
    await expect(panelOf(page)).toContainText('This job is gone');
  } finally {
    await starting.stop();
  }
});

test('a link that names no job leads back to the list', async ({ page }) => {
  await openLive(page, `${server.url}?job=nonsense`);
  await expect(panelOf(page)).toContainText('This link names no job');
  await button(page, 'Back to the list').click();
  await expect(page).toHaveURL(server.url);
});

test('a row says that its logs are still to be read, until they are', async ({ page }) => {
  await cluster.addPyTorchJob({ namespace, name: 'unread' });
  await openLive(page, server.url);
  const release = holdLogs();
  cluster.logs.set({ namespace, pod: 'unread-worker-1' }, 'a last line\n');
  await cluster.endPod(namespace, 'unread-worker-1', 1);
  await cluster.patch('pytorchjobs', namespace, 'unread/status', {
    status: { conditions: [{ type: 'Failed', status: 'True' }] },
  });
  const failed = row(page, 'ml/unread');
  await expect(failed).toContainText('worker-1 exited with code 1. Its logs are still to be read.');
  release();
  await expect(failed).toContainText('worker-1 exited with code 1, and its log shows no cause.');
  await expect(failed).not.toContainText('still to be read');
});
