// The whole story: a job hangs, its owner is told, restarts it from the link, and the report shows what it cost.
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, type Page } from '@playwright/test';
import { lostIn } from '../../lib/api/runs';
import { freePort } from '../../lib/sandbox/control-plane';
import { MINUTE } from '../../lib/sandbox/objects';
import { type Alertmanager, startAlertmanager } from '../support/alertmanager';
import { expectAccessible } from '../support/browser';
import { type Cluster, MARKS, startCluster } from '../support/cluster';
import { button, freshness, jobAction, openLive, row, test } from '../support/dashboard';
import { startTrainwatch, type Trainwatch } from '../support/trainwatch';

const GPUS = 8;
const PODS = ['master-0', 'worker-0', 'worker-1'];
const STEP_MS = 200;
const STARTING_MS = 4000;
const HUNG_FOR_MS = 20 * MINUTE;
const [LAST_STEP, SAVED_STEP] = [1050, 1000];
const TIMED_OUT = 'RuntimeError: [gloo/transport/tcp/unbound_buffer.cc:78] Timed out waiting 600000ms for recv operation';

const folder = mkdtempSync(join(tmpdir(), 'trainwatch-recovery-'));
let cluster: Cluster;
let alertmanager: Alertmanager;
let server: Trainwatch | undefined;

test.beforeAll(async () => {
  [cluster, alertmanager] = await Promise.all([startCluster({ crds: ['pytorchjobs'] }), startAlertmanager()]);
});

test.afterEach(() => server?.stop());

test.afterAll(async () => {
  await Promise.all([cluster?.stop(), alertmanager?.stop()]);
  rmSync(folder, { recursive: true });
});

/** Each call kills the server before it, and starts one at the same address with the same history. */
async function serverFor(namespace: string) {
  const port = String(await freePort());
  const flags = ['--kubeconfig', cluster.kubeconfig, '-n', namespace, '--port', port, '--history', join(folder, namespace)];
  const telling = ['--alertmanager-url', alertmanager.url, '--public-url', `http://127.0.0.1:${port}`];
  return async () => {
    await server?.kill();
    server = await startTrainwatch(['serve', ...flags, ...telling]);
    await expect.poll(async () => (await fetch(`${server!.url}readyz`)).ok).toBe(true);
  };
}

/** The master prints the steps. In the first attempt the last worker falls silent, and the others time out. */
async function hungJob(namespace: string) {
  const hungAt = Math.floor((Date.now() - HUNG_FOR_MS) / 1000) * 1000;
  const startedAt = hungAt - STARTING_MS - LAST_STEP * STEP_MS;
  for (const pod of PODS)
    cluster.logs.set({ namespace, pod: `sft-${pod}` }, (run, after, until) => {
      const [from, to] = run.startedAt < hungAt ? [0, LAST_STEP] : [SAVED_STEP, SAVED_STEP + 2000];
      const steps = Array.from({ length: pod === 'master-0' ? to - from : 0 }, (_, done) => {
        const step = from + done + 1;
        const saved = step === SAVED_STEP ? `Saved checkpoint at step ${step}\n` : '';
        return { at: run.startedAt + STARTING_MS + (done + 1) * STEP_MS, text: `step ${step}/9000 loss=2.1\n${saved}` };
      });
      const timeout = pod === 'worker-1' || from > 0 ? [] : [{ at: hungAt + 10 * MINUTE, text: `${TIMED_OUT}\n` }];
      return [{ at: run.startedAt + 1, text: 'Starting\n' }, ...steps, ...timeout].filter(({ at }) => at > after && at <= until);
    });
  const annotations = { [MARKS.driven]: 'true', owner: 'dana', team: 'language' };
  const outline = { namespace, name: 'sft', gpus: GPUS, restartPolicy: 'Never', annotations };
  await cluster.addPyTorchJob({ ...outline, ageMs: Date.now() - startedAt - 500, nodeOf: (index) => `gpu-${index}` });
  return hungAt;
}

const panelOf = (page: Page) => page.getByRole('region', { name: 'Job', exact: true });
const read = async (path: string) => (await fetch(server!.url + path)).json();

async function openTheLink(page: Page, namespace: string) {
  const { labels, annotations } = await alertmanager.waitForAlert({ namespace });
  expect(labels).toMatchObject({ owner: 'dana', team: 'language', cause: 'training-stalled' });
  expect(annotations).toMatchObject({ diagnosis: 'rank-stalled', node: 'gpu-2' });
  await openLive(page, annotations.link);
  await expect(panelOf(page)).toContainText('sft-worker-1');
}

async function confirm(page: Page, action: string) {
  await jobAction(page, action);
  const dialog = page.getByRole('dialog');
  if (action === 'Restart') {
    await expect(dialog).toContainText(`${LAST_STEP - SAVED_STEP} steps are lost`);
    await dialog.getByLabel('Type sft to confirm').fill('sft');
  }
  await button(dialog, action).click();
  return dialog;
}

/** In GPU-seconds, by the test's own clock. */
function knownLoss(hungAt: number, freedAt: number[]) {
  const all = (ms: number) => (PODS.length * GPUS * ms) / 1000;
  const stalled = freedAt.reduce((sum, at) => sum + (GPUS * (at - hungAt)) / 1000, 0);
  return { stalled, starting: all(STARTING_MS + STEP_MS), redone: all((LAST_STEP - SAVED_STEP - 1) * STEP_MS) };
}

