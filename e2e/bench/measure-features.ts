// Times each feature through each interface, on a small and a large input.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Browser, chromium } from '@playwright/test';
import { messageOf } from '../../lib/util/errors';
import { connectAssistant } from '../support/assistant';
import { launchOptions } from '../support/browser';
import type { BenchCluster } from './cluster';
import { BIN, type Output, run, runTrainwatch } from './command';
import { type Feature, featuresOf, GIANT_MASTER, LAST_LOG_LINE } from './features';
import { startKubelet } from './kubelet';
import type { Options } from './options';
import { kubectlEnvironment } from './peers';
import { untilQuiet } from './quiet';
import { recordsOfAWeek, withRecords } from './records';
import { figure, median, repeat, type Result, say, secondsOf } from './report';
import { withServer } from './server';
import { BLANKS, PODS_PER_JOB } from './specimens';

const INTERFACES = ['page', 'API', 'command', 'MCP'] as const;
/** What a person waits for in front of a running server. */
const LIMIT_SECONDS = 1;
/** A run that takes longer than this is not repeated. */
const ENOUGH_SECONDS = 3;
/** The server reads logs all the while, so the machine may never be quiet. */
const QUIET_WITHIN_MS = 750;
const PAGE_PATIENCE_MS = 20_000;

type Way = (typeof INTERFACES)[number] | 'peer';
/** NaN where the answer was wrong, or did not come. */
type Timed = { feature: Feature; seconds: Partial<Record<Way, number>> };
type Timer = (feature: Feature) => (() => Promise<number>) | undefined;

async function secondsToAnswer({ answer }: Feature, ask: () => Promise<string>): Promise<number> {
  let text = '';
  const seconds = await secondsOf(async () => (text = await ask()));
  // A fast wrong answer is no result.
  if (!answer.test(text)) throw new Error(`The answer lacks ${answer}: ${text.slice(0, 500)}`);
  return seconds;
}

/** In a new tab with an empty cache, until the answer is painted. */
async function secondsOnPage(browser: Browser, url: string, feature: Feature): Promise<number> {
  const { from, then, within = '', answer = feature.answer } = feature.page ?? {};
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  page.setDefaultTimeout(PAGE_PATIENCE_MS);
  try {
    if (from !== undefined)
      await page.goto(`${url}?${from}`).then(() =>
        page
          .getByText(/stuck-\d{5}/)
          .first()
          .waitFor(),
      );
    await untilQuiet(QUIET_WITHIN_MS);
    return await secondsOf(async () => {
      if (then === undefined) await page.goto(url, { waitUntil: 'commit' });
      else if (typeof then === 'function') await then(page);
      else
        await page.evaluate(
          (query) => (history.pushState(history.state, '', `?${query}`), dispatchEvent(new Event('popstate'))),
          then,
        );
      await page.waitForFunction(
        ({ selector, pattern }) => new RegExp(pattern).test(document.querySelector(selector)?.textContent ?? ''),
        { selector: within, pattern: answer.source },
      );
      await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve))));
    });
  } finally {
    await page.close();
  }
}

async function timeAll(features: Feature[], timers: Record<Way, Timer>, repeats: number): Promise<Timed[]> {
  const timed: Timed[] = [];
  const peers = new Map<string, number | undefined>();
  for (const feature of features) {
    const peer = JSON.stringify(feature.peer);
    const seconds: Timed['seconds'] = { peer: peers.get(peer) };
    for (const way of [...INTERFACES, 'peer'] as const) {
      const timer = timers[way](feature);
      if (!timer || seconds[way] !== undefined) continue;
      if (way !== 'page') await untilQuiet(QUIET_WITHIN_MS);
      seconds[way] = await repeat(repeats, timer, (last) => last > ENOUGH_SECONDS).then(median, (error: unknown) => {
        say(`${feature.name}, ${way}: ${messageOf(error)}`);
        return NaN;
      });
    }
    peers.set(peer, seconds.peer);
    const told = Object.entries(seconds).map(([way, value]) => `${way} ${figure(value, 's')}`);
    say(`${feature.name}, ${feature.size.join(' ')}: ${told.join(', ')}`);
    timed.push({ feature, seconds });
  }
  return timed;
}

