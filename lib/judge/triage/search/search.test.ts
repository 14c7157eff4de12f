import fc from 'fast-check';
import { expect, test } from 'vitest';
import { combinedSync } from '@/lib/api/clusters';
import { packNames } from '@/lib/api/pod-names';
import { noMatchText } from '@/lib/api/search';
import { TrainwatchError } from '@/lib/util/errors';
import { whyNoRows } from '../hidden-matches';
import { finding, job, names } from '../job.fixture';
import { parseSearch, searchJobs } from './search';

const LIVE = { state: 'live', notes: [] };
const JOBS = [
  job('resnet', {
    cluster: 'prod',
    ...{ kind: 'PyTorchJob', kindLabel: 'PyTorchJob', resource: 'pytorchjobs.kubeflow.org' },
    ...{ owner: 'dana_example.com', team: 'vision', labels: { model: 'ResNet', 'app.kubernetes.io/name': 'trainer' } },
    podNames: packNames(['resnet-master-0', ...Array.from({ length: 20 }, (_, index) => `resnet-worker-${index}`)]),
    nodes: ['gpu-1.internal', 'gpu-2.internal'],
    findings: [finding('training-stalled')],
    gpusWasted: 8,
  }),
  job('bert', {
    ...{ namespace: 'nlp', kind: 'Job', kindLabel: 'Volcano Job', resource: 'jobs.batch.volcano.sh' },
    ...{ state: 'Failed', phase: 'Aborted', team: 'nlp', labels: { model: 'bert', state: 'draft' }, nodes: ['gpu-10'] },
    diagnosis: { cause: 'gpu-out-of-memory', message: 'RuntimeError: CUDA out of memory, exitCode=137' },
  }),
  job('bert-eval', {
    ...{ namespace: 'nlp', kind: 'Job', kindLabel: 'Job', resource: 'jobs.batch', state: 'Succeeded' },
    podNames: packNames(['bert-eval-x7k2p', 'bert-eval-sftq9']),
  }),
];

const search = (q, searched = {}, jobs = JOBS) => searchJobs(jobs, parseSearch(q), { sync: LIVE, ...searched });

test.each([
  [
    ['resnet', 'bert', 'bert-eval'],
    ['', ' - , ! ', '""', 'namespace=', 'colour!=red'],
  ],
  [['resnet'], ['namespace=vision', 'NS:Vision', 'ns = vision', 'namespace: vision', 'ns==vision', 'ns!=nlp', '-ns=nlp']],
  [['resnet'], ['-n vision', '--namespace=vision', 'ns/vision', 'metadata.namespace=vision', 'ns=vis*', 'cluster=prod']],
  [['resnet'], ['kind=PyTorchJob', 'kind:pytorchjobs', 'kind=pytorch', 'kind=pytorchjobs.kubeflow.org', 'pytorchjobs']],
  [['resnet'], ['pytorchjob/resnet', 'pytorchjob.kubeflow.org/resnet', 'vision/tfjobs.kubeflow.org/resnet', 'res*t']],
  [['resnet'], ['owner=dana@example.com', 'owner:dana*', 'owner=', 'team=vision', 'state=hung', 'state="Wasting GPUs"']],
  [['resnet'], ['finding=training-stalled', 'finding:TrainingStalled', 'finding=*stalled', 'finding=']],
  [
    ['resnet'],
    ['node:gpu-1', 'node=gpu-1.internal', 'node/gpu-2', 'gpu-2.internal', 'app.kubernetes.io/name=trainer', 'trainer'],
  ],
  [['resnet'], ['resnet-worker-19', 'pod/resnet-worker-7', 'pods/resnet-master-0', 'pod:worker-1', 'pod=*master*0', 'worker-12']],
  [['bert'], ['kind="Volcano Job"', 'kind=“volcano job”', "kind='volcano job'", 'kind=vcjob', 'kind=volcano', 'vcjob/bert']],
  [['bert'], ['state=failed', 'status:Aborted', 'name=bert', 'cause=gpu-out-of-memory', 'cause="out of gpu memory"']],
  [['bert'], ['"out of  memory"', 'RuntimeError:', 'RuntimeError: CUDA', 'exitCode=137', 'model= ns=nlp', 'label:state']],
  [
    ['bert'],
    ['model=bert,team=nlp', 'model=bert, state', 'model,!app.kubernetes.io/name', 'model in (bert, gpt)', 'model:bert,gpt'],
  ],
  [
    ['bert-eval'],
    ['bert-eval-x7k2p', 'x7k2p', 'pod:sft', 'kind=job.batch', 'state=completed', '!model', 'model notin (bert,resnet)'],
  ],
  [
    ['bert', 'bert-eval'],
    ['kind=job', 'name:ber', 'state=failed,succeeded', 'state in (Failed,Succeeded),ns=nlp', '-pod:worker'],
  ],
  [
    [],
    ['resnet-worker-20', 'sft', 'node:gpu', 'ns=vis', 'tfjob/bert', 'pod=master*worker', 'constructor=x', '__proto__:x', '.*'],
  ],
])('%j is found by %j', (found, queries) => {
  for (const q of queries) expect(names(search(q).jobs), q).toEqual(found);
});

