import { describe, expect, test } from 'vitest';
import { boardOn } from '@/lib/fleet/board/board.fixture';
import { CATALOG } from '@/lib/model/kinds/catalog';
import { namesPod, prefixesOf } from '@/lib/model/pod-names';
import { CASE_NAMES, scene } from '../scene.fixture';
import { at, judged, raised, Run, stamped, START, steps } from './run.fixture';

/** A Job that failed 398 s ago, 2 s after its pod's eviction. */
const consolidated = () => scene('job-karpenter-consolidated-pod-gone-r3594');
const eviction = (one) => one.items.find(({ metadata }) => metadata.name.endsWith('.ef2d2b08'));
const toldBy = (fields) => consolidated().with((one) => Object.assign(eviction(one), fields));
const diagnosisOf = (one) => one.detail().diagnosis;
const SCALE_DOWN = ['ScaleDown', 'deleting pod for node scale down'];
const POD = 'embed-refresh-w8d2n';

describe('an eviction whose pod has gone', () => {
  test.each([
    ['Evicted', 'Evicted pod', /by Karpenter/, /do-not-disrupt/],
    ['Disrupted', 'Deleting the pod to accommodate the terminationTime', /by Karpenter/, /^No annotation/],
    ['Evicted', 'Evicted pod: Forceful Termination', /by Karpenter/, /^No annotation.*spot/],
    ['PodEviction', 'Pod evicted due to node drain (node node-31)', /node termination handler/, /spot/],
    ['Evict', 'Workload is short of pods, evicting remaining pod: a/b', /by the KAI/, /^Its gang was short/],
    ['Stopped', 'Preempted to accommodate a workload', /by Kueue/, /priority/],
    ['Stopped', 'The workload is deactivated', /by Kueue/, /^Read the conditions/],
    ['Preempting', 'Preempted in order to admit critical pod', /for a critical pod/, /Leave room/],
    [...SCALE_DOWN, /by the cluster autoscaler/, /safe-to-evict/],
    ['LowNodeUtilization', 'pod eviction from node-31 node by sigs.k8s.io/descheduler', /by the descheduler/, /policy/],
    ['Evict', 'Pod is evicted, because of reclaim', /by Volcano/, /priority/],
    ['Preempted', 'Preempted by pod 1f0e on node node-31', /by the scheduler/, /priority/],
    ['Evicted', 'The node was low on resource: ephemeral-storage', /by the kubelet/, /volume/],
    ['Evicted', 'The node was low on resource: memory', /by the kubelet/, /memory/],
  ])('is named and quoted: %s, %s', (reason, message, by, nextStep) => {
    const { diagnosis, firstFailure } = toldBy({ reason, message }).detail();
    expect(diagnosis).toMatchObject({ cause: 'evicted', pod: POD, node: 'node-31', certainty: 'certain', blamesNode: undefined });
    expect(diagnosis.message).toMatch(by);
    expect(diagnosis.message).toContain(message);
    expect(diagnosis.nextStep).toMatch(nextStep);
    expect(firstFailure).toMatchObject({ pod: POD, log: 'gone' });
  });

  test('is found by name where the Event has no uid, or is about a PodGroup', () => {
    const tainted = toldBy({ reason: 'TaintManagerEviction', message: `Marking for deletion Pod recsys/${POD}` });
    eviction(tainted).involvedObject = { kind: 'Pod', name: POD, namespace: 'recsys' };
    expect(diagnosisOf(tainted)).toMatchObject({ cause: 'evicted', node: 'node-31', blamesNode: true });
    const involvedObject = { apiVersion: 'scheduling.run.ai/v2alpha2', kind: 'PodGroup', name: 'pg-embed', uid: 'group' };
    const byKai = toldBy({
      involvedObject,
      reason: 'Evict',
      message: `Pod recsys/${POD} was preempted by workload llm/pg-a.\nQueue`,
    });
    expect(diagnosisOf(byKai).message).toMatch(/node-31 by the KAI scheduler: Pod \S+ was preempted by workload llm\/pg-a\.$/);
  });

  test("gets its node from the kubelet's Event once the scheduler's has expired", () => {
    const one = consolidated().with(({ items }) => (items.find(({ reason }) => reason === 'Killing').source.host = 'node-7'));
    one.items = one.items.filter(({ reason }) => reason !== 'Scheduled' && reason !== 'SuccessfulCreate');
    expect(diagnosisOf(one)).toMatchObject({ cause: 'evicted', node: 'node-7' });
  });

  const shifted = (ago) =>
    consolidated().with((one) => Object.assign(eviction(one), { firstTimestamp: one.ago(ago), lastTimestamp: one.ago(ago) }));
  test('is only likely if the job failed minutes later', () => {
    expect(diagnosisOf(shifted(900))).toMatchObject({ cause: 'evicted', pod: POD, certainty: 'likely' });
  });

  const twin = (one, name) => ({ ...one.job, metadata: { ...one.job.metadata, name, uid: 'twin' } });
  test.each([
    ['long before the failure', () => shifted(1500)],
    ['after the failure', () => shifted(300)],
    ['that was cancelled', () => toldBy({ reason: 'TaintManagerEviction', message: 'Cancelling deletion of Pod' })],
    ['of a device that was cancelled', () => toldBy({ reason: 'DeviceTaintManagerEviction', message: 'Cancelling deletion' })],
    [
      'that was refused',
      () => toldBy({ reason: 'Other', message: 'pod eviction from a node by sigs.k8s.io/descheduler failed: 429' }),
    ],
    [
      'of a pod of an earlier job of the name',
      () => consolidated().patch('Job', '', { metadata: { creationTimestamp: '2026-12-25T10:20:00Z' } }),
    ],
    [
      "of a Deployment's pod",
      () => consolidated().with((one) => (eviction(one).involvedObject.name = 'embed-refresh-7d9f8c6b5-w8d2n')),
    ],
    ['in another namespace', () => consolidated().with((one) => (eviction(one).metadata.namespace = 'other'))],
    [
      'of a pod that two jobs could have named',
      () =>
        consolidated().with((one) => {
          eviction(one).involvedObject.name = 'embed-refresh-0-w8d2n';
          one.items.push(structuredClone(twin(one, 'embed-refresh-0')));
          one.spec({ completionMode: 'Indexed', completions: 1 });
        }),
    ],
  ])('is not blamed: one %s', (_, make) => expect(diagnosisOf(make()).cause).toBe('unknown'));

  test.each(['events', 'pods'])('is hidden from someone who may not list %s', async (resource) => {
    const { items, now } = consolidated();
    expect(JSON.stringify(await judged(items, {}, now))).toContain('Underutilized');
    expect(JSON.stringify(await judged(items, {}, now, { hidden: [resource] }))).not.toMatch(/Underutilized|node-31/);
  });

  test('is kept among the Events of thousands of pods, most of which are left out', () => {
    const one = consolidated();
    for (let index = 10_000; index < 12_000; index++) {
      const about = { kind: 'Pod', metadata: { name: `embed-refresh-${index}`, namespace: 'recsys', uid: `pod-${index}` } };
      one.event('Killing', 'Stopping container trainer', { about });
    }
    expect(one.verdict().subject.events.length).toBeLessThan(300);
    expect(diagnosisOf(one).pod).toBe(POD);
  });
});

