import { expect } from '@playwright/test';
import { openLive, row, test } from '../support/dashboard';
import { startTrainwatch } from '../support/trainwatch';

let server;

test.beforeAll(async () => {
  server = await startTrainwatch(['sandbox', '--clusters', '3', '--log-rate', '50']);
});

test.afterAll(() => server?.stop());

test('the list of three clusters', async ({ page }) => {
  await openLive(page, server.url);
  await expect(row(page, 'llm/dpo-7b on sandbox')).toContainText('NaN');
  await expect(row(page, 'vision/mask-video on sandbox-east').getByRole('img', { name: 'Needs attention' })).toBeVisible();
  await page.screenshot({ path: 'docs/images/clusters.png', animations: 'disabled' });
});

test('Capacity', async ({ page }) => {
  await page.setViewportSize({ width: 1360, height: 1100 });
  await openLive(page, `${server.url}?view=capacity&cluster=sandbox`);
  await expect(page.getByRole('list', { name: 'Wasted by' }).first()).toContainText('llm/dpo-7b');
  await page.screenshot({ path: 'docs/images/capacity.png', animations: 'disabled' });
});
