import { expect, test } from 'vitest';
import { scene } from '@/lib/judge/scene.fixture';
import { newKeeper } from './keeper.fixture';
import { Run } from './run';

const one = scene('pytorchjob-healthy-running');
const DELETION = { action: 'delete', user: 'alice', outcome: 'done', at: one.ago(0), message: 'Done.' };

test('an action that ends after the job has gone leaves it deleted, and needs the right to see Events', async () => {
  const keeper = newKeeper(() => one.now);
  await keeper.save(Object.assign(new Run(one.verdict()), { goneAt: one.now }));
  await keeper.noteAction(one.verdict(), DELETION);
  const [{ fileName }] = keeper.archive.entries.values();
  expect(await keeper.archive.read(fileName)).toMatchObject({
    trainwatch: { goneAt: expect.any(String), restsOn: expect.arrayContaining(['events']) },
    evidence: { actions: [DELETION] },
  });
});

test('a record that cannot be read at the moment is not replaced', async () => {
  const keeper = newKeeper(() => one.now);
  keeper.archive.folder.read = () => Promise.reject(Object.assign(new Error('too many open files'), { code: 'EMFILE' }));
  await expect(keeper.save(new Run(one.verdict()))).rejects.toMatchObject({ code: 'not-saved' });
  expect(keeper.archive.entries.size).toBe(0);
});
