import { afterEach, expect, test, vi } from 'vitest';
import { cleanUp } from './clean-up-all';
import { runCommand } from './program';

const flags = {
  namespace: { value: 'NAME', short: 'n', repeats: true, help: '' },
  'cluster-name': { value: 'NAME', help: '' },
  'read-only': { help: '' },
  'dry-run': { help: '', alsoOn: ['client', 'server'] },
  yes: { short: 'y', help: '', noVariable: true },
  override: { help: '', noVariable: true },
};

async function read(line, env = {}) {
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  let result;
  const run = async (given) => {
    const on = ['read-only', 'dry-run', 'yes', 'override'].filter((name) => given.isOn(name));
    result = { on, namespaces: given.list('namespace'), name: given.text('cluster-name'), words: given.positionals };
    return 0;
  };
  await runCommand(new Map([['act', { summary: '', usage: '', flags, run }]]), line.split(' '));
  return result;
}

afterEach(() => vi.unstubAllEnvs());

test.each([
  ['act -n a -n=b -nc --namespace=d', {}, { namespaces: ['a', 'b', 'c', 'd'] }],
  ['-n act act job', {}, { namespaces: ['act'], words: ['job'] }],
  ['act --yes tfjob name', {}, { on: ['yes'], words: ['tfjob', 'name'] }],
  ['act -yn a', {}, { on: ['yes'], namespaces: ['a'] }],
  ['act --dry-run=client --read-only=true', {}, { on: ['read-only', 'dry-run'] }],
  ['act --dry-run=server', {}, { on: ['dry-run'] }],
  ['act --yes --yes=false', {}, { on: [] }],
  ['act -y=false', {}, { on: [] }],
  ['act --cluster-name=-x=y', {}, { name: '-x=y' }],
  ['act --cluster-name -', {}, { name: '-' }],
  ['act -- --yes=true', {}, { on: [], words: ['--yes=true'] }],
  ['act', { TRAINWATCH_READ_ONLY: '1', TRAINWATCH_NAMESPACE: 'a, b' }, { on: ['read-only'], namespaces: ['a', 'b'] }],
  ['act --read-only=false -n c', { TRAINWATCH_READ_ONLY: 'true', TRAINWATCH_NAMESPACE: 'a' }, { on: [], namespaces: ['c'] }],
  ['act', { TRAINWATCH_READ_ONLY: 'false', TRAINWATCH_YES: 'true', TRAINWATCH_OVERRIDE: 'true' }, { on: [] }],
])('%s, with %j', async (line, env, expected) => {
  expect(await read(line, env)).toMatchObject(expected);
});

test.each([
  ['act --yes=client', '--yes must be true or false, not "client".'],
  ['act --override=server', '--override must be true or false, not "server".'],
  ['act --yes=', '--yes must be true or false, not "".'],
  ['act --dry-run=maybe', '--dry-run must be true, client, server or false, not "maybe".'],
  ['act --cluster-name --dry-run --yes', '--cluster-name needs a value.'],
  ['act --cluster-name --dry-run=client --yes', '--cluster-name needs a value.'],
  ['act -yn --dry-run', '--namespace needs a value.'],
  ['act --cluster-name', 'argument missing. See --help.'],
  ['act --dry-rum', "Unknown option '--dry-rum'. Did you mean --dry-run?"],
  ['akt', 'There is no command "akt". The commands are act.'],
])('%s is refused', async (line, message) => {
  await expect(read(line)).rejects.toThrow(message);
});

test.each([
  ['clean-up --all --older-than 1h --older-than 0s', '--older-than is given twice'],
  ['clean-up --all --context a --context b', 'works on one cluster, and 2 are given: a, b'],
  ['clean-up --all --context=', '--context is empty'],
  ['clean-up --all --dry-run --dry-run=false', 'both true and false'],
  ['clean-up --all -n a -A', '-n or -A'],
  ['clean-up --all --now 2026-01-01T00:00:00Z', '--now needs --file'],
  ['clean-up tfjob/a --now 2026-01-01T00:00:00Z', '--now needs --file'],
  ['clean-up tfjob/a -l team=a', 'need --all'],
])('a command that writes drops nothing of: %s', async (line, message) => {
  await expect(runCommand(new Map([['clean-up', cleanUp]]), line.split(' '))).rejects.toThrow(message);
});
