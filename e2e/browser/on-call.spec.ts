import { readFileSync } from 'node:fs';
import { expect } from '@playwright/test';
import { jobCondition } from '../../lib/sandbox/kubeflow-jobs';
import { expectAccessible } from '../support/browser';
import { startCluster } from '../support/cluster';
import { button, openLive, row, rowNames, rows, test } from '../support/dashboard';
import { addFinishedJob } from '../support/finished-jobs';
import { startTrainwatch } from '../support/trainwatch';

const MINUTE = 60_000;
const NAMES = ['a', 'b', 'c', 'd', 'e'];
let cluster, server;

test.beforeAll(async () => {
  cluster = await startCluster({ crds: ['pytorchjobs', 'tfjobs'], controllers: false, audit: true });
  server = await startTrainwatch(['serve', '--kubeconfig', cluster.kubeconfig, '--grace', '3s']);
});

test.afterAll(async () => {
  await server?.stop();
  await cluster?.stop();
});

test.beforeEach(async () => {
  for (const resource of ['pytorchjobs', 'pods']) {
    for (const object of await cluster.list(resource)) await cluster.admin.remove(object, { gracePeriodSeconds: 0 });
  }
});

/** The operator is down: five jobs have finished unrecorded, `a` the longest ago, and a sixth still trains. */
async function operatorOutage(namespace) {
  for (const name of [...NAMES, 'training'])
    await cluster.addPyTorchJob({ namespace, name, ageMs: 300 * MINUTE, runPolicy: { cleanPodPolicy: 'Running' } });
  for (const [order, name] of NAMES.entries())
    await cluster.endPod(namespace, `${name}-master-0`, { at: Date.now() - (90 - 10 * order) * MINUTE });
}

async function succeeded(namespace) {
  const jobs = await cluster.list('pytorchjobs', namespace);
  return jobs
    .filter(({ status }) => status.conditions.some(({ type }) => type === 'Succeeded'))
    .map(({ metadata }) => metadata.name);
}

async function expectCleared(namespace) {
  expect(await succeeded(namespace)).toEqual(NAMES);
  const left = [...NAMES.map((name) => `${name}-master-0`), 'training-master-0', 'training-worker-0', 'training-worker-1'];
  await expect.poll(() => cluster.podNames(namespace)).toEqual(left);
}

const dialog = (page) => page.getByRole('dialog');

test('on-call sees the common cause, and clears its jobs in bulk', async ({ page }) => {
  await operatorOutage('mouse');
  await openLive(page, server.url);
  await expect(page.getByTestId('waste')).toContainText('10 GPUs wasted');
  const causes = page.getByRole('list', { name: 'Common causes' });
  await expect(causes).toContainText('is probably down. 5 of its jobs');
  await page.getByRole('searchbox').fill('training');
  await expect(rows(page)).toHaveCount(1);
  await button(causes, 'Show 5 jobs').click();
  await expect.poll(() => rowNames(page)).toEqual(NAMES.map((name) => `mouse/${name}`));

  await page.getByLabel('Select all that match').check();
  await expectAccessible(page);
  await button(page, 'Complete 5').click();
  await expect(button(dialog(page), 'Complete 5 jobs')).toBeEnabled();
  expect(await succeeded('mouse')).toEqual([]);
  await button(dialog(page), 'Complete 5 jobs').click();
  await expect(dialog(page)).toContainText('5 of 5 jobs done.');
  await expectAccessible(page);

  await button(dialog(page), 'Review Clean Up of 5 jobs…').click();
  await button(dialog(page), /^mouse\/a .*2 pods/).click();
  await expect(dialog(page).getByRole('link', { name: 'Download their logs first' })).toBeVisible();
  await expectAccessible(page);
  await button(dialog(page), 'Clean Up 5 jobs').click();
  await expect(dialog(page)).toContainText('5 of 5 jobs done.');
  await button(dialog(page), 'Close').click();
  await expectCleared('mouse');
  await expect(page.getByTestId('waste')).toContainText('0 GPUs wasted');
  await expect(page.getByText('is probably down')).toBeHidden();
});

