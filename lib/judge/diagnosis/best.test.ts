import { expect, test } from 'vitest';
import { bestDiagnosis, withRecorded } from './best';

const ofAll = { cause: 'program-error', evidence: [{}], fromLogs: true };
const ofTheFirstLog = { ...ofAll, pod: 'worker-3', logsPending: true };

test('what the first log showed gives way to what all showed, and not to no log', () => {
  expect(bestDiagnosis(ofTheFirstLog, ofAll)).toBe(ofAll);
  expect(bestDiagnosis({ cause: 'unknown', evidence: [] }, ofTheFirstLog)).toBe(ofTheFirstLog);
});

test("a record's diagnosis does not hide that logs are still to be read", () => {
  const reading = { live: false, model: {}, context: { signals: { recorded: { value: { diagnosis: ofAll } } } } };
  expect(withRecorded(ofTheFirstLog, reading)).toEqual({ ...ofAll, logsPending: true });
  expect(withRecorded(undefined, reading)).toBe(ofAll);
});
