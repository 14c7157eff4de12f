import { expect, test } from 'vitest';
import { PeakHistory } from './peak-history';
import { keyOf, queriesFor } from './queries';

const metric = { of_namespace: 'ml', of_pod: 'train-0', measure: 'power' };
const KEY = keyOf(metric);

/** Four spans of 30 s. A span's value is its end, in seconds. */
function historyOn() {
  const site = { history: new PeakHistory(queriesFor(), 30_000, 120_000), asked: [], fails: false, lastsUntil: Infinity };
  const ask = async (_, { start, end, step }) => {
    site.asked.push([start, end]);
    if (site.fails) throw new Error('it answered 503');
    const times = Array.from({ length: (end - start) / step + 1 }, (_, place) => start + place * step);
    const values = times.filter((time) => time <= site.lastsUntil).map((time) => [time, String(time)]);
    return [{ metric, values }];
  };
  site.at = (seconds) => site.history.update(ask, seconds * 1000).then(() => site.history.get(KEY)?.values);
  return site;
}

test('asks for the past once, and then for what is new', async () => {
  const site = historyOn();
  expect(await site.at(601)).toEqual([510, 540, 570, 600]);
  await site.at(629);
  expect(await site.at(631)).toEqual([540, 570, 600, 630]);
  expect(site.asked).toEqual([
    [510, 600],
    [600, 630],
  ]);
});

test('gives nothing after a failure, and fills the gap later', async () => {
  const site = historyOn();
  await site.at(600);
  site.fails = true;
  expect(await site.at(630)).toBeUndefined();
  expect(site.history.problem).toBe('it answered 503');
  site.fails = false;
  expect(await site.at(660)).toEqual([570, 600, 630, 660]);
});

test('forgets a pod that has gone', async () => {
  const site = Object.assign(historyOn(), { lastsUntil: 600 });
  await site.at(600);
  expect(await site.at(660)).toEqual([570, 600, NaN, NaN]);
  expect(await site.at(720)).toBeUndefined();
});
