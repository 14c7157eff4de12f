import { promises as dns } from 'node:dns';
import { expect, onTestFinished, test, vi } from 'vitest';
import { joinedLookup } from './lookup';

test('a name that gets no answer is asked for once, however many connections wait for it', async () => {
  const found = { address: '127.0.0.1', family: 4 };
  const system = vi
    .spyOn(dns, 'lookup')
    .mockImplementation((host) => new Promise((done) => host === 'live.test' && done([found])));
  onTestFinished(() => system.mockRestore());
  const look = (host, options = {}) => new Promise((done) => joinedLookup(host, options, (...answer) => done(answer)));
  for (let watch = 0; watch < 20; watch++) void look('dead.test');
  expect(await look('live.test')).toEqual([null, '127.0.0.1', 4]);
  expect(await look('live.test', { all: true })).toEqual([null, [found]]);
  expect(system.mock.calls.map(([host]) => host)).toEqual(['dead.test', 'live.test', 'live.test']);
});
