import { expect, test } from 'vitest';
import { formatDuration, formatExact, formatHours, plural } from './format';

test('durations round down, and change unit once two of the next have passed', () => {
  const seconds = [-5, 119, 120, 7199, 7200, 172_799, 172_800];
  expect(seconds.map((each) => formatDuration(each * 1000))).toEqual(['0 s', '119 s', '2 min', '119 min', '2 h', '47 h', '2 d']);
});

test('figures read as people write them', () => {
  expect([0, 0.01, 1.26, 9.97, 1234.5].map(formatHours)).toEqual(['0.0', '<0.1', '1.3', '10', '1,235']);
  expect([plural(1, 'pod'), plural(1024, 'pod')]).toEqual(['1 pod', '1,024 pods']);
  expect([formatExact('2026-03-01T13:00:00+01:00'), formatExact('soon')]).toEqual(['2026-03-01 12:00:00 UTC', 'soon']);
});
