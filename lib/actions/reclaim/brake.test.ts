import { expect, test } from 'vitest';
import { scene } from '@/lib/judge/scene.fixture';
import { WITHDRAWN } from '../write';
import { Brake, waitsForController } from './brake';

const live = () => scene('pytorchjob-healthy-running');
const finished = () => live().end('master').says('Succeeded');
const withNewWorker = (one) => one.with(() => (one.all('Pod', 'worker')[0].metadata.uid = 'new')).verdict();

test('it stops after three failures in a row, and stays stopped', () => {
  const brake = new Brake();
  for (const isDone of [false, false, true, false, false]) brake.noteResult(isDone);
  expect(brake.stoppedBecause).toBeUndefined();
  for (const isDone of [false, true]) brake.noteResult(isDone);
  expect(brake.stoppedBecause).toBe('3 runs in a row did not succeed');
});

test('it stops when a finished job gets a new pod, but not when the job runs again', () => {
  const brake = new Brake();
  brake.noteRun(finished().verdict(), 0);
  brake.notePods(finished().verdict());
  brake.notePods(withNewWorker(live()));
  expect(brake.stoppedBecause).toBeUndefined();
  brake.noteRun(finished().verdict(), 0);
  brake.notePods(withNewWorker(finished()));
  expect(brake.stoppedBecause).toBe('pods were recreated after it deleted them');
});

test('a Complete that only waits for a controller is no failure', () => {
  const finishing = scene('job-success-policy-not-recorded').says('SuccessCriteriaMet').verdict();
  const [unconfirmed, failed] = [{ outcome: 'unconfirmed', steps: [] }, (detail) => ({ outcome: 'failed', steps: [{ detail }] })];
  expect(waitsForController('complete', unconfirmed, finishing)).toBe(true);
  expect(waitsForController('complete', failed(WITHDRAWN), live().verdict())).toBe(true);
  expect(waitsForController('complete', unconfirmed, live().verdict())).toBe(false);
  expect(waitsForController('complete', failed('It is forbidden.'), finishing)).toBe(false);
  expect(waitsForController('cleanUp', unconfirmed, finishing)).toBe(false);
});