test('key=value takes a field or a label of that name, key:value the field alone, and label: the label alone', () => {
  const found = ['state=draft', 'state=failed', 'state:draft', 'state:failed', 'label:state=draft', 'label:state=failed'];
  expect(found.map((q) => search(q).jobs.length)).toEqual([1, 1, 0, 1, 1, 0]);
});

test.each([
  ['bert ns=visoin', 'terms', ['ns=visoin'], 'No job matches “ns=visoin”. For namespace, try vision.'],
  ['state=sleeping zebra', 'terms', ['state=sleeping', 'zebra'], /“state=sleeping” or “zebra”. For state, try Aborted, Failed/],
  ['model=gpt', 'terms', ['model=gpt'], 'No job matches “model=gpt”. For model, try bert or resnet.'],
  ['namespce=nlp', 'terms', ['namespce=nlp'], /None has the label namespce, and it is not a field. The fields are cluster, /],
  ['kind= ns=nlp resnet', 'together', ['ns=nlp', 'resnet'], '“ns=nlp” and “resnet” each match, but no job matches both.'],
  ['ns=nlp ns=vision', 'together', ['ns=nlp', 'ns=vision'], /For any of them, write namespace:nlp,vision.$/],
  ['-name=resnet -name=bert -x7k2p', 'together', ['-name=resnet', '-name=bert', '-x7k2p'], /no job matches them all.$/],
])('%s says what found nothing', (q, reason, terms, text) => {
  const { noMatch } = search(q);
  expect(noMatch).toMatchObject({ reason, terms, certain: true });
  expect(noMatchText(noMatch)).toMatch(text);
});

test.each([
  [{ sync: { state: 'stale', notes: [] } }, 'There may be one, as the list is not complete or not up to date.'],
  [{ sync: { state: 'syncing', notes: [] } }, 'There may be one'],
  [{ sync: { state: 'snapshot', notes: ['The dump has no pods.'] } }, ''],
  [{ sync: { ...LIVE, forbidden: true } }, 'You may not list the jobs here.'],
  [{ isLimited: true }, ''],
  [
    {
      sync: combinedSync([
        { name: 'east', ...LIVE },
        { name: 'west', state: 'stale', notes: [] },
      ]),
    },
    'There may be one in west, which is not read or not up to date.',
  ],
])('with %j, nothing is certain', (searched, note) => {
  for (const jobs of [JOBS, []]) {
    const { noMatch } = search('zebra', searched, jobs);
    expect(noMatch).toMatchObject({ certain: false, message: expect.stringContaining('job that can be seen') });
    expect(noMatch.notes.join()).toContain(note);
  }
});

test('a job that could not be judged may have any finding, but is in no other namespace', () => {
  const jobs = [...JOBS, job('broken', { error: 'spec is missing' })];
  expect(search('finding=node-lost', {}, jobs).noMatch).toMatchObject({
    certain: false,
    notes: expect.arrayContaining(['broken could not be judged, and may match.']),
  });
  expect(search('finding=node-lost ns=nlp', {}, jobs).noMatch.certain).toBe(true);
});