test.describe('on a phone', () => {
  test.use({ viewport: { width: 360, height: 740 }, hasTouch: true, isMobile: true });

  test('on-call reads the common cause and one job, and clears them all by touch', async ({ page }) => {
    async function tap(target) {
      await expect(target).toBeInViewport({ ratio: 1 });
      await target.tap();
    }
    await operatorOutage('phone');
    await openLive(page, server.url);
    await expect(page.getByText(/10 GPUs wasted/).filter({ visible: true })).toBeInViewport();
    await tap(button(page.getByRole('list', { name: 'Common causes' }), 'Show 5 jobs'));
    await expect(row(page, 'phone/a')).toContainText('2 wasted');

    await tap(row(page, 'phone/a').getByRole('link'));
    await expect(page.getByRole('article', { name: 'completion-not-recorded' })).toBeInViewport();
    await expectAccessible(page);
    await tap(button(page, 'Close the job'));

    await tap(page.getByLabel('Select all that match'));
    await expect(button(page, 'Deselect all')).toBeInViewport({ ratio: 1 });
    await tap(button(page, 'Complete 5'));
    await tap(dialog(page).getByLabel('Clean up too'));
    await expect(button(dialog(page), 'Complete and Clean Up 5 jobs')).toBeEnabled();
    await expectAccessible(page);
    await tap(button(dialog(page), 'Complete and Clean Up 5 jobs'));
    await expect(dialog(page)).toContainText('5 of 5 jobs done.');
    await tap(button(dialog(page), 'Close'));
    await expectCleared('phone');
  });
});

test('on-call does the same by keyboard alone', async ({ page }) => {
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  const confirm = async (label) => {
    await expect(button(dialog(page), label)).toBeEnabled();
    await press('Control+Enter');
  };
  const close = async () => {
    await press('Escape');
    await expect(dialog(page)).toBeHidden();
  };
  await operatorOutage('keys');
  await openLive(page, server.url);
  await press('f');
  await expect(rows(page)).toHaveCount(5);
  await press('/');
  await page.keyboard.type('keys/');
  await press('Enter', 'j', 'k');
  await expect(row(page, 'keys/a').getByRole('link')).toBeFocused();

  await press('Enter');
  const panel = page.getByRole('region', { name: 'Job', exact: true });
  await expect(panel).toContainText('completion-not-recorded');
  await press('y');
  await expect(panel).toContainText('kind: PyTorchJob');
  await press('Escape');
  await expect(row(page, 'keys/a').getByRole('link')).toBeFocused();

  await press('a');
  await confirm('Complete');
  await confirm('Review Clean Up…');
  await confirm('Clean Up 2 pods');
  await expect(dialog(page).locator('[data-outcome=done]')).toBeVisible();
  await close();

  await press('j', 'x');
  await expect(row(page, 'keys/b').getByRole('checkbox')).toBeChecked();
  await press('*', 'c');
  await confirm('Complete 4 jobs');
  await confirm('Review Clean Up of 4 jobs…');
  await confirm('Clean Up 4 jobs');
  await expect(dialog(page)).toContainText('4 of 4 jobs done.');
  await close();
  await expect(page.locator('[data-job-link]:focus')).toHaveCount(1);
  await expectCleared('keys');

  await press('/', 'Escape');
  await expect(page).toHaveURL(`${server.url}?show=faults`);
  await expect(page.getByText('No job needs attention')).toBeVisible();
});

