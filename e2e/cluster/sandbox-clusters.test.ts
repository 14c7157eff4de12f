import { afterAll, beforeAll, expect, test } from 'vitest';
import { waitFor } from '../support/cluster';
import { runTrainwatch, startTrainwatch, type Trainwatch } from '../support/trainwatch';

const PATIENCE = { timeout: 30_000, interval: 250 };

let server: Trainwatch;
const read = async (path: string) => (await fetch(`${server.url}api/${path}`)).json();
const rowsCalled = async (name: string) => (await read('jobs')).jobs.filter((job) => job.name === name);
const queue = async (name: string) =>
  (await read('capacity?cluster=sandbox')).clusters[0].queues.find((one) => one.name === name);
const names = ({ items }) => items.map(({ name }) => name);

beforeAll(async () => {
  server = await startTrainwatch(['sandbox', '--clusters', '3', '--logs', 'off']);
  await waitFor('every cluster', async () => (await read('jobs')).sync.state === 'live');
});
afterAll(() => server?.stop());

test('a job of the same name has a row in each cluster, and the MultiKueue job has one in all', async () => {
  expect((await read('session')).connected.map(({ name }) => name)).toEqual(['sandbox', 'sandbox-east', 'sandbox-west']);
  expect((await rowsCalled('dpo-7b')).map(({ cluster }) => cluster).sort()).toEqual(['sandbox', 'sandbox-east']);
  expect(await rowsCalled('moe-16b')).toMatchObject([{ cluster: 'sandbox-east', gpusHeld: 24, multiKueue: { role: 'worker' } }]);
});

test('other workloads have rows, and servers and notebooks have none', async () => {
  for (const name of ['vocoder-debug', 'embed-catalog', 'qlora-13b-4f2a', 'rollout-server', 'rl-rollouts'])
    expect(await rowsCalled(name), name).toMatchObject([{ state: 'Running', findings: [], owner: expect.any(String) }]);
  for (const name of ['chat-api', 'lee-notebook']) expect(await rowsCalled(name)).toEqual([]);
});

test("the GPUs add up to the nodes' own, and each queue's use to its holders'", async () => {
  const mismatches = async () =>
    (await read('capacity')).clusters
      .flatMap(({ queues }) => queues)
      .filter(
        ({ quotas, holders }) => !quotas[0].used || quotas[0].used !== holders.items.reduce((sum, { gpus }) => sum + gpus, 0),
      );
  await expect.poll(mismatches, PATIENCE).toEqual([]);
  const { clusters } = await read('capacity');
  expect(clusters.flatMap(({ notes }) => notes)).toEqual([]);
  const models = clusters.flatMap((cluster) => cluster.models);
  expect(models.map(({ total }) => total)).toEqual([440, 64, 64, 48]);
  for (const { total, training, startingOrStopping, wasted, others, unavailable, free } of models)
    expect(training + startingOrStopping + wasted + others + unavailable + free).toBe(total);
  expect(names(models[0].holders)).toEqual(expect.arrayContaining(['chat-api', 'lee-notebook']));
  expect((await queue('autonomy')).quotas).toMatchObject([{ nominal: 4, borrowed: 4 }]);
});

test('the first in line starts once the job that wastes its quota is suspended', async () => {
  expect(names((await queue('perception')).waiting)).toEqual(['depth-large', 'upscaler', 'clip-probe']);
  await expect
    .poll(async () => (await rowsCalled('depth-large'))[0].blockedByWaste?.jobs, PATIENCE)
    .toEqual(['sandbox:video-gen/pytorchjobs.kubeflow.org/motion-dit']);

  const env = { KUBECONFIG: /KUBECONFIG=(\S+)/.exec(server.stderr())[1] };
  const { code, stderr } = await runTrainwatch(['suspend', 'pytorchjob/motion-dit', '-n', 'video-gen', '--yes'], { env });
  expect(code, stderr).toBe(0);

  await expect.poll(() => rowsCalled('depth-large'), PATIENCE).toMatchObject([{ state: 'Running', gpusHeld: 8 }]);
  await expect.poll(() => rowsCalled('motion-dit'), PATIENCE).toMatchObject([{ state: 'Suspended', gpusHeld: 0 }]);
  await expect.poll(() => rowsCalled('upscaler'), PATIENCE).toMatchObject([{ state: 'Suspended', line: { position: 1 } }]);
  expect(server.stderr()).not.toContain('stand-in failed');
});

test.each(['0', '4', 'two'])('--clusters %s is refused', async (count) => {
  const { code, stderr } = await runTrainwatch(['sandbox', '--port', '0', '--clusters', count]);
  expect([code, stderr]).toEqual([2, `trainwatch: --clusters must be a whole number from 1 to 3, not "${count}".\n`]);
});
