import { expect, test } from 'vitest';
import { knownOf, noticeOf } from './notices';

const job = (codes = [], more = {}) => ({
  namespace: 'ml',
  name: 'a',
  state: 'Running',
  gpusWasted: 0,
  progress: { at: '2026-01-01T00:00:00Z' },
  findings: codes.map((code) => ({ code, severity: code === 'waiting-in-queue' ? 'info' : 'notice' })),
  ...more,
});
const HUNG = job(['training-stalled']);
const RECONNECT = 'reconnect';

test.each([
  ['a hang and its end', [job(), HUNG, HUNG, job()], ['Hung: Training stalled', 'Ended: Training stalled']],
  ['what was there before', [HUNG, HUNG], []],
  ['a wait in a queue', [job(), job(['waiting-in-queue']), job()], []],
  ['a hang that a restarted server finds again', [HUNG, RECONNECT, job(), HUNG], []],
  [
    'steps after a restart of the server',
    [HUNG, RECONNECT, job([], { progress: { at: '2026-01-02T00:00:00Z' } })],
    ['Ended: Training stalled'],
  ],
  ['a job that cannot be judged', [HUNG, job([], { error: 'no pods' })], []],
  ['a hang that becomes a failure', [HUNG, job([], { state: 'Failed' }), job(['ttl-overdue'], { state: 'Failed' })], ['Failed']],
  ['a success', [job(), job([], { state: 'Succeeded' })], ['Succeeded']],
])('%s', (_, [first, ...rows], told) => {
  const known = knownOf(first, 0);
  const connectedAt = rows.indexOf(RECONNECT) + 1;
  const notices = rows.flatMap((row, index) => (row === RECONNECT ? [] : (noticeOf(row, known, index + 1, connectedAt) ?? [])));
  expect(notices.map(({ title }) => title.replace('ml/a: ', ''))).toEqual(told);
});

test('a hang that a Restart ends is told once the job is resumed', () => {
  const known = knownOf(HUNG, 0);
  expect(noticeOf(job([], { state: 'Suspended', restartUnderWay: true }), known, 1, 0)).toBeUndefined();
  const resumed = job([], { state: 'Suspended', restarted: { at: '2026-01-01T01:00:00Z', steps: 'none' } });
  expect(noticeOf(resumed, known, 2, 0)).toEqual({ title: 'ml/a: Ended: Training stalled', body: 'The job was restarted.' });
});