test('bulk leaves out live jobs and orphans, and skips a job that changed after the review', async ({ page }) => {
  await operatorOutage('care');
  await cluster.addPyTorchJob({ namespace: 'care', name: 'orphan' });
  await cluster.delete('pytorchjobs', 'care', 'orphan');
  await openLive(page, server.url);
  await expect(button(row(page, 'care/orphan'), 'Clean Up')).toBeVisible();
  await page.getByLabel('Select all that match').check();
  await button(page, 'Clean Up 0').click();
  await expect(dialog(page)).toContainText('Clean Up applies to none of these jobs in bulk.');

  await expect(dialog(page)).toContainText(/care\/orphan .*Orphans may still be training\./);
  await button(dialog(page), 'Cancel').click();

  await button(page, 'Complete 5').click();
  await expect(dialog(page)).toContainText('Left out: 2 jobs');
  await expect(button(dialog(page), 'Complete 5 jobs')).toBeEnabled();
  await cluster.delete('pods', 'care', 'c-master-0', { gracePeriodSeconds: 0 });
  await button(dialog(page), 'Complete 5 jobs').click();
  await expect(dialog(page)).toContainText('4 of 5 jobs done. 1 needs attention.');
  await expect(button(dialog(page), /^care\/c .*Changed/)).toBeVisible();
  expect(await succeeded('care')).toEqual(['a', 'b', 'd', 'e']);
});

test('bulk sends two requests at a time, and Stop lets only those finish', async ({ page }) => {
  await operatorOutage('stop');
  await openLive(page, `${server.url}?show=faults`);
  await expect(rows(page)).toHaveCount(5);
  await row(page, 'stop/a').getByRole('checkbox').click();
  await row(page, 'stop/e')
    .getByRole('checkbox')
    .click({ modifiers: ['Shift'] });
  await button(page, 'Complete 5').click();
  await expect(button(dialog(page), 'Complete 5 jobs')).toBeEnabled();

  const held = [];
  await page.route(/actions\/complete/, (route) => void held.push(route));
  await button(dialog(page), 'Complete 5 jobs').click();
  await expect.poll(() => held.length).toBe(2);
  await page.keyboard.press('Escape');
  await expect(dialog(page).getByRole('progressbar')).toBeVisible();
  await expectAccessible(page);
  await button(dialog(page), 'Stop').click();
  for (const route of held) await route.continue();
  await expect(dialog(page)).toContainText('2 of 5 jobs done. Stopped: 3 not started.');
  expect(held).toHaveLength(2);
  expect(await succeeded('stop')).toEqual(['a', 'b']);
});

test('on-call frees a namespace in bulk, under one typed confirmation', async ({ page }) => {
  for (const name of ['a', 'b', 'c']) await addFinishedJob(cluster, { namespace: 'kept', name, cleanPodPolicy: 'None' });
  await addFinishedJob(cluster, { namespace: 'other', name: 'a', cleanPodPolicy: 'None' });
  await cluster.addPyTorchJob({ namespace: 'kept', name: 'training', workers: 0 });
  await openLive(page, `${server.url}?namespace=kept`);
  await button(row(page, 'kept/a'), 'Free 2 GPUs…').click();
  await expect(dialog(page)).toContainText('cleanPodPolicy');
  await button(dialog(page), 'Cancel').click();

  await page.getByLabel('Select all that match').check();
  await button(page, 'Clean Up 3').click();
  await expect(dialog(page)).toContainText('This goes beyond the jobs’ policy');
  await expect(dialog(page)).toContainText('In total, for 3 jobs: This removes 6 pods that the policy keeps.');
  await expect(dialog(page)).toContainText('Left out: 1 job');
  await expect(button(dialog(page), 'Clean Up 3 jobs')).toBeDisabled();
  await expectAccessible(page);
  await dialog(page).getByRole('textbox').fill('beyond policy');
  const answers = [];
  await page.route(/actions\/clean-up/, async (route) => {
    const response = await route.fetch();
    answers.push(() => route.fulfill({ response }));
  });
  await button(dialog(page), 'Clean Up 3 jobs').click();
  // No job has answered yet.
  await expect(dialog(page)).toContainText(/Jobs handled0 of 3Pods deleted4 of 6/);
  await expectAccessible(page);
  for (let answered = 0; answered < 3; answered++) {
    await expect.poll(() => answers.length).toBeGreaterThan(answered);
    await answers[answered]();
  }
  await expect(dialog(page)).toContainText('3 of 3 jobs done.');
  await expect.poll(() => cluster.podNames('kept')).toEqual(['a-master-0', 'b-master-0', 'c-master-0', 'training-master-0']);
  expect(await cluster.podNames('other')).toHaveLength(3);
});

