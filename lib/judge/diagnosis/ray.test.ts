// A RayJob's submitter prints the errors of all its pods, one inside the other.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { judged, traceback } from './run.fixture';

const { items } = JSON.parse(readFileSync(new URL('runs/ray-worker-died/dump/objects.json', import.meta.url), 'utf8'));
const twoWorkers = items.filter(({ metadata }) => !metadata.name.endsWith('l8p48'));

/** The error comes out of a task in the worker 6rhdl. */
async function diagnosisOf(error) {
  const text = traceback(`ray.exceptions.RayTaskError(Error): ray::Trainer.fit() (pid=5, ip=10.82.26.64, actor_id=b9)\n${error}`);
  const log = `${text.replace(/^/gm, '2026-12-25T14:10:38Z ')}\n`;
  return (await judged(twoWorkers, { 'fraud-gbdt-svvzj': log }, Date.parse('2026-12-25T14:14:00Z'))).diagnosis;
}

const died = (ip) =>
  `ray.exceptions.ActorDiedError: The actor died unexpectedly before finishing this task.\n\tip: ${ip}\nThe actor is dead because its node has died.`;

test('blames the pod that Ray marked dead, and neither its node nor the task that called it', async () => {
  const { message, blamesNode } = await diagnosisOf(died('10.82.29.84'));
  expect(message).toBe('gpu-worker-9mwtn stopped sending heartbeats, and Ray marked it dead.');
  expect(blamesNode).toBeUndefined();
});

test('does not blame the submitter for an address that no pod has any more', async () => {
  expect(await diagnosisOf(died('10.9.9.9'))).toMatchObject({ cause: 'evicted', pod: undefined });
});

test('does not blame the other worker when Ray raises the timeout of one', async () => {
  const error = 'torch.distributed.DistStoreError: Timed out after 1801 seconds waiting for clients. 1/3 clients joined.';
  expect(await diagnosisOf(error)).toMatchObject({ cause: 'rendezvous', pod: undefined });
});