async function goneAt(namespace: string, pod: string) {
  const uidOf = async () => (await cluster.get('pods', namespace, `sft-${pod}`))?.metadata.uid;
  const uid = await uidOf();
  await expect.poll(uidOf, { intervals: [200], timeout: 90_000 }).not.toBe(uid);
  return Date.now();
}

async function expectTheCost(page: Page, namespace: string, known: ReturnType<typeof knownLoss>) {
  const path = `api/jobs/${namespace}/pytorchjobs.kubeflow.org/sft`;
  await expect.poll(async () => (await read(path)).attempts[1]?.lastStep, { timeout: 90_000 }).toBeGreaterThan(LAST_STEP);
  const { attempts, stepsRedone } = await read(path);
  expect(attempts).toMatchObject([
    { lastStep: LAST_STEP, cause: 'rank-stalled', pod: 'sft-worker-1', node: 'gpu-2' },
    { firstStep: SAVED_STEP + 1, startedBy: 'person' },
  ]);
  expect(stepsRedone).toBe(LAST_STEP - SAVED_STEP);

  const report = await read('api/report?since=7d&by=owner');
  const loss = known.stalled + known.starting + known.redone;
  expect(report.incidents).toMatchObject([
    { owner: 'dana', cause: 'rank-stalled', node: 'gpu-2', recoveredAt: expect.any(String) },
  ]);
  for (const shown of [report.incidents[0].gpuSecondsLost, lostIn(report.groups[0].gpuSeconds)])
    expect(Math.abs(shown - loss) / loss).toBeLessThan(0.02);

  await button(page, 'Report').click();
  const incidents = page.getByRole('table', { name: 'Costliest incidents' });
  await expect(incidents).toContainText((report.incidents[0].gpuSecondsLost / 3600).toFixed(1));
  await incidents.getByRole('link', { name: `${namespace}/sft` }).click();
  await expect(panelOf(page).getByTestId('cost')).toContainText(
    /^It was started again once\. It held .* GPU-hours, and lost .* while stalled/,
  );
  await expect(panelOf(page).getByRole('img', { name: /^Steps over time/ })).toBeVisible();
  const stall = { namespace, cause: 'training-stalled' };
  await alertmanager.waitForAlert(stall, 'resolved');
  expect(alertmanager.received(stall).map(({ status }) => status)).toEqual(['firing', 'resolved']);
  return report;
}

test('from a hang to training again, and what it cost', async ({ page }) => {
  const namespace = 'calm';
  await (
    await serverFor(namespace)
  )();
  const hungAt = await hungJob(namespace);
  await openTheLink(page, namespace);
  const freed = Promise.all(PODS.map((pod) => goneAt(namespace, pod)));
  await expect(await confirm(page, 'Restart')).toContainText('Restart is done');
  await page.keyboard.press('Escape');
  await expect(row(page, `${namespace}/sft`)).toBeVisible();
  await expect(panelOf(page)).toContainText(/steps advance again/i);

  const known = knownLoss(hungAt, await freed);
  const { totals } = await expectTheCost(page, namespace, known);
  // A pod's timestamps are in whole seconds.
  for (const use of ['stalled', 'starting', 'redone'] as const)
    expect(Math.abs(totals.gpuSeconds[use] - known[use]), use).toBeLessThanOrEqual(3 * PODS.length * GPUS);

  await expectAccessible(page);
  const download = page.waitForEvent('download');
  await button(page, 'CSV').click();
  expect(readFileSync(await (await download).path(), 'utf8')).toContain('\r\nlanguage,1,1,');
});

test('the same, with the server killed at each stage', async ({ page }) => {
  const namespace = 'rough';
  const killAndStart = await serverFor(namespace);
  const startAgain = async () => {
    await killAndStart();
    await page.reload();
    await expect(freshness(page)).toHaveText('Live');
  };
  await killAndStart();
  await server!.kill();
  const hungAt = await hungJob(namespace);
  await killAndStart();
  await openTheLink(page, namespace);
  await startAgain();

  await cluster.holdPod(namespace, 'sft-worker-1');
  const freed = PODS.map((pod) => goneAt(namespace, pod));
  await confirm(page, 'Restart');
  await Promise.all(freed.slice(0, 2));
  await server!.kill();
  await cluster.holdPod(namespace, 'sft-worker-1', false);
  const known = knownLoss(hungAt, await Promise.all(freed));
  await startAgain();
  await expect(panelOf(page)).toContainText('left suspended by a restart');
  await alertmanager.waitForAlert({ namespace, cause: 'left-suspended' });

  await expect(await confirm(page, 'Resume')).toContainText('Resume is done');
  await startAgain();
  await expect(panelOf(page)).toContainText(/steps advance again/i);
  await startAgain();
  await expect.poll(async () => (await cluster.list('pods', namespace)).length).toBe(PODS.length);
  const before = await expectTheCost(page, namespace, known);
  await killAndStart();
  expect((await read('api/report')).incidents).toMatchObject([{ at: before.incidents[0].at, cause: 'rank-stalled' }]);
  expect((await read('api/report')).incidents[0].gpuSecondsLost / before.incidents[0].gpuSecondsLost).toBeCloseTo(1, 1);
});
