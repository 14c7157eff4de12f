import { readFileSync } from 'node:fs';
import { expect } from '@playwright/test';
import { expectAccessible } from '../support/browser';
import { startCluster } from '../support/cluster';
import { button, freshness, openLive, row, rowNames, rows, test } from '../support/dashboard';
import { startTcpProxy } from '../support/tcp-proxy';
import { startTrainwatch } from '../support/trainwatch';

const MINUTE = 60_000;
let cluster, link, server, serve;

test.beforeAll(async () => {
  cluster = await startCluster({ crds: ['pytorchjobs', 'tfjobs'], controllers: false });
  link = await startTcpProxy(cluster.port);
  serve = ['serve', '--kubeconfig', cluster.kubeconfigFor({ port: link.port }), '--grace', '8s'];
  server = await startTrainwatch(serve);
});

test.afterAll(async () => {
  await server?.stop();
  await link?.close();
  await cluster?.stop();
});

const addJob = (namespace, name, more = {}) => cluster.addPyTorchJob({ namespace, name, ageMs: 300 * MINUTE, ...more });
const endMaster = (namespace, name, minutesAgo) =>
  cluster.endPod(namespace, `${name}-master-0`, { at: Date.now() - minutesAgo * MINUTE });

test('an empty cluster says so, and is not mistaken for one that is loading', async ({ page }) => {
  await openLive(page, server.url);
  await expect(page.getByText(/^No training jobs/)).toBeVisible();
  await expect(page.getByTestId('cluster')).toContainText('Cluster');
  await expectAccessible(page);
});

test('a row follows its pods, and a finding appears when its grace ends, with no polling', async ({ page }) => {
  const requests = [];
  page.on('request', (request) => request.url().includes('/api/') && requests.push(new URL(request.url()).pathname));
  await openLive(page, `${server.url}?namespace=live`);
  await addJob('live', 'bert');
  const bert = row(page, 'live/bert');
  await expect(bert.getByRole('img', { name: 'Master: 1 Running; Worker: 2 Running' })).toBeVisible();

  const endedAt = Date.now();
  await endMaster('live', 'bert', 0);
  await expect(bert.getByRole('img', { name: 'Master: 1 Succeeded; Worker: 2 Running' })).toBeVisible();
  await expect(bert.getByRole('img', { name: 'Status is wrong' })).toBeVisible();
  // Kubernetes rounds a pod's end down to the second.
  expect(Date.now() - endedAt).toBeGreaterThan(7000);
  await expect(bert).toContainText('Running');
  await expect(button(bert, 'Complete')).toBeEnabled();
  expect(requests).toEqual(['/api/stream']);
});

