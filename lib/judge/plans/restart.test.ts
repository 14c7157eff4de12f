// When Restart is offered and suggested, what its plan says, and what a restart that was cut short leaves.
import { describe, expect, test } from 'vitest';
import { planFor } from '@/lib/actions/plan';
import { ANNOTATIONS } from '@/lib/api/annotations';
import { Fleet } from '@/lib/fleet/fleet';
import { signalsInDump } from '@/lib/fleet/samples/dump-logs';
import { DumpSource } from '@/lib/fleet/store/dump-source';
import { judgeIn } from '@/lib/fleet/verdicts';
import { wrapped } from '@/lib/model/kinds/appwrapper/appwrapper.fixture';
import { CATALOG } from '@/lib/model/kinds/catalog';
import { DEFAULT_ACCELERATORS } from '@/lib/model/objects/accelerators';
import { at, raised, Run, stamped, START, steps } from '../diagnosis/run.fixture';
import { scene } from '../scene.fixture';
import { rowAction } from '../triage/offers';
import { describeRestart } from '../triage/progress';
import { summaryOf } from '../views/summary';

const pytorch = () => scene('pytorchjob-healthy-running');
const volcano = () => scene('vcjob-healthy-running');
const mpi = () => scene('mpijob-v2beta1-running-launcher-as-worker');
const batch = () => scene('job-runs-beside-evicted-stranger');
const admittedSet = () => scene('jobset-inorder-admitted-still-says-suspended');
const said = (plan) => [plan.reason, ...plan.warnings].join(' ');

test.each([
  ['an operator that has no suspend', () => scene('tfjob-worker-crash-looping'), /older than v1.7/],
  ['an old mpi-operator', () => scene('mpijob-v1alpha2-restarting-retry-runs'), /older than v0.4/],
  ['a job that another controller manages', () => scene('job-multikueue-runs-elsewhere'), /managed by/],
  ['a MultiKueue worker', () => scene('job-multikueue-worker-copy'), /manager cluster/],
  ['a Workload that cannot be seen', () => scene('pytorchjob-half-scheduled-gang-r2796'), /cannot be seen/],
  ['a scale-up in Kueue', () => scene('job-kueue-elastic-scale-up-waits'), /two Workloads/],
  ['a job that waits in its queue', () => scene('job-kueue-waiting-for-quota'), /waits in its queue/],
  ['an AppWrapper', () => wrapped('pytorchjob-healthy-running'), /no safe way/],
  ['a success that is not recorded', () => pytorch().end('master'), /decided its outcome/],
  ['a training that only a sidecar outlives', () => scene('pytorchjob-istio-sidecar-r1577'), /exited with 0/],
  ['a pod on a lost node', () => scene('pytorchjob-node-down-restarting-r2072'), /lost node/],
  ['a pod that terminates', () => pytorch().terminating('worker-0', -30), /still terminating/],
  ['a job with no status', () => scene('pytorchjob-no-operator'), /no status/],
  ["Volcano's last retry", () => volcano().status({ retryCount: 2 }), /none is left/],
  ['a Volcano policy that waits', () => scene('vcjob-policy-timeout-running'), /waits for its timeout/],
  ['a RayJob that suspend would fail', () => scene('rayjob-over-kai-queue-limit-r500'), /ValidationFailed/],
  ['an interactive RayJob', () => scene('rayjob-interactive-never-submitted-r4037'), /nothing would submit/],
  ['a RayJob whose result is not known', () => scene('rayjob-training-failed-submitter-exit-0'), /may have finished/],
  [
    'a work queue with a success',
    () => batch().spec({ completions: null, parallelism: 2, completionMode: null }).status({ succeeded: 1 }),
    /would complete/,
  ],
])('it is refused, even with an override, for %s', (_, make, reason) => {
  expect(make().plan('restart', true)).toMatchObject({ offered: false, reason: expect.stringMatching(reason) });
});

