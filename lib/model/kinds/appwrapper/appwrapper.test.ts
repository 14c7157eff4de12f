import { describe, expect, test } from 'vitest';
import { CASE_NAMES, scene } from '@/lib/judge/scene.fixture';
import { condition, LABEL, OWNER, wrapped } from './appwrapper.fixture';

const HEALTHY = 'pytorchjob-healthy-running';
const rowsOf = (one) => one.verdicts().map(({ subject }) => `${subject.kind.kind} ${subject.name}`);
const typesOf = (one) => one.detail().replicas.map(({ type, wanted, phases }) => [type, wanted, phases]);

function unhealthy(one, phase, ago, reason = 'FailedComponent', message = 'Found 1 failed components') {
  const conditions = [...one.job.status.conditions, condition('Unhealthy', 'True', one.ago(ago), reason, message)];
  return one.status({ phase, conditions });
}

const annotate = (one, name, value) =>
  one.patch('AppWrapper', '', { metadata: { annotations: { [`workload.codeflare.dev.appwrapper/${name}`]: value } } });

describe('its row', () => {
  test("is the only one, with the wrapped job's replicas and GPUs", () => {
    const one = wrapped(HEALTHY);
    const { replicas, gpusHeld } = scene(HEALTHY).detail();
    expect(rowsOf(one)).toEqual(['AppWrapper wrap']);
    expect(one.detail()).toMatchObject({ state: 'Running', findings: [], replicas, gpusHeld });
  });

  const alone = CASE_NAMES.filter((name) => {
    const one = scene(name);
    const isQueued = one.items.some(({ kind }) => kind === 'Workload');
    return one.label.expect.state === 'Running' && one.verdicts().length === 1 && !isQueued && !one.job.metadata.ownerReferences;
  });

  test.each(alone)('keeps every pod and finding of %s, and offers no Complete or Clean Up', (name) => {
    const inner = scene(name).detail();
    const one = wrapped(name);
    expect(rowsOf(one)).toEqual(['AppWrapper wrap']);
    expect(one.detail().pods).toEqual(inner.pods);
    // A failed pod that its own operator tolerates still makes an AppWrapper reset.
    const codes = (findings) => findings.map(({ code }) => code).filter((code) => code !== 'policy-not-applied');
    expect(codes(one.detail().findings)).toEqual(codes(inner.findings));
    for (const action of ['complete', 'cleanUp', 'markFailed', 'restart', 'abort', 'revive'])
      expect(one.plan(action, true).offered, action).toBe(false);
  });

  test('names the wrapped job in its finding, and advises no action on it', () => {
    const [finding] = wrapped('tfjob-master-exited-job-running').detail().findings;
    expect(finding).toMatchObject({ code: 'completion-not-recorded', message: expect.stringMatching(/^TFJob \S+: /) });
    expect(finding.nextStep).toContain('delete the AppWrapper');
  });

  test('tells the replicas of several jobs apart', () => {
    const one = wrapped(HEALTHY, 'vcjob-healthy-running');
    const expected = [HEALTHY, 'vcjob-healthy-running'].flatMap((name) =>
      typesOf(scene(name)).map(([type, ...counts]) => [`${scene(name).label.job.name}-${type}`, ...counts]),
    );
    expect(typesOf(one).sort()).toEqual(expected.sort());
    expect(one.codes()).toEqual([]);
  });

  test('shows the pods of a kind that is not watched, and their findings', () => {
    const one = wrapped(HEALTHY).drop('PyTorchJob');
    one.job.status.componentStatus[0].kind = 'Deployment';
    for (const { metadata } of one.all('Pod')) {
      metadata.labels = LABEL;
      metadata.ownerReferences = [{ apiVersion: 'apps/v1', kind: 'ReplicaSet', name: 'set', uid: 'set', controller: true }];
    }
    expect(typesOf(one)).toEqual([['llama-finetune', 4, { Running: 4 }]]);
    expect(one.codes()).toEqual([]);
    expect(one.restarts('worker-0', 5, 30).codes()).toEqual(['crash-looping']);
  });

  test('has its Workload', () => {
    const one = wrapped('job-kueue-waiting-for-quota').drop('Job').spec({ suspend: true }).status({ phase: 'Suspended' });
    one.all('Workload')[0].metadata.ownerReferences = [OWNER];
    expect(one.detail()).toMatchObject({ state: 'Suspended', findings: [{ code: 'waiting-in-queue' }] });
    expect(one.plan('suspend').steps[0].description).toMatch(/^Deactivate Kueue Workload/);
  });

  test("goes to the wrapped job where the AppWrapper is not seen, and that job's actions are refused", () => {
    const one = wrapped(HEALTHY).end('master').drop('AppWrapper');
    one.label.job = scene(HEALTHY).label.job;
    expect(one.detail()).toMatchObject({ kind: 'PyTorchJob', note: 'Owned by AppWrapper wrap.' });
    expect(one.plan('complete', true)).toMatchObject({ offered: false, reason: expect.stringContaining('AppWrapper wrap owns') });
  });
});

