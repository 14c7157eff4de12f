// A person's questions about training itself, asked of the demo.
import { readFile } from 'node:fs/promises';
import { expect } from '@playwright/test';
import { expectAccessible } from '../support/browser';
import { button, openLive, row, rowNames, test } from '../support/dashboard';
import { startTrainwatch } from '../support/trainwatch';

/** The demo has many logs to read at its start. */
const ONCE_READ = { timeout: 90_000 };

let server;

test.beforeAll(async () => {
  server = await startTrainwatch(['sandbox', '--log-rate', '50']);
});

test.afterAll(() => server?.stop());

test.use({ permissions: ['clipboard-read', 'clipboard-write'] });

const panelOf = (page) => page.getByRole('region', { name: 'Job', exact: true });
const clipboard = (page) => page.evaluate(() => navigator.clipboard.readText());

test('why did it fail?', async ({ page }) => {
  await openLive(page, `${server.url}?state=Failed`);
  const failed = row(page, 'vision/segment-xl');
  await expect(failed).toContainText('GPU memory', ONCE_READ);
  await expect(failed).not.toContainText('still to be read', ONCE_READ);
  await expect(row(page, 'speech/whisper-tune')).toContainText('/dev/shm', ONCE_READ);
  await expect(row(page, 'recsys/session-model')).toContainText(/disk/i, ONCE_READ);
  await expect(row(page, 'nlp-batch/ner-tagger')).toContainText("KeyError: 'labels'", ONCE_READ);
  await expectAccessible(page);

  await failed.getByRole('link').click();
  const panel = panelOf(page);
  const diagnosis = panel.getByRole('article').first();
  await expect(diagnosis).toHaveAccessibleName('Diagnosis');
  // This pod was the last to exit.
  await expect(diagnosis).toContainText('worker-1 on node gpu-61; 3 other replicas followed');
  await expect(diagnosis.getByRole('term')).toContainText(['Cause', 'Replica', 'Next step', 'Log']);
  await expectAccessible(page);

  // Its row has no action, so the key follows the open job's button.
  await page.keyboard.press('a');
  await expect(page.getByRole('dialog')).toContainText('trainwatch/copy-of: segment-xl');
  await button(page.getByRole('dialog'), 'Cancel').click();

  await button(panel, 'Copy diagnosis').click();
  await expect.poll(() => clipboard(page)).toMatch(/- Pod: segment-xl-worker-1[^]*CUDA out of memory[^]*Next step/);

  await diagnosis.getByRole('button', { name: /CUDA out of memory/ }).click();
  const marked = panel.getByRole('log').locator('[aria-current]');
  await expect(marked).toContainText('CUDA out of memory');
  await expect(marked).toBeInViewport();
  await page.reload();
  await expect(marked).toBeInViewport();

  await panel.getByRole('tab', { name: 'Replicas' }).click();
  await expect(panel.getByRole('option', { name: /at fault/ })).toHaveAccessibleName(/^segment-xl-worker-1:/);
  await panel.getByRole('tab', { name: 'Timeline' }).click();
  await expect(panel.getByRole('listitem').filter({ hasText: 'at fault' })).toContainText('worker-1');
  await expectAccessible(page);

  const [csv] = await Promise.all([page.waitForEvent('download'), button(page, 'Export CSV').click()]);
  expect(await readFile(await csv.path(), 'utf8')).toMatch(/segment-xl,.*,gpu-out-of-memory,.*,segment-xl-worker-1,gpu-61,/);
});

test('is it hung?', async ({ page }) => {
  await openLive(page, server.url);
  await button(page, /Hung$/).click();
  await expect.poll(() => rowNames(page), ONCE_READ).toEqual(['llm/sft-70b', 'llm/dpo-7b']);
  await expect(page.getByTestId('headline')).toHaveText('llm/pretrain-13b has failed and still wastes 243 GPUs.');
  await expect(row(page, 'llm/dpo-7b')).toContainText('loss NaN');
  await expectAccessible(page);

  await row(page, 'llm/sft-70b').getByRole('link').click();
  const panel = panelOf(page);
  await expect(panel).toContainText('32 GPUs held, 32 wasted');
  await expect(panel.getByRole('article', { name: 'training-stalled' })).toBeVisible();
  await expect(panel.getByRole('article', { name: 'Diagnosis' })).toContainText('worker-2 on node gpu-53', ONCE_READ);
  await button(panel.getByRole('article', { name: 'Diagnosis' }), 'Copy the command').click();
  await expect.poll(() => clipboard(page)).toMatch(/^kubectl -n llm exec sft-70b-worker-2 .*py-spy dump/);
  const training = panel.getByRole('article', { name: 'Training', exact: true });
  await expect(training).toContainText(/Step 18,9\d\d of 60,000.*advanced \d+ min ago/);
  await expect(training).not.toContainText('left');
  await expectAccessible(page);

  await openLive(page, `${server.url}?q=asr-conformer`);
  const healthy = row(page, 'speech/asr-conformer');
  await expect(healthy).toContainText(
    /Step [\d,]+ of 900,000 · \d+ [hd] left · loss [\d.]+.*advanced \d+ (s|min) ago/,
    ONCE_READ,
  );
  await expect(healthy.getByRole('img', { name: 'Needs attention' })).toHaveCount(0);
});

test('is it the node?', async ({ page }) => {
  await openLive(page, server.url);
  const cause = page.getByRole('list', { name: 'Common causes' }).getByRole('listitem').filter({ hasText: 'gpu-57' });
  await expect(cause).toContainText('2 jobs within a day', ONCE_READ);
  await button(cause, 'Copy cordon command').click();
  await expect.poll(() => clipboard(page)).toBe('kubectl cordon gpu-57');
  await button(cause, '1 still runs there').click();
  await expect.poll(() => rowNames(page)).toEqual(['robotics/world-model']);

  // A namespace that has one of its two jobs, on a phone.
  await button(cause, 'Show 2 jobs').click();
  await page.getByLabel('Namespace', { exact: true }).selectOption('video-gen');
  await page.setViewportSize({ width: 360, height: 740 });
  await expect.poll(() => rowNames(page)).toEqual(['video-gen/frame-interp']);
  for (const part of [button(cause, 'Show 1 of 2 jobs'), button(cause, 'Copy cordon command'), cause.getByText('kubectl cordon')])
    await expect(part).toBeInViewport({ ratio: 1 });
  await expectAccessible(page);
  await page.setViewportSize({ width: 1440, height: 900 });

  await openLive(page, server.url);
  await page.getByRole('searchbox').fill('node:gpu-57');
  await expect
    .poll(async () => (await rowNames(page)).sort())
    .toEqual(['imaging-hpc/retina-seg', 'robotics/world-model', 'video-gen/frame-interp']);
});
