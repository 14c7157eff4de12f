// How soon both samplers together show a hang, at every phase of their clocks. The queries are tested in e2e/cluster/gpu-work.test.ts.
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Run, START } from '@/lib/judge/diagnosis/run.fixture';
import { prometheusAt } from '@/lib/sources/prometheus/client';
import { queriesFor } from '@/lib/sources/prometheus/queries';
import { GpuSampler } from './gpu-sampler';
import { named, sampled } from './sampler.fixture';

vi.mock('@/lib/sources/prometheus/client');

beforeEach(() => vi.useFakeTimers({ now: START }));
afterEach(() => vi.useRealTimers());

const { presentValues, sampleTimes } = queriesFor();
const INTERVAL = 30;
const jobOf = (pod) => Number(pod.match(/\d+/)[0]);

/** Each job stops at `stopsAt`. Its exporter is scraped at `scrapePhase`, when its values are `age` seconds old. */
function fleetOf(jobs, { size = 2, pausedWatts = 121, requestsPerSecond }) {
  const objects = jobs.flatMap((_, place) => named(new Run({ size }), `j${place}`));
  const pods = objects.filter(({ kind }) => kind === 'Pod').map(({ metadata }) => metadata.name);
  const print = (pod, second) =>
    pod.endsWith('master-0') && second <= jobs[jobOf(pod)].stopsAt ? `step ${second}/90000 loss=2\n` : '';
  const site = Object.assign(sampled(objects, print, { requestsPerSecond }), { queries: 0 });

  const scrapeBefore = (pod, time) => time - ((time - jobs[jobOf(pod)].scrapePhase) % INTERVAL);
  const wattsAt = (pod, time) => {
    const { stopsAt, age } = jobs[jobOf(pod)];
    return scrapeBefore(pod, time) - age <= START / 1000 + stopsAt ? 693 : pausedWatts;
  };
  const series = (measure, of) => pods.map((pod) => ({ metric: { of_namespace: 'ml', of_pod: pod, measure }, ...of(pod) }));
  prometheusAt.mockReturnValue(async (query, range) => {
    site.queries += 1;
    const now = Math.floor(Date.now() / 1000);
    const present = (measure, valueOf) => series(measure, (pod) => ({ value: [now, valueOf(pod)] }));
    if (query === presentValues) return [...present('use', () => 1), ...present('power', (pod) => wattsAt(pod, now))];
    if (query === sampleTimes) return ['use', 'power'].flatMap((measure) => present(measure, (pod) => scrapeBefore(pod, now)));
    if (!range) return [];
    const { start, end, step } = range;
    const times = Array.from({ length: (end - start) / step + 1 }, (_, place) => start + place * step);
    // The power only falls, so a span's first scrape is its highest.
    return series('power', (pod) => ({ values: times.map((time) => [time, wattsAt(pod, time - step + INTERVAL)]) }));
  });
  new GpuSampler(site.board, { url: 'http://prometheus.invalid' }).follow(() => {});
  return site;
}

/** For each job, the seconds from its last step to its stall. */
async function delaysOf(jobs, options) {
  const site = fleetOf(jobs, options);
  const delays = jobs.map(() => Infinity);
  for (let second = 1; second <= 600; second++) {
    await site.until(second);
    for (const { summary } of site.board.rows.values()) {
      const place = jobOf(summary.name);
      if (summary.findings.some(({ code }) => code === 'training-stalled'))
        delays[place] = Math.min(delays[place], second - jobs[place].stopsAt);
    }
  }
  expect(site.queries / 10).toBeLessThan(10);
  return delays;
}

const SLOWEST = { stopsAt: 302, scrapePhase: 1, age: 29 };

test('a hang that log and GPUs agree on is shown between two and three minutes after the last step', async () => {
  const jobs = Array.from({ length: 12 }, (_, place) => 301 + 5 * place).flatMap((stopsAt) =>
    [1, 29].flatMap((scrapePhase) => [0, 29].map((age) => ({ stopsAt, scrapePhase, age }))),
  );
  const delays = await delaysOf(jobs, { requestsPerSecond: 100 });
  expect(Math.min(...delays)).toBeGreaterThanOrEqual(120);
  expect(Math.max(...delays)).toBeLessThanOrEqual(180);
}, 60_000);

test('so is that of a job with 64 logs to read, within the default budget', async () => {
  const [delay] = await delaysOf([SLOWEST], { size: 64 });
  expect(delay).toBeLessThanOrEqual(180);
});

test('a pause in which the GPUs compute is no early stall', async () => {
  expect(await delaysOf([SLOWEST], { pausedWatts: 480 })).toEqual([Infinity]);
});
