import { readFileSync } from 'node:fs';
import { expect, type Page } from '@playwright/test';
import { traceback } from '../../lib/sandbox/stand-ins/training-log';
import { expectAccessible } from '../support/browser';
import { type Cluster, startCluster } from '../support/cluster';
import { button, openLive, row, test } from '../support/dashboard';
import { addFinishedJob } from '../support/finished-jobs';
import { startTrainwatch, type Trainwatch } from '../support/trainwatch';

const namespace = 'night';
const ERROR = 'ValueError: the batch holds no labels';

let cluster: Cluster;
let server: Trainwatch;

test.beforeAll(async () => {
  cluster = await startCluster({ crds: ['pytorchjobs'], controllers: false, standIns: ['kubelet'] });
  server = await startTrainwatch(['serve', '--kubeconfig', cluster.kubeconfig, '--grace', '1s']);
});

test.afterAll(async () => {
  await server?.stop();
  await cluster?.stop();
});

const panelOf = (page: Page) => page.getByRole('region', { name: 'Job', exact: true });
const linkTo = (name: string) => `${server.url}?job=${namespace}/pytorchjobs.kubeflow.org/${name}`;

function finish(name: string, type: string) {
  const conditions = [{ type, status: 'True', reason: `PyTorchJob${type}`, lastTransitionTime: new Date().toISOString() }];
  return cluster.patch('pytorchjobs', namespace, `${name}/status`, { status: { conditions } });
}

async function deletePods(name: string) {
  for (const pod of await cluster.podNames(namespace))
    if (pod.startsWith(`${name}-`)) await cluster.delete('pods', namespace, pod, { gracePeriodSeconds: 0 });
}

test("a deleted job's failure is read the next morning", async ({ page }) => {
  const { job } = await cluster.addPyTorchJob({ namespace, name: 'sft' });
  await openLive(page, linkTo('sft'));
  cluster.logs.set({ namespace, pod: 'sft-worker-1' }, `${traceback(ERROR).join('\n')}\n`);
  await cluster.endPod(namespace, 'sft-worker-1', 1);
  await finish('sft', 'Failed');
  await expect.poll(async () => (await fetch(`${server.url}api/history/${job.metadata.uid}`)).text()).toContain(ERROR);
  await deletePods('sft');
  await expect(panelOf(page)).toContainText('sft-worker-1 (deleted)');
  await page.getByRole('tab', { name: 'Logs' }).click();
  await expect(panelOf(page)).toContainText('saved last lines');
  await expect(panelOf(page)).toContainText(ERROR);

  await cluster.delete('pytorchjobs', namespace, 'sft');
  await expect(panelOf(page)).toContainText('This job is gone.');
  await cluster.addPyTorchJob({ namespace, name: 'sft' });
  await openLive(page, server.url);
  await button(page, 'Recently deleted').click();
  await page.getByRole('searchbox').fill('nothing-like-it');
  await expect(page.getByText('No deleted job matches “nothing-like-it”.')).toBeVisible();
  await page.getByRole('searchbox').fill('valueerror namespace=night pod/sft-master-0');
  await expect(page.getByRole('link', { name: /night\/sft/ })).toBeVisible();
  await page.getByRole('link', { name: /night\/sft/ }).click();
  await expect(panelOf(page)).toContainText('the job and its pods as last seen');
  await expect(panelOf(page).getByRole('article', { name: 'Diagnosis' })).toContainText(ERROR);
  await expect(panelOf(page).getByRole('group', { name: 'Actions' })).toBeHidden();

  await expectAccessible(page);
  for (const [name, text] of Object.entries({
    Timeline: 'Its pods show',
    Replicas: 'Worker',
    Logs: ERROR,
    YAML: 'PyTorchJobFailed',
  })) {
    await page.getByRole('tab', { name }).click();
    await expect(page.getByRole('tabpanel')).toContainText(text);
  }
  const download = page.waitForEvent('download');
  await button(page, 'Save record').click();
  expect(JSON.parse(readFileSync(await (await download).path(), 'utf8')).trainwatch.uid).toBe(job.metadata.uid);
});