// That one is from before the Training Operator, when each replica had a Job.
test.each(CASE_NAMES.filter((name) => name !== 'tfjob-master-exited-job-running'))(
  'the pods of %s are found by their names',
  (name) => {
    const { job, kind, pods, children } = scene(name).verdict().subject;
    const namings = [job, ...children].flatMap((one) => (one && (CATALOG.kindOf(one.resource) ?? kind).podNamings(one)) ?? []);
    const isFound = (pod) => namings.some((one) => namesPod(one, pod.name) && prefixesOf(pod.name).includes(one.prefix));
    expect(job ? pods.filter((pod) => !isFound(pod)).map((pod) => pod.name) : []).toEqual([]);
  },
);

test('an AppWrapper that has deleted what it wrapped finds its pods too', () => {
  const one = scene('appwrapper-failed-missing-component-r416');
  const about = { kind: 'Pod', metadata: { name: 'align-reads-b5n8t', namespace: one.job.metadata.namespace, uid: 'pod' } };
  one.event('Preempted', 'Preempted by a pod on node gpu-4', { about, ago: 596 });
  expect(diagnosisOf(one)).toMatchObject({ cause: 'evicted', pod: 'align-reads-b5n8t', node: 'gpu-4' });
});

describe('beside the pods that are left', () => {
  /** The autoscaler takes worker 1 at 100 s, and it is replaced. */
  function judge(run, logs = {}) {
    const pod = run.pods[2].metadata;
    const involvedObject = { apiVersion: 'v1', kind: 'Pod', name: pod.name, uid: 'gone' };
    const [reason, message] = SCALE_DOWN;
    const event = {
      apiVersion: 'v1',
      kind: 'Event',
      metadata: { name: 'e', namespace: 'ml' },
      involvedObject,
      reason,
      message,
      firstTimestamp: at(100),
    };
    pod.creationTimestamp = at(130);
    return judged([run.job, ...run.pods, event], logs, START + 3_000_000).then(({ diagnosis }) => diagnosis);
  }
  const failing = (seconds, options) => new Run().ends(0, seconds, 1, options);

  test('it is the cause of the failures that follow', async () => {
    expect(await judge(failing(110))).toMatchObject({ cause: 'evicted', pod: 'train-worker-1', followers: 1 });
  });

  test('it is the cause half an hour later only if the log shows that the training stopped then', async () => {
    const logs = { 'train-master-0': stamped(steps(0, 100)) };
    expect(await judge(failing(1910), logs)).toMatchObject({ cause: 'evicted', pod: 'train-worker-1' });
    expect((await judge(failing(1910))).cause).toBe('unknown');
  });

  test('it is not, if the job had failed before, trained on, or failed in its replacement', async () => {
    const logs = { 'train-master-0': stamped([...steps(0, 500), [501, raised(0, 'ValueError: no labels')]]) };
    expect(await judge(failing(60))).toMatchObject({ pod: 'train-master-0' });
    expect(await judge(failing(505), logs)).toMatchObject({ cause: 'program-error', pod: 'train-master-0' });
    expect(await judge(failing(300, { reason: 'OOMKilled' }))).toMatchObject({ cause: 'out-of-memory' });
    expect((await judge(new Run().ends(2, 300))).cause).toBe('unknown');
  });
});

