// Each kubeconfig is given to the real kubectl and to Trainwatch, and the API server must see the same person.
import { execFile } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { connect } from '../../lib/sources/cluster/connection';
import { ApiProxy } from '../support/api-proxy';
import { contentsOf, makeCertificates, TEST_HOST } from '../support/certificates';
import { ADMIN_USER, startCluster, waitFor } from '../support/cluster';
import { startHttpProxy, startSocksProxy } from '../support/forward-proxies';
import { CLIENT, OidcProvider } from '../support/oidc-provider';
import { runTrainwatch } from '../support/trainwatch';

const run = promisify(execFile);
const folder = mkdtempSync(join(tmpdir(), 'trainwatch parity '));
const certificates = makeCertificates(folder);
const EXEC_VERSION = 'client.authentication.k8s.io/v1';
const PROXY_VARIABLES = ['HTTP_PROXY', 'HTTPS_PROXY', 'NO_PROXY'].flatMap((name) => [name, name.toLowerCase()]);

let cluster;
let provider;
let token;
let files = 0;

beforeAll(async () => {
  provider = await OidcProvider.start(certificates.server);
  cluster = await startCluster({
    crds: ['tfjobs'],
    controllers: false,
    standIns: false,
    apiServerFlags: [
      `--tls-sni-cert-key=${certificates.server.cert},${certificates.server.key}:${TEST_HOST}`,
      `--client-ca-file=${certificates.root.cert}`,
      `--oidc-issuer-url=${provider.issuer}`,
      `--oidc-ca-file=${certificates.root.cert}`,
      `--oidc-client-id=${CLIENT.id}`,
      '--oidc-username-claim=email',
    ],
  });
  token = cluster.plane.tokenOf(ADMIN_USER);
});
afterAll(async () => {
  await cluster?.stop();
  provider?.close();
  rmSync(folder, { recursive: true, force: true });
});
beforeEach(() => {
  for (const name of [...PROXY_VARIABLES, 'SSL_CERT_FILE', 'SSL_CERT_DIR']) vi.stubEnv(name, undefined);
});
afterEach(() => {
  vi.unstubAllEnvs();
  vi.useRealTimers();
});

function write(content, mode = 0o600) {
  const path = join(folder, `file-${++files}`);
  writeFileSync(path, content, { mode });
  return path;
}

function document({ user = { token }, host = '127.0.0.1', ...fields } = {}) {
  const server = { server: `https://${host}:${cluster.port}`, 'tls-server-name': TEST_HOST, 'certificate-authority': 'root.crt' };
  return {
    'current-context': 'here',
    contexts: [{ name: 'here', context: { cluster: 'one', user: 'me' } }],
    clusters: [{ name: 'one', cluster: { ...server, ...fields } }],
    users: [{ name: 'me', user }],
  };
}
const kubeconfig = (options) => write(JSON.stringify(document(options)));

const kubectlSees = async (file) =>
  JSON.parse(await cluster.kubectl(['auth', 'whoami', '-o', 'json'], { kubeconfig: file })).status;

function open(file) {
  const { client } = connect({ kubeconfig: file });
  onTestFinished(() => client.close());
  const path = '/apis/authentication.k8s.io/v1/selfsubjectreviews';
  return async () => (await client.json({ method: 'POST', path, body: {} })).status;
}
const weSee = async (file) => open(file)();

async function expectBothToBe(username, file) {
  const theirs = await kubectlSees(file);
  expect(theirs.userInfo.username).toBe(username);
  expect(await weSee(file)).toEqual(theirs);
  return theirs.userInfo;
}

async function expectBothToFail(file, message) {
  await expect(kubectlSees(file)).rejects.toThrow();
  await expect(weSee(file)).rejects.toThrow(message);
}

