import { fileURLToPath } from 'node:url';
import { expect, type Page, test } from '@playwright/test';
import { eventOn } from '../../lib/sandbox/objects';
import { PIECE_BYTES, READ_BYTES } from '../../lib/sandbox/stand-ins/log-file';
import { expectAccessible, watchForErrors } from '../support/browser';
import { type Cluster, startCluster } from '../support/cluster';
import { button, menuItem, setHidden } from '../support/dashboard';
import { startPrometheus } from '../support/prometheus';
import { startTrainwatch, type Trainwatch } from '../support/trainwatch';

const namespace = 'ml';
const MARKUP = '<img src=x onerror="window.hacked=1"><b>bold</b>';

let cluster: Cluster;
let server: Trainwatch;

test.beforeAll(async () => {
  cluster = await startCluster({ crds: ['pytorchjobs'], controllers: false, standIns: ['kubelet'] });
  server = await startTrainwatch(['serve', '--kubeconfig', cluster.kubeconfig]);
});

test.afterAll(async () => {
  await server?.stop();
  await cluster?.stop();
});

const panelOf = (page: Page) => page.getByRole('region', { name: 'Job', exact: true });
const open = (page: Page, name: string, view = '', url = server.url) =>
  page.goto(`${url}?job=${namespace}/pytorchjobs.kubeflow.org/${name}&${view}`);
const numbered = (from: number, count: number) =>
  Array.from({ length: count }, (_, offset) => `line ${from + offset}.\n`).join('');

/** A bar that has been redrawn often enough to reach the log, and has not ended. */
const bar = (state: string) => `\r${state.padEnd(15)}`.repeat((PIECE_BYTES + READ_BYTES) / 16 + 1);

async function addJob(name: string, log = '', workers = 2) {
  const made = await cluster.addPyTorchJob({ namespace, name, workers });
  const master = { namespace, pod: `${name}-master-0` };
  cluster.logs.set(master, log);
  return { ...made, write: (text: string) => cluster.logs.append(master, text) };
}

test('markup in a log line, an Event and a condition message shows as text', async ({ page }) => {
  const errors = watchForErrors(page);
  const { job } = await addJob('markup', `${MARKUP}\n`);
  const conditions = job.status.conditions.map((condition) => ({ ...condition, message: MARKUP }));
  await cluster.patch('pytorchjobs', namespace, 'markup/status', { status: { conditions } });
  await open(page, 'markup', 'tab=events');
  await expect(page.getByText('No Events')).toBeVisible();
  await cluster.create(eventOn(job, { type: 'Warning', reason: 'Odd', message: MARKUP, source: 'test' }));

  for (const name of ['Events', 'Overview', 'Timeline', 'Logs', 'YAML']) {
    await page.getByRole('tab', { name }).click();
    const tab = page.getByRole('tabpanel', { name });
    await expect(tab).toContainText(MARKUP);
    await expect(tab.locator('img, b')).toHaveCount(0);
  }
  expect([await page.evaluate('window.hacked'), errors]).toEqual([undefined, []]);
});

test('a 10 MB line is cut, and the log goes on', async ({ page }) => {
  const { write } = await addJob('huge', `${'x'.repeat(10_000_000)}\nafter it\n`);
  await open(page, 'huge', 'tab=logs');
  const log = page.getByRole('log');
  await expect(log.getByText('after it')).toBeInViewport();
  await expect(log).toContainText('Cut by 9,991,808 characters');
  expect((await log.textContent()).length).toBeLessThan(10_000);
  await page.getByRole('checkbox', { name: 'Wrap' }).uncheck();
  await page.getByRole('searchbox', { name: 'Search the log' }).fill('x');
  write('still alive\n');
  await expect(log.getByText('still alive')).toBeInViewport();
});

