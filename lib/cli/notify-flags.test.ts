import { expect, onTestFinished, test, vi } from 'vitest';
import { Flags } from './flags';
import { NOTIFY_FLAGS, notifySettingsOf, requireNotifiedClusters } from './notify-flags';

const settingsOf = (given, isDemo = false) =>
  notifySettingsOf(new Flags({ ...NOTIFY_FLAGS, file: { noVariable: true } }, given, []), isDemo);

test('the sandbox takes a receiver only from the command line', () => {
  vi.stubEnv('TRAINWATCH_WEBHOOK_URL', 'http://real/');
  vi.stubEnv('TRAINWATCH_ALERTMANAGER_URL', 'http://real/');
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(settingsOf({})).toMatchObject({ webhookUrl: 'http://real/', alertmanagerUrls: ['http://real/'] });
  expect(settingsOf({}, true)).toBeUndefined();
  expect(settingsOf({ 'webhook-url': 'http://own/' }, true)).toMatchObject({ webhookUrl: 'http://own/', alertmanagerUrls: [] });
});

test('a link begins with the public address, which ends with a slash', () => {
  expect(settingsOf({ 'public-url': 'https://a.example/b' })).toBeUndefined();
  expect(settingsOf({ 'public-url': 'https://a.example/b', 'webhook-url': 'http://c/' }).publicUrl).toBe('https://a.example/b/');
});

test.each([
  [{ 'webhook-url': 'hooks.example/s3cret' }, '--webhook-url must be'],
  [{ 'alertmanager-url': ['ftp://user:s3cret@a'] }, '--alertmanager-url must be'],
  [{ 'public-url': 'https://a.example/?token=s3cret' }, 'may have no token'],
  [{ 'webhook-url': 'http://a/s3cret', file: ['dump.json'] }, 'cannot be used with --file'],
])('%j is refused, and not quoted', (given, words) => {
  expect(() => settingsOf(given)).toThrow(words);
  expect(() => settingsOf(given)).not.toThrow('s3cret');
});

test('--notify-cluster must name a cluster', () => {
  const flags = new Flags(NOTIFY_FLAGS, { 'notify-cluster': ['prod'] }, []);
  expect(() => requireNotifiedClusters(flags, [{ name: 'dev' }, { name: 'prod' }])).not.toThrow();
  expect(() => requireNotifiedClusters(flags, [{ name: 'dev' }, { name: 'eu' }])).toThrow('Give dev or eu.');
});