describe('its lifecycle', () => {
  test('a reset gives its reason, makes no orphans, and is stuck only after all its waits', () => {
    const one = unhealthy(wrapped(HEALTHY), 'Resetting', 120).status({ resettingCount: 2 }).drop('PyTorchJob');
    one.job.status.conditions.splice(0, 3);
    one.terminating('', -20);
    expect(rowsOf(one)).toEqual(['AppWrapper wrap']);
    expect(one.detail()).toMatchObject({
      state: 'Restarting',
      phase: 'Resetting',
      note: 'FailedComponent: Found 1 failed components. Reset 2 times.',
      findings: [],
    });
    expect(one.drop('Pod').later(500).codes()).toEqual([]);
    expect(one.later(100).codes()).toEqual(['stuck-transition']);
    expect(annotate(one, 'retryPausePeriodDuration', '1h30m').codes()).not.toContain('stuck-transition');
    expect(annotate(one, 'retryPausePeriodDuration', 'an hour').codes()).toEqual(['stuck-transition']);
  });

  test('a success that it has not recorded is a finding', () => {
    const { findings } = wrapped(HEALTHY).end('').detail();
    expect(findings[0]).toMatchObject({ code: 'completion-not-recorded', nextStep: expect.stringContaining('controller runs') });
  });

  test('a failed pod is a finding only if it has not noticed', () => {
    expect(wrapped(HEALTHY).end('worker-0', 1).codes()).toContain('policy-not-applied');
    expect(wrapped(HEALTHY).end('worker-0', 1, { ago: 100 }).codes()).not.toContain('policy-not-applied');
    expect(unhealthy(wrapped(HEALTHY).end('worker-0', 1), 'Running', 280).codes()).not.toContain('policy-not-applied');
  });

  test('after a failure its pods are overdue, unless they are kept for debugging', () => {
    const one = unhealthy(wrapped(HEALTHY), 'Failed', 300);
    expect(one.codes()).toEqual(['pods-outlive-job']);
    expect(annotate(one, 'deletionOnFailureGracePeriodDuration', '1h').codes()).toEqual(['pods-kept-by-policy']);
    expect(one.plan('cleanUp', true).offered).toBe(false);
    expect(one.later(3600).codes()).toEqual(['pods-outlive-job']);
  });

  test('Suspend writes to the AppWrapper alone, and tells that ended pods go and run again', () => {
    const one = wrapped(HEALTHY).end('worker-0');
    const plan = one.plan('suspend');
    expect(plan.steps.map(({ description }) => description)).toEqual(['Set suspend to true on AppWrapper wrap']);
    expect(plan.podsRemovedByOperator).toHaveLength(4);
    expect(plan.warnings.join()).toContain('will run again');
  });
});

test('the diagnosis of one that failed with no pod quotes its reason', () => {
  const message = 'error creating components: resource sft exists, but is not controlled by appwrapper';
  const one = unhealthy(wrapped(HEALTHY).drop('Pod').drop('PyTorchJob'), 'Failed', 300, 'CreateFailed', message);
  expect(JSON.stringify(one.detail().diagnosis)).toContain(message);
});
