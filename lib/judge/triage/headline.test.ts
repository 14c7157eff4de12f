import { expect, test } from 'vitest';
import { FINDING_CODES } from '@/lib/api/findings';
import { headlineOf, headlineText } from './headline';
import { finding, job, minutesAgo, NOW } from './job.fixture';
import { problemOf, wordFor } from './problem';
import { rankJobs } from './rank';

const LIVE = { state: 'live', notes: [] };
const WEST_IS_STALE = {
  state: 'stale',
  notes: [],
  clusters: [
    { ...LIVE, name: 'east' },
    { ...LIVE, name: 'west', state: 'stale' },
  ],
};
const OOM = { cause: 'out-of-memory', certainty: 'certain' };

const healthy = (name, more) => job(name, { progress: { step: 5, checkedAt: minutesAgo(1) }, ...more });
const having = (code, more, ofFinding) => job('a', { findings: [finding(code, 10, ofFinding)], ...more });
const on = (cluster, one) => ({ ...one, id: `${cluster}:${one.id}`, cluster, stale: cluster === 'west' || undefined });
const failed = (minutes, more) => job('a', { state: 'Failed', stateSince: minutesAgo(minutes), diagnosis: OOM, ...more });

function said(jobs, sync, where) {
  const headline = headlineOf(rankJobs(jobs, NOW), NOW, sync, where);
  return `${headline.tone}: ${headlineText(headline)}`;
}

test.each([
  [having('training-stalled', { gpusWasted: 32 }), 'high: vision/a is hung and wastes 32 GPUs.'],
  [having('loss-not-finite'), 'high: vision/a has a loss that is not finite.'],
  [failed(5, { gpusWasted: 1243 }), 'high: vision/a has failed and still wastes 1,243 GPUs.'],
  [failed(5), 'high: vision/a failed 5 min ago: out of memory.'],
  [
    failed(5, { diagnosis: { ...OOM, certainty: 'possible' } }),
    'high: vision/a failed 5 min ago: out of memory (not confirmed).',
  ],
  [failed(5, { stateSince: undefined, diagnosis: undefined }), 'high: vision/a has failed.'],
  [
    failed(5, { findings: [finding('failed-despite-success')] }),
    'high: vision/a has a wrong status: failed though it may have succeeded.',
  ],
  [failed(3 * 24 * 60), 'plain: vision/a failed 3 d ago: out of memory.'],
  [having('gpus-idle', { gpusWasted: 1 }), 'high: vision/a wastes 1 GPU: GPUs idle.'],
  [having('pods-kept-by-policy', { state: 'Succeeded', gpusWasted: 2 }), 'high: vision/a has succeeded and still wastes 2 GPUs.'],
  [having('crash-looping'), 'low: vision/a needs attention: a container keeps crashing.'],
  [
    job('a', { findings: ['replica-counts-differ', 'node-lost'].map((code) => finding(code)) }),
    'low: vision/a needs attention: a node is lost.',
  ],
  [having('replica-counts-differ'), 'low: vision/a has a wrong status: replica counts differ.'],
  [job('a', { error: 'No pods.' }), 'low: vision/a could not be judged, so it is not known to be healthy.'],
  [having('training-stalled', {}, { lastSeenAt: minutesAgo(30) }), 'high: Last seen: vision/a is hung.'],
  [having('status-missing', {}, { unconfirmed: true }), 'low: Unconfirmed: vision/a has a wrong status: status missing.'],
])('%#: the sentence names the job that costs most', (worst, sentence) => {
  expect(said([healthy('b'), worst, healthy('c')], LIVE)).toBe(sentence);
});

test('it says that nothing is wrong only where all is known', () => {
  const [one, two] = [[healthy('a')], [healthy('a'), healthy('b')]];
  expect(said([], LIVE, ' in vision')).toBe('plain: No job was found in vision.');
  expect(said(one, LIVE)).toBe('clear: No problem was found in 1 job.');
  expect(said(two, LIVE, ' on east')).toBe('clear: No problem was found in 2 jobs on east.');
  expect(said([job('a')], LIVE)).toBe('plain: No problem was found in 1 job, but its progress is not known.');
  expect(said([...one, healthy('b', { progress: { step: 5, checkedAt: minutesAgo(30) } })], LIVE)).toBe(
    'plain: No problem was found in 2 jobs, but the progress of 1 is not known.',
  );
  expect(said(two, { ...LIVE, notes: ['TFJobs are hidden.'] })).toBe(
    'plain: No problem was found in 2 jobs, but some information is missing.',
  );
  expect(said([on('east', healthy('a')), on('west', healthy('b'))], WEST_IS_STALE)).toBe(
    'plain: No problem was found in 1 job, but west is not live.',
  );
  for (const sync of [undefined, { ...LIVE, state: 'stale' }, { ...LIVE, state: 'syncing' }, { ...LIVE, forbidden: true }])
    for (const jobs of [[], two]) expect(said(jobs, sync)).toBe('plain: It is not known what needs attention.');
});

test('a job is said to be as it was last seen only if its own cluster is not live', () => {
  const hung = having('training-stalled');
  expect(said([on('east', hung)], WEST_IS_STALE)).toBe('high: vision/a on east is hung.');
  expect(said([on('west', hung)], WEST_IS_STALE)).toBe('high: Last seen: vision/a on west is hung.');
  expect(said([hung], undefined)).toBe('high: Last seen: vision/a is hung.');
});

test.each(FINDING_CODES)('%s has a word and a reason', (code) => {
  const problem = problemOf(having(code));
  expect(`${wordFor(problem)}: ${problem.why}`).toMatch(/^(Hung|Diverged|Failed|Status is wrong|Waiting|Warning): [A-Z]/);
});
