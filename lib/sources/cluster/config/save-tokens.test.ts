import {
  chmodSync,
  linkSync,
  lstatSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { loadFile } from './load';
import { saveTokens } from './save-tokens';

const NEW = { 'id-token': 'new-id', 'refresh-token': 'new-refresh' };
const around = (config) => `# Do not edit.
users:
- name: other
  user: {token: 0123, username: 2026-01-01, password: 12345678901234567890123}
- name: me
  user:
    auth-provider:
      name: oidc
      config:${config}
      # The end.
`;
const USUAL = around('\n        id-token: old-id # renewed\n        refresh-token: old-refresh');

function fileWith(text) {
  const folder = mkdtempSync(join(tmpdir(), 'trainwatch-kubeconfig-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, 'config'), text);
  return join(folder, 'config');
}

test('it changes the two tokens and no other byte, and keeps the mode and a symbolic link', () => {
  const file = fileWith(USUAL);
  chmodSync(file, 0o660);
  symlinkSync(file, `${file}-link`);
  saveTokens(`${file}-link`, 'old-refresh', NEW);
  expect(readFileSync(file, 'utf8')).toBe(USUAL.replace('old-id', '"new-id"').replace('old-refresh', '"new-refresh"'));
  expect([statSync(file).mode & 0o777, lstatSync(`${file}-link`).isSymbolicLink()]).toEqual([0o660, true]);
  expect(readdirSync(dirname(file))).toEqual(['config', 'config-link']);
});

test.each([
  ['no id-token', around('\n        refresh-token: old-refresh')],
  ['an empty id-token', around('\n        id-token:\n        refresh-token: old-refresh')],
  ['a folded token', around('\n        refresh-token: >-\n          old-refresh\n        id-token: "old-id"')],
  ['braces', around(' {refresh-token: old-refresh}')],
  ['Windows line ends', around('\n        refresh-token: old-refresh').replaceAll('\n', '\r\n')],
  [
    'JSON',
    JSON.stringify({ users: [{ name: 'me', user: { 'auth-provider': { config: { 'refresh-token': 'old-refresh' } } } }] }),
  ],
  ['UTF-16', Buffer.from(`\uFEFF${USUAL}`, 'utf16le')],
])('it takes a file with %s', (_, text) => {
  const file = fileWith(text);
  saveTokens(file, 'old-refresh', NEW);
  expect(loadFile(file).config.getUser('me').authProvider.config).toEqual(NEW);
});

test.each([
  ['someone has logged in again', (file) => writeFileSync(file, USUAL.replace('old-refresh', 'their-refresh'))],
  ['another program is half-way through it', (file) => writeFileSync(file, `${USUAL}clusters: [{name: "cut`)],
  ['kubectl holds the lock', (file) => writeFileSync(`${file}.lock`, '')],
  ['it has a hard link', (file) => linkSync(file, `${file}-too`)],
])('it leaves everything as it is when %s', (_, change) => {
  const file = fileWith(USUAL);
  change(file);
  const state = () => [readFileSync(file, 'utf8'), readdirSync(dirname(file))];
  const before = state();
  expect(() => saveTokens(file, 'old-refresh', NEW)).toThrow();
  expect(state()).toEqual(before);
});
