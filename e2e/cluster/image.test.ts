// The Dockerfile's own steps, run outside an image. No container engine takes part, so the image itself is untried.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { fingerprint } from '../../scripts/fingerprint.mjs';
import { copyWorkingTree } from '../support/checkout';
import { startCluster } from '../support/cluster';
import { renderChart } from '../support/deploy';
import { runDockerfile } from '../support/dockerfile';
import { startTrainwatch } from '../support/trainwatch';

const folder = mkdtempSync(join(tmpdir(), 'trainwatch-image-'));
let image, built, cluster;

beforeAll(async () => {
  const context = join(folder, 'context');
  copyWorkingTree(context);
  writeFileSync(join(context, '.env.local'), 'SECRET=1\n');
  const stages = await runDockerfile(context, folder);
  image = stages.pop();
  built = readdirSync(join(stages[0].root, stages[0].workdir));
  // The last stage must need nothing that it did not copy.
  for (const path of [context, ...stages.map(({ root }) => root)]) rmSync(path, { recursive: true });
  cluster = await startCluster({ crds: ['tfjobs'], controllers: false, standIns: false });
  await cluster.loadCase('tfjob-master-exited-job-running');
}, 900_000);

afterAll(async () => {
  await cluster?.stop();
  rmSync(folder, { recursive: true, force: true });
});

test('it holds no settings and no native code, and a user who is not root can read all of it', () => {
  expect(built).toContain('package.json');
  expect(built).not.toContain('.env.local');
  expect(image.user).toMatch(/^[1-9]\d*:[1-9]\d*$/);
  const paths = readdirSync(image.root, { recursive: true });
  expect(paths.filter((path) => /\.node$|(^|\/)\.env/.test(path))).toEqual([]);
  expect(paths.filter((path) => (statSync(join(image.root, path)).mode & 0o004) === 0)).toEqual([]);
});

test("its command serves a cluster, passes the chart's probes, and writes nothing in the image", async () => {
  const before = fingerprint(image.root, ['.', 'app/dist/.next']);
  const [program, script] = image.entrypoint;
  const node = join(image.bin, program);
  const server = await startTrainwatch(image.cmd, { KUBECONFIG: cluster.kubeconfig }, join(image.root, script), node);
  onTestFinished(() => server.stop());
  const jobs = async () => (await (await fetch(`${server.url}api/jobs`)).json()).jobs;
  await expect.poll(jobs).toMatchObject([{ name: 'simple-trainer', disagrees: true }]);
  for (const page of ['', 'findings.html']) expect((await fetch(server.url + page)).status).toBe(200);
  const { readinessProbe, livenessProbe } = (await renderChart(cluster)).container;
  for (const { exec } of [readinessProbe, livenessProbe]) {
    const env = { PATH: image.bin, TRAINWATCH_PORT: new URL(server.url).port };
    expect(() => execFileSync(exec.command[0], exec.command.slice(1), { env })).not.toThrow();
  }
  expect(await server.stop()).toBe(0);
  expect(fingerprint(image.root, ['.', 'app/dist/.next'])).toBe(before);
});
