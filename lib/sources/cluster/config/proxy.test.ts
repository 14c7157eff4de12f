import { expect, test } from 'vitest';
import { proxyFromEnvironment } from './proxy';

test.each([
  ['api.corp.test', 'corp.test', false],
  ['corp.test', 'CORP.test', false],
  ['notcorp.test', 'corp.test', true],
  ['corp.test', '.corp.test', true],
  ['api.corp.test', '*.corp.test', false],
  ['api.corp.test:6443', 'corp.test:6443', false],
  ['api.corp.test', 'corp.test:443', false],
  ['api.corp.test', 'corp.test:6443', true],
  ['10.1.2.3:6443', ',10.0.0.0/8', false],
  ['11.1.2.3', '10.0.0.0/8, 2.3, 11.0.0.0/99, 11.0.0.0/', true],
  ['[fd00::1]', 'fd00::/8', false],
  ['[fd00::1]:6443', '[fd00::1]:6443', false],
  ['[::1]', '', false],
  ['localhost', '', false],
])('%s with NO_PROXY=%s goes through the proxy: %s', (host, NO_PROXY, isProxied) => {
  const proxy = proxyFromEnvironment(new URL(`https://${host}`), { HTTPS_PROXY: 'proxy.test:3128', NO_PROXY });
  expect(proxy?.url.href).toBe(isProxied ? 'http://proxy.test:3128/' : undefined);
});

test('an address that is not a proxy is refused, and not quoted', () => {
  expect(() => proxyFromEnvironment(new URL('https://api.test'), { https_proxy: 'ftp://me:hunter2@proxy.test' })).toThrow(
    /^https_proxy must be(?!.*hunter2)/,
  );
});