test('an open record leaves the page when the right to see it is revoked', async ({ page }) => {
  const { job } = await cluster.addPyTorchJob({ namespace, name: 'private' });
  const revoke = await cluster.grant(
    'alice',
    [{ apiGroups: ['*'], resources: ['*'], verbs: ['get', 'list', 'watch'] }],
    namespace,
  );
  const shared = await startTrainwatch(['serve', '--kubeconfig', cluster.kubeconfig, '--auth', 'header', '--metrics-port', '0']);
  try {
    await page.setExtraHTTPHeaders({ 'kubeflow-userid': 'alice' });
    await openLive(page, shared.url);
    await cluster.delete('pytorchjobs', namespace, 'private');
    await deletePods('private');
    await button(page, 'Recently deleted').click();
    await page.getByRole('link', { name: /night\/private/ }).click();
    await expect(panelOf(page)).toContainText('master-0');
    expect(page.url()).toContain(job.metadata.uid);
    await revoke();
    await expect(panelOf(page).getByText('master-0')).toHaveCount(0, { timeout: 30_000 });
    await expect(page.getByRole('link', { name: /night\/private/ })).toBeHidden();
  } finally {
    await shared.stop();
  }
});

test('a job is being freed until its pods have gone', async ({ page }) => {
  await addFinishedJob(cluster, { namespace, name: 'slow' });
  await cluster.holdPod(namespace, 'slow-worker-1');
  await openLive(page, `${server.url}?q=slow`);
  await expect(row(page, 'night/slow')).toContainText('Clean Up');
  for (const pod of ['slow-worker-0', 'slow-worker-1']) await cluster.delete('pods', namespace, pod);
  await expect(row(page, 'night/slow')).toContainText('Being freed: 1 pod is still terminating, with 1 GPU.');
  await cluster.holdPod(namespace, 'slow-worker-1', false);
  await expect(row(page, 'night/slow')).not.toContainText('Being freed');
});

test('the open job follows its deletion', async ({ page }) => {
  await cluster.addPyTorchJob({ namespace, name: 'held' });
  await cluster.patch('pytorchjobs', namespace, 'held', { metadata: { finalizers: ['example.com/hold'] } });
  await openLive(page, linkTo('held'));
  await cluster.delete('pytorchjobs', namespace, 'held');
  await expect(panelOf(page).getByText('Being deleted', { exact: true }).first()).toBeVisible();
  await cluster.patch('pytorchjobs', namespace, 'held', { metadata: { finalizers: null } });
  await expect(panelOf(page).getByRole('article', { name: 'orphaned-pods' })).toBeVisible();
  await deletePods('held');
  await expect(panelOf(page)).toContainText('This job is gone.');
});

test('the confirmation waits for the download of the logs, which says what is missing', async ({ page }) => {
  await cluster.addPyTorchJob({ namespace, name: 'done' });
  await cluster.endPod(namespace, 'done-master-0', 0);
  await cluster.patch('pytorchjobs', namespace, 'done', { spec: { runPolicy: { cleanPodPolicy: 'Running' } } });
  await finish('done', 'Succeeded');
  cluster.logs.set({ namespace, pod: 'done-worker-0' }, 'the last step\n');
  const slowRequest = new Promise((resolve) => void page.route(/download=true&pod=done-worker-1/, resolve));
  await openLive(page, linkTo('done'));
  await expect(panelOf(page).getByRole('article').first()).toBeVisible();
  await button(panelOf(page), 'Clean Up').click();
  const dialog = page.getByRole('dialog');
  await dialog.getByRole('link', { name: 'Download their logs first' }).click();
  await expect(dialog).toContainText('1 of 2 pods read');
  await expect(button(dialog, 'Clean Up 2 pods')).toBeDisabled();
  const download = page.waitForEvent('download');
  await (await slowRequest).abort();
  expect(readFileSync(await (await download).path(), 'utf8')).toContain('the last step');
  await expect(dialog.getByRole('list', { name: 'Missing logs' })).toContainText('done-worker-1');
  await expect(dialog.getByRole('list', { name: 'Logs that may lack lines' })).toContainText(
    /done-worker-0: it begins \d+ min after/,
  );

  await expectAccessible(page);
  await page.unrouteAll();
  const [rest] = await Promise.all([page.waitForEvent('download'), button(dialog, 'Try the 1 missing log again').press('Enter')]);
  expect(rest.suggestedFilename()).toBe('done-part-2.log');
  expect(readFileSync(await rest.path(), 'utf8').match(/^==> \S+\/\S+ <==$/gm)).toEqual([`==> ${namespace}/done-worker-1 <==`]);
  await expect(dialog).toContainText('downloaded, in 2 files.');
  await expect(dialog.getByRole('list', { name: 'Missing logs' })).toBeHidden();
  await expect(dialog).toBeFocused();
  await button(dialog, 'Clean Up 2 pods').click();
  await expect(dialog).toContainText('The last log lines of 2 pods were saved');
});
