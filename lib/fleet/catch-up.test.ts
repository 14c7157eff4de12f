import { expect, test } from 'vitest';
import { CatchUp } from './catch-up';
import { STILL_JUDGING } from './fleet';

const LIVE = { state: 'live', notes: [] };
const LOST = { state: 'stale', since: '2026-03-01T03:00:00Z', problem: 'No answer.', notes: [] };
const BUSY = { ...LIVE, ...STILL_JUDGING, since: '2026-03-01T04:00:00Z' };

test('a judge that is busy makes no gap, so people are still told of faults when a watch has news', () => {
  const catchUp = new CatchUp();
  catchUp.review(BUSY);
  catchUp.isUnderWay = true;
  expect([catchUp.review(BUSY), catchUp.isAfterGap, catchUp.review(LIVE)]).toEqual([undefined, false, undefined]);
});

test('after a gap, the rows are as old as the gap until all is judged, however long that takes', () => {
  const catchUp = new CatchUp();
  catchUp.review(LOST);
  catchUp.isUnderWay = true;
  for (const sync of [LIVE, BUSY, LIVE]) expect(catchUp.review(sync)).toEqual({ ...BUSY, since: LOST.since });
  expect(catchUp.isAfterGap).toBe(true);
  catchUp.isUnderWay = false;
  expect(catchUp.review(LIVE)).toBeUndefined();
  catchUp.isUnderWay = true;
  expect(catchUp.isAfterGap).toBe(false);
});
