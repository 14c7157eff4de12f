import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect } from '@playwright/test';
import { expectAccessible } from '../support/browser';
import { startCluster } from '../support/cluster';
import { button, freshness, openLive, row, test } from '../support/dashboard';
import { PREFIX, startGateway } from '../support/gateway';
import { startTrainwatch } from '../support/trainwatch';

const JOB = 'ml/pytorchjobs.kubeflow.org/train';
let cluster, server;

const serve = (...args) =>
  startTrainwatch(['serve', '--kubeconfig', cluster.kubeconfig, ...args], { TRAINWATCH_AUTH: undefined });

test.beforeAll(async () => {
  cluster = await startCluster({ crds: ['pytorchjobs'], controllers: false, standIns: ['kubelet'] });
  await cluster.addPyTorchJob({ namespace: 'ml', name: 'train' });
  cluster.logs.set({ namespace: 'ml', pod: 'train-master-0' }, 'the first step\n');
  server = await serve('--frame-ancestors', 'self http://localhost:*');
});

test.afterAll(async () => {
  await server?.stop();
  await cluster?.stop();
});

test('one click on the address opens the dashboard, and the token leaves the address', async ({ page }) => {
  await openLive(page, `${server.url}?token=${server.token}`);
  await expect(page).toHaveURL(server.url);
  await openLive(page, `${server.url}?job=${JOB}&tab=logs`);
  await expect(page.getByRole('log')).toHaveText('the first step');
  expect(await page.evaluate(() => document.cookie)).toBe('');

  const other = await serve();
  await openLive(page, `${other.url}?token=${other.token}`).finally(() => other.stop());
  await openLive(page, server.url);
});

test('a link without the token asks for it, and then leads to its job', async ({ page }) => {
  await page.goto(`${server.url}?job=${JOB}&q=%22%3E%3Cb%3E`);
  await expect(page.locator('b')).toHaveCount(0);
  await page.getByLabel('Token').fill('wrong');
  await button(page, 'Open').click();
  await expect(page.getByRole('alert')).toContainText('That token is wrong');
  await expectAccessible(page);
  await page.getByLabel('Token').fill(` ${server.token} `);
  await button(page, 'Open').click();
  await expect(page.getByRole('region', { name: 'Job', exact: true })).toContainText('master-0');
  expect(page.url()).not.toContain('token');
});

test("it works under a gateway's prefix", async ({ page }) => {
  const gateway = await startGateway(server.url, 'anyone');
  try {
    await openLive(page, `${gateway.origin}${PREFIX}?token=${server.token}`);
    await expect(page).toHaveURL(gateway.origin + PREFIX);
  } finally {
    await gateway.close();
  }
});

test("it works in a frame of another site's page", async ({ page }) => {
  const html = `<!doctype html><title>Portal</title><iframe src="${server.url}?token=${server.token}" width="1200" height="800"></iframe>`;
  const portal = createServer((_, reply) => reply.writeHead(200, { 'content-type': 'text/html' }).end(html));
  await once(portal.listen(0, '127.0.0.1'), 'listening');
  try {
    await page.goto(`http://localhost:${portal.address().port}/`);
    const app = page.frameLocator('iframe');
    await expect(freshness(app)).toHaveText('Live');
    await expect(row(app, 'ml/train')).toBeVisible();
  } finally {
    portal.close().closeAllConnections();
  }
});