describe('a Ray head', () => {
  const evicted = (name, ago, ...event) =>
    scene(name).with((one) => {
      const [head] = one.all('Pod', 'head');
      const about = { ...head, metadata: { ...head.metadata, name: head.metadata.name.replace(/\w+$/, 'q4v7z'), uid: 'first' } };
      one.warning(...event, { about, ago });
    });
  const LOW = ['Evicted', 'The node was low on resource: memory.'];

  test('that was replaced has its eviction in the finding', () => {
    expect(evicted('rayjob-spot-head-drained-r2153', 2430, ...SCALE_DOWN).finding('replica-out-of-step').message).toMatch(
      /head-q4v7z was evicted .* autoscaler/,
    );
    expect(evicted('rayjob-head-evicted-submitter-exits-0-r3860', 7215, ...LOW).detail().findings[0].message).toContain(
      'low on resource',
    );
  });

  test('that stays as an evicted pod has it too', () => {
    const one = scene('rayjob-spot-head-drained-r2153').end('head', 137, { podReason: LOW[0] });
    expect(one.patch('Pod', 'head', { status: { message: LOW[1] } }).finding('running-without-pods').message).toContain(
      'low on resource',
    );
  });

  const failed = (one) => one.status({ jobDeploymentStatus: 'Failed', reason: 'AppFailed', endTime: one.ago(2100) });
  test('is why its job failed', () => {
    expect(diagnosisOf(evicted('rayjob-spot-head-drained-r2153', 2430, ...LOW).with(failed))).toMatchObject({
      cause: 'evicted',
      pod: 'torch-spot-k7x2m-head-q4v7z',
    });
  });

  test('that KubeRay deleted has its exit in the Event', () => {
    const one = scene('rayjob-spot-head-drained-r2153').with(failed);
    const state = '&ContainerStateTerminated{ExitCode:137,Signal:0,Reason:OOMKilled,Message:,}';
    const message = `Deleted head Pod rl/torch-spot-k7x2m-head-q4v7z; Pod status: Failed; Pod restart policy: Never; Ray container terminated status: ${state}`;
    one.event('DeletedHeadPod', message, { about: one.all('RayCluster')[0], ago: 2401 });
    expect(diagnosisOf(one)).toMatchObject({ cause: 'out-of-memory', pod: 'torch-spot-k7x2m-head-q4v7z' });
  });
});