async function writeDump({ plane: { admin, folder } }: BenchCluster): Promise<string> {
  const pods = (await admin.list('pods')).map((pod) => ({ ...pod, apiVersion: 'v1', kind: 'Pod' }));
  const items = [...(await admin.list('pytorchjobs.kubeflow.org')), ...pods];
  const path = join(folder, 'dump.json');
  writeFileSync(path, JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
  return path;
}

/** The other inputs grow with the fleet: at 2,000 jobs, a job of 1,000 pods, a log of 10,000 lines and 20,000 records. */
async function timesOn(fleet: BenchCluster, browser: Browser, kubectl: string, repeats: number): Promise<Timed[]> {
  const { jobs, kubeconfig } = fleet;
  const isLarge = jobs >= 1000;
  const sizes = isLarge
    ? { jobs, giantPods: Math.round(jobs / 2), logLines: 10_000, records: jobs * 10 }
    : { jobs, giantPods: PODS_PER_JOB, logLines: 100, records: jobs };
  const dump = await writeDump(fleet);
  const kubelet = await startKubelet(fleet);
  const lines = Array.from({ length: sizes.logLines }, (_, step) => ({
    at: Date.now() - (sizes.logLines - step) * 100,
    text: step < sizes.logLines - 1 ? `INFO step ${step}/9000000 loss=1.234 lr=3.0e-04\n` : `${LAST_LOG_LINE}\n`,
  }));
  kubelet.logs.set({ namespace: BLANKS.namespace, pod: GIANT_MASTER }, lines);

  const measure = async (url: string, history: string): Promise<Timed[]> => {
    // The server reads the records in the background, which the measure `history` times.
    await (await fetch(`${url}api/history`)).arrayBuffer();
    const assistant = await connectAssistant(['--kubeconfig', kubeconfig, '--history', history], {
      command: [process.execPath, BIN],
    });
    const asking = <T>(question: (feature: Feature) => T | undefined, ask: (question: T) => Promise<string>): Timer => {
      return (feature) => {
        const own = question(feature);
        return own === undefined ? undefined : () => secondsToAnswer(feature, () => ask(own));
      };
    };
    const whole = ({ stdout, stderr }: Output): string => stdout + stderr;
    const timers: Record<Way, Timer> = {
      page: (feature) => feature.page && (() => secondsOnPage(browser, url, feature)),
      API: asking(
        ({ api }) => api,
        async (path) => (await fetch(url + path)).text(),
      ),
      command: asking(
        ({ command }) => command,
        (args) => runTrainwatch([...args, '--kubeconfig', kubeconfig]).then(whole),
      ),
      MCP: asking(
        ({ mcp }) => mcp,
        async ([tool, input]) => (await assistant.call(tool, input)).text,
      ),
      peer:
        ({ peer }) =>
        () =>
          secondsOf(async () => {
            const { stderr } = await ('kubectl' in peer
              ? run(kubectl, peer.kubectl, kubectlEnvironment(fleet))
              : run(process.execPath, ['-e', peer.script, peer.on]));
            if (/error/i.test(stderr)) throw new Error(stderr);
          }),
    };
    const features = featuresOf({ ...sizes, history, dump, namespaceOf: (index) => fleet.namespaceOf(index) });
    return timeAll(features, timers, repeats).finally(() => assistant.close());
  };

  try {
    await fleet.addGiant(sizes.giantPods);
    return await withRecords(
      await recordsOfAWeek(fleet),
      (args, history) => withServer(fleet, ({ url }) => measure(url, history), { args, extraJobs: 1 }),
      sizes.records,
    );
  } finally {
    await Promise.all([kubelet.stop(), fleet.removeGiant()]);
  }
}

function rowOf(small: Timed, large: Timed): Result {
  const { name, size, peer } = large.feature;
  const both = (way: Way): string =>
    [small, large].map(({ seconds }) => (seconds[way] ? figure(Number(seconds[way].toPrecision(2))) : 'failed')).join('→');
  const ways = INTERFACES.filter((way) => large.seconds[way] !== undefined);
  const limitOf = (way: Way): number => (way === 'page' || way === 'API' ? LIMIT_SECONDS : Infinity);
  return {
    measure: `${name}, ${figure(small.feature.size[0])}→${figure(...size)}`,
    ours: `${ways.map((way) => `${way} ${both(way)}`).join(', ')} s`,
    against: `${'kubectl' in peer ? 'kubectl' : 'only parsing'}: ${both('peer')} s`,
    result: '',
    target: ways.includes('page') ? `page, API ≤ ${LIMIT_SECONDS} s` : '',
    met: ways.every((way) => [small, large].every(({ seconds }) => (seconds[way] ?? NaN) <= limitOf(way))),
    isHeadline: true,
  };
}

export async function measureFeatures(
  small: BenchCluster,
  large: BenchCluster,
  kubectl: string,
  { repeats }: Options,
): Promise<Result[]> {
  const browser = await chromium.launch(launchOptions());
  try {
    const few = await timesOn(small, browser, kubectl, repeats);
    const many = await timesOn(large, browser, kubectl, repeats);
    return many.map((timed, index) => rowOf(few[index] ?? timed, timed));
  } finally {
    await browser.close();
  }
}