describe('the file', () => {
  test('may hold unused entries that are incomplete', async () => {
    const config = document();
    config.clusters.push({ name: 'no-server', cluster: {} }, { name: 'empty', cluster: null });
    config.contexts.push({ name: 'no-cluster', context: { user: 'gone' } });
    config.users.push({ name: 'no-command', user: { exec: {} } }, { name: 'lost-file', user: { 'client-key': 'missing.key' } });
    await expectBothToBe(ADMIN_USER, write(JSON.stringify(config)));
  });

  test('names the field that is wrong in an entry that is used', () =>
    expectBothToFail(kubeconfig({ user: { exec: { apiVersion: EXEC_VERSION } } }), /The user me in .* exec\.command/));

  test.each([
    ['UTF-16', (text) => Buffer.from(text, 'utf16le')],
    ['big-endian UTF-16', (text) => Buffer.from(text, 'utf16le').swap16()],
    ['UTF-8 with a byte order mark', (text) => text],
  ])('may be in %s', async (_, encode) => {
    const yaml = await cluster.kubectl(['config', 'view', '--raw'], { kubeconfig: kubeconfig() });
    await expectBothToBe(ADMIN_USER, write(encode(`\uFEFF${yaml.replaceAll('\n', '\r\n')}`)));
  });

  test('may impersonate, with groups', async () => {
    const as = { as: 'zoë', 'as-uid': '7', 'as-groups': ['ml', 'a, b'], 'as-user-extra': { 'example.com/team': ['x', 'y'] } };
    const { groups } = await expectBothToBe('zoë', kubeconfig({ user: { token, ...as } }));
    expect(groups).toEqual(['ml', 'a, b', 'system:authenticated']);
  });

  test('may name a token file or a client certificate beside it', async () => {
    writeFileSync(join(folder, 'token'), `${token}\n`);
    await expectBothToBe(ADMIN_USER, kubeconfig({ user: { tokenFile: 'token' } }));
    await expectBothToBe('ana', kubeconfig({ user: { 'client-certificate': 'ana.crt', 'client-key': 'ana.key' } }));
  });
});

describe('the certificate authority', () => {
  test('may be an intermediate one', () =>
    expectBothToBe(ADMIN_USER, kubeconfig({ 'certificate-authority': 'intermediate.crt' })));

  test("may be in the system's store, and the error says what to set", async () => {
    const file = kubeconfig({ 'certificate-authority': undefined });
    await expectBothToFail(file, /certificate-authority.*SSL_CERT_FILE/);
    vi.stubEnv('SSL_CERT_FILE', certificates.root.cert);
    await expectBothToBe(ADMIN_USER, file);
  });

  test('is the only one trusted, and only for the right name', async () => {
    vi.stubEnv('SSL_CERT_FILE', certificates.root.cert);
    await expectBothToFail(kubeconfig({ 'certificate-authority': cluster.plane.certificateFile }), /certificate/);
    const ownCertificate = { 'certificate-authority': cluster.plane.certificateFile };
    await expectBothToFail(kubeconfig({ ...ownCertificate, 'tls-server-name': 'other.test' }), /other\.test/);
  });

  test('may be skipped', () =>
    expectBothToBe(ADMIN_USER, kubeconfig({ 'certificate-authority': undefined, 'insecure-skip-tls-verify': true })));
});

describe('a proxy', () => {
  const started = async (starting) => {
    const proxy = await starting;
    onTestFinished(proxy.close);
    return proxy;
  };

  test.each([
    ['HTTPS_PROXY', 'http://me:p%40ss@', () => startHttpProxy({ login: 'me:p@ss' })],
    ['https_proxy', '', startHttpProxy],
    ['HTTPS_PROXY', 'socks5://', startSocksProxy],
  ])('in %s=%sHOST is used', async (variable, start, startProxy) => {
    const proxy = await started(startProxy());
    vi.stubEnv(variable, start + proxy.address);
    await expectBothToBe(ADMIN_USER, kubeconfig({ host: TEST_HOST }));
    expect([...new Set(proxy.hosts)]).toEqual([TEST_HOST]);
  });

  test('in proxy-url wins over the variables, and may use TLS', async () => {
    const [proxy, other] = [await started(startHttpProxy({ tls: certificates.server })), await started(startHttpProxy())];
    vi.stubEnv('HTTPS_PROXY', other.address);
    vi.stubEnv('NO_PROXY', '*');
    await expectBothToBe(
      ADMIN_USER,
      kubeconfig({ 'proxy-url': `https://${proxy.address}`, 'tls-server-name': undefined, ...bothAuthorities() }),
    );
    expect([proxy.hosts.length > 1, other.hosts]).toEqual([true, []]);
  });
  const bothAuthorities = () => ({
    'certificate-authority': write(
      [certificates.root.cert, cluster.plane.certificateFile].map((file) => readFileSync(file)).join(''),
    ),
  });

  // 0.0.0.0 leads to this machine, and is not exempt from proxies as 127.0.0.1 is.
  test.each([
    ['0.0.0.0', 'example.test, 10.0.0.0/8,0.0.0.0:1', true],
    ['0.0.0.0', 'example.test, 0.0.0.0/8', false],
    ['0.0.0.0', '0.0.0.0', false],
    ['0.0.0.0', '*', false],
    ['127.0.0.1', '', false],
  ])('to %s with NO_PROXY=%s is used: %s', async (host, exceptions, isUsed) => {
    const proxy = await started(startHttpProxy());
    vi.stubEnv('HTTPS_PROXY', proxy.address);
    vi.stubEnv('NO_PROXY', exceptions);
    for (const ask of [kubectlSees, weSee]) {
      await ask(kubeconfig({ host }));
      expect(proxy.hosts.splice(0).length > 0).toBe(isUsed);
    }
  });

  test('that refuses is named, without its password', async () => {
    const proxy = await started(startHttpProxy({ login: 'me:right' }));
    vi.stubEnv('HTTPS_PROXY', `http://me:hunter2@${proxy.address}`);
    await expectBothToFail(kubeconfig({ host: TEST_HOST }), /^(?!.*(hunter2|VPN)).*through the proxy 127.*407.*HTTPS_PROXY/);
  });
});

