import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decisionFor } from '@/lib/judge/plans/decide';
import { CASE_NAMES, scene } from '@/lib/judge/scene.fixture';
import { intentFor, isSameIntent } from './select';

const settings = (more = {}) => ({ mode: 'on', namespaces: ['*'], afterMs: 0, also: [], maxJobsPerHour: 20, ...more });
const EVERYTHING = settings({ also: ['complete', 'kept'] });

const pytorch = (cleanPodPolicy) => scene('pytorchjob-healthy-running').spec({ runPolicy: { cleanPodPolicy } });
const succeeded = (policy) => pytorch(policy).end('master').says('Succeeded');
const annotated = (one, value) => one.patch(one.job.kind, '', { metadata: { annotations: { 'trainwatch/keep': value } } });
const chosen = (one, given) => {
  const intent = intentFor(one.verdict(), given);
  return intent && `${intent.action}${intent.override ? ' beyond policy' : ''}`;
};

test.each([
  [[], ['cleanUp', undefined, undefined]],
  [['kept'], ['cleanUp', 'cleanUp beyond policy', undefined]],
  [['complete'], ['cleanUp', undefined, 'complete']],
])('with --reclaim-also %j', (also, expected) => {
  const jobs = [succeeded('Running'), succeeded('None'), pytorch('Running').end('master')];
  expect(jobs.map((one) => chosen(one, settings({ also })))).toEqual(expected);
});

test('a namespace must match as a whole', () => {
  const one = succeeded('Running');
  const { namespace } = one.job.metadata;
  const globs = [namespace, `${namespace[0]}*`, namespace.slice(1), `${namespace}-*`];
  expect(globs.map((glob) => chosen(one, settings({ namespaces: [glob] })))).toEqual([
    'cleanUp',
    'cleanUp',
    undefined,
    undefined,
  ]);
});

test('any value of the annotation but "false" keeps a job', () => {
  const values = ['true', 'True', 'yes', 'false'];
  expect(values.filter((value) => chosen(annotated(succeeded('Running'), value), EVERYTHING))).toEqual(['false']);
});

test('after Stop Keeping the countdown starts again, and a clean-up that was under way no longer applies', () => {
  const due = intentFor(succeeded('Running').verdict(), EVERYTHING);
  const kept = annotated(succeeded('Running'), 'true');
  const { now } = kept.verdict().reading.context.clock;
  const [{ patch }] = decisionFor('stopKeeping', kept.verdict()).recipe.steps;
  const undone = kept.patch(kept.job.kind, '', patch).verdict();
  const again = intentFor(undone, EVERYTHING);
  expect(due.since).toBeLessThan(now);
  expect(again).toMatchObject({ action: 'cleanUp', since: now });
  expect(isSameIntent(again, due)).toBe(false);
  expect(decisionFor('stopKeeping', undone).offered).toBe(false);
});

// The rest of this file reads the raw objects, and so shares nothing with the rules under test.

const ENDED_PHASES = ['Completed', 'Completing', 'Failed', 'Terminated', 'Terminating', 'Aborted', 'Aborting'];

function saysItIsOver({ status = {} }) {
  const isTrue = ({ type, status: value }) => value === 'True' && /^(Succeeded|Failed|Completed?)$/.test(type);
  return (
    (status.conditions ?? []).some(isTrue) ||
    ENDED_PHASES.includes(status.state?.phase) ||
    /^(Complete|Failed)$/.test(status.jobDeploymentStatus)
  );
}

const pick = (one, at) => {
  const pods = one.items.filter(({ kind, status }) => kind === 'Pod' && status?.containerStatuses);
  return pods[at % pods.length]?.metadata.name;
};
const onPod = (change) => (one, at) => pick(one, at) && change(one, pick(one, at));
const onJob = (change) => (one, at) => one.job && change(one, at);
const without = (one, unwanted) => (one.items = one.items.filter((item) => !unwanted(item)));

const CHANGES = {
  podSucceeds: onPod((one, pod) => one.end(pod)),
  podFails: onPod((one, pod) => one.end(pod, 1)),
  podIsKilled: onPod((one, pod) => one.end(pod, 137)),
  podGoes: onPod((one, pod) => without(one, ({ kind, metadata }) => kind === 'Pod' && metadata.name === pod)),
  podRestarts: onPod((one, pod) => one.restarts(pod, 1, 5)),
  jobSucceeds: onJob((one) => one.says('Succeeded')),
  jobFails: onJob((one) => one.says('Failed')),
  statusIsLost: onJob((one) => delete one.job.status),
  jobGoes: onJob((one) => without(one, (item) => item === one.job)),
  jobIsDeleted: onJob((one) => Object.assign(one.job.metadata, { deletionTimestamp: one.ago(600), finalizers: ['a.b/c'] })),
  jobIsKept: onJob((one) => (one.job.metadata.annotations = { 'trainwatch/keep': 'true' })),
  policy: onJob((one, at) => one.spec({ runPolicy: { cleanPodPolicy: ['None', 'Running', 'All'][at % 3] } })),
  timePasses: (one, at) => one.later(at * 600),
};

const DOUBTS = /^(orphaned-pods|failed-despite-|succeeded-prematurely|conflicting-conditions|completion-probably)/;

function expectNoHarm(one, verdict, intent) {
  const job = one.items.find(({ metadata }) => metadata.uid === verdict.subject.job?.uid);
  expect(job, 'orphans').toBeDefined();
  expect(job.metadata.annotations?.['trainwatch/keep']).toBeUndefined();
  expect(job.metadata.deletionTimestamp).toBeUndefined();
  expect(verdict.findings.map(({ code }) => code).filter((code) => DOUBTS.test(code))).toEqual([]);
  if (intent.action === 'cleanUp') {
    expect(saysItIsOver(job), 'it deletes pods of a live job').toBe(true);
  } else {
    expect(verdict.findings.map(({ code }) => code)).toContain('completion-not-recorded');
    const { steps } = decisionFor('complete', verdict).recipe;
    expect(steps.filter(({ op }) => op === 'delete')).toEqual([]);
  }
  expect(verdict.subject.pods).toEqual(expect.arrayContaining(intent.pods));
}

test('no change to any recorded case makes it choose a live job, or anything that it must never touch', () => {
  const changes = fc.array(fc.tuple(fc.constantFrom(...Object.keys(CHANGES)), fc.nat(11)), { maxLength: 4 });
  const seen = new Set();
  fc.assert(
    fc.property(fc.constantFrom(...CASE_NAMES), changes, (name, steps) => {
      const one = scene(name);
      for (const [change, at] of steps) CHANGES[change](one, at);
      for (const verdict of one.verdicts()) {
        const intent = intentFor(verdict, EVERYTHING);
        if (intent) expectNoHarm(one, verdict, intent);
        seen.add(intent && `${intent.action} ${intent.override}`);
        const byDefault = intentFor(verdict, settings());
        if (byDefault) expect(decisionFor('cleanUp', verdict)).toMatchObject({ offered: true, isOverride: false });
      }
    }),
    { seed: 12, numRuns: 1500 },
  );
  expect(seen).toEqual(new Set([undefined, 'cleanUp false', 'cleanUp true', 'complete false']));
});

test('it leaves alone every recorded case whose label has no finding that it acts on', () => {
  const acted = /^(pods-outlive-job|pods-kept-by-policy|stuck-transition|completion-not-recorded)$/;
  const chosenWrongly = CASE_NAMES.filter((name) => {
    const one = scene(name);
    return !one.label.expect.findings.some((code) => acted.test(code)) && chosen(one, EVERYTHING);
  });
  expect(chosenWrongly).toEqual([]);
});
