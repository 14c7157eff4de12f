import { expect, test } from 'vitest';
import { scene } from '@/lib/judge/scene.fixture';
import { newWriter } from './record-writer.fixture';
import { JobNotes } from './job-notes';

const one = scene('pytorchjob-healthy-running');
const DELETION = { action: 'delete', user: 'alice', outcome: 'done', at: one.ago(0), message: 'Done.' };

test('an action that ends after the job has gone leaves it deleted, and needs the right to see Events', async () => {
  const writer = newWriter(() => one.now);
  await writer.save(Object.assign(new JobNotes(one.verdict()), { goneAt: one.now }));
  await writer.noteAction(one.verdict(), DELETION);
  const [{ fileName }] = writer.folder.entries.values();
  expect(await writer.folder.read(fileName)).toMatchObject({
    trainwatch: { goneAt: expect.any(String), restsOn: expect.arrayContaining(['events']) },
    evidence: { actions: [DELETION] },
  });
});

test('a record that cannot be read at the moment is not replaced', async () => {
  const writer = newWriter(() => one.now);
  writer.folder.files.read = () => Promise.reject(Object.assign(new Error('too many open files'), { code: 'EMFILE' }));
  await expect(writer.save(new JobNotes(one.verdict()))).rejects.toMatchObject({ code: 'not-saved' });
  expect(writer.folder.entries.size).toBe(0);
});
