import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { findBinaries } from '../../lib/sandbox/binaries';
import { runBundled } from '../../lib/sandbox/child.fixture';
import { ControlPlane } from '../../lib/sandbox/control-plane';
import { waitFor } from '../support/cluster';

const demo = (clusters: number) => `
  import { startSandbox } from './index';
  const sandbox = await startSandbox({ clusters: ${clusters} });
  process.once('SIGTERM', () => sandbox.stop());
  console.log('ready');`;

let folder: string;
let run;
beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'trainwatch-lifetime-'));
});
afterEach(() => {
  run?.child.kill('SIGKILL');
  rmSync(folder, { recursive: true, force: true });
});

const processes = () =>
  execFileSync('ps', ['-A', '-ww', '-o', 'args='], { encoding: 'utf8' })
    .split('\n')
    .filter((line) => line.includes(folder));
const leftBehind = () => [...processes(), ...readdirSync(folder)];

async function startDemo(clusters = 1) {
  run = runBundled(demo(clusters), { TMPDIR: folder });
  await waitFor('the demo', () => run.output || run.child.exitCode !== null, 170_000);
  expect(run.output).toBe('ready\n');
  for (const name of ['etcd', 'kube-apiserver', 'kube-controller-manager'])
    expect(processes().filter((line) => line.includes(`/${name} `))).toHaveLength(clusters);
}

test('stop() leaves no process and no file of any cluster, and nothing that keeps Node running', async () => {
  await startDemo(2);
  run.child.kill('SIGTERM');
  await expect.poll(() => run.child.exitCode, { timeout: 30_000 }).toBe(0);
  expect(leftBehind()).toEqual([]);
});

test('a SIGKILL to the whole process group leaves nothing either', async () => {
  await startDemo();
  process.kill(-run.child.pid, 'SIGKILL');
  await expect.poll(leftBehind, { timeout: 30_000 }).toEqual([]);
});

test('an API server that cannot start is quoted', async () => {
  await expect(ControlPlane.start(await findBinaries(), { apiServerFlags: ['--no-such-flag'] })).rejects.toThrow(
    /kube-apiserver did not start:[^]*unknown flag: --no-such-flag/,
  );
});
