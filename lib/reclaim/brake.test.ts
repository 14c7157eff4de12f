import { expect, test } from 'vitest';
import { scene } from '../jobs/scene.fixture';
import { Brake, HOUR } from './brake';

const live = () => scene('pytorchjob-healthy-running');
const finished = () => live().end('master').says('Succeeded');
const withNewWorker = (one) => one.with(() => (one.all('Pod', 'worker')[0].metadata.uid = 'new')).verdict();

test('the hourly limit counts its own runs and those of other replicas, each job once', () => {
  const brake = new Brake(2);
  const verdict = finished().verdict();
  const { uid } = verdict.subject.job;
  brake.noteRun(verdict, 0);
  expect(brake.hasRoomFor('next', [uid], 1)).toBe(true);
  expect(brake.hasRoomFor('next', ['other'], 1)).toBe(false);
  expect(brake.hasRoomFor(uid, ['other'], 1)).toBe(true);
  expect(brake.hasRoomFor('next', ['other'], HOUR)).toBe(true);
});

test('it stops after three failures in a row, and stays stopped', () => {
  const brake = new Brake(20);
  for (const isDone of [false, false, true, false, false]) brake.noteResult(isDone);
  expect(brake.stoppedBecause).toBeUndefined();
  for (const isDone of [false, true]) brake.noteResult(isDone);
  expect(brake.stoppedBecause).toBe('3 runs in a row did not succeed');
});

test('it stops when a finished job gets a new pod, but not when the job runs again', () => {
  const brake = new Brake(20);
  brake.noteRun(finished().verdict(), 0);
  brake.notePods(finished().verdict());
  brake.notePods(withNewWorker(live()));
  expect(brake.stoppedBecause).toBeUndefined();
  brake.noteRun(finished().verdict(), 0);
  brake.notePods(withNewWorker(finished()));
  expect(brake.stoppedBecause).toBe('pods were recreated after it deleted them');
});
