// With no flags, only whoever has the printed address gets in.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { stripVTControlCharacters } from 'node:util';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { ROOT } from '../../scripts/fingerprint.mjs';
import { ENV_FOR_NPM } from '../support/checkout';
import { startCluster, waitFor } from '../support/cluster';
import { startTrainwatch } from '../support/trainwatch';
import { post } from './acting.fixture';

const JOB = 'api/jobs/ml/pytorchjobs.kubeflow.org/train';
let cluster, server;

const serve = (env, ...args) =>
  startTrainwatch(['serve', '--kubeconfig', cluster.kubeconfig, ...args], { TRAINWATCH_AUTH: undefined, ...env });
const ask = (path, headers, { url } = server) => fetch(url + path, { headers, redirect: 'manual' });
const statusOf = async (...args) => (await ask(...args)).status;

beforeAll(async () => {
  cluster = await startCluster({ crds: ['pytorchjobs'], controllers: false, standIns: ['kubelet'] });
  await cluster.addPyTorchJob({ namespace: 'ml', name: 'train' });
  server = await serve();
  await waitFor('the first sync', async () => (await ask('readyz')).ok);
});

afterAll(async () => {
  await server?.stop();
  await cluster?.stop();
});

test('without the token, all but the probes is refused', async () => {
  const paths = ['', 'metrics', 'api/jobs', 'api/stream', 'api/history', 'api/token', 'none', `${JOB}/logs?pod=train-master-0`];
  for (const headers of [{}, { authorization: 'Bearer wrong' }, { authorization: 'Bearer ' }, { 'kubeflow-userid': 'alice' }])
    for (const path of [...paths, '?token=wrong', '?token=', `api/jobs?token=${server.token}`])
      expect(await statusOf(path, headers), path).toBe(401);
  expect([await statusOf('healthz'), await statusOf('readyz')]).toEqual([200, 200]);

  const { id } = await (await ask(`${JOB}/actions/delete`, server.headers)).json();
  expect(await post(`${server.url}${JOB}/actions/delete`, { planId: id })).toMatchObject({ status: 401 });
  expect(await cluster.get('pytorchjobs', 'ml', 'train')).toBeDefined();
});

test('the address is exchanged for a cookie that is not the token, and keeps its view', async () => {
  const reply = await ask(`?q=a%26b&token=${server.token}`);
  expect([reply.status, reply.headers.get('location')]).toEqual([303, './?q=a%26b']);
  const cookie = reply.headers.get('set-cookie');
  expect(cookie).toMatch(/HttpOnly; SameSite=Lax/);
  expect(cookie).not.toContain(server.token);
  expect(await statusOf(JOB, { cookie: cookie.split(';')[0] })).toBe(200);
  expect(server.stdout()).not.toContain(server.token);
});

test('the token is new at each start, unless TRAINWATCH_TOKEN gives it', async () => {
  const [next, fixed] = await Promise.all([serve(), serve({ TRAINWATCH_TOKEN: 'my+own/token=\n' })]);
  onTestFinished(() => Promise.all([next.stop(), fixed.stop()]));
  expect(next.token).toMatch(/^[0-9a-f]{48}$/);
  expect(await statusOf('api/session', server.headers, next)).toBe(401);
  expect(fixed.token).toBe('my+own/token=');
  expect(await statusOf('api/session', fixed.headers, fixed)).toBe(200);
});

test('on a terminal, npm start prints no JSON, and its last line is the address', async () => {
  await cluster.addPyTorchJob({ namespace: 'ml', name: 'ends' });
  const command = `npm start -- --port 0 --grace 1s --kubeconfig ${cluster.kubeconfig}`;
  // `script` gives the command a terminal.
  const args = process.platform === 'darwin' ? ['-q', '/dev/null', 'sh', '-c', command] : ['-qfec', command, '/dev/null'];
  const terminal = spawn('script', args, { cwd: ROOT, env: ENV_FOR_NPM });
  onTestFinished(() => (terminal.stdin.write('\x03'), once(terminal, 'close')));
  let output = '';
  terminal.stdout.on('data', (text) => (output += text));
  const lines = () => stripVTControlCharacters(output).trim().split(/\r?\n/);
  const address = new URL(await waitFor('the address', () => /Trainwatch is at (\S+)\s/.exec(output)?.[1], 170_000));

  await cluster.endPod('ml', 'ends-master-0', { at: Date.now() - 300_000 });
  const headers = { authorization: `Bearer ${address.searchParams.get('token')}` };
  const job = () => fetch(`${address.origin}/${JOB.replace('train', 'ends')}`, { headers });
  await waitFor('a finding', async () => (await (await job()).json()).disagrees);
  expect(lines().filter((line) => line.includes('{"'))).toEqual([]);
  expect(lines().at(-1)).toBe(`Trainwatch is at ${address}`);
});