describe('the plan', () => {
  test('marks the job in the write that suspends it, and unmarks it in the one that resumes it', () => {
    const {
      steps: [stop, start],
      confirmByName,
    } = pytorch().plan('restart');
    expect(stop.command).toMatch(/"trainwatch\/restarting":"\S+ generation=\d+".*"suspend":true/);
    expect(start.command).toMatch(/wait --for=delete.*master-0.* && .*"trainwatch\/restarting":null.*"suspend":false/);
    expect(confirmByName).toBe(true);
  });

  test('deletes the ended workers that mpi-operator would keep', () => {
    const withPolicy = (cleanPodPolicy) => mpi().spec({ runPolicy: { cleanPodPolicy } }).end('worker-0', 1).plan('restart').pods;
    expect([withPolicy('Running'), withPolicy('None')]).toEqual([[expect.stringContaining('worker-0')], []]);
  });

  test('needs an override to give up a quota, and then writes only to the Workload', () => {
    expect(admittedSet().plan('restart')).toMatchObject({ offered: false, overridable: true });
    const plan = admittedSet().plan('restart', true);
    expect(plan).toMatchObject({ override: true, restart: { queuesAgain: true } });
    expect(plan.steps.map(({ command }) => /patch (\w+)/.exec(command)[1])).toEqual(['workloads', 'workloads']);
  });

  test('keeps the quota of a JobSet whose controller starts no Job before all have gone', () => {
    const plan = admittedSet()
      .spec({ failurePolicy: { restartStrategy: 'BlockingRecreate' } })
      .plan('restart');
    expect(plan).toMatchObject({ override: false, restart: { queuesAgain: false } });
    expect(plan.steps).toMatchObject([{ command: expect.stringContaining('"status":{"restarts":1}') }]);
  });

  test('says that a Volcano Job queues again, and needs an override where its gang would not wait', () => {
    expect(said(volcano().plan('restart'))).toMatch(/queues again.*uses a retry: 1 of 3/);
    for (const minAvailable of [1, 0, null])
      expect(volcano().spec({ minAvailable }).plan('restart')).toMatchObject({ offered: false, overridable: true });
  });

  test('warns where the operator may be down', () => {
    const miscounted = pytorch()
      .status({ replicaStatuses: { Master: { active: 1 }, Worker: { active: 9 } } })
      .later(600);
    expect(said(miscounted.plan('restart'))).toMatch(/Check first that .* runs.*nothing resumes the job/);
    expect(said(pytorch().plan('restart'))).not.toContain('Check first');
  });
});

describe('with logs', () => {
  const SAVED = [1000.5, 'successfully saved checkpoint from iteration 1000 to /ckpt'];

  async function verdictAt(seconds, entries, { hidden = [], ofWorker = entries, change = () => {} } = {}) {
    const { job, pods } = new Run({ size: 2 }).with(change);
    const selection = { accelerators: DEFAULT_ACCELERATORS };
    const scope = { now: START + seconds * 1000, isWhole: true, namespaces: [] };
    const world = new DumpSource({ objects: [job, ...pods] }, scope, selection, CATALOG);
    const fleet = new Fleet(world, { graceMs: 0 });
    const [subject] = fleet.subjects();
    const files = { isEmpty: false, read: async (_, pod) => Buffer.from(stamped(pod.includes('worker') ? ofWorker : entries)) };
    return judgeIn(subject, { world, graceMs: 60_000, signals: (await signalsInDump(fleet, files))(subject), hidden });
  }

  const planAt = async (...args) => planFor('restart', await verdictAt(...args), false, { cluster: 'test' }).plan;
  const nan = steps(1200, 1210, 1, (step) => `step ${step}/5000 loss=nan`);

  test.each([
    ['hung', 3000, steps(1, 1200), 'restart'],
    ['NaN', 1270, [...steps(1, 1199), ...nan], 'restart'],
    ['healthy', 1201, steps(1, 1200), undefined],
    ['done', 3000, [...steps(1, 1200), [1201, 'Finished Training']], undefined],
    ['at its last step', 7000, steps(4000, 5000), undefined],
  ])("the row's button of a job that is %s", async (_, seconds, entries, action) => {
    expect(rowAction(summaryOf(await verdictAt(seconds, entries)))?.action).toBe(action);
  });

  test('an out-of-step job has the button without any log', () => {
    expect(rowAction(summaryOf(scene('pytorchjob-worker-replaced-alone').verdict()))?.action).toBe('restart');
  });

  test('it counts the steps since the last save', async () => {
    const plan = await planAt(3000, [...steps(1, 1200), SAVED]);
    expect(plan.restart).toMatchObject({ step: 1200, savedStep: 1000, stepsLost: 200 });
    expect(plan.warnings[0]).toMatch(/^200 steps are lost \(3 min of training\)/);
  });

  test.each([
    ['no save', steps(1, 1200), [], /shows no finished save/],
    [
      'a save that only began',
      [...steps(1, 1200), [1200.5, 'saving checkpoint at iteration 1200 to /ckpt']],
      [],
      /no finished save/,
    ],
    ['a person who may not read logs', [...steps(1, 1200), SAVED], ['pods/log'], /log was not read/],
  ])('it claims no loss for %s', async (_, entries, hidden, words) => {
    const plan = await planAt(4000, entries, { hidden });
    expect([plan.restart.stepsLost, plan.restart.savedStep]).toEqual([undefined, undefined]);
    expect(said(plan)).toMatch(words);
  });

  const SAVING = [...steps(1, 1200), [1200.5, 'saving checkpoint at iteration 1200 to /ckpt']];

  test.each([
    [1205, /^It is saving a checkpoint/],
    [5000, /^It hangs inside a save.*incomplete/],
  ])('it warns first of a save that has not ended at %i s', async (seconds, words) => {
    expect((await planAt(seconds, SAVING)).warnings[0]).toMatch(words);
  });

  test('a save that begins changes its id, until the save ends', async () => {
    const ended = [...SAVING, [1203, 'successfully saved checkpoint from iteration 1200 to /ckpt']];
    const [before, during, after] = await Promise.all([steps(1, 1200), SAVING, ended].map((log) => planAt(1205, log)));
    expect([during.id === before.id, after.id === before.id]).toEqual([false, true]);
  });

  test('it warns of a checkpoint that may hold the NaN', async () => {
    expect(said(await planAt(1270, [...steps(1, 1199), ...nan]))).toContain('may already hold the NaN');
  });

  test('it warns that the new pods may run on the node that is blamed', async () => {
    const ofWorker = [[1001, raised(1, 'RuntimeError: CUDA error: uncorrectable ECC error encountered')]];
    const plan = await planAt(3000, steps(1, 1000), { ofWorker });
    expect([plan.blamedNode, said(plan)]).toEqual(['gpu-1', expect.stringContaining('may run on it again')]);
  });

  test('its id stays as steps advance, and changes when a hung job trains again', async () => {
    const plans = await Promise.all([
      planAt(1101, steps(1, 1100)),
      planAt(1201, [...steps(1, 1200), SAVED]),
      planAt(3000, steps(1, 1200)),
    ]);
    expect([plans[0].id === plans[1].id, plans[1].id === plans[2].id]).toEqual([true, false]);
  });

  test.each([
    ['new pods that print steps', 120, 0, steps(60, 100), 'Restarted 2 min ago: steps advance again'],
    ['new pods that print none', 120, 0, [[1, 'loading']], 'Restarted 2 min ago: no step yet'],
    ['old pods that print steps', 180, 60, steps(1, 170), 'Restarted 2 min ago: no step yet'],
    ['new pods that hang again', 3000, 0, steps(1, 100), 'Restarted 50 min ago: stalled again'],
    ['a restart long ago', 4000, 0, steps(3900, 3999), undefined],
  ])('the row after %s', async (_, seconds, restartedAt, entries, words) => {
    const change = ({ job }) => (job.metadata.annotations[ANNOTATIONS.restartedAt] = at(restartedAt));
    const row = summaryOf(await verdictAt(seconds, entries, { change }));
    expect(describeRestart(row, START + seconds * 1000)).toBe(words);
  });
});

