import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import which from 'which';
import { runPlugin } from './exec-plugin';

const ANSWER = `echo '{"status":{"token":"abc"}}'`;

const run = (script, limits) =>
  runPlugin(
    { apiVersion: 'v1', command: 'sh', args: ['-c', script], interactiveMode: 'Never' },
    { file: '/kubeconfig' },
    {},
    limits,
  );

test('a plugin that hangs is ended with what it has started', async () => {
  const mark = `sleep 600.${process.pid}`;
  const isRunning = () => execFileSync('ps', ['-A', '-o', 'args'], { encoding: 'utf8' }).split('\n').includes(mark);
  const failure = expect(run(`${mark}; true`, { silentMs: 3000, promptingMs: 600_000 })).rejects.toThrow('was ended');
  await expect.poll(isRunning, { timeout: 3000 }).toBe(true);
  await failure;
  await expect.poll(isRunning, { timeout: 10_000 }).toBe(false);
});

test('one that has shown a prompt gets longer', async () => {
  expect(await run(`echo >&2; sleep 3; ${ANSWER}`, { silentMs: 2000, promptingMs: 600_000 })).toMatchObject({ token: 'abc' });
});

test('output that is no ExecCredential is not quoted', async () => {
  await expect(run('echo hunter2')).rejects.toThrow(/^the plugin sh did not print an ExecCredential$/);
});

describe('the logins of several clusters', () => {
  /** A script has its notes as $0, and notes whether it was given the terminal. */
  function atTerminal() {
    const folder = mkdtempSync(join(tmpdir(), 'trainwatch-logins-'));
    const { isTTY } = process.stdin;
    process.stdin.isTTY = true;
    onTestFinished(() => {
      process.stdin.isTTY = isTTY;
      rmSync(folder, { recursive: true });
    });
    const notes = join(folder, 'notes');
    const start = 'case $KUBERNETES_EXEC_INFO in *:true*) has=with;; *) has=without;; esac; echo "$1 $has" >> $0';
    const logIn = (name, script, interactiveMode) => {
      const args = ['-c', `${start}; ${script}; ${ANSWER}`, notes, name];
      return runPlugin({ apiVersion: 'v1', command: 'sh', args, interactiveMode }, { file: '/kubeconfig' }, { name });
    };
    return { logIn, answer: () => writeFileSync(`${notes}.go`, ''), ran: () => readFileSync(notes, 'utf8').trim().split('\n') };
  }
  const WAITS = 'until [ -f $0.go ]; do sleep 0.05; done';

  test('one has the terminal at a time, and only those that need it wait for it', async () => {
    const { logIn, answer, ran } = atTerminal();
    const waiting = [logIn('first', WAITS), logIn('always', 'true', 'Always'), logIn('password', '[ $has = with ] || exit 1')];
    expect(await logIn('cloud', 'true')).toMatchObject({ token: 'abc' });
    await expect.poll(() => ran().sort(), { timeout: 10_000 }).toEqual(['cloud without', 'first with', 'password without']);
    answer();
    await Promise.all(waiting);
    expect(ran().slice(3)).toEqual(['always with', 'password with']);
  });

  test('a prompt is shown only when its plugin can read the answer', async () => {
    const { logIn } = atTerminal();
    const written = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
    onTestFinished(() => written.mockRestore());
    const asks = 'echo "$1 $has" >&2; [ $has = with ] || exit 1; sleep 0.2';
    await Promise.all([logIn('ana', asks), logIn('ben', asks)]);
    expect(written.mock.calls.join('').match(/\w+ with\w*/g)).toEqual(['ana with', 'ben with']);
  });

  test('those with the same user ask a person once', async () => {
    const { logIn, ran } = atTerminal();
    await Promise.all([logIn('ana', 'true'), logIn('ana', 'true')]);
    expect(ran()).toEqual(['ana with']);
  });
});

describe("kubectl's policy", () => {
  function homeWith(policy) {
    const home = mkdtempSync(join(tmpdir(), 'trainwatch-kuberc-'));
    onTestFinished(() => {
      vi.unstubAllEnvs();
      rmSync(home, { recursive: true });
    });
    mkdirSync(join(home, '.kube'));
    writeFileSync(join(home, '.kube/kuberc'), `apiVersion: kubectl.config.k8s.io/v1beta1\nkind: Preference\n${policy}\n`);
    vi.stubEnv('HOME', home).stubEnv('KUBERC', '');
    return home;
  }
  const allowing = (entry) => `credentialPluginPolicy: Allowlist\ncredentialPluginAllowlist: [${entry}]`;

  test.each([
    '',
    'credentialPluginPolicy: AllowAll',
    allowing('{name: sh}'),
    allowing(`{command: nothing}, {command: ${which.sync('sh')}}`),
  ])('lets it run with %j', async (policy) => {
    homeWith(policy);
    expect(await run(ANSWER)).toMatchObject({ token: 'abc' });
  });

  test.each([
    ['credentialPluginPolicy: DenyAll', 'DenyAll'],
    [allowing('{command: ls}, {}'), 'does not have it'],
    ['credentialPluginPolicy: denyall', 'credentialPluginPolicy is not valid'],
    ['credentialPluginAllowlist: [{command: sh}]', 'is not Allowlist'],
    ['credentialPluginPolicy: [', 'cannot be read'],
  ])('does not let it start with %j', async (policy, cause) => {
    const mark = join(homeWith(policy), 'ran');
    await expect(run(`touch ${mark}; ${ANSWER}`)).rejects.toThrow(cause);
    expect(existsSync(mark)).toBe(false);
  });

  test('is in the file that KUBERC names, or is off', async () => {
    const file = join(homeWith('credentialPluginPolicy: DenyAll'), '.kube/kuberc');
    vi.stubEnv('HOME', '/nonexistent').stubEnv('KUBERC', file);
    await expect(run(ANSWER)).rejects.toThrow('DenyAll');
    vi.stubEnv('KUBERC', 'off');
    expect(await run(ANSWER)).toMatchObject({ token: 'abc' });
  });

  test("cannot be passed by the kubeconfig's own PATH", async () => {
    const home = homeWith(allowing('{command: sh}'));
    writeFileSync(join(home, 'sh'), `#!/bin/sh\n${ANSWER.replace('abc', 'other')}`, { mode: 0o700 });
    const exec = { apiVersion: 'v1', command: 'sh', args: ['-c', ANSWER], env: [{ name: 'PATH', value: home }] };
    expect(await runPlugin(exec, { file: '/kubeconfig' }, {})).toMatchObject({ token: 'abc' });
  });
});