test('bulk Complete takes its Clean Up along', async ({ page }) => {
  await operatorOutage('both');
  await openLive(page, `${server.url}?show=faults`);
  await expect(rows(page)).toHaveCount(5);
  await page.getByLabel('Select all that match').check();
  await button(page, 'Complete 5').click();
  await dialog(page).getByLabel('Clean up too').check();
  await button(dialog(page), 'Complete and Clean Up 5 jobs').click();
  await expect(dialog(page)).toContainText('5 of 5 jobs done.');
  await expectCleared('both');
});

test('a row and its panel say when automatic clean-up will act, Keep stops it, and can be undone', async ({ page }) => {
  await addFinishedJob(cluster, { namespace: 'auto', name: 'a', endedAgoMs: 17.5 * MINUTE });
  const reclaim = ['--reclaim', 'on', '--reclaim-namespace', 'auto'];
  const automatic = await startTrainwatch(['serve', '--kubeconfig', cluster.kubeconfig, ...reclaim]);
  try {
    await openLive(page, automatic.url);
    await expect(row(page, 'auto/a')).toContainText(/frees 2 GPUs in 1\d ?m/);
    await expectAccessible(page);
    await button(row(page, 'auto/a'), 'Keep a').click();
    await button(dialog(page), 'Keep').click();
    await expect(dialog(page).locator('[data-outcome=done]')).toBeVisible();
    await expect(row(page, 'auto/a')).not.toContainText('frees');
    expect((await cluster.get('pytorchjobs', 'auto', 'a')).metadata.annotations).toMatchObject({ 'trainwatch/keep': 'true' });
    await button(dialog(page), 'Close').click();
    await expect(button(row(page, 'auto/a'), 'Stop Keeping a')).toBeVisible();
    await expect(row(page, 'auto/a').locator(':focus')).toHaveCount(1);

    await row(page, 'auto/a').getByRole('link').click();
    const panel = page.getByRole('region', { name: 'Job', exact: true });
    await expect(panel).toContainText('It is kept from automatic clean-up.');
    await button(panel, 'Stop Keeping').click();
    await expect(dialog(page)).toContainText('Its countdown starts again');
    await expectAccessible(page);
    await button(dialog(page), 'Stop Keeping').click();
    await expect(dialog(page).locator('[data-outcome=done]')).toBeVisible();
    await button(dialog(page), 'Close').click();
    await expect(panel).toContainText(/frees 2 GPUs in (29|30) min/);
    await expectAccessible(page);
  } finally {
    await automatic.stop();
  }
});

