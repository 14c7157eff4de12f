import { expect, test } from 'vitest';
import { isShownBy } from './counts';
import { groupOf } from './groups';
import { finding, job } from './job.fixture';
import { findingToTell } from './needs-person';
import { whyNotInBulk } from './offers';

const other = (more) => job('a', { knownByPods: true, ...more });

test('one whose pods have all ended does not wait, and is not counted as a success', () => {
  const ended = other({ state: 'Unknown', replicas: [{ type: 'train', wanted: 1, phases: { Succeeded: 1 } }] });
  expect(groupOf(ended)).toBe('finished');
  expect(['waiting', 'succeeded', 'failed'].filter((show) => isShownBy(ended, show))).toEqual([]);
  expect(isShownBy({ ...ended, diagnosis: { cause: 'crashed' } }, 'failed')).toBe(true);
  expect(findingToTell({ ...ended, findings: [finding('crash-looping')] })).toBeUndefined();
  expect(groupOf(job('a', { state: 'Unknown' }))).toBe('waiting');
});

test('its idle GPUs interrupt a person only if they are wasted', () => {
  const findings = [finding('gpus-idle')];
  expect(findingToTell(other({ findings }))).toBeUndefined();
  expect(findingToTell(other({ findings, gpusWasted: 8 }))).toBe(findings[0]);
});

test.each(['complete', 'cleanUp', 'suspend'])('it is left out of a bulk %s', (action) => {
  expect(whyNotInBulk(other(), action)).toBe('Trainwatch has no action for this kind.');
});
