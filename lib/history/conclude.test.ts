import { beforeEach, expect, test, vi } from 'vitest';
import { Viewer } from '@/lib/access/viewer';
import { digestInSlices } from '@/lib/judge/diagnosis/log/digest';
import { scene } from '@/lib/judge/scene.fixture';
import { traceback } from '@/lib/sandbox/stand-ins/training-log';
import { History } from './history';
import { JobNotes } from './job-notes';
import { newWriter } from './record-writer.fixture';
import { SCOPE } from './record.fixture';
import { logsOf, recorded } from './tails';

vi.mock('@/lib/judge/diagnosis/log/digest', { spy: true });
beforeEach(() => void digestInSlices.mockClear());

const one = scene('pytorchjob-healthy-running').end('', 1).says('Failed');
const verdict = one.verdict();
const { job, pods } = verdict.subject;
const owner = new Viewer({ isInstalled: () => true });

const logOf = (pod, error) =>
  recorded(
    logsOf(pod)[0],
    traceback(`ValueError: ${error} in ${pod.name}`)
      .map((line) => `${one.ago(301)} ${line}\n`)
      .join(''),
    one.now,
  );

test('however often a record is written and opened, each log is digested once', async () => {
  let now = one.now;
  const writer = newWriter(() => (now += 1000));
  const history = new History({ folder: writer.folder }, SCOPE);
  const notes = new JobNotes(verdict);
  for (const pod of pods) {
    notes.logs = [logOf(pod, 'no labels')];
    await writer.save(notes);
    expect((await history.open(owner, job.uid)).job.diagnosis.message).toContain('no labels');
  }
  expect(digestInSlices).toHaveBeenCalledTimes(pods.length);
});

function notesWithLiveDiagnosis(error, more) {
  const notes = new JobNotes(verdict);
  notes.diagnosis = { ...verdict.diagnosis, cause: 'program-error', fromLogs: true, message: 'From the fleet.', ...more };
  notes.tails = pods.map((pod) => ({ pod }));
  notes.logs = pods.map((pod) => logOf(pod, error));
  return notes;
}

test('logs that the live fleet has digested are digested neither to write a record nor to open it', async () => {
  const writer = newWriter(() => one.now);
  await writer.save(notesWithLiveDiagnosis('no samples'));
  const past = await new History({ folder: writer.folder }, SCOPE).open(owner, job.uid);
  expect([past.job.diagnosis.message, past.job.logs.length]).toEqual(['From the fleet.', pods.length]);
  expect(digestInSlices).not.toHaveBeenCalled();
});

test.each([
  ['a server sees', (writer, notes) => writer.save(Object.assign(notes, { goneAt: one.now }))],
  [
    'no server sees',
    (writer, notes) => writer.save(notes).then(() => writer.markGone(writer.folder.entries.get(job.uid).fileName)),
  ],
])('after a deletion that %s, no log is still to be read', async (_, deleteJob) => {
  const writer = newWriter(() => one.now);
  await deleteJob(writer, notesWithLiveDiagnosis('no weights', { logsPending: true }));
  const { diagnosis } = writer.folder.entries.get(job.uid).head.job;
  expect([diagnosis.logsPending, diagnosis.message]).toEqual([undefined, expect.stringContaining('no weights')]);
});

test('a pod that the first logs blame is cleared once all are read', async () => {
  const writer = newWriter(() => one.now);
  const notes = notesWithLiveDiagnosis('no memory', { logsPending: true });
  Object.assign(notes, { tails: [], logs: notes.logs.slice(-1) });
  const early = (await writer.save(notes)).evidence.diagnosis;
  expect(early).toMatchObject({ logsPending: true, certainty: 'possible', pod: expect.any(String) });
  const settled = await writer.save(notesWithLiveDiagnosis('no memory', { pod: undefined, evidence: early.evidence }));
  expect([settled.evidence.diagnosis.pod, settled.evidence.diagnosis.logsPending]).toEqual([undefined, undefined]);
});
