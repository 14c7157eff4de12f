import { expect } from '@playwright/test';
import { ANNOTATIONS } from '../../lib/api/annotations';
import { trainingLog } from '../../lib/sandbox/stand-ins/training-log';
import { expectAccessible } from '../support/browser';
import { MARKS, startCluster } from '../support/cluster';
import { button, jobAction, openLive, row, test } from '../support/dashboard';
import { startTrainwatch } from '../support/trainwatch';

const MINUTE = 60_000;

let cluster, server;

test.beforeAll(async () => {
  cluster = await startCluster({ crds: ['pytorchjobs'], controllers: false });
  const annotations = { [MARKS.driven]: 'true' };
  for (const pod of ['hung-master-0', 'hung-worker-0'])
    cluster.logs.set({ namespace: 'ml', pod }, trainingLog({ stopsAt: Date.now() - 20 * MINUTE }));
  await cluster.addPyTorchJob({ namespace: 'ml', name: 'hung', workers: 1, ageMs: 27 * MINUTE });
  await cluster.addPyTorchJob({ namespace: 'ml', name: 'healthy', annotations });
  await cluster.addPyTorchJob({ namespace: 'ml', name: 'ecc', restartPolicy: 'Never', annotations });
  await cluster.endPod('ml', 'ecc-worker-0', { exitCode: 1, message: 'CUDA error: uncorrectable ECC error encountered' });
  server = await startTrainwatch(['serve', '--kubeconfig', cluster.kubeconfig]);
});

test.afterAll(async () => {
  await server?.stop();
  await cluster?.stop();
});

test.beforeEach(({ page }) => openLive(page, server.url));

const dialog = (page) => page.getByRole('dialog');

test('a hung job has Restart as its button, which says what is lost and needs the name', async ({ page }) => {
  await button(row(page, 'ml/hung'), 'Restart').click();
  await expect(button(row(page, 'ml/healthy'), 'Restart')).toBeHidden();
  await expect(dialog(page)).toContainText(/\d+ steps are lost/);
  await expect(button(dialog(page), 'Restart')).toBeDisabled();
  await expectAccessible(page);
  await dialog(page).getByRole('textbox').fill('hung');
  await button(dialog(page), 'Restart').click();
  await expect(dialog(page).locator('[data-outcome=done]')).toContainText('2 new pods');
  await button(dialog(page), 'Close').click();
  await expect(row(page, 'ml/hung')).toContainText(/Restarted \d+ s ago: (no step yet|steps advance again)/);
});

test('a job that a restart left suspended has Resume', async ({ page }) => {
  const { metadata } = await cluster.get('pytorchjobs', 'ml', 'healthy');
  const annotations = { [ANNOTATIONS.restarting]: `${new Date().toISOString()} generation=${metadata.generation + 1}` };
  await cluster.patch('pytorchjobs', 'ml', 'healthy', { metadata: { annotations }, spec: { runPolicy: { suspend: true } } });
  await expect(row(page, 'ml/healthy')).toContainText('left suspended by a restart');
  await button(row(page, 'ml/healthy'), 'Resume').click();
  await button(dialog(page), 'Resume').click();
  await expect(dialog(page).locator('[data-outcome=done]')).toBeVisible();
});

test('Run Again offers to keep the copy off the node that is blamed', async ({ page }) => {
  await row(page, 'ml/ecc').getByRole('link').click();
  await jobAction(page, 'Run Again');
  await dialog(page).getByRole('checkbox', { name: 'Keep the copy off node node-1' }).click();
  await expect(dialog(page)).toContainText('stays off node node-1');
  await button(dialog(page), 'Run Again').click();
  await expect(dialog(page).locator('[data-outcome=done]')).toBeVisible();
  const copy = (await cluster.list('pytorchjobs', 'ml')).find(({ metadata }) => metadata.name.startsWith('ecc-r'));
  expect(JSON.stringify(copy.spec.pytorchReplicaSpecs.Worker)).toContain('"operator":"NotIn","values":["node-1"]');
});