test.describe('a sweep', () => {
  const TRIALS = ['lr-1', 'lr-2', 'lr-3', 'lr-4', 'lr-5', 'lr-6'];
  const selected = (page) => page.getByRole('group', { name: 'Selected jobs' });

  test.beforeEach(async () => {
    for (const [age, name] of TRIALS.entries()) {
      await cluster.addPyTorchJob({ namespace: 'tune', name, workers: 0, ageMs: (10 + age) * MINUTE });
      await cluster.patch('pytorchjobs', 'tune', name, { metadata: { labels: { 'katib.kubeflow.org/experiment': 'lr' } } });
    }
    await cluster.endPod('tune', 'lr-6-master-0', 1);
    const failed = await cluster.get('pytorchjobs', 'tune', 'lr-6');
    await cluster.admin.writeStatus(failed, { ...failed.status, conditions: [jobCondition(failed, 'Failed', Date.now())] });
  });

  test('shows its failed trial, and its folded ones are selected, planned and exported', async ({ page }) => {
    await openLive(page, `${server.url}?sort=-name`);
    await expect.poll(() => rowNames(page)).toEqual(['tune/lr-6', 'tune/lr']);
    await expect(row(page, 'tune/lr')).toContainText('5 jobs of 6');
    const [csv] = await Promise.all([page.waitForEvent('download'), button(page, 'Export CSV').click()]);
    expect(readFileSync(await csv.path(), 'utf8').match(/(?<=^tune,)[^,]+/gm)).toEqual(TRIALS.toReversed());

    await row(page, 'tune/lr').getByRole('checkbox').check();
    await expect(selected(page)).toContainText('5 selected');
    await page.getByLabel('Select all that match').check();
    await expect(selected(page)).toContainText('6 selected');
    await expectAccessible(page);
    await button(page, 'Suspend 5').click();
    await cluster.addPyTorchJob({ namespace: 'tune', name: 'later', workers: 0 });
    await expect(row(page, 'tune/later')).toBeAttached();
    for (const name of TRIALS.slice(0, 5)) await expect(button(dialog(page), new RegExp(`^tune/${name} `))).toBeVisible();
    await expect(button(dialog(page), 'Suspend 5 jobs')).toBeVisible();
    await button(dialog(page), 'Cancel').click();

    await page.setViewportSize({ width: 360, height: 740 });
    const sweep = row(page, 'tune/lr');
    for (const part of [
      sweep.getByRole('checkbox'),
      sweep.getByRole('link'),
      sweep.getByText('Running'),
      sweep.getByText('5 GPUs'),
    ])
      await expect(part).toBeInViewport({ ratio: 1 });
    await expectAccessible(page);
  });

  test('the focus goes on from where it was, whatever takes its element away', async ({ page }) => {
    const expectFocusIn = (name) => expect(row(page, `tune/${name}`).getByRole('link')).toBeFocused();
    const { keyboard } = page;
    await openLive(page, server.url);
    await expect.poll(() => rowNames(page)).toEqual(['tune/lr-6', 'tune/lr']);

    // A sweep is opened, and its chip is cleared.
    await row(page, 'tune/lr').getByRole('link').press('Enter');
    await expectFocusIn('lr-6');
    await keyboard.press('j');
    await expectFocusIn('lr-1');
    await button(page, 'sweep: tune/lr').press('Enter');
    await expectFocusIn('lr');

    // The bar of the selection goes, and a dialog closes.
    await keyboard.press('x');
    await button(page, 'Suspend 5').press('Enter');
    await expect(button(dialog(page), 'Suspend 5 jobs')).toBeVisible();
    await page.mouse.click(5, 5);
    await expect(page.locator('[data-modal]:focus-within')).toHaveCount(1);
    await button(dialog(page), 'Cancel').press('Enter');
    await expect(button(page, 'Suspend 5')).toBeFocused();
    await button(page, 'Deselect all').press('Enter');
    await expectFocusIn('lr');

    // A panel closes, and its trial folds again.
    await openLive(page, `${server.url}?job=tune/pytorchjobs.kubeflow.org/lr-2`);
    await expect(row(page, 'tune/lr-2')).toBeVisible();
    await button(page, 'Close the job').press('Enter');
    await expectFocusIn('lr');

    // A row leaves, and then the last one does.
    await openLive(page, `${server.url}?sweep=tune/lr&sort=name`);
    await row(page, 'tune/lr-3').getByRole('checkbox').focus();
    await cluster.delete('pods', 'tune', 'lr-3-master-0', { gracePeriodSeconds: 0 });
    await cluster.delete('pytorchjobs', 'tune', 'lr-3');
    await expectFocusIn('lr-4');
    await openLive(page, `${server.url}?q=lr-6`);
    await row(page, 'tune/lr-6').getByRole('link').focus();
    await cluster.delete('pytorchjobs', 'tune', 'lr-6');
    await expect(page.getByRole('main')).toBeFocused();
  });
});
