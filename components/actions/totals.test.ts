import { expect, test } from 'vitest';
import { beyondPolicyWarnings } from '@/lib/api/actions';
import { job } from '@/lib/judge/triage/job.fixture';
import { combinedWarnings, podsDeleted } from './totals';

const plan = (name, more) => ({ job: job(name).id, action: 'cleanUp', pods: [], warnings: [], ...more });
const beyond = (name, pods, ...warnings) =>
  plan(name, { podsBeyondPolicy: pods, warnings: [...beyondPolicyWarnings(pods), ...warnings] });

test("no warning gives one job's figure for many", () => {
  const stranded = '2 pods are on a lost node.';
  expect(
    combinedWarnings([beyond('a', 2, stranded), beyond('b', 2, stranded), beyond('c', 7, 'It has a TTL.'), plan('d')]),
  ).toEqual([
    'In total, for 3 jobs: This removes 11 pods that the policy keeps.',
    'For each of 2 jobs: 2 pods are on a lost node.',
    'vision/c: It has a TTL.',
  ]);
});

const rows = (...jobs) => new Map(jobs.map((one) => [one.id, one]));
const withPods = (name, phases, terminating?) => job(name, { replicas: [{ type: 'Worker', wanted: 9, phases, terminating }] });

test('a Clean Up counts the pods that have gone or are terminating since it began', () => {
  const [a, b] = ['a', 'b'].map((name) => plan(name, { pods: ['1', '2', '3', '4', '5', '6'] }));
  const before = rows(withPods('a', { Running: 8, Succeeded: 1 }, 2), withPods('b', { Running: 9 }));
  const count = (now, done = []) => podsDeleted([a, b], new Set(done), before, now);
  expect(count(before)).toEqual({ done: 0, total: 12 });
  expect(count(rows(withPods('a', { Running: 5, Succeeded: 1 }, 3), withPods('b', { Running: 10 }))).done).toBe(4);
  expect(count(before, [b]).done).toBe(6);
  expect(count(undefined).done).toBe(0);
  expect(podsDeleted([{ ...a, action: 'restart' }], new Set(), before, before).total).toBe(0);
});
