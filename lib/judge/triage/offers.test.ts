import { expect, test } from 'vitest';
import { job } from './job.fixture';
import { fittingAction, rowAction, whyNotInBulk, whyPlanNotInBulk } from './offers';

const offering = (offers, more) =>
  job('a', { actions: { complete: { offered: false }, cleanUp: { offered: false }, ...offers }, ...more });
const yes = { offered: true };

test('a row shows the action that applies, and Revive before Clean Up', () => {
  expect(rowAction(offering({}))).toBeUndefined();
  expect(rowAction(offering({ complete: yes }))?.action).toBe('complete');
  expect(rowAction(offering({ cleanUp: yes, revive: yes }))?.action).toBe('revive');
  expect(rowAction(offering({ suspend: yes }))).toBeUndefined();
});

test('no button invites an action that could harm a live run', () => {
  const routine = { restart: yes, suspend: yes, runAgain: yes, delete: yes, forceRemove: { offered: false, overridable: true } };
  expect(fittingAction(offering(routine))).toBeUndefined();
  const keeping = (more) =>
    offering({ ...routine, cleanUp: { offered: false, kept: { pods: 2, gpus: 8, ...more } } }, { state: 'Failed' });
  expect(fittingAction(keeping())).toEqual({ action: 'cleanUp', override: true, label: 'Free 8 GPUs…', isAdvised: true });
  expect(fittingAction(keeping({ mayStillWork: true }))).toBeUndefined();
  expect(fittingAction(offering({ cleanUp: yes }, { state: 'Deleted' }))?.isAdvised).toBe(false);
});

test('an open job that has failed shows Run Again, and a suspended one Resume', () => {
  expect(fittingAction(offering({ runAgain: yes }, { state: 'Failed', replicas: [] }))?.label).toBe('Run Again');
  expect(fittingAction(offering({ resume: yes }, { state: 'Suspended' }))?.label).toBe('Resume');
});

test('bulk takes only what is offered and allowed, and never orphans', () => {
  expect(whyNotInBulk(offering({ cleanUp: yes }), 'cleanUp')).toBeUndefined();
  expect(whyNotInBulk(offering({ cleanUp: yes }), 'complete')).toMatch(/do not show success/);
  expect(whyNotInBulk(offering({ cleanUp: { offered: true, denied: 'Read-only.' } }), 'cleanUp')).toBe('Read-only.');
  expect(whyNotInBulk(offering({ cleanUp: yes }, { id: 'vision/tfjobs.kubeflow.org/a/orphans' }), 'cleanUp')).toMatch(/Orphans/);
});

test('a plan that turns out to need more care than its row showed is left out too', () => {
  const plan = { job: job('a').id, offered: true, reason: 'It is live.', override: false, confirmByName: false };
  expect(whyPlanNotInBulk(plan)).toBeUndefined();
  expect(whyPlanNotInBulk({ ...plan, offered: false })).toBe('It is live.');
  expect(whyPlanNotInBulk({ ...plan, override: true })).toMatch(/type its name/);
  expect(whyPlanNotInBulk({ ...plan, confirmByName: true })).toMatch(/type its name/);
  expect(whyPlanNotInBulk({ ...plan, job: `${plan.job}/orphans` })).toMatch(/Orphans/);
});