test('every ANSI colour is readable, and a progress bar shows its last state', async ({ page }) => {
  const codes = [0, 1, 2, 3, 4, 5, 6, 7];
  const swatches = [49, ...codes.map((code) => 40 + code)].map((back) =>
    codes.map((code) => `\x1b[${30 + code};${back}mc${code}on${back}\x1b[0m`).join(' '),
  );
  const { write } = await addJob('colours', `${swatches.join('\n')}\n${bar('Epoch 40%')}`);
  await open(page, 'colours', 'tab=logs&logTimes=true');
  const log = page.getByRole('log');
  await expect(log.getByText('c1on49')).toHaveCSS('color', 'rgb(179, 29, 33)');
  await expect(log.getByText('Epoch')).toHaveText('Epoch 40%');
  write('\rEpoch 100%\n');
  await expect(log.getByText('Epoch')).toHaveText('Epoch 100%');
  await expectAccessible(page);
});

test('a followed log stands still for its reader, stays bounded, and rests in a hidden tab', async ({ page }) => {
  const { write } = await addJob('flood', numbered(0, 500));
  await open(page, 'flood', 'tab=logs');
  const log = page.getByRole('log');
  await expect(log.getByText('line 499.')).toBeInViewport();
  await log.evaluate((element) => element.scrollTo(0, 0));
  await expect(log.getByText('line 0.')).toBeInViewport();
  write(numbered(500, 30_000));
  const newLines = page.getByRole('button', { name: '30,000 new lines' });
  await expect(newLines).toBeVisible();
  await expect(log.getByText('line 0.')).toBeInViewport();
  await newLines.click();
  await expect(log.getByText('line 30499.')).toBeInViewport();
  await expect(page.getByRole('list', { name: 'Left out' })).toContainText(/The oldest [\d,]+ lines no longer fit/);
  expect(await log.locator('[data-index]').count()).toBeLessThan(100);

  await setHidden(page, true);
  await expect.poll(() => cluster.logs.openStreams).toBe(0);
  write('while hidden\n');
  await setHidden(page, false);
  await expect(log).toContainText('line 30498.line 30499.while hidden');
});

test('a large type’s merged log says what it left out, and the previous run is one click away', async ({ page }) => {
  await addJob('many', '', 30);
  const pod = 'many-worker-27';
  cluster.logs.set({ namespace, pod, previous: true }, 'before the crash\n');
  await cluster.endPod(namespace, pod, { exitCode: 1, restart: true });
  await open(page, 'many', 'tab=logs');
  await page.getByRole('combobox', { name: 'Pod' }).selectOption('type/Worker');
  await expect(page.getByRole('list', { name: 'Left out' })).toContainText('Showing 20 of 30 pods');
  await expect(page.getByRole('log').getByTitle(pod).last()).toBeAttached();
  await expectAccessible(page);
  await page.getByRole('checkbox', { name: 'Previous' }).check();
  await expect(page.getByRole('log')).toHaveText('worker-27before the crash');
});

test('turning Follow off and on keeps one line for a bar', async ({ page }) => {
  const { write } = await addJob('bar', `start\n${bar('Epoch 40%')}`);
  await open(page, 'bar', 'tab=logs');
  const lines = page.getByRole('log').locator('[data-index]');
  await expect(lines).toHaveText(['start', 'Epoch 40%']);
  await page.getByRole('checkbox', { name: 'Follow' }).uncheck();
  await expect(panelOf(page)).toContainText('Not following');
  await page.getByRole('checkbox', { name: 'Follow' }).check();
  await expect(panelOf(page).getByText('Following', { exact: true })).toBeVisible();
  write(`${bar('Epoch 70%')}\nend\n`);
  await expect(lines).toHaveText(['start', 'Epoch 70%', 'end']);
});

test('a restart is marked between the runs, and Previous moves on with each restart', async ({ page }) => {
  const { write } = await addJob('again', 'first run\n', 0);
  const master = { namespace, pod: 'again-master-0' };
  const restart = () => cluster.endPod(namespace, master.pod, { exitCode: 1, restart: true });
  await open(page, 'again', 'tab=logs');
  const lines = page.getByRole('log').locator('[data-index]');
  await expect(lines).toHaveText(['first run']);
  cluster.logs.set({ ...master, previous: true }, '');
  cluster.logs.set(master, '');
  await restart();
  await expect(lines).toHaveText(['first run', /The container restarted/]);
  write('second run\n');
  await expect(lines).toHaveText(['first run', /The container restarted/, 'second run']);

  cluster.logs.set({ ...master, previous: true }, 'first run\n');
  await page.getByRole('checkbox', { name: 'Previous' }).check();
  await expect(lines).toHaveText(['first run']);
  cluster.logs.set({ ...master, previous: true }, 'second run\n');
  await restart();
  await expect(lines).toHaveText(['second run']);
});