describe('a restart that has suspended the job', () => {
  const marked = (ago, generation = 2) =>
    pytorch()
      .spec({ runPolicy: { suspend: true } })
      .with((one) => {
        const annotations = { [ANNOTATIONS.restarting]: `${one.ago(ago)} generation=2` };
        Object.assign(one.job.metadata, { generation, annotations, creationTimestamp: one.ago(9000) });
      });
  const suspended = (ago, generation) =>
    marked(ago, generation).with((one) => one.says('Suspended', { lastTransitionTime: one.ago(ago) }));

  test.each([
    ['its pods may only just have gone', () => suspended(35).drop('Pod'), false],
    ['its pods have long gone', () => suspended(45).drop('Pod'), true],
    ['its pods are within their shutdown period', () => suspended(600).terminating('', -30), false],
    ['a pod stays', () => suspended(600).terminating('', 60), true],
    ['the operator has not acted', () => marked(45), true],
    ['someone has edited it', () => suspended(600, 3).drop('Pod'), true],
    ['someone has resumed it, and suspended it later', () => suspended(600, 4).drop('Pod'), false],
    ['the mark is from a manifest that was saved', () => suspended(10_000).drop('Pod'), false],
  ])('is a finding or not when %s', (_, make, isFinding) => {
    expect(make().codes().includes('left-suspended')).toBe(isFinding);
  });

  test('has Resume as its button only once no old pod is left', () => {
    const button = (one) => rowAction(summaryOf(one.verdict()))?.action;
    expect([suspended(600).drop('Pod'), suspended(600), suspended(600).end('', 137)].map(button)).toEqual([
      'resume',
      undefined,
      undefined,
    ]);
  });

  test('loses a stale mark at the next Resume, which claims no restart', () => {
    const [{ command }] = suspended(600, 4).drop('Pod').plan('resume').steps;
    expect(command).toContain('"annotations":{"trainwatch/restarting":null}');
  });
});
