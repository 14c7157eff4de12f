// Notify me, the link in a message, and the banner for a receiver that is down.
import { expect } from '@playwright/test';
import { failedJob } from '../../lib/sandbox/kubeflow-jobs';
import { expectAccessible } from '../support/browser';
import { startCluster, waitFor } from '../support/cluster';
import { button, openLive, setHidden, test } from '../support/dashboard';
import { startReceiver } from '../support/receiver';
import { startTrainwatch } from '../support/trainwatch';

const namespace = 'ml';
const OWNERS = { old: 'alice', followed: 'bob', other: 'bob', hers: 'alice', later: 'alice', linked: 'carol' };

let cluster, webhook, server;

const idOf = (name) => `${namespace}/pytorchjobs.kubeflow.org/${name}`;
const panelOf = (page) => page.getByRole('region', { name: 'Job', exact: true });
const shownIn = (page) => page.evaluate(() => window.shown.map(({ title, body }) => `${title} | ${body}`));

async function fail(name) {
  const pod = await cluster.endPod(namespace, `${name}-master-0`, { exitCode: 137, reason: 'OOMKilled' });
  const job = await cluster.get('pytorchjobs', namespace, name);
  await cluster.admin.writeStatus(job, failedJob(job, [pod], Date.now()).status);
}

test.beforeAll(async () => {
  cluster = await startCluster({ crds: ['pytorchjobs'], controllers: false, standIns: ['kubelet'] });
  for (const [name, owner] of Object.entries(OWNERS))
    await cluster.addPyTorchJob({ namespace, name, workers: 0, restartPolicy: 'Never', annotations: { owner } });
  await fail('old');
  webhook = await startReceiver();
  const flags = ['--webhook-url', webhook.url, '--public-url', 'https://ml.example.com/trainwatch/'];
  server = await startTrainwatch(['serve', '--kubeconfig', cluster.kubeconfig, ...flags]);
});

test.afterAll(async () => {
  await server?.stop();
  webhook?.stop();
  await cluster?.stop();
});

test('one job and Mine are told once among hidden tabs, and a click opens the job', async ({ page, context }) => {
  await context.grantPermissions(['notifications']);
  // The real class, with a list of what it has shown.
  await context.addInitScript(() => {
    window.shown = [];
    window.Notification = new Proxy(Notification, {
      construct: (Real, args) => window.shown[window.shown.push(new Real(...args)) - 1],
    });
    localStorage.setItem('trainwatch.owner', 'alice');
  });
  const ownStream = (tab) => tab.waitForResponse(/api\/stream\?deltas=true$/);
  await openLive(page, `${server.url}?job=${idOf('followed')}`);
  await Promise.all([ownStream(page), button(panelOf(page), 'Notify me').click()]);
  await expect(button(panelOf(page), 'Notify me')).toHaveAttribute('aria-pressed', 'true');
  await expectAccessible(page);
  await page.keyboard.press('Escape');

  const second = await context.newPage();
  await openLive(second, `${server.url}?owner=alice`);
  await button(second, 'Notify me').click();
  await expect(button(second, 'Notify me')).toHaveAttribute('aria-pressed', 'true');
  for (const tab of [page, second]) await setHidden(tab, true);
  for (const name of ['other', 'followed', 'hers']) await fail(name);
  await expect
    .poll(async () => (await shownIn(page)).sort())
    .toEqual(['followed', 'hers'].map((name) => `ml/${name}: Failed | Out of memory · ${name}-master-0 on node-1`));
  expect(await shownIn(second)).toEqual([]);

  await setHidden(page, false);
  await page.evaluate(() => window.shown.find(({ title }) => title.includes('hers')).dispatchEvent(new Event('click')));
  await expect(panelOf(page).getByRole('heading', { name: 'ml/hers' })).toBeVisible();

  await Promise.all([ownStream(second), page.close()]);
  await fail('later');
  await expect.poll(() => shownIn(second)).toEqual([expect.stringContaining('ml/later: Failed')]);
  await second.reload();
  await expect(button(second, 'Notify me')).toHaveAttribute('aria-pressed', 'true');
});

test('it says so when the browser refuses', async ({ page, context }) => {
  await context.grantPermissions([]);
  await openLive(page, `${server.url}?job=${idOf('linked')}`);
  await button(panelOf(page), 'Notify me').click();
  await expect(panelOf(page).getByRole('alert')).toContainText('Notifications are blocked for this site.');
  await expect(button(panelOf(page), 'Notify me')).toHaveAttribute('aria-pressed', 'false');
});

test("the page says that a receiver is down, and a message's link opens the job, live and then deleted", async ({ page }) => {
  await openLive(page, server.url);
  webhook.fault = (response) => response.writeHead(503).end();
  await fail('linked');
  const banner = page.getByTestId('banner').filter({ hasText: 'The webhook answered 503.' });
  await expect(banner).toBeVisible();
  webhook.fault = undefined;
  await expect(banner).toBeHidden();
  const { link } = await waitFor('the message', () =>
    webhook.posts.flatMap(({ body }) => body.incidents).find(({ job }) => job === 'linked'),
  );
  const address = link.replace('https://ml.example.com/trainwatch/', server.url);
  await openLive(page, address);
  await expect(button(panelOf(page), 'Notify me')).toBeVisible();
  await expect(page).not.toHaveURL(/run=/);

  const { apiVersion, kind, spec } = await cluster.get('pytorchjobs', namespace, 'linked');
  await cluster.delete('pytorchjobs', namespace, 'linked');
  await cluster.create({ apiVersion, kind, metadata: { namespace, name: 'linked' }, spec });
  await openLive(page, address);
  await expect(panelOf(page)).toContainText(/Last state:.*Failed/);
});