test('a crash in a hidden tab is fetched, or its gap is marked', async ({ page }) => {
  const master = { namespace, pod: 'unseen-master-0' };
  const line = (second: number, text: string) => ({ at: Date.now() - 60_000 + second * 1000, text: `${text}\n` });
  const first = line(0, 'first run');
  await addJob('unseen', '', 0);
  cluster.logs.set(master, [first]);
  await open(page, 'unseen', 'tab=logs');
  const lines = page.getByRole('log').locator('[data-index]');
  await expect(lines).toHaveText(['first run']);
  const restartUnseen = async (next: ReturnType<typeof line>) => {
    await setHidden(page, true);
    await expect.poll(() => cluster.logs.openStreams).toBe(0);
    cluster.logs.set(master, [next]);
    const { status } = await cluster.endPod(namespace, master.pod, { exitCode: 1, restart: true });
    const known = async () =>
      (await (await fetch(`${server.url}api/jobs/ml/pytorchjobs.kubeflow.org/unseen`)).json()).pods[0].restarts;
    await expect.poll(known).toBe(status.containerStatuses[0].restartCount);
    await setHidden(page, false);
  };

  cluster.logs.set({ ...master, previous: true }, [first, line(1, 'the crash')]);
  await restartUnseen(line(2, 'second run'));
  await expect(lines).toHaveText(['first run', 'the crash', /restart 1\.$/, 'second run']);

  cluster.logs.faultOf = ({ query }) => (query.get('previous') === 'true' ? 'fail' : undefined);
  await restartUnseen(line(4, 'third run'));
  await expect(lines.nth(4)).toContainText('Lines before this may be missing.');
  cluster.logs.faultOf = () => undefined;
});

test('a link opens the pod that was chosen by default, and a failed download says why', async ({ page }) => {
  await addJob('shared', 'from the master\n');
  await open(page, 'shared', 'tab=logs');
  await expect(page.getByRole('log')).toHaveText('from the master');
  await cluster.endPod(namespace, 'shared-worker-1', { exitCode: 137, reason: 'OOMKilled' });
  await expect(page.getByRole('combobox', { name: 'Pod' })).toContainText('OOMKilled');
  await page.reload();
  await expect(page.getByRole('log')).toHaveText('from the master');

  cluster.logs.faultOf = ({ query }) => (query.has('timestamps') ? undefined : 'fail');
  await page.getByRole('link', { name: 'Download' }).click();
  await expect(panelOf(page).getByRole('alert')).toContainText('The download failed.');
  cluster.logs.faultOf = () => undefined;
});

test('a link to a line opens the log there, or says that the line is gone', async ({ page }) => {
  await addJob('place');
  const start = Date.parse('2026-01-01T10:00:00Z');
  const lines = Array.from({ length: 5000 }, (_, step) => ({
    at: start + step * 1000,
    text: `${'wide '.repeat(step % 60)}end\n`,
  }));
  cluster.logs.set({ namespace, pod: 'place-master-0' }, lines);
  await open(page, 'place', 'tab=logs&logTimes=true&logAt=2026-01-01T10:20:30.000000000Z&logLine=wide');
  const marked = page.getByRole('log').locator('[aria-current]');
  await expect(marked).toContainText('10:20:30');
  await expect(marked).toBeInViewport();

  await open(page, 'place', 'tab=logs&logAt=2026-01-01T09:00:00.000000000Z&logLine=wide');
  await expect(page.getByRole('list', { name: 'Left out' })).toContainText('is not among these');
});

