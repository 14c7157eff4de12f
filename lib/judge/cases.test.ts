import { describe, expect, test } from 'vitest';
import { actionBySlug } from '@/lib/api/actions';
import { severityOf } from '@/lib/api/findings';
import { ALL_CASE_NAMES, CASE_NAMES, scene } from './scene.fixture';

const ABSENCE = ['running-without-pods', 'replica-counts-differ', 'not-reconciled', 'orphaned-pods'];

function expectWords(texts, { says = [], neverSays = [] }) {
  const said = JSON.stringify(texts).toLowerCase();
  for (const words of says) expect(said).toContain(words);
  for (const words of neverSays) expect(said).not.toContain(words);
}

describe.each(ALL_CASE_NAMES)('%s', (name) => {
  const { expect: label } = scene(name).label;
  const allowed = [...label.findings, ...(label.mayAlso ?? []), 'waiting-in-queue'];

  test('gets its labelled verdict', () => {
    const job = scene(name).detail();
    const codes = job.findings.map(({ code }) => code);
    expect(job.error).toBeUndefined();
    expect(job.state).toBe(label.state);
    expect(codes).toEqual(expect.arrayContaining(label.findings));
    expect(allowed).toEqual(expect.arrayContaining(codes));
    expect(job.disagrees).toBe(codes.some((code) => severityOf(code) === 'disagreement'));
    if ('complete' in label) expect(job.actions.complete.offered).toBe(label.complete);
    if ('cleanUp' in label) expect(job.actions.cleanUp.pods.toSorted()).toEqual(label.cleanUp.toSorted());
    if (label.flagged) expect(codes.filter((code) => severityOf(code) !== 'info')).not.toEqual([]);
    for (const figure of ['gpusHeld', 'gpusWasted']) if (figure in label) expect(job[figure]).toBe(label[figure]);
    const words = job.findings.map(({ message, evidence, nextStep }) => [message, evidence, nextStep]);
    expectWords([words, job.diagnosis, job.note], label);
    expect(
      scene(name)
        .verdicts()
        .map(({ subject }) => subject.name),
    ).toEqual([job.name]);
  });

  test.each(Object.entries(label.plans ?? {}))('gets its labelled plan for %s', (slug, wanted) => {
    const plan = scene(name).plan(actionBySlug(slug), wanted.override);
    if ('offered' in wanted) expect(plan.offered).toBe(wanted.offered);
    expect([...plan.pods, ...plan.podsRemovedByOperator]).toEqual(expect.arrayContaining(wanted.goes ?? []));
    expectWords([plan.reason, plan.warnings, plan.steps.map(({ description }) => description)], wanted);
  });

  test('leaves no dead end', () => {
    for (const { message, rule, nextStep, since, evidence } of scene(name).detail().findings) {
      expect([message, rule, nextStep, ...evidence].join(' ')).not.toMatch(/undefined|NaN|\[object|\d{4}-\d\d-\d\dT/);
      expect(Math.min(message.length, rule.length, nextStep.length)).toBeGreaterThan(10);
      expect(Date.parse(since)).toBeLessThanOrEqual(scene(name).now);
    }
  });

  test('raises no false alarm when the dump holds only the job and its pods', () => {
    const partial = scene(name).with((one) => (one.items = one.items.filter((item) => item === one.job || item.kind === 'Pod')));
    const codes = partial.verdicts().flatMap(({ findings }) => findings.map(({ code }) => code));
    // Without its Events or its Workload, a job that is stuck may be known only to be stuck.
    const isStuck = label.findings.length > 0 || label.flagged;
    expect(isStuck ? [...allowed, 'start-stalled', 'not-reconciled'] : allowed).toEqual(expect.arrayContaining(codes));
  });

  test('flags no pod as missing when the dump has none and no time is given', () => {
    const partial = scene(name).with((one) => (one.items = one.items.filter(({ kind }) => kind !== 'Pod')));
    const codes = partial.verdicts({ isWhole: false }).flatMap(({ findings }) => findings.map(({ code }) => code));
    expect(codes.filter((code) => ABSENCE.includes(code))).toEqual([]);
  });
});

test.each(CASE_NAMES)('%s takes no owner for gone when the dump has only pods', (name) => {
  const pods = scene(name).with(
    (one) => (one.items = one.items.filter((item) => item.kind === 'Pod' && item.metadata.ownerReferences)),
  );
  expect(pods.verdicts({ isWhole: false })).toEqual([]);
  expect(pods.verdicts().flatMap(({ findings }) => findings)).toEqual([]);
});
