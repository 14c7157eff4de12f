import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:https';
import { createServer as createTcpServer } from 'node:net';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Transport } from './transport';

// A stand-in for the releases of Node whose own check rejects every IPv6 address.
vi.mock('node:tls', async (original) => ({
  ...(await original()),
  checkServerIdentity: () => new Error('The name does not match.'),
}));

test('an IPv6 address is checked against the certificate itself', async () => {
  const args =
    'req -x509 -days 1 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=test -keyout - -addext subjectAltName=IP:fd00::1';
  const pem = execFileSync('openssl', args.split(' '), { encoding: 'utf8', stdio: 'pipe' });
  const server = createServer({ cert: pem, key: pem }, (_, response) => response.end());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const url = new URL(`https://127.0.0.1:${server.address().port}/`);
  const ask = (serverName) => once(new Transport({ server: url, serverName }, { ca: pem }).request(url, {}).end(), 'response');
  expect((await ask('fd00:0::1'))[0].statusCode).toBe(200);
  await expect(ask('fd00::2')).rejects.toThrow('does not match');
});

test('a server that is frozen before the handshake gets one timeout', async () => {
  const server = createTcpServer((socket) => socket.on('error', () => {}).resume());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const url = new URL(`https://127.0.0.1:${server.address().port}/`);
  const request = new Transport({ server: url }, {}).request(url, { timeout: 600_000 }).on('error', () => {});
  const failure = once(request.end(), 'error');
  await once(server, 'connection');
  vi.advanceTimersByTime(600_000);
  expect(await failure).toMatchObject([{ code: 'ETIMEDOUT' }]);
});