test('focus and scroll survive an update, and a job that goes says so', async ({ page }) => {
  await page.setViewportSize({ width: 1200, height: 500 });
  await addJob('steady', '', 9);
  await open(page, 'steady');
  const link = panelOf(page).getByRole('button', { name: 'worker-8' });
  await link.focus();
  const place = await link.boundingBox();
  await cluster.endPod(namespace, 'steady-worker-3', { exitCode: 1, restart: true });
  await expect(
    page
      .getByRole('row', { name: /worker-3/ })
      .getByRole('cell')
      .nth(3),
  ).toHaveText('1');
  await expect(link).toBeFocused();
  expect((await link.boundingBox()).y).toBeCloseTo(place.y, -1);

  for (const pod of await cluster.podNames(namespace))
    if (pod.startsWith('steady-')) await cluster.delete('pods', namespace, pod, { gracePeriodSeconds: 0 });
  await cluster.delete('pytorchjobs', namespace, 'steady');
  await expect(panelOf(page).getByText('This job is gone')).toBeVisible();
  await expectAccessible(page);
});

test('a large job is kept current by deltas, by reading it again if those fail, and says when it goes', async ({ page }) => {
  const errors = watchForErrors(page);
  await addJob('large', '', 220);
  const reads = [];
  page.on('request', (request) => request.url().endsWith('/large') && reads.push(request));
  const following = page.waitForResponse(/large\/stream/);
  await open(page, 'large');
  await following;
  const restartsOf = async (name) => {
    await cluster.endPod(namespace, `large-${name}`, { exitCode: 1, restart: true });
    await expect(page.getByRole('row', { name }).getByRole('cell').nth(3)).toHaveText('1');
  };
  await restartsOf('worker-131');
  const before = reads.length;
  await restartsOf('worker-177');
  expect(reads).toHaveLength(before);
  expect(errors).toEqual([]);

  await page.route(/large\/stream/, (route) => route.abort());
  await setHidden(page, true);
  await setHidden(page, false);
  await restartsOf('worker-199');
  expect(reads.length).toBeGreaterThan(before);

  const followingAgain = page.waitForResponse(/large\/stream/);
  await page.unroute(/large\/stream/);
  await followingAgain;
  await cluster.kubectl([
    '-n',
    namespace,
    'delete',
    'pods',
    '-l',
    'training.kubeflow.org/job-name=large',
    '--force',
    '--wait=false',
  ]);
  await cluster.delete('pytorchjobs', namespace, 'large');
  await expect(
    panelOf(page)
      .getByText(/This job is gone|was deleted/)
      .first(),
  ).toBeVisible();
});

test('what a person may not read looks hidden, not empty or healthy', async ({ page }) => {
  await addJob('private', 'secret\n');
  const read = (apiGroup: string, resources: string[]) => [{ apiGroups: [apiGroup], resources, verbs: ['get', 'list', 'watch'] }];
  await cluster.grant('alice', [...read('kubeflow.org', ['pytorchjobs']), ...read('', ['pods'])], namespace);
  await cluster.grant('bob', read('kubeflow.org', ['pytorchjobs']), namespace);
  const shared = await startTrainwatch(['serve', '--kubeconfig', cluster.kubeconfig, '--auth', 'header', '--metrics-port', '0']);
  try {
    await page.setExtraHTTPHeaders({ 'kubeflow-userid': 'alice' });
    await open(page, 'private', 'tab=logs', shared.url);
    await expect(page.getByText('Logs are hidden')).toBeVisible();
    await button(page, 'Actions').click();
    await expect(menuItem(page, 'Suspend')).toHaveAccessibleDescription(/patch/);
    await page.keyboard.press('Escape');
    await page.getByRole('tab', { name: 'Events' }).click();
    await expect(page.getByText('Events are hidden')).toBeVisible();

    await page.setExtraHTTPHeaders({ 'kubeflow-userid': 'bob' });
    await open(page, 'private', '', shared.url);
    await expect(page.getByText('The pods are hidden')).toBeVisible();
    await expect(panelOf(page)).toContainText('not known to be healthy');
    await expect(panelOf(page)).not.toContainText('No findings');
    await expectAccessible(page);
  } finally {
    await shared.stop();
  }
});

