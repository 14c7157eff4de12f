import { expect, test } from 'vitest';
import { guard } from './guard';

/** A page at trainwatch.example.com, behind a proxy that puts its own address in the Host header. */
function behindProxy(allowedHosts: string[], origin = 'https://trainwatch.example.com') {
  const request = new Request('http://127.0.0.1:3000/api/jobs', { headers: { host: '127.0.0.1:3000', origin } });
  return () => guard(request, { host: '127.0.0.1', allowedHosts, identity: undefined });
}

test('the refusal of another origin names --allowed-host', () => {
  expect(behindProxy([])).toThrow(
    expect.objectContaining({ code: 'cross-origin', status: 403, message: expect.stringContaining('--allowed-host') }),
  );
});

test('--allowed-host then lets that origin in, and no other', () => {
  expect(behindProxy(['trainwatch.example.com'])).not.toThrow();
  expect(behindProxy(['trainwatch.example.com'], 'https://other.example.com')).toThrow(/another origin/);
});