describe('an exec plugin', () => {
  const reply = (status = { token }) => write(JSON.stringify({ apiVersion: EXEC_VERSION, kind: 'ExecCredential', status }));
  /** The script finds the reply in $1. Each run adds its KUBERNETES_EXEC_INFO to `runs()`. */
  function plugin(script, { answer = reply(), fields, ...exec } = {}) {
    const path = write(`#!/bin/sh\nprintf '%s\\n' "$KUBERNETES_EXEC_INFO" >> "$RUNS"\n${script}`, 0o700);
    const log = write('');
    const own = { command: `./${path.split('/').at(-1)}`, args: [answer], env: [{ name: 'RUNS', value: log }] };
    const user = { exec: { apiVersion: EXEC_VERSION, interactiveMode: 'IfAvailable', ...own, ...exec } };
    const runs = () => readFileSync(log, 'utf8').split('\n').filter(Boolean).map(JSON.parse);
    return { file: kubeconfig({ ...fields, user }), runs, answer };
  }

  test('is found beside the kubeconfig, and is told the same about the cluster', async () => {
    const extensions = [{ name: 'client.authentication.k8s.io/exec', extension: { audience: 'one' } }];
    const { file, runs } = plugin('cat "$1"', { provideClusterInfo: true, fields: { extensions } });
    await expectBothToBe(ADMIN_USER, file);
    expect(runs()).toEqual([runs()[0], runs()[0]]);
    expect(runs()[1].spec.cluster.config).toEqual({ audience: 'one' });
  });

  test('has its prompt shown while it waits', async () => {
    const { file, answer } = plugin('echo "Enter the code ABC123" >&2; until [ -f "$1.entered" ]; do sleep 0.1; done; cat "$1"');
    const { child } = run(process.execPath, ['bin/trainwatch.js', 'check', '--kubeconfig', file]);
    let shown = '';
    child.stderr.on('data', (text) => (shown += text));
    await waitFor('the prompt', () => shown.includes('ABC123'));
    writeFileSync(`${answer}.entered`, '');
    await waitFor('the check', () => child.exitCode !== null);
    expect(child.exitCode).toBe(0);
  });

  test('reads from the terminal if there is one, and fails without one if it needs it', async () => {
    const { file, runs } = plugin('read pin; [ "$pin" = 1234 ] && cat "$1"', { interactiveMode: 'Always' });
    await expectBothToFail(file, /interactiveMode: Always.*not a terminal/);
    for (const command of [`"${cluster.kubectlPath}" get --raw /api`, `"${process.execPath}" bin/trainwatch.js check`]) {
      const running = run('script', ['-qec', `${command} --kubeconfig "${file}"`, '/dev/null']);
      running.child.stdin.write('1234\n');
      await running;
    }
    expect(runs().map(({ spec }) => spec)).toEqual([{ interactive: true }, { interactive: true }]);
  });

  test('that fails has its whole error shown, and one that is missing its installHint', async () => {
    await expectBothToFail(
      plugin('printf "The session is over.\\nTrace: 1\\n" >&2; exit 3').file,
      /exit code 3.*session is over.*Trace/,
    );
    const missing = plugin('', { command: 'no-such-login-plugin', installHint: 'Ask the platform team for it.' });
    await expectBothToFail(missing.file, /no-such-login-plugin is not installed\. Ask the platform team/);
  });

  test.each([
    ['fails', 'exit 1', {}],
    ['gives a token that is rejected', 'cat "$1"', { token: 'wrong' }],
  ])('that %s is run ever more seldom, until it works', async (_, script, status) => {
    const { file, runs, answer } = plugin(`[ -f "$1.good" ] && exec cat "$1.good"\n${script}`, { answer: reply(status) });
    const ask = open(file);
    vi.useFakeTimers({ toFake: ['Date'] });
    for (let second = 0; second < 180; second += 2) {
      await expect(ask()).rejects.toThrow(/Log in again/);
      vi.advanceTimersByTime(2000);
    }
    expect(runs().length).toBeLessThanOrEqual(10);
    writeFileSync(`${answer}.good`, readFileSync(reply()));
    vi.advanceTimersByTime(30_000);
    expect((await ask()).userInfo.username).toBe(ADMIN_USER);
  });

  test('is run again only when its certificate expires, and the new one is used', async () => {
    const statusOf = (name) => {
      const { cert, key } = contentsOf(certificates[name]);
      return {
        clientCertificateData: cert,
        clientKeyData: key,
        expirationTimestamp: new Date(Date.now() + 600_000).toISOString(),
      };
    };
    const { file, runs, answer } = plugin('cat "$1"', { answer: reply(statusOf('ana')) });
    const ask = open(file);
    expect(await Promise.all([ask(), ask()])).toEqual(Array(2).fill(await kubectlSees(file)));
    writeFileSync(answer, readFileSync(reply(statusOf('ben'))));
    vi.useFakeTimers({ toFake: ['Date'] });
    const nameAfter = async (ms) => vi.advanceTimersByTime(ms) && (await ask()).userInfo.username;
    expect([await nameAfter(300_000), await nameAfter(300_000), runs().length]).toEqual(['ana', 'ben', 3]);
  });
});