describe('with no eviction', () => {
  test('a deletion is told, and no one is blamed', () => {
    const one = consolidated().with((all) => (all.items = all.items.filter((item) => item !== eviction(all))));
    expect(diagnosisOf(one)).toMatchObject({
      cause: 'unknown',
      pod: POD,
      message: expect.stringContaining('No Event says by whom'),
    });
    expect(diagnosisOf(one.event('SuccessfulDelete', `Deleted pod: ${POD}`, { ago: 399 })).pod).toBeUndefined();
  });

  test('a Job that restarts in its pod is told how to keep that', () => {
    const one = consolidated()
      .drop('Event')
      .spec({ template: { spec: { restartPolicy: 'OnFailure' } } });
    expect(diagnosisOf(one).nextStep).toContain('with Never');
  });

  test('a crash loop is told', () => {
    const one = toldBy({ type: 'Warning', reason: 'BackOff', message: 'Back-off restarting failed container trainer' });
    expect(diagnosisOf(one).nextStep).not.toContain('OnFailure');
    expect(diagnosisOf(one.spec({ template: { spec: { restartPolicy: 'OnFailure' } } }))).toMatchObject({
      pod: POD,
      message: expect.stringContaining('kept crashing'),
      nextStep: expect.stringContaining('Never'),
    });
  });
});

test('a job that recovered from an eviction notes it for a while', () => {
  const one = scene('pytorchjob-healthy-running').later(600);
  const [pod] = one.all('Pod', 'worker-0');
  one.event(...SCALE_DOWN, { about: { ...pod, metadata: { ...pod.metadata, uid: 'first' } }, ago: 60 });
  expect(one.detail()).toMatchObject({ findings: [], diagnosis: undefined, note: expect.stringContaining('autoscaler') });
  expect(one.later(900).detail().note).toBeUndefined();
});

test('the node that rejected a pod is named', async () => {
  const status = {
    phase: 'Failed',
    reason: 'OutOfnvidia.com/gpu',
    message: "Pod was rejected: Node didn't have enough resource",
    containerStatuses: [],
  };
  const { diagnosis, findings } = await new Run()
    .ends(1, 5)
    .with(({ pods }) => Object.assign(pods[1].status, status))
    .judge();
  expect(diagnosis.message).toMatch(/^worker-0 was rejected by node gpu-1 \(OutOfnvidia.com\/gpu\): Pod was rejected/);
  expect(findings.find(({ code }) => code === 'pods-cannot-start').message).toContain('kubelet of gpu-1');
});

test.each([
  ['Evicted', /evicted from node gpu-1/],
  [undefined, /lost by the kubelet of node gpu-1/],
])('the exit that a kubelet makes up for a lost container is no kill (%s)', async (reason, message) => {
  const state = { terminated: { exitCode: 137, reason: 'ContainerStatusUnknown' } };
  const run = new Run().ends(1, 100, 137, { pod: { reason } });
  Object.assign(run.pods[1].status.containerStatuses[0], { state, lastState: state, restartCount: 1 });
  const { diagnosis, firstFailure } = await run.judge();
  expect(diagnosis.message).toMatch(message);
  expect(firstFailure).toMatchObject({ exitCode: undefined, log: 'current' });
});

describe('a live view', () => {
  function crashLooping() {
    const one = scene('tfjob-worker-crash-looping');
    const view = boardOn(one);
    const diagnosis = () => [...view.board.rows.values()][0].summary.diagnosis;
    const fail = () => {
      view.put(one.says('Failed', { lastTransitionTime: new Date(view.world.time).toISOString() }).job);
      view.after(1);
    };
    const before = diagnosis();
    one.all('Pod').forEach(view.remove);
    return { ...view, diagnosis, fail, before };
  }

  test('keeps the diagnosis of a job that fails as its pods are deleted, for those who may read it', () => {
    const { before, diagnosis, after, fail, board } = crashLooping();
    after(2);
    fail();
    after(2 * 3600);
    expect(before.pod).toBeDefined();
    expect(diagnosis()).toEqual(before);
    expect(board.judge(board.subjects()[0], { hidden: ['pods'] }).diagnosis).toBeUndefined();
  });

  test('forgets it if the job fails much later', () => {
    const { diagnosis, after, fail } = crashLooping();
    after(3600);
    fail();
    expect(diagnosis().pod).toBeUndefined();
  });
});
