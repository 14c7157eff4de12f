import { expect, test } from 'vitest';
import { Clock, MINUTE } from '@/lib/model/time';
import { gpuUseOf, gpuWorkOf, oddPodOf } from './gpu-use';

const NOW = 100_000 * MINUTE;
const H100 = 'NVIDIA H100 80GB HBM3';
const HISTORIES = [
  [0.5, 40],
  [2, 180],
  [15, 1440],
];

/** `valueAt` takes minutes ago. There is a sample every 30 s. */
function measureOf(valueAt, gpus) {
  const peakIn = (ago, minutes) => Math.max(...Array.from({ length: 2 * minutes }, (_, place) => valueAt(ago + place / 2)));
  const history = HISTORIES.map(([minutes, length]) => ({
    stepMs: minutes * MINUTE,
    endsAt: NOW - (NOW % (minutes * MINUTE)),
    values: Array.from({ length: length / minutes }, (_, back) =>
      peakIn(((NOW / MINUTE) % minutes) + back * minutes, minutes),
    ).reverse(),
  }));
  return { now: Array(gpus).fill(valueAt(0)), sampledAt: NOW, history };
}

function readingOf(...outlines) {
  const pods = outlines.map(({ age = 2000, runsFor = age }, place) => ({
    name: `pod-${place}`,
    gpus: 2,
    phase: 'Running',
    conditions: [],
    startedAt: NOW - age * MINUTE,
    containers: [{ startedAt: NOW - runsFor * MINUTE }],
  }));
  const value = new Map(
    outlines.flatMap(({ use = 1, model = H100, power, sms, sampled = 2, sampledAgo = 0 }, place) => {
      const measures = { power: power && measureOf(power, sampled), smActivity: sms && measureOf(sms, sampled) };
      return use === null
        ? []
        : [[`pod-${place}`, { now: [use, use], sampledAt: NOW - sampledAgo * MINUTE, model, ...measures }]];
    }),
  );
  const gpuUse = { value, checkedAt: NOW, freshUntil: NOW + MINUTE };
  return { subject: { pods }, context: { clock: new Clock(NOW), signals: { gpuUse } } };
}

const workOf = (...outlines) => gpuWorkOf(readingOf(...outlines));
const falls =
  (from, to, minutesAgo = 5) =>
  (ago) =>
    ago >= minutesAgo ? from : to;
const during = (from, to, value, otherwise) => (ago) => (ago < from && ago >= to ? value : otherwise(ago));
const HANGS = falls(693, 121);

test('full use at idle power is a rest, from the last pod to stop', () => {
  const outlines = [{ power: falls(693, 121, 6) }, { power: falls(650, 130), use: 0 }];
  expect(workOf(...outlines)).toEqual({
    state: 'resting',
    since: NOW - 5 * MINUTE,
    checkedAt: NOW,
    waitsInCollective: true,
    evidence:
      'The power of its GPUs fell from 650 W to 130 W or less, with high use on 2 of 4 GPUs, as when ranks wait in a collective.',
  });
  expect(gpuUseOf(readingOf(...outlines))).toMatchObject({ watts: 126, restingSince: expect.any(String), oddPod: 'pod-1' });
  expect(workOf({ power: HANGS, use: 0 })).toMatchObject({ waitsInCollective: false });
});

test.each([
  [H100, 500, 152],
  ['NVIDIA H100 PCIe', 330, 72],
  ['NVIDIA A100-SXM4-80GB', 332, 97],
  ['Tesla V100-SXM2-32GB', 250, 76],
  ['Tesla T4', 66, 30],
  ['NVIDIA L4', 72, 35],
  ['NVIDIA B200', 900, 187],
])('%s works at %d W and rests at %d W', (model, working, resting) => {
  expect(workOf({ model, power: () => working }).state).toBe('working');
  expect(workOf({ model, power: falls(working, resting) }).state).toBe('resting');
  expect(workOf({ model, power: () => resting })).toBeUndefined();
});

test.each([1, 39, 41, 170, 200, 1300])('a hang of %d minutes is dated to within a tenth, and never too early', (minutes) => {
  const restedFor = (NOW - workOf({ power: falls(693, 121, minutes) }).since) / MINUTE;
  expect(restedFor).toBeLessThanOrEqual(minutes);
  expect(restedFor).toBeGreaterThanOrEqual(0.9 * minutes);
});

test('SM activity shows what power cannot', () => {
  expect(workOf({ power: falls(200, 121), sms: falls(0.3, 0.02) }).evidence).toMatch(/SM activity.* from 30% to 2%/);
  expect(workOf({ sms: () => 0.95 }).state).toBe('working');
  expect(workOf({ power: HANGS, sms: () => 0.5 }).state).toBe('working');
  expect(workOf({ power: HANGS, sms: falls(0.95, 0.24) }).state).toBe('resting');
});

test.each([
  ['a gap in the samples', NaN],
  ['a moment of work', 600],
])('a rest begins anew after %s', (_, value) => {
  expect(workOf({ power: during(20.5, 20, value, falls(693, 121, 25)) }).since).toBe(NOW - 20 * MINUTE);
});

test('a slow start is no earlier rest', () => {
  expect(workOf({ age: 35, power: during(34, 10, 121, HANGS) }).state).toBe('resting');
});

test.each([
  ['high use alone', {}],
  ['one low sample', { power: falls(693, 121, 0.5) }],
  ['a spike at start-up', { age: 30, power: during(28, 26, 693, () => 121) }],
  ['a spike hours ago', { power: during(296, 294, 693, () => 121) }],
  ["an earlier pod's level", { age: 5, power: HANGS }],
  ["an earlier container's level", { runsFor: 5, power: HANGS }],
  ['lighter work', { power: falls(693, 230) }],
  ['kernels that start and end', { power: HANGS, use: 0.4 }],
  ['a rest like one that it came back from', { power: during(24, 20, 121, HANGS) }],
  ['a GPU with no samples', { power: HANGS, sampled: 1 }],
  ['a pod with no power', { power: HANGS }, {}],
  ['a pod with no samples', { power: HANGS }, { use: null }],
  ['one pod at work', { power: HANGS }, { power: () => 693 }],
  ['the last samples of an exporter that has gone', { power: HANGS, sampledAgo: 4 }],
])('nothing follows from %s', (_, ...outlines) => {
  expect(workOf(...outlines)).toBeUndefined();
});

test('an idle pod is the odd one only if all others may be waiting for it', () => {
  const [idle, waits] = [{ use: 0 }, { power: HANGS }];
  expect(oddPodOf(readingOf(waits, idle, waits)).name).toBe('pod-1');
  expect(oddPodOf(readingOf(waits, idle, { power: () => 693 }))).toBeUndefined();
  expect(oddPodOf(readingOf(waits, idle, { use: null }))).toBeUndefined();
});
