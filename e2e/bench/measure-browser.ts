import { setTimeout as sleep } from 'node:timers/promises';
import { type Browser, chromium, type Page } from '@playwright/test';
import { launchOptions } from '../support/browser';
import { Churn } from './churn';
import type { BenchCluster } from './cluster';
import type { Options } from './options';
import { untilQuiet } from './quiet';
import { figure, headline, limitRow, median, ratioRow, repeat, type Result, say } from './report';
import { withServer } from './server';

declare global {
  interface Window {
    bench: { worstShownAt?: number; longTasks: number[]; hasScrolled?: boolean };
  }
}

const HEAP_SAMPLES = 20;
const FILTERS = ['train-001', 'team-07', 'stuck'];

/** Runs in the page, before its own scripts. */
function observe(): void {
  window.bench = { longTasks: [] };
  const tasks = new PerformanceObserver((list) =>
    window.bench.longTasks.push(...list.getEntries().map(({ duration }) => duration)),
  );
  tasks.observe({ type: 'longtask' });
  addEventListener('scroll', () => (window.bench.hasScrolled = true), { capture: true, passive: true });
  const look = (): void => {
    // A timer set during a frame fires once that frame is painted.
    if (/stuck-\d{5}/.test(document.body?.innerText ?? '')) setTimeout(() => (window.bench.worstShownAt = performance.now()));
    else requestAnimationFrame(look);
  };
  requestAnimationFrame(look);
}

/** With an empty cache. */
async function openPage(browser: Browser, url: string): Promise<{ page: Page; ms: number }> {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  await page.addInitScript(observe);
  // Starting the tab's process is the browser's cost, not the page's.
  await untilQuiet();
  await page.goto(url, { waitUntil: 'commit' });
  const shownAt = await page.waitForFunction(() => window.bench.worstShownAt, undefined, { polling: 500, timeout: 60_000 });
  return { page, ms: (await shownAt.jsonValue()) ?? NaN };
}

async function withBrowser<T>(fleet: BenchCluster, work: (browser: Browser, url: string) => Promise<T>): Promise<T> {
  const browser = await chromium.launch(launchOptions());
  return withServer(fleet, ({ url }) => work(browser, url)).finally(() => browser.close());
}

export function measurePage(fleet: BenchCluster, kubectlSeconds: number, { repeats }: Options): Promise<Result[]> {
  return withBrowser(fleet, async (browser, url) => {
    const times = await repeat(repeats, async () => {
      const { page, ms } = await openPage(browser, url);
      await page.close();
      return ms;
    });
    say(`the page opened in ${times.map((ms) => figure(ms, 'ms')).join(', ')}`);
    return [
      ratioRow('Opening the page, to the worst jobs on screen', 's', median(times) / 1000, ['kubectl', kubectlSeconds], 1 / 15),
    ];
  });
}

export function measureBrowser(fleet: BenchCluster, { rate, heapSeconds }: Options): Promise<Result[]> {
  return withBrowser(fleet, async (browser, url) => {
    const { page } = await openPage(browser, url);
    const devTools = await page.context().newCDPSession(page);
    const takeLongTasks = (): Promise<number[]> => page.evaluate(() => window.bench.longTasks.splice(0));
    const churn = new Churn(fleet, rate);
    const started = performance.now();
    const longTasks: number[] = [];
    const heaps: number[] = [];
    let rounds = 0;

    while (heaps.length < 4 || performance.now() - started < heapSeconds * 1000) {
      // Neither the opening of the page nor a collection that we force is a task of scrolling and typing.
      await sleep(300);
      await takeLongTasks();
      do await scrollAndFilter(page, FILTERS[rounds++ % FILTERS.length] ?? '');
      while (performance.now() - started < ((heaps.length + 1) * heapSeconds * 1000) / HEAP_SAMPLES);
      longTasks.push(...(await takeLongTasks()));
      await devTools.send('HeapProfiler.collectGarbage');
      heaps.push((await devTools.send('Runtime.getHeapUsage')).usedSize / 2 ** 20);
    }
    await churn.stop();
    await churn.undo();
    if (!(await page.evaluate(() => window.bench.hasScrolled))) throw new Error('The wheel did not scroll the list.');

    say(`heap, MB: ${heaps.map((heap) => figure(heap)).join(' ')}`);
    say(
      `tasks over 50 ms: ${longTasks.length}; the longest: ${longTasks
        .toSorted((a, b) => b - a)
        .slice(0, 10)
        .join(' ')}`,
    );
    // The first quarter is the compiler's and the caches' warm-up.
    const quarter = Math.floor(heaps.length / 4);
    const [early, late] = [median(heaps.slice(quarter, 2 * quarter)), median(heaps.slice(-quarter))];
    const longest = limitRow(
      `Longest task, in ${rounds} rounds of scrolling and typing under churn`,
      'ms',
      Math.max(0, ...longTasks),
      100,
    );
    return [
      headline(longTasks.length > 0 ? longest : { ...longest, ours: 'under 50 ms' }),
      ratioRow(
        `The page's heap, in the last quarter of ${figure(churn.seconds, 's')}`,
        'MB',
        late,
        ['second quarter', early],
        1.1,
      ),
    ];
  });
}

async function scrollAndFilter(page: Page, filter: string): Promise<void> {
  await page.mouse.move(700, 700);
  for (const step of [...Array<number>(10).fill(600), ...Array<number>(5).fill(-1200)]) {
    await page.mouse.wheel(0, step);
    await sleep(50);
  }
  await page.keyboard.press('/');
  await page.keyboard.type(filter, { delay: 100 });
  await page.waitForURL(({ search }) => search.includes(filter));
  for (let left = filter.length; left > 0; left--) await page.keyboard.press('Backspace', { delay: 60 });
  await page.keyboard.press('Escape');
}