test('the worst jobs come first, and search, menus and counts filter them through the address', async ({ page }) => {
  await addJob('rank', 'healthy');
  await addJob('rank', 'large-and-brief', { gpus: 8 });
  await addJob('rank', 'small-and-long');
  await endMaster('rank', 'large-and-brief', 10);
  await endMaster('rank', 'small-and-long', 240);
  await openLive(page, server.url);
  await page.getByLabel('Namespace', { exact: true }).selectOption('rank');
  await expect.poll(() => rowNames(page)).toEqual(['rank/large-and-brief', 'rank/small-and-long', 'rank/healthy']);
  await expect(page.getByTestId('headline')).toHaveText('rank/large-and-brief wastes 16 GPUs: completion not recorded.');
  await expect(row(page, 'rank/large-and-brief')).toContainText(/16 GPUs 2\.\d GPU-h/);
  await expect(page.getByRole('group', { name: 'Jobs by health' }).getByRole('button')).toHaveText([
    '0 Hung',
    '0 Failed',
    '2 Wasting GPUs',
    '2 Status is wrong',
    '0 Waiting',
  ]);
  await expect(button(page, /^rank: 18 GPUs wasted/)).toHaveAttribute('aria-pressed', 'true');
  await expectAccessible(page);

  await page.getByTestId('headline').getByRole('link').click();
  await expect(page.getByRole('heading', { name: 'rank/large-and-brief' })).toBeVisible();
  await page.goto(`${server.url}?namespace=rank&show=running`);
  await expect.poll(() => rowNames(page)).toEqual(['rank/healthy']);
  await button(page, '2 Wasting GPUs').click();
  await expect.poll(() => rowNames(page)).toEqual(['rank/large-and-brief', 'rank/small-and-long']);
  await button(page, '2 Status is wrong').click();
  await page.getByLabel('Finding').selectOption('completion-not-recorded');
  await page.getByRole('searchbox').fill('LARGE');
  await expect(page).toHaveURL(`${server.url}?namespace=rank&show=disagree&finding=completion-not-recorded&q=LARGE`);
  await page.reload();
  await expect.poll(() => rowNames(page)).toEqual(['rank/large-and-brief']);
  await expect(page.getByTestId('waste')).toHaveText('16 GPUs wasted 2 in jobs that do not match');

  const download = page.waitForEvent('download');
  await button(page, 'Export CSV').click();
  const lines = readFileSync(await (await download).path(), 'utf8')
    .trim()
    .split('\r\n');
  expect(lines).toEqual([
    expect.stringMatching(/^namespace,name/),
    expect.stringMatching(/^rank,large-and-brief,PyTorchJob,Running,/),
  ]);

  await page.getByRole('searchbox').fill('pod/healthy-worker-1');
  await expect(page.getByText(/^1 job matches the search, but the filters .*completion-not-recorded.* hide it/)).toBeVisible();
  await button(page, 'Remove the other filters').click();
  await expect.poll(() => rowNames(page)).toEqual(['rank/healthy']);
  await page.getByRole('searchbox').fill('kind="PyTorch');
  await expect(page.getByText('a quote that is not closed')).toBeVisible();
  await page.getByRole('searchbox').fill('kind=pytorchjobs namespace=ranks');
  await expect(page.getByText('No job matches “namespace=ranks”.')).toBeVisible();
  await expectAccessible(page);
  await button(page, 'Show all jobs').click();
  await expect(page).toHaveURL(server.url);
});

test('keys that follow a search at once act on what it found', async ({ page }) => {
  await openLive(page, `${server.url}?namespace=rank`);
  await expect(rows(page)).toHaveCount(3);
  // In one task, so that nothing can catch up between the keys.
  await page.getByRole('searchbox').evaluate((field: HTMLInputElement) => {
    field.focus();
    document.execCommand('insertText', false, 'healthy');
    for (const key of ['Enter', '*']) document.activeElement.dispatchEvent(new KeyboardEvent('keydown', { key, bubbles: true }));
  });
  await expect(row(page, 'rank/healthy').getByRole('link')).toBeFocused();
  await expect(page.getByRole('group', { name: 'Selected jobs' })).toContainText('1 selected');
  await expect(page).toHaveURL(/q=healthy/);

  await page.getByRole('searchbox').fill('no-such-job');
  await page.getByRole('searchbox').press('Escape');
  await page.keyboard.press('?');
  await expect(page.getByRole('dialog')).toContainText('The fields are cluster, namespace');
});

