import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { ApiProxy } from '../support/api-proxy';
import { copyWorkingTree, ENV_FOR_NPM } from '../support/checkout';
import { startCluster, waitFor } from '../support/cluster';
import { openLive, row, test } from '../support/dashboard';

const SLOW = { timeout: 180_000 };
let clone, cluster, proxy, dev;

test.beforeAll(async () => {
  clone = mkdtempSync(join(tmpdir(), 'trainwatch-clone-'));
  copyWorkingTree(clone);
  cluster = await startCluster({ crds: ['pytorchjobs'], controllers: false });
  proxy = await ApiProxy.start(cluster);
});

test.afterAll(async () => {
  if (dev?.kill('SIGTERM')) await once(dev, 'close');
  proxy?.close();
  await cluster?.stop();
  rmSync(clone, { recursive: true, force: true, maxRetries: 5 });
});

function edit(path, from, to) {
  const source = readFileSync(join(clone, path), 'utf8');
  expect(source).toContain(from);
  writeFileSync(join(clone, path), source.replace(from, to));
}

test('npm run dev works from a fresh clone, and reloads pages and routes with one set of watches', async ({ page }) => {
  test.setTimeout(900_000);
  await cluster.addPyTorchJob({ namespace: 'dev', name: 'before' });
  const args = ['run', 'dev', '--', '--port', '0', '--logs', 'off', '--kubeconfig', cluster.kubeconfigFor({ port: proxy.port })];
  dev = spawn('npm', args, { cwd: clone, env: { ...ENV_FOR_NPM, npm_config_prefer_offline: 'true' } });
  let output = '';
  for (const stream of [dev.stdout, dev.stderr]) stream.on('data', (text) => (output += text));
  const address = () => {
    if (dev.exitCode !== null) throw new Error(`npm run dev ended:\n${output}`);
    return /Trainwatch is at (\S+)/.exec(output)?.[1];
  };
  const url = new URL(await waitFor('the development server', address, 600_000));
  const headers = { authorization: `Bearer ${url.searchParams.get('token')}` };
  const read = async (path) => (await fetch(`${url.origin}/${path}`, { headers })).text();

  // The first request for each compiles it.
  for (const path of ['', 'api/session']) await read(path);
  await openLive(page, url.href);
  await expect(row(page, 'dev/before')).toBeVisible();
  await page.evaluate(() => (window.wasNotReloaded = true));
  // A list of one only asks how current a watch is.
  const isPodList = ({ resource, isWatch, query }) => resource === 'pods' && !isWatch && query.get('limit') !== '1';
  const podLists = () => proxy.requests.filter(isPodList).length;
  const listsBefore = podLists();
  expect(listsBefore).toBeGreaterThan(0);

  edit('components/shell/Dashboard.tsx', '</main>', '<p>Edited page</p></main>');
  await expect(page.getByText('Edited page')).toBeVisible(SLOW);
  expect(await page.evaluate(() => window.wasNotReloaded)).toBe(true);

  edit('app/api/session/route.ts', 'runtime.sessionOf(asked)', "{ ...runtime.sessionOf(asked), note: 'Edited route' }");
  await expect.poll(() => read('api/session'), SLOW).toContain('Edited route');

  // The runtime and the routes both import this file.
  edit('lib/util/errors.ts', 'export function messageOf', 'export const EDITED = true;\n\nexport function messageOf');
  edit('app/api/session/route.ts', 'Edited route', 'Edited again');
  await expect.poll(() => read('api/session'), SLOW).toContain('Edited again');

  await cluster.addPyTorchJob({ namespace: 'dev', name: 'after' });
  await expect(row(page, 'dev/after')).toBeVisible(SLOW);
  expect(podLists()).toBe(listsBefore);
  expect(new Set(output.match(/Trainwatch is at \S+/g)).size).toBe(1);
  expect(['dist', 'AGENTS.md'].filter((name) => existsSync(join(clone, name)))).toEqual([]);

  const closed = once(dev, 'close');
  dev.kill('SIGTERM');
  await closed;
  await expect(fetch(url)).rejects.toThrow();
});
