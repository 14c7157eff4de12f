import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { ROOT } from '../../scripts/fingerprint.mjs';
import { connectAssistant } from '../support/assistant';
import { copyWorkingTree, ENV_FOR_NPM as env } from '../support/checkout';
import { startCluster, waitFor } from '../support/cluster';

const INSTALL_MS = 900_000;
const CASE = 'tfjob-master-exited-job-running';

const folder = mkdtempSync(join(tmpdir(), 'trainwatch-package-'));
const run = (command, args, options = {}) =>
  promisify(execFile)(command, args, { cwd: folder, env, maxBuffer: 2 ** 26, ...options });
const npm = (args, options = {}) => run('npm', [...args, '--no-audit', '--no-fund', '--prefer-offline'], options);

let cluster;

beforeAll(async () => {
  cluster = await startCluster({ crds: ['tfjobs'], controllers: false, standIns: false });
  await cluster.loadCase(CASE);
  // Relative paths must work although Next changes the working directory.
  cpSync(cluster.kubeconfig, join(folder, 'kubeconfig'));
  cpSync(join(ROOT, 'lib/judge/cases', CASE, 'objects.json'), join(folder, 'dump.json'));
});

afterAll(async () => {
  await cluster?.stop();
  rmSync(folder, { recursive: true, force: true });
});

async function serve(command, args, cwd = folder) {
  const child = spawn(command, [...args, '--port', '0'], { cwd, env, stdio: ['ignore', 'ignore', 'pipe'] });
  const closed = once(child, 'close');
  const stop = () => (child.kill('SIGTERM'), closed);
  onTestFinished(stop);
  let stderr = '';
  child.stderr.on('data', (text) => (stderr += text));
  const address = await waitFor(
    'the server to listen',
    () => {
      if (child.exitCode !== null) throw new Error(`${command} ended:\n${stderr}`);
      return /Trainwatch is at (\S+)/.exec(stderr)?.[1];
    },
    170_000,
  );
  const { origin, searchParams } = new URL(address);
  const url = `${origin}/`;
  const get = (path) => fetch(new URL(path, url), { headers: { authorization: `Bearer ${searchParams.get('token')}` } });
  const read = async (path) => (await get(path)).json();
  const marked = () =>
    waitFor('the jobs', async () => {
      const { jobs, sync } = await read('api/jobs');
      return sync.state !== 'syncing' && jobs.flatMap((job) => (job.disagrees ? [job.name] : []));
    });
  return { url, stop, get, read, marked };
}

function itWorksFrom(bin) {
  test('serves a cluster, with the page and its assets', async () => {
    const { url, get, marked } = await serve(join(bin, 'trainwatch'), ['serve', '--kubeconfig', 'kubeconfig']);
    expect(await marked()).toEqual(['simple-trainer']);
    const page = await (await get('')).text();
    const assets = [...page.matchAll(/(?:src|href)="([^"]+\.(?:js|css|svg))"/g)].map(([, path]) => new URL(path, url));
    expect(assets.length).toBeGreaterThan(2);
    for (const asset of assets) expect((await get(asset)).status, asset.pathname).toBe(200);
  });

  test.each(['trainwatch', 'kubectl trainwatch'])('checks a file as %s', async (command) => {
    const [program, ...args] = `${command} check --file dump.json --output json`.split(' ');
    const options = { env: { ...env, PATH: bin + delimiter + env.PATH } };
    const { code, stdout } = await run(program === 'kubectl' ? cluster.kubectlPath : program, args, options).catch(
      (error) => error,
    );
    expect(code).toBe(1);
    expect(JSON.parse(stdout).jobs).toMatchObject([{ name: 'simple-trainer', findings: [{ code: 'completion-not-recorded' }] }]);
  });

  test('answers an assistant over MCP', async () => {
    const { call, close } = await connectAssistant(['--kubeconfig', 'kubeconfig', '--logs', 'off'], {
      command: [join(bin, 'trainwatch')],
      cwd: folder,
    });
    onTestFinished(close);
    expect(await call('explain_job', { job: 'simple-trainer' })).toEqual({
      isError: false,
      text: expect.stringContaining('completion-not-recorded'),
    });
    const licences = readFileSync(join(bin, '../lib/node_modules/trainwatch/dist/cli/LICENSES.txt'), 'utf8');
    expect(licences).toMatch(/^@modelcontextprotocol\/server .*Apache License/ms);
  });

  test('starts the sandbox', async () => {
    const { read, marked } = await serve(join(bin, 'trainwatch'), ['sandbox']);
    expect(await read('api/session')).toMatchObject({ source: 'sandbox' });
    await waitFor('the six incidents', async () => (await marked()).length >= 6);
  });
}

describe('from the tarball', () => {
  const prefix = join(folder, 'global');
  let packed;

  beforeAll(async () => {
    const { stdout } = await npm(['pack', '--json', '--pack-destination', folder], { cwd: ROOT });
    [packed] = Object.values(JSON.parse(stdout));
    await npm(['install', '--global', '--prefix', prefix, '--offline', '--ignore-scripts', `./${packed.filename}`]);
  }, INSTALL_MS);

  test('is small, with the build alone and no sources, native code or settings', () => {
    expect(packed.size).toBeLessThan(8e6);
    const paths = packed.files.map(({ path }) => path);
    expect(paths.filter((path) => !/^(bin\/|dist\/|package\.json$|README\.md$|LICENSE$)/.test(path))).toEqual([]);
    expect(paths.filter((path) => /\.(node|tsx?)$|(^|\/)\.env/.test(path))).toEqual([]);
  });

  itWorksFrom(join(prefix, 'bin'));
});

describe('from a git URL', () => {
  const [repository, prefix] = [join(folder, 'repository'), join(folder, 'from-git')];

  beforeAll(async () => {
    copyWorkingTree(repository);
    const git = (...args) =>
      run('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.com', ...args], { cwd: repository });
    await git('init');
    await git('add', '.');
    await git('commit', '--quiet', '--no-verify', '--no-gpg-sign', '-m', 'Everything');
    await npm(['install', '--global', '--install-links', '--prefix', prefix, `git+file://${repository}`]);
  }, INSTALL_MS);

  itWorksFrom(join(prefix, 'bin'));
});

describe('npm start', () => {
  test('does not build again, passes flags on, and ends with npm', async () => {
    const builtAt = () => statSync(join(ROOT, 'dist/.fingerprint')).mtimeMs;
    const before = builtAt();
    const { url, marked, stop } = await serve('npm', ['start', '--prefix', ROOT, '--', '--kubeconfig', 'kubeconfig']);
    expect(await marked()).toEqual(['simple-trainer']);
    expect(builtAt()).toBe(before);
    await stop();
    await expect(fetch(url)).rejects.toThrow();
  });

  test("passes on the program's error and exit code", async () => {
    const failure = await run('npm', ['start', '--', '--no-such-flag'], { cwd: ROOT }).catch((error) => error);
    expect(failure).toMatchObject({ code: 2, stderr: expect.stringContaining('--no-such-flag') });
  });
});

test('a plain install in a checkout leaves the build to the next command', async () => {
  const checkout = join(folder, 'checkout');
  cpSync(join(ROOT, 'scripts'), join(checkout, 'scripts'), { recursive: true });
  const { scripts } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  writeFileSync(join(checkout, 'package.json'), JSON.stringify({ name: 'checkout', scripts }));
  const { stdout, stderr } = await npm(['install', '--offline'], { cwd: checkout });
  expect(stdout).toContain('prepare');
  expect(stderr).not.toContain('Building');
});