test('a job whose pods cannot be listed may have any pod, on any node', () => {
  const unseen = job('sft', { error: 'Its pods cannot be listed.' });
  const certainOf = (one) => (q) => search(q, {}, [...JOBS, one]).noMatch.certain;
  const ofPods = ['node=gpu-57', 'pod=x9', 'sft-worker-3', 'pod/sft-worker-3', 'sweep=lr'];
  expect(ofPods.filter(certainOf(unseen))).toEqual([]);
  expect(['zebra', 'node=gpu-57 ns=nlp'].map(certainOf(unseen))).toEqual([true, true]);
  expect(ofPods.filter(certainOf({ ...unseen, podNames: ['sft-master-0'] }))).toEqual(ofPods);
});

test('a job whose logs are still to be read may have any cause', () => {
  const jobs = [...JOBS, job('sft', { diagnosis: { cause: 'program-error', message: 'It exited.', logsPending: true } })];
  expect(search('cause=gpu-out-of-memory ns=vision', {}, jobs).noMatch).toMatchObject({
    certain: false,
    notes: ['sft may match: too little is known from logs or GPU samples.'],
  });
  expect(search('cause=gpu-out-of-memory name=resnet', {}, jobs).noMatch.certain).toBe(true);
});

test('a running job may hang or idle unseen, until its progress and its GPU use are known', () => {
  const certainOf = (more) =>
    ['state=hung', 'finding=loss-not-finite', 'finding=gpus-idle', 'finding=node-lost'].map(
      (q) => search(q, {}, [job('sft', { state: 'Running', gpusHeld: 8, ...more })]).noMatch.certain,
    );
  expect(certainOf({})).toEqual([false, false, false, true]);
  expect(certainOf({ progress: { step: 10 } })).toEqual([true, true, false, true]);
  expect(certainOf({ gpuUse: { mean: 0.9, idle: 0 } })).toEqual([false, false, true, true]);
  expect(certainOf({ state: 'Succeeded' })).toEqual([true, true, true, true]);
});

test('it says what was left out of the search, and which filters hide what it found', () => {
  const { noMatch } = search('zebra', { namespaces: ['nlp'], clusters: ['east'], selectors: ['a=b'] });
  expect(noMatch.notes).toEqual(['Only the jobs with the labels a=b in nlp on east were searched.']);
  const why = (filters) => whyNoRows(JOBS, parseSearch(filters.q), filters, { sync: LIVE }).message;
  expect(why({ q: 'resnet', namespace: 'vision', show: 'failed' })).toBe(
    '1 job matches the search, but the filter “Failed” hides it.',
  );
  expect(why({ q: 'bert', kind: 'Job', cause: 'node:gpu-10' })).toBe(
    '2 jobs match the search, but the filters “kind: Job” and “cause: node:gpu-10” hide them.',
  );
});

test.each([
  ['a kind="Volcano Job', 'The search has a quote that is not closed: "Volcano Job'],
  ['ns in (a,b', 'The search has a bracket that is not closed: ns in (a,b'],
  ['ns in ()', 'The search has a list with no value: ns in ()'],
  ['a'.repeat(501), 'A search may have 500 characters at most.'],
  ['a '.repeat(65), 'A search may have 64 words or values at most.'],
])('%s is refused', (q, message) => {
  expect(() => parseSearch(q)).toThrow(expect.objectContaining({ message, status: 400 }));
});

test('any text is either refused or answered, and the terms that are blamed do find nothing', () => {
  const piece = fc.constantFrom(...' ,-!="\'():*/\n', ' in ', 'ns', 'pod', 'label', 'nlp', 'bert', 'model', '-n', 'state', ' ');
  const property = fc.property(fc.array(piece, { maxLength: 10 }), (pieces) => {
    let result;
    try {
      result = search(pieces.join(''));
    } catch (error) {
      return void expect(error).toBeInstanceOf(TrainwatchError);
    }
    expect(result.noMatch === undefined).toBe(result.jobs.length > 0);
    for (const term of result.noMatch?.terms ?? [])
      expect(search(term).jobs.length > 0, term).toBe(result.noMatch.reason === 'together');
  });
  fc.assert(property, { seed: 23, numRuns: 3000 });
});

test('many stars cost no more than a few', () => {
  expect(search(`name=${'*a'.repeat(200)}b`, {}, [job('a'.repeat(253))]).jobs).toEqual([]);
});
