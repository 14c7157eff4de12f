// What Trainwatch must make of logs that a node has cut, rotated or removed. The stand-in kubelet and a real one take the same tests.
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, test } from 'vitest';
import type { JobDetail } from '../../lib/api/jobs';
import { LOG_MAY_LACK_START, type LogMessage } from '../../lib/api/logs';
import type { JobOutline } from '../../lib/sandbox/kubeflow-jobs';
import { type Cluster, waitFor } from './cluster';
import { startTrainwatch, type Trainwatch } from './trainwatch';

export const MAX_LOG_BYTES = 200 * 1024;

/**
 * - `crashes` draws a bar of 450 steps, 16 a second, and runs out of GPU memory.
 * - `slows` draws such a bar, and from the cue takes one step a second.
 * - `hangs` prints a step a second. At the cue it fills its log file, and prints no more.
 * - `noisy` prints a step a second. From the cue it prints one in 25, and fills a file in 5 s.
 * - `evicted` is evicted.
 */
const SCENES = ['crashes', 'slows', 'hangs', 'noisy', 'evicted'] as const;
export type Scene = (typeof SCENES)[number];

interface Stage {
  startCluster(): Promise<Cluster>;
  /** Starts a job for each scene, and returns what gives them the cue. */
  play(cluster: Cluster, outlines: (JobOutline & { name: Scene })[]): Promise<() => void>;
}

const namespace = 'ml';
/** Progress is read once a minute, and a stall takes two reads after the cue. */
const TWO_READS_MS = 100_000;
const PATIENCE_MS = 200_000;
const WHOLE_DRAW = /^Epoch 1: +\d+%\|.{10}\| \d+\/90000 \[[\d:]+<[\d:]+, +[\d.]+(?:it\/s|s\/it)\] *$/;

export function testLogScenes({ startCluster, play }: Stage): void {
  let cluster: Cluster;
  let server: Trainwatch;
  let cuedAt: number;

  const urlOf = (scene: Scene): string => `${server.url}api/jobs/${namespace}/pytorchjobs.kubeflow.org/${scene}`;
  const download = (scene: Scene): Promise<Response> => fetch(`${urlOf(scene)}/logs?download=true`);
  const findingsEver = (scene: Scene): unknown[] =>
    server.logs.filter(({ event, name }) => event === 'finding-began' && name === scene).map(({ code }) => code);
  const rawLog = (scene: Scene): Promise<string> =>
    cluster.admin.open('GET', `/api/v1/namespaces/${namespace}/pods/${scene}-master-0/log`).then(text, String);

  function jobOnce(scene: Scene, isReady: (job: Partial<JobDetail>) => unknown): Promise<JobDetail> {
    const ask = async (): Promise<JobDetail | undefined> => {
      const job = await (await fetch(urlOf(scene))).json();
      return isReady(job) ? job : undefined;
    };
    return waitFor(`the verdict on ${scene}`, ask, PATIENCE_MS);
  }

  async function view(scene: Scene): Promise<LogMessage[]> {
    const reply = await (await fetch(`${urlOf(scene)}/logs`)).text();
    return reply.split('\n').flatMap((line) => (line ? JSON.parse(line) : []));
  }

  beforeAll(async () => {
    cluster = await startCluster();
    const outline = { kind: 'PyTorchJob', namespace, replicas: { Master: 1 }, restartPolicy: 'Never', gpus: 0 } as const;
    const annotations = { 'trainwatch/stall-after': '30s' };
    const cue = await play(
      cluster,
      SCENES.map((name) => ({ ...outline, name, annotations })),
    );
    await waitFor('a piece of the bar', async () => (await rawLog('slows')).includes('Epoch 1'), PATIENCE_MS);
    server = await startTrainwatch(['serve', '--kubeconfig', cluster.kubeconfig]);
    for (const scene of ['slows', 'hangs', 'noisy'] as const) await jobOnce(scene, ({ progress }) => progress?.step);
    cue();
    cuedAt = Date.now();
  });

  afterAll(async () => {
    await server?.stop();
    await cluster?.stop();
  });

  test('a live bar is shown as its last whole draw', async () => {
    expect((await rawLog('slows')).endsWith('\n')).toBe(false);
    expect((await view('slows')).at(-2)).toMatchObject({ text: expect.stringMatching(WHOLE_DRAW), open: true });
  });

  test('a traceback after a bar of more than 20 KiB is the cause', async () => {
    const { diagnosis } = await jobOnce('crashes', (job) => job.diagnosis?.fromLogs && !job.diagnosis.logsPending);
    expect((await rawLog('crashes')).indexOf('Traceback')).toBeGreaterThan(20 * 1024);
    expect(diagnosis).toMatchObject({ cause: 'gpu-out-of-memory', pod: 'crashes-master-0' });
  });

  test("an evicted container's log is a problem, and no output", async () => {
    const isRemoved = async (): Promise<boolean> => /^unable to retrieve|is terminated$/.test(await rawLog('evicted'));
    await waitFor('the container to be removed', isRemoved, PATIENCE_MS);
    const messages = await view('evicted');
    expect(messages.filter(({ kind }) => kind === 'line')).toEqual([]);
    expect(JSON.stringify(messages)).toContain('no longer has this log');
    expect(await (await download('evicted')).text()).toMatch(/"log-gone"|missing or cut short: .* no longer has this log/);
  });

  test('a download after a rotation says that it may be only the end', async () => {
    for (const scene of ['hangs', 'noisy'] as const)
      await waitFor(`the log of ${scene} to be rotated`, async () => !(await rawLog(scene)).includes('step 1/'));
    const remark = `[trainwatch] ${LOG_MAY_LACK_START}`;
    expect(await (await download('hangs')).text()).toContain(`${remark} it is empty.`);
    const withLines = await waitFor('lines in the new file', async () => {
      const file = await (await download('noisy')).text();
      return file.includes('NCCL INFO') ? file : undefined;
    });
    expect(withLines.slice(0, remark.length)).toBe(remark);
  });

  test('a hang after a rotation is a stall', async () => {
    await jobOnce('hangs', ({ findings }) => findings?.length);
    expect([await rawLog('hangs'), findingsEver('hangs')]).toEqual(['', ['training-stalled']]);
  });

  test.each([
    ['a healthy job whose steps are lost in rotations', 'noisy'],
    ['a bar that slows from 16 steps a second to 1', 'slows'],
  ] as const)('%s has no stall', async (_, scene) => {
    const isRead = ({ progress }: Partial<JobDetail>): boolean => Date.parse(progress?.checkedAt ?? '') > cuedAt + TWO_READS_MS;
    await jobOnce(scene, isRead);
    // A stall would follow that read within a second or two.
    await new Promise((resolve) => setTimeout(resolve, 4000));
    expect(findingsEver(scene).filter((code) => code !== 'training-slowed')).toEqual([]);
  });

  test.each([
    ['hangs', 'is empty'],
    ['evicted', 'no longer has this log'],
  ] as const)('Delete does not count the log of %s as saved', async (scene, why) => {
    const url = `${urlOf(scene)}/actions/delete`;
    const body = JSON.stringify({ planId: (await (await fetch(url)).json()).id });
    const headers = { 'content-type': 'application/json', origin: new URL(url).origin };
    expect(await (await fetch(url, { method: 'POST', headers, body })).json()).toMatchObject({
      logs: { saved: 0, missing: [`${scene}-master-0`], detail: expect.stringContaining(why) },
    });
  });
}
