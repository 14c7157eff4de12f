import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:https';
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