describe('an expired auth-provider: oidc token', () => {
  const email = 'dana@example.com';
  function expired() {
    const config = {
      'idp-issuer-url': provider.issuer,
      'idp-certificate-authority': certificates.root.cert,
      'client-id': CLIENT.id,
      'client-secret': CLIENT.secret,
      'id-token': provider.idToken({ email }, -60),
      'refresh-token': provider.grant({ email }),
    };
    return kubeconfig({ user: { 'auth-provider': { name: 'oidc', config } } });
  }
  beforeAll(() => {
    const file = kubeconfig({ user: { token: provider.idToken({ email }) } });
    return waitFor('the API server to trust the provider', () => kubectlSees(file).catch(() => false));
  });
  // kubectl renews a token in its last ten seconds, so each of these is due at once.
  beforeEach(() => void Object.assign(provider, { tokenSeconds: 9, takesBasicAuth: true, refreshes: 0 }));

  test.each([true, false])('is renewed in turn with kubectl (secret in a header: %s)', async (takesBasicAuth) => {
    provider.takesBasicAuth = takesBasicAuth;
    const file = expired();
    const ask = open(file);
    expect(await ask()).toEqual(await kubectlSees(file));
    vi.useFakeTimers({ toFake: ['Date'] });
    vi.advanceTimersByTime(10_000);
    expect((await ask()).userInfo.username).toBe(email);
    expect(provider.refreshes).toBeGreaterThanOrEqual(3);
    expect([statSync(file).mode & 0o777, existsSync(`${file}.lock`)]).toEqual([0o600, false]);
  });

  test('is renewed once for clusters that have the same user, also in copies of a file', async () => {
    provider.tokenSeconds = 3600;
    const file = expired();
    const copy = write(readFileSync(file));
    const seen = await Promise.all([file, file, copy].map(weSee));
    expect([seen.map(({ userInfo }) => userInfo.username), provider.refreshes]).toEqual([[email, email, email], 1]);
    expect(readFileSync(copy, 'utf8')).toBe(readFileSync(file, 'utf8'));
    await expectBothToBe(email, file);
  });

  test('is renewed while the kubeconfig is locked, and saved later', async () => {
    const file = expired();
    const before = readFileSync(file, 'utf8');
    writeFileSync(`${file}.lock`, '');
    await weSee(file);
    expect(readFileSync(file, 'utf8')).toBe(before);
    rmSync(`${file}.lock`);
    await weSee(file);
    await expectBothToBe(email, file);
  });

  test("gives the provider's reason when the login has ended", async () => {
    const file = expired();
    provider.endAllLogins();
    await expectBothToFail(file, /The login has ended\. Log in again/);
  });
});

test('a 429 with Retry-After on each kind of request fails neither kubectl, check nor a preview', async () => {
  const { namespace, name } = await cluster.loadCase('tfjob-master-exited-job-running');
  const proxy = await ApiProxy.start(cluster);
  onTestFinished(() => proxy.close());
  const file = cluster.kubeconfigFor({ port: proxy.port });
  const throttled = async (command) => {
    const seen = new Set();
    proxy.intercept = ({ resource }) =>
      seen.has(resource) ? undefined : seen.add(resource) && { status: 429, retryAfterSeconds: 1 };
    return command();
  };
  const trainwatch = (...args) => throttled(() => runTrainwatch([...args, '-n', namespace, '--kubeconfig', file]));
  expect(await throttled(() => cluster.kubectl(['get', 'tfjobs', '-n', namespace], { kubeconfig: file }))).toContain(name);
  expect(await trainwatch('check')).toMatchObject({ code: 1, stderr: '' });
  expect(await trainwatch('complete', `tfjob/${name}`, '--dry-run')).toMatchObject({ code: 0 });
});
