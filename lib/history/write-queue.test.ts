import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { scene } from '@/lib/judge/scene.fixture';
import { newWriter } from './record-writer.fixture';
import { Losses } from './losses';
import { JobNotes } from './job-notes';
import { WriteQueue } from './write-queue';

const one = scene('pytorchjob-healthy-running');
const verdict = one.verdict();
const FULL = Object.assign(new Error('no space'), { code: 'ENOSPC' });

function queueOn(writer) {
  const losses = new Losses(writer.folder.files.path, 30);
  const ignore = () => {};
  const queue = new WriteQueue({ writer, losses, log: ignore, beforeWrite: ignore, afterWrite: ignore, onLoss: ignore });
  const deleteJobs = (count, logs = []) => {
    for (let index = 0; index < count; index++) {
      const run = new JobNotes({
        ...verdict,
        subject: { ...verdict.subject, job: { ...verdict.subject.job, uid: `job-${index}` } },
      });
      run.logs = logs;
      run.end(one.now);
      queue.add(run);
    }
    queue.hurry();
  };
  const lostForNextServer = async () => {
    const next = new Losses(writer.folder.files.path, 30);
    return next.load().then(() => next.count);
  };
  return { queue, losses, deleteJobs, lostForNextServer };
}

test('1,000 records outlast a disk that is full for a while, and count as lost until they are written', async () => {
  const writer = newWriter(() => one.now);
  const { queue, losses, deleteJobs, lostForNextServer } = queueOn(writer);
  writer.folder.files.write = () => Promise.reject(FULL);
  deleteJobs(1000);
  await queue.flush();
  expect([losses.waiting, losses.count, await lostForNextServer()]).toEqual([1000, 0, 1000]);
  delete writer.folder.files.write;
  await queue.close();
  expect([losses.waiting, await lostForNextServer(), readdirSync(writer.folder.files.path).length]).toEqual([0, 0, 1000]);
});

test('what does not fit in memory is counted, and is still reported once the disk has room', async () => {
  const writer = newWriter(() => one.now);
  const { queue, losses, deleteJobs, lostForNextServer } = queueOn(writer);
  writer.folder.files.write = () => Promise.reject(FULL);
  deleteJobs(12, [{ podUid: 'other', readAt: '', text: 'x'.repeat(15 * 1024 * 1024) }]);
  await queue.flush();
  delete writer.folder.files.write;
  await queue.close();
  expect([writer.folder.entries.size, losses.count, await lostForNextServer()]).toEqual([8, 4, 4]);
  expect(losses.note).toContain('4 deleted jobs');
});

test('a record that is larger than the history is counted, and is not tried for ever', async () => {
  const { queue, losses, deleteJobs } = queueOn(newWriter(() => one.now, 1000));
  deleteJobs(2);
  await queue.close();
  expect([losses.waiting, losses.count]).toEqual([0, 2]);
});
