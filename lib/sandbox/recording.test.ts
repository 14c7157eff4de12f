import { expect, test } from 'vitest';
import { recordedIncidents } from './recorded';
import { replay } from './recording';

const uid = '7ebb11de-0ca3-49d0-974e-d57771637627';
const recording = {
  now: '2020-01-01T01:00:00Z',
  items: [
    { metadata: { name: 'vision', namespace: 'vision', uid, creationTimestamp: '2020-01-01T00:50:00Z' } },
    {
      metadata: { name: `vision-${uid}`, namespace: 'vision' },
      eventTime: '2020-01-01T00:59:59.310776Z',
      message: 'Pod: vision.vision-0 of vision/vision',
    },
  ],
};

test('a replay moves every time, and gives each uid one new value wherever it appears', () => {
  const [job, group] = replay(recording, Date.parse('2030-06-01T12:00:00.900Z'));
  expect(job.metadata.creationTimestamp).toBe('2030-06-01T11:50:00Z');
  expect(group.eventTime).toBe('2030-06-01T11:59:59.310776Z');
  expect(job.metadata.uid).not.toBe(uid);
  expect(group.metadata.name).toBe(`vision-${job.metadata.uid}`);
});

test('another namespace leaves a job of the same name its name', () => {
  const [job, group] = replay(recording, 0, 'other');
  expect(job.metadata).toMatchObject({ name: 'vision', namespace: 'other' });
  expect(group.message).toBe('Pod: other.vision-0 of other/vision');
});

test('the recorded incidents lie within the four hours before now', () => {
  const now = Date.parse('2031-03-04T05:06:07Z');
  const objects = recordedIncidents(now);
  const ages = JSON.stringify(objects)
    .match(/\d{4}-\d\d-\d\dT[\d:.]+Z/g)
    .map((time) => now - Date.parse(time));
  expect(new Set(objects.map(({ metadata }) => metadata.namespace)).size).toBe(6);
  expect(Math.min(...ages)).toBeGreaterThan(0);
  expect(Math.max(...ages)).toBeLessThan(4 * 3600_000);
});