test('the row shows the GPUs’ use, and the grid the one rank that is idle', async ({ page }) => {
  const { pods } = await addJob('measured', '', 3);
  for (const { metadata } of pods) cluster.logs.set({ namespace, pod: metadata.name }, 'compiling\n');
  const gpus = pods.map(({ metadata: { name: pod } }) => {
    const valueAt = () => (pod === 'measured-worker-1' ? 0 : 100);
    return { namespace, pod, metric: 'DCGM_FI_DEV_GPU_UTIL' as const, honorLabels: true, valueAt };
  });
  const prometheus = await startPrometheus(gpus);
  const measuring = await startTrainwatch(['serve', '--kubeconfig', cluster.kubeconfig, '--prometheus-url', prometheus.url]);
  try {
    await page.goto(`${measuring.url}?q=measured`);
    const row = page.locator('[data-job]');
    await expect(row).toContainText('75% in use; 1 GPU is idle');
    await expect(row).toContainText('Progress not known');
    await row.getByRole('link').click();
    const training = page.getByRole('article', { name: 'Training', exact: true });
    await expect(training).toContainText(/Progress not known.*A hang may not show.*compiling.*written \d+ (s|min) ago/);
    await training.getByRole('button', { name: 'worker-1', exact: true }).click();
    await expect(page.getByRole('option', { name: /GPUs idle/ })).toHaveAccessibleName(/^measured-worker-1:.*0% in use/);
  } finally {
    await measuring.stop();
    await prometheus.stop();
  }
});

test('GPUs that show full use at idle power are at rest', async ({ page }) => {
  const { pods } = await cluster.addPyTorchJob({ namespace, name: 'resting', gpus: 1, ageMs: 60 * 60_000 });
  const gpus = pods.flatMap(({ metadata: { name: pod } }) => [
    { namespace, pod, honorLabels: true, metric: 'DCGM_FI_DEV_GPU_UTIL' as const, valueAt: () => 100 },
    {
      namespace,
      pod,
      honorLabels: true,
      metric: 'DCGM_FI_DEV_POWER_USAGE' as const,
      valueAt: (ago: number) => (ago >= 3 ? 693 : 121),
    },
  ]);
  const prometheus = await startPrometheus(gpus);
  const measuring = await startTrainwatch(['serve', '--kubeconfig', cluster.kubeconfig, '--prometheus-url', prometheus.url]);
  try {
    await page.goto(`${measuring.url}?q=resting`);
    const row = page.locator('[data-job]');
    await expect(row).toContainText('at rest');
    await row.getByRole('link').click();
    await expect(panelOf(page)).toContainText('Not computing: 100% in use at 121 W');
  } finally {
    await measuring.stop();
    await prometheus.stop();
  }
});

test('a dump with logs shows its diagnosis, one click from the line', async ({ page }) => {
  const dump = fileURLToPath(new URL('../../lib/judge/diagnosis/runs/shm-too-small/dump', import.meta.url));
  const snapshot = await startTrainwatch(['serve', '--file', dump]);
  try {
    await page.goto(snapshot.url);
    await page.getByText('/dev/shm is too small').click();
    await page.getByRole('list', { name: 'Log lines that show it' }).getByRole('button').first().click();
    const marked = page.getByRole('log').locator('[aria-current]');
    await expect(marked).toContainText(/shm|shared memory/);
    await expect(marked).toBeInViewport();
  } finally {
    await snapshot.stop();
  }
});

test('a snapshot has no logs', async ({ page }) => {
  const file = fileURLToPath(new URL('../../lib/judge/cases/vcjob-stuck-completing/objects.json', import.meta.url));
  const snapshot = await startTrainwatch(['serve', '--file', file]);
  try {
    await page.goto(`${snapshot.url}?job=vision/jobs.batch.volcano.sh/resnet&tab=logs`);
    await expect(page.getByText('snapshot has no logs')).toBeVisible();
  } finally {
    await snapshot.stop();
  }
});