test('the page’s files come compressed or plain, and no other file comes', async ({ request }) => {
  const [path] = /_next\/static\/[^"]+\.css/.exec(await (await request.get(server.url)).text());
  const get = (encoding) => request.get(server.url + path, { headers: { 'accept-encoding': encoding } });
  const [gzipped, plain] = await Promise.all([get('gzip, br'), get('identity')]);
  expect([gzipped, plain].map((reply) => reply.headers()['content-encoding'])).toEqual(['gzip', undefined]);
  expect(plain.headers()['content-type']).toMatch(/^text\/css; charset=utf-8$/i);
  expect(await gzipped.text()).toBe(await plain.text());
  expect((await request.get(`${server.url}_next/static/..%2frequired-server-files.json`)).ok()).toBe(false);
});

test('no row moves from under the pointer, and the focus stays with its job', async ({ page }) => {
  // With the stuck jobs of the other namespaces, one more would blame the operator, and that line would come above the list.
  for (const resource of ['pods', 'pytorchjobs']) {
    for (const object of await cluster.list(resource)) await cluster.admin.remove(object, { gracePeriodSeconds: 0 });
  }
  for (const [age, name] of ['a', 'b', 'c'].entries()) await addJob('calm', name, { ageMs: (100 + age) * MINUTE });
  await openLive(page, `${server.url}?namespace=calm`);
  await expect.poll(() => rowNames(page)).toEqual(['calm/a', 'calm/b', 'calm/c']);
  await row(page, 'calm/b').getByRole('link').focus();
  await row(page, 'calm/b').hover();
  const place = await row(page, 'calm/b').boundingBox();

  await endMaster('calm', 'c', 30);
  await expect(row(page, 'calm/c').getByRole('img', { name: 'Status is wrong' })).toBeVisible();
  expect(await row(page, 'calm/b').boundingBox()).toEqual(place);
  // Once the pointer rests, the fault rises past it.
  await expect.poll(() => rowNames(page)).toEqual(['calm/c', 'calm/b', 'calm/a']);
  expect(await row(page, 'calm/b').boundingBox()).toEqual(place);

  await page.mouse.move(0, 0);
  await expect.poll(() => rowNames(page)).toEqual(['calm/c', 'calm/a', 'calm/b']);
  await expect(row(page, 'calm/b').getByRole('link')).toBeFocused();
});

test('a long list draws only what is in view, and keeps its place through updates and an open job', async ({ page }) => {
  for (let index = 0; index < 60; index++) await addJob('long', `job-${index}`, { workers: 0, ageMs: (10 + index) * MINUTE });
  await openLive(page, `${server.url}?namespace=long`);
  await expect(page.getByTestId('job-count')).toContainText('60');
  expect(await rows(page).count()).toBeLessThan(35);

  await page.keyboard.press('End');
  const last = row(page, 'long/job-59');
  await expect(last.getByRole('link')).toBeFocused();
  await expect(last).toBeInViewport();
  const { y } = await last.boundingBox();
  await cluster.patch('pytorchjobs', 'long', 'job-58', { spec: { pytorchReplicaSpecs: { Master: { replicas: 2 } } } });
  await expect(row(page, 'long/job-58').getByRole('img', { name: /1 Missing/ })).toBeVisible();

  await page.keyboard.press('Enter');
  const panel = page.getByRole('region', { name: 'Job', exact: true });
  await expect(panel.getByRole('heading', { name: 'long/job-59' })).toBeVisible();
  expect((await last.boundingBox()).y).toBe(y);
  await page.goBack();
  await expect(panel).toBeHidden();
  await expect(last.getByRole('link')).toBeFocused();
});

test('the open job follows the cluster, and opening it never interrupts "Live"', async ({ page }) => {
  await addJob('open', 'gpt');
  await openLive(page, `${server.url}?namespace=open`);
  await freshness(page).evaluate((element) => {
    window.words = [];
    new MutationObserver(() => window.words.push(element.textContent)).observe(element, {
      subtree: true,
      characterData: true,
      childList: true,
    });
  });
  const fleetRequests = [];
  page.on('request', (request) => /\/api\/(stream|jobs)(\?|$)/.test(request.url()) && fleetRequests.push(request.url()));
  await row(page, 'open/gpt').click();
  await expect(page.getByRole('region', { name: 'Job', exact: true })).toContainText('worker-1');
  await cluster.endPod('open', 'gpt-worker-1', { exitCode: 137, reason: 'OOMKilled' });
  await expect(page.getByRole('region', { name: 'Job', exact: true })).toContainText('OOMKilled');
  expect(await page.evaluate(() => window.words)).toEqual([]);
  expect(fleetRequests).toEqual([]);
});

test('a malformed job is shown as not judged, beside the others', async ({ page }) => {
  await addJob('odd', 'fine');
  // The legacy TFJob CRD has no schema to refuse it.
  await cluster.restore([
    { apiVersion: 'kubeflow.org/v1', kind: 'TFJob', metadata: { namespace: 'odd', name: 'broken' }, spec: {} },
  ]);
  await openLive(page, `${server.url}?namespace=odd`);
  await expect(row(page, 'odd/broken').getByRole('img', { name: 'Not judged' })).toBeVisible();
  await expect(button(page, '1 Not judged')).toBeVisible();
  await expect(page.getByTestId('headline')).toContainText('odd/broken could not be judged');
  await expect.poll(() => rowNames(page)).toEqual(['odd/broken', 'odd/fine']);
  await page.setViewportSize({ width: 360, height: 740 });
  await expect(button(page, '1 Not judged')).toBeInViewport({ ratio: 1 });
});

test('the theme switch outlasts a reload, and the help is accessible', async ({ page }) => {
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  await page.emulateMedia({ colorScheme: 'dark' });
  await openLive(page, server.url);
  const dark = await background();
  await page.keyboard.press('?');
  await expect(page.getByRole('dialog')).toContainText('Only what needs attention');
  await expectAccessible(page);
  await page.keyboard.press('Escape');

  await page.emulateMedia({ colorScheme: 'dark' });
  await button(page, /^Theme/).click();
  await page.reload();
  expect([dark, await background()]).toEqual(['rgb(16, 17, 20)', 'rgb(255, 255, 255)']);
});

test('on a phone, a row holds the finding and the action, and nothing scrolls sideways', async ({ page }) => {
  await addJob('phone', 'a-job-with-a-very-long-name-that-no-phone-has-room-for');
  await endMaster('phone', 'a-job-with-a-very-long-name-that-no-phone-has-room-for', 30);
  await page.setViewportSize({ width: 375, height: 740 });
  await openLive(page, `${server.url}?namespace=phone`);
  await expect(rows(page).getByText(/succeeded/i)).toBeInViewport();
  await expect(button(page, 'Complete')).toBeInViewport({ ratio: 1 });
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(375);
  await expectAccessible(page);
  await button(page, 'Complete').click();
  await expect(button(page.getByRole('dialog'), 'Complete')).toBeInViewport({ ratio: 1 });
});

test('a cut link to the cluster shows as stale, and for how long, until it is back', async ({ page }) => {
  await addJob('stale', 'llama');
  await openLive(page, `${server.url}?namespace=stale`);
  link.cut();
  try {
    await expect(freshness(page)).toHaveText('Stale');
    await expect(page.getByTestId('banner').first()).toContainText(
      /No connection to the cluster\. This data was last up to date \d+ s ago/,
    );
    await expect(row(page, 'stale/llama')).toBeVisible();
    await expect(page.getByTestId('headline')).toHaveText('It is not known what needs attention in stale.');
    await expectAccessible(page);
    await page.keyboard.press('f');
    await expect(page.getByText('No job matched when the data was last up to date.')).toBeVisible();
    await endMaster('stale', 'llama', 30);
  } finally {
    link.restore();
  }
  await expect(freshness(page)).toHaveText('Live', { timeout: 60_000 });
  await expect(row(page, 'stale/llama').getByRole('img', { name: 'Status is wrong' })).toBeVisible();
});

test('after SIGTERM the page says disconnected, then picks up the next server', async ({ page }) => {
  await addJob('next', 'before');
  await openLive(page, `${server.url}?namespace=next`);
  await server.stop();
  await expect(freshness(page)).toHaveText('Disconnected');
  await expect(row(page, 'next/before')).toBeVisible();
  await expectAccessible(page);

  await addJob('next', 'after', { ageMs: MINUTE });
  server = await startTrainwatch([...serve, '--port', new URL(server.url).port]);
  await expect(freshness(page)).toHaveText('Live');
  await expect.poll(() => rowNames(page)).toEqual(['next/after', 'next/before']);
});

test('a dump is called a dump: its ages stand still, and its actions say why they are off', async ({ page }) => {
  const dump = await startTrainwatch([
    'serve',
    '--file',
    'lib/judge/cases/vcjob-stuck-completing/objects.json',
    '--now',
    JSON.parse(readFileSync('lib/judge/cases/vcjob-stuck-completing/case.json', 'utf8')).now,
  ]);
  try {
    await page.clock.setFixedTime('2040-01-01');
    await page.goto(dump.url);
    await expect(freshness(page)).toHaveText('Snapshot');
    await expect(page.getByTestId('cluster')).toContainText('File');
    await expect(page.getByTestId('banner').first()).toContainText('A dump, not a live cluster.');
    await expect(row(page, 'vision/resnet').locator('time').first()).toHaveText(/^\d+ min$/);
    await expect(button(page, 'Clean Up')).toBeDisabled();
    await button(page, 'Clean Up').press('Enter');
    await expect(page.getByRole('dialog')).toContainText('You cannot run this here.');
    await expect(button(page.getByRole('dialog'), 'Clean Up 2 pods')).toBeDisabled();
    await expectAccessible(page);
  } finally {
    await dump.stop();
  }
});
