import { expect } from '@playwright/test';
import { button, openLive, row, test } from '../support/dashboard';
import { startTrainwatch } from '../support/trainwatch';

let server;

test.beforeAll(async () => {
  server = await startTrainwatch(['sandbox', '--log-rate', '50']);
});

test.afterAll(() => server?.stop());

test.beforeEach(async ({ page }) => {
  await openLive(page, server.url);
  await expect(row(page, 'imaging-hpc/unet-3d').getByRole('img', { name: 'Status is wrong' })).toBeVisible();
  await expect(page.getByText('Node gpu-57')).toBeVisible();
  await expect(row(page, 'llm/dpo-7b')).toContainText('NaN');
});

async function save(page, name) {
  await page.mouse.move(0, 0);
  await page.screenshot({ path: `docs/images/${name}.png`, animations: 'disabled' });
}

test('the list', async ({ page }) => {
  await save(page, 'list');
});

test('a diagnosis beside the list', async ({ page }) => {
  await page.setViewportSize({ width: 1360, height: 680 });
  await page.goto(`${server.url}?state=Failed&job=vision/pytorchjobs.kubeflow.org/segment-xl`);
  await expect(page.getByRole('region', { name: 'Job', exact: true })).toContainText('CUDA out of memory');
  await save(page, 'diagnosis');
});

test('the report, and a run from it', async ({ page }) => {
  await button(page, 'Report').click();
  await expect(page.getByTestId('totals')).toBeVisible();
  await save(page, 'report');
  await page.getByRole('link', { name: 'llm/pretrain-34b' }).first().click();
  await page.getByRole('region', { name: 'The run' }).screenshot({ path: 'docs/images/job-run.png' });
});

test('a plan', async ({ page }) => {
  await button(row(page, 'vision/resnet'), 'Clean Up').click();
  await expect(page.getByRole('dialog')).toContainText('Pods that stay');
  await save(page, 'dialog');
});

test('a bulk plan', async ({ page }) => {
  await button(page, /Status is wrong$/).click();
  await page.getByLabel('Select all that match').check();
  await button(page, /^Complete \d+$/).click();
  await expect(page.getByRole('dialog')).toContainText('Pods that stay');
  await save(page, 'bulk');
});
