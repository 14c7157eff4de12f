import { expect, test } from 'vitest';
import { wasteAfter } from './waste';

const pod = (uid, phase = 'Running') => ({ uid, phase, node: 'gpu-1', gpus: 8 });
const verdict = ({ live = false, pods = [pod('a')], idle = [], since = 0 }) => ({
  reading: { live },
  subject: { pods },
  findings: idle.length > 0 ? [{ idle, since }] : [],
});
const first = wasteAfter(verdict({ live: true, idle: [pod('a')], since: 100 }), undefined);
const dateAfter = (...steps) => steps.reduce((waste, step) => wasteAfter(verdict(step), waste), first)?.since;

test('a later finding on the same pods keeps the first date, also after a gap once the job has ended', () => {
  const later = { idle: [pod('a')], since: 500 };
  expect([dateAfter(later), dateAfter({}, later), dateAfter({ live: true }, later)]).toEqual([100, 100, 500]);
});

test('other pods are another waste, and pods that have ended are none', () => {
  expect(dateAfter({ idle: [pod('b')], since: 500 })).toBe(500);
  expect(dateAfter({ pods: [pod('a', 'Failed')] })).toBeUndefined();
});
