import fs, { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { findCluster } from './kubeconfig';

let folder;

beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'trainwatch-kubeconfig-'));
  vi.stubEnv('KUBECONFIG', join(folder, 'none')).stubEnv('KUBERNETES_SERVICE_HOST', '').stubEnv('POD_NAMESPACE', '');
});
afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
  syncBuiltinESMExports();
  rmSync(folder, { recursive: true });
});

function write(name, content) {
  const path = join(folder, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof content === 'string' ? content : JSON.stringify(content));
  return path;
}

const documentOf = ({ server = 'https://one.test', user = { token: 'abc' }, namespace } = {}) => ({
  'current-context': 'here',
  contexts: [{ name: 'here', context: { cluster: 'one', user: 'me', namespace } }],
  clusters: [{ name: 'one', cluster: { server } }],
  users: [{ name: 'me', user }],
});
const loginWith = (options) => findCluster({ kubeconfig: write('config', documentOf(options)) }).logIn();

function enterPod() {
  for (const [name, content] of Object.entries({ token: 'pod-token', 'ca.crt': 'POD CA', namespace: 'ml' })) write(name, content);
  for (const name of ['existsSync', 'accessSync', 'readFileSync']) {
    const real = fs[name];
    vi.spyOn(fs, name).mockImplementation((path, ...rest) =>
      real(typeof path === 'string' ? path.replace('/var/run/secrets/kubernetes.io/serviceaccount', folder) : path, ...rest),
    );
  }
  syncBuiltinESMExports();
  vi.stubEnv('KUBERNETES_SERVICE_HOST', 'fd00::1').stubEnv('KUBERNETES_SERVICE_PORT', '443');
}

test('a missing or empty kubeconfig is no cluster', () => {
  expect(findCluster({})).toBeUndefined();
  vi.stubEnv('KUBECONFIG', write('empty', ''));
  expect(findCluster({})).toBeUndefined();
});

test("of several files the first to name something wins, and a path starts at its own file's folder", async () => {
  write('first/token', 'first-token\n');
  const first = write('first/config', { users: [{ name: 'me', user: { token: 'unused', tokenFile: 'token' } }] });
  const second = write('second', documentOf({ namespace: 'ml' }));
  const third = write('third', {
    ...documentOf({ server: 'https://other.test', namespace: 'other' }),
    'current-context': 'gone',
  });
  vi.stubEnv('KUBECONFIG', [join(folder, 'none'), first, second, third].join(delimiter));
  const config = findCluster({});
  expect(config).toMatchObject({ name: 'here', server: new URL('https://one.test'), namespace: 'ml', knownNamespaces: ['ml'] });
  expect((await config.logIn()).headers).toEqual({ Authorization: 'Bearer first-token' });
});

test('a key may be repeated, as in files that were joined', () => {
  const kubeconfig = write('config', JSON.stringify(documentOf()).replace('{', '{"current-context": "earlier",'));
  expect(findCluster({ kubeconfig }).name).toBe('here');
});

test('a password is sent, but no credential over plain HTTP', async () => {
  expect(await loginWith({ user: { username: 'ana', password: 'secret' } })).toMatchObject({ auth: 'ana:secret' });
  expect(await loginWith({ server: 'http://one.test' })).toEqual({ headers: {} });
});

test.each(['gcp', 'azure', 'exec', 'tokenFile'])('the library never runs the command of the auth-provider %s', async (name) => {
  const mark = join(folder, 'ran');
  const config = { 'cmd-path': 'touch', 'cmd-args': mark, exec: { command: 'touch', args: [mark] } };
  await expect(loginWith({ user: { 'auth-provider': { name, config } } })).rejects.toThrow('removed the auth-provider');
  expect(fs.existsSync(mark)).toBe(false);
});

test("in a pod it uses the pod's account, and reads the token again for each login", async () => {
  enterPod();
  const config = findCluster({});
  expect(config).toMatchObject({
    name: 'in-cluster',
    server: new URL('https://[fd00::1]'),
    namespace: 'ml',
    isLoginCostly: false,
  });
  expect(await config.logIn()).toMatchObject({ ca: 'POD CA', headers: { Authorization: 'Bearer pod-token' } });
  write('token', 'next-token');
  expect((await config.logIn()).headers).toEqual({ Authorization: 'Bearer next-token' });
});

test("in a pod, a context without a namespace gets the pod's", () => {
  enterPod();
  expect(findCluster({ kubeconfig: write('config', documentOf()) })).toMatchObject({ name: 'here', namespace: 'ml' });
});

test("in a pod, the context in-cluster is the pod's account, also beside a kubeconfig", async () => {
  enterPod();
  const config = findCluster({ kubeconfig: write('config', documentOf()), context: 'in-cluster' });
  expect([config.context, (await config.logIn()).headers]).toEqual([undefined, { Authorization: 'Bearer pod-token' }]);
});
