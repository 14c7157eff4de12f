import { expect, test } from 'vitest';
import { bestDiagnosis, withRecorded } from './best';

const ofAll = { cause: 'program-error', evidence: [{}], fromLogs: true };
const ofTheFirstLog = { ...ofAll, pod: 'worker-3', logsPending: true };

test('what the first log showed gives way to what all showed, and not to no log', () => {
  expect(bestDiagnosis(ofTheFirstLog, ofAll)).toBe(ofAll);
  expect(bestDiagnosis({ cause: 'unknown', evidence: [] }, ofTheFirstLog)).toBe(ofTheFirstLog);
});

test("a record's diagnosis hides neither a cause that a log shows, nor that logs are still to be read", () => {
  const having = (diagnosis) => ({ live: false, model: {}, context: { signals: { recorded: { value: { diagnosis } } } } });
  const unknown = { ...ofAll, cause: 'unknown' };
  expect(withRecorded(ofTheFirstLog, having(unknown))).toBe(ofTheFirstLog);
  expect(withRecorded({ ...unknown, logsPending: true }, having(ofAll))).toEqual({
    ...ofAll,
    logsPending: true,
    certainty: 'possible',
  });
  expect(withRecorded(undefined, having(ofAll))).toBe(ofAll);
});
