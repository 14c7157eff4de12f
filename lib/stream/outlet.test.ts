import { buffer } from 'node:stream/consumers';
import { constants, gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { frame, Outlet } from './outlet';

const [first, second, third] = ['é', 'b', 'c'].map((name) => frame('job', JSON.stringify({ id: name.repeat(5000) })));

test('viewers who join at different times each get a whole gzip stream', async () => {
  const [early, late] = [true, true].map((gzip) => new Outlet(undefined, gzip, () => {}));
  early.send(first);
  for (const outlet of [early, late]) {
    outlet.send(second);
    outlet.send(third);
    outlet.close();
  }
  const sent = await buffer(early.body);
  expect(sent.length).toBeLessThan(first.length / 10);
  expect(gunzipSync(sent)).toEqual(Buffer.concat([first, second, third]));
  expect(gunzipSync(await buffer(late.body))).toEqual(Buffer.concat([second, third]));
});

test('each event can be read as soon as it is sent', async () => {
  const outlet = new Outlet(undefined, true, () => {});
  outlet.send(first);
  const reader = outlet.body.getReader();
  const arrived = Buffer.concat([(await reader.read()).value, (await reader.read()).value]);
  expect(gunzipSync(arrived, { finishFlush: constants.Z_SYNC_FLUSH })).toEqual(first);
});
