import { describe, expect, test } from 'vitest';
import { ACTION_NAMES } from '@/lib/api/actions';
import { JobNotes } from '@/lib/history/job-notes';
import { assemble } from '@/lib/history/assemble';
import { OpenRecord } from '@/lib/history/open-record';
import { SCOPE } from '@/lib/history/record.fixture';
import { judged } from '@/lib/judge/diagnosis/run.fixture';
import { OTHER_CASE_NAMES, scene } from '@/lib/judge/scene.fixture';
import { summaryOf } from '@/lib/judge/views/summary';
import { CATALOG } from '@/lib/model/kinds/catalog';
import { otherResourceNamed } from '@/lib/model/workloads/kind';
import { boardOn } from '../board/board.fixture';

const LWS = 'other-leaderworkerset-scaled-up';
const RAY = 'other-raycluster-scaling-up';
const WORKFLOW = 'other-workflow-step-retried';
const GROUP = 'other-pod-group-pod-lost';
const POD = 'other-pod-out-of-memory';
const CUSTOM = 'other-custom-resource-crash-looping';

const idsOf = (one) => one.verdicts().map((verdict) => summaryOf(verdict).id);
const ownedBy = (apiVersion, kind, name, uid = name) => [{ apiVersion, kind, name, uid, controller: true }];
const podsIn = ({ store }) => [...store.graph.all()].filter(({ is }) => is === 'pod');
const rowOf = ({ board }) => [...board.rows.values()][0];

describe('the top of the owner chain', () => {
  test('names what is no job', () => {
    const one = scene(CUSTOM);
    one.items.push(...scene(RAY).items.filter(({ metadata }) => metadata.name.startsWith('chat')));
    const live = boardOn(one);
    const { graph } = live.store;
    const holders = podsIn(live).flatMap((pod) => (graph.homeKeyOf(pod).length > 0 ? [] : graph.holderOf(pod)));
    expect(holders.map(({ kind, name }) => `${kind} ${name}`)).toEqual([
      ...['Deployment chat', 'Notebook lab', 'Pod jupyter-lee', 'StatefulSet index', 'DaemonSet probe', 'Node gpu-1'],
      ...['InferenceService ranker', 'RayService chat'],
    ]);
  });

  test('is what owns a RayCluster, whichever comes first', () => {
    const one = scene(RAY).patch('RayCluster', 'rollouts', {
      metadata: { ownerReferences: ownedBy('rl.example.com/v1', 'Policy', 'ppo') },
    });
    const [cluster] = one.all('RayCluster', 'rollouts');
    expect(idsOf(one)).toEqual(['research/policies.rl.example.com/ppo']);
    const live = boardOn(one.drop('RayCluster', 'rollouts'));
    expect([...live.board.rows.keys()]).toEqual(['research/rayclusters.ray.io/rollouts']);
    live.put(cluster);
    live.after(0);
    expect([...live.board.rows.keys()]).toEqual(['research/policies.rl.example.com/ppo']);
  });

  test('is the pod that started the others, whose end they do not show', () => {
    const one = scene(POD).patch('Pod', '', { metadata: { ownerReferences: ownedBy('v1', 'Pod', 'driver') } });
    expect(one.verdicts().map(summaryOf)).toMatchObject([{ id: 'research/pods/driver', state: 'Unknown', phase: 'Pods failed' }]);
  });

  test.each([
    ['example.com/v1', 'Run', '../secrets'],
    ['example.com/v1', 'a/b', 'run'],
    ['example.com/x/y', 'Run?', 'run'],
  ])('is the pod itself under %s %s %s, which no address can hold', (...owner) => {
    expect(idsOf(scene(POD).patch('Pod', '', { metadata: { ownerReferences: ownedBy(...owner) } }))).toEqual([
      'research/pods/probe',
    ]);
  });

  test("never takes the id of a job's row", () => {
    const ownerReferences = ownedBy('kubeflow.org/v1', 'Pytorchjob', 'sft');
    expect(idsOf(scene(POD).patch('Pod', '', { metadata: { ownerReferences } }))).toEqual([]);
  });

  test.each([
    ['lws', 'leaderworkersets.leaderworkerset.x-k8s.io'],
    ['workflow', 'workflows.argoproj.io'],
    ['po', 'pods'],
    ['wf', 'workflows.argoproj.io'],
    ['sky', 'skypilotclusters.skypilot.co'],
    ['aw', 'appwrappers.workload.codeflare.dev'],
    ['js', 'jobsets.jobset.x-k8s.io'],
    ['mpij', 'mpijobs.kubeflow.org'],
    ['FineTune.training.example.com', 'finetunes.training.example.com'],
    ['policies.v1.rl.example.com', 'policies.rl.example.com'],
    ['FineTune', 'finetune'],
    ['fine tune', undefined],
  ])('is called %s on a command line', (typed, resource) => {
    expect(CATALOG.kindByAnyName(typed)?.resource ?? otherResourceNamed(typed)).toBe(resource);
  });
});

describe('a pod with no accelerator', () => {
  const withoutGpus = (one) => one.with(() => one.all('Pod').forEach(({ spec }) => delete spec.containers.at(-1).resources));

  test.each([POD, WORKFLOW, LWS, CUSTOM, 'other-skypilot-running'])('of %s is not kept, nor are its Events', (name) => {
    const one = withoutGpus(scene(name));
    for (const about of one.all('Pod')) one.warning('BackOff', 'Back-off', { about });
    expect([...boardOn(one).store.graph.all()]).toEqual([]);
  });

  test('is kept as the leader of pods that have one, whichever comes first', () => {
    const one = scene(LWS);
    for (const items of [one.items, one.items.toReversed()])
      expect(rowOf(boardOn({ ...one, items })).summary.replicas).toMatchObject([
        { type: 'leader', wanted: 2 },
        { type: 'worker', wanted: 2 },
      ]);
  });

  test("is not kept as a Workflow's step", () => {
    expect(podsIn(boardOn(scene(WORKFLOW))).map(({ name }) => name.split('-')[1])).toEqual(['embed', 'train', 'train']);
  });
});

describe('a row', () => {
  test.each(OTHER_CASE_NAMES)('of %s has no action, override or not', (name) => {
    const one = scene(name);
    for (const action of ACTION_NAMES)
      expect(one.plan(action, true)).toMatchObject({ offered: false, reason: expect.stringContaining('only by its pods') });
  });

  test('has the owner, labels and training container of its pods', () => {
    expect(scene(POD).detail()).toMatchObject({
      owner: 'lee',
      labels: { owner: 'lee' },
      pods: [{ trainingContainer: 'trainer' }],
    });
    expect(scene('other-skypilot-running').detail().owner).toBe('dana');
    expect(scene(LWS).detail().labels).toEqual({ 'leaderworkerset.sigs.k8s.io/name': 'serve' });
  });

  test.each([0, 143])('of a pod that exits with %i because it is deleted has no result', (code) => {
    const job = scene(POD).end('probe', code, { ago: 10 }).terminating('probe', -10).detail();
    expect([job.state, job.diagnosis]).toEqual(['Unknown', undefined]);
  });

  test('of a pod group ends as Kueue would end it', () => {
    const stateOf = (one) => one.detail().state;
    const unretriable = { metadata: { annotations: { 'kueue.x-k8s.io/retriable-in-group': 'false' } } };
    expect(stateOf(scene(GROUP).end('sft'))).toBe('Succeeded');
    expect(stateOf(scene(GROUP).end('sft').drop('Pod', 'sft-1'))).toBe('Unknown');
    expect(stateOf(scene(GROUP).end('sft', 1))).toBe('Unknown');
    expect(stateOf(scene(GROUP).end('sft', 1).patch('Pod', 'sft-2', unretriable))).toBe('Failed');
  });

  test("of a Workflow takes only a later pod of the same step for a failed one's retry", () => {
    const phaseAfter = (node) =>
      scene(WORKFLOW)
        .end('1162290417')
        .patch('Pod', '1162290417', node ? { metadata: { annotations: { 'workflows.argoproj.io/node-name': node } } } : {})
        .detail().phase;
    expect([undefined, 'nightly[2].report', 'nightly[1].train(1:large)'].map(phaseAfter)).toEqual([
      'Pods succeeded',
      'Pods failed',
      'Pods failed',
    ]);
  });

  test("of a Workflow has the result in Argo's last Event, unless a pod came later", () => {
    const after = (...events) => {
      const one = scene('other-workflow-last-step-failed');
      const { namespace, ownerReferences } = one.all('Pod')[0].metadata;
      const [{ apiVersion, kind, name, uid }] = ownerReferences;
      const about = { apiVersion, kind, metadata: { name, namespace, uid } };
      for (const [reason, ago] of events) one.event(reason, 'Told.', { ago, about });
      return one.detail();
    };
    const { stateSince } = after();
    expect(after(['WorkflowFailed', 5])).toMatchObject({
      state: 'Failed',
      stateSince,
      diagnosis: { cause: after().diagnosis.cause },
    });
    expect(after(['WorkflowSucceeded', 5]).state).toBe('Succeeded');
    expect(after(['WorkflowFailed', 5], ['WorkflowRunning', 2]).state).toBe('Unknown');
    expect(after(['WorkflowFailed', 1e6]).state).toBe('Unknown');
  });

  test('of a SkyPilot cluster shows a worker that has failed beside its head', () => {
    expect(scene('other-skypilot-running').end('worker', 137, { reason: 'OOMKilled' }).codes()).toEqual(['replica-lost']);
  });

  test('of a LeaderWorkerSet has no finding for workers that were created once the leader was ready', () => {
    const one = scene(LWS).drop('Pod', 'serve-1');
    expect(one.patch('Pod', 'serve-0-1', { metadata: { creationTimestamp: one.ago(120) } }).codes()).toEqual([]);
    expect(one.restarts('serve-0-1', 1, 120).codes()).toEqual(['replica-out-of-step']);
  });

  test("is not given to the GPU Operator's test pods", () => {
    const ownerReferences = ownedBy('nvidia.com/v1', 'ClusterPolicy', 'cluster-policy');
    expect(idsOf(scene(POD).patch('Pod', '', { metadata: { ownerReferences } }))).toEqual([]);
  });

  test.each([
    [{ exactly: { deviceClassName: 'gpu.nvidia.com' } }, ['research/pods/probe']],
    [{ deviceClassName: 'gpu.nvidia.com' }, ['research/pods/probe']],
    [{ firstAvailable: [{ deviceClassName: 'gpu.nvidia.com' }] }, ['research/pods/probe']],
    [{ exactly: { deviceClassName: 'gpu.nvidia.com', adminAccess: true } }, []],
    [{ exactly: { deviceClassName: 'nic.example.com' } }, []],
  ])('is given by a claim for %j that is not allocated: %j', (request, ids) => {
    const one = scene(POD).patch('Pod', '', { spec: { resourceClaims: [{ name: 'gpu', resourceClaimName: 'gpu' }] } });
    for (const container of one.job.spec.containers) delete container.resources;
    const live = boardOn(one);
    const metadata = { namespace: 'research', name: 'gpu', uid: 'claim' };
    live.put({ apiVersion: 'resource.k8s.io/v1', kind: 'ResourceClaim', metadata, spec: { devices: { requests: [request] } } });
    live.after(0);
    expect([...live.board.rows.keys()]).toEqual(ids);
  });

  test('of a gated pod waits in its queue, also where Workloads cannot be read', () => {
    expect(scene('other-pod-group-queued').drop('Workload').codes()).toEqual(['waiting-in-queue']);
  });

  test("of a Workflow has no finding while Argo's container saves the outputs, or a step beside it cannot start", () => {
    const one = scene(WORKFLOW);
    const [, main] = one.all('Pod', '1162290417')[0].status.containerStatuses;
    main.state = { terminated: { exitCode: 0, finishedAt: one.ago(600) } };
    expect(one.codes()).toEqual([]);
    expect(scene(WORKFLOW).pending('embed', 'ImagePullBackOff').codes()).toEqual(['pods-cannot-start']);
  });

  test('stays the same run while its pods are replaced, and goes a moment after the last', () => {
    const one = scene('other-skypilot-running').patch('Pod', '', { metadata: { annotations: null } });
    const live = boardOn(one);
    const tasks = [];
    live.store.soon = (task) => tasks.push(task);
    const { uid } = rowOf(live);
    const [head] = one.all('Pod');
    const replacement = { ...head, metadata: { ...head.metadata, uid: 'next', creationTimestamp: one.ago(0) } };
    one.all('Pod').forEach(live.remove);
    live.after(0);
    live.put(replacement);
    tasks.pop()();
    live.after(0);
    expect([rowOf(live).uid, podsIn(live).map((pod) => pod.uid)]).toEqual([uid, ['next']]);
    expect(live.batches.flatMap(({ transitions }) => transitions.filter(({ gone }) => gone))).toEqual([]);
    live.remove(replacement);
    tasks.pop()();
    expect([live.after(0), live.store.has(uid)]).toEqual([[], false]);
  });

  test('of a pod that fails and is deleted at once shows the failure first', () => {
    const live = boardOn(scene('other-pod-image-missing'));
    live.put(scene(POD).job);
    live.remove(scene(POD).job);
    live.after(0);
    expect(live.batches.flatMap(({ transitions }) => transitions.map(({ after }) => after?.state))).toEqual([
      'Failed',
      undefined,
    ]);
  });

  test('opens from its record when only a pod with no accelerator was left', async () => {
    const one = scene(LWS);
    const live = boardOn(one);
    for (const pod of one.all('Pod').slice(1)) live.remove(pod);
    live.after(0);
    const { uid, summary } = rowOf(live);
    const notes = new JobNotes(live.board.verdictOf(summary));
    const record = await assemble(uid, notes, undefined, { ...SCOPE, cluster: 'test', now: () => one.now });
    const { job } = await (await OpenRecord.of(record, SCOPE)).without([]);
    expect(job).toMatchObject({ id: summary.id, uid, labels: summary.labels, pods: [{ name: 'serve-0' }] });
  });
});

describe('logs and GPU samples', () => {
  const logOf = (one, lines) => lines.map((line, place) => `${one.ago(3000 - place)} ${line}\n`).join('');
  const STEPS = Array.from({ length: 20 }, (_, step) => `step ${step + 1}/5000 loss=2.5`);
  const SERVER = [
    ...[1, 2, 3, 4, 5].map((done) => `${done * 20}%|██| ${done}/5 [00:0${done}<00:0${5 - done},  1.00it/s]`),
    'Application startup complete.',
  ];
  const idle = (one) => ({
    value: new Map(one.all('Pod').map(({ metadata }) => [metadata.name, { now: [0], peak: 0, sampledAt: one.now }])),
    checkedAt: one.now,
    freshUntil: Infinity,
  });
  const codesOf = ({ findings }) => findings.map(({ code }) => code);

  test.each([
    [LWS, 'serve-0'],
    ['other-skypilot-running', 'qlora-12-4f2a-head'],
  ])('show the steps and the stall of %s', async (name, pod) => {
    const one = scene(name);
    const job = await judged(one.items, { [pod]: logOf(one, STEPS) }, one.now);
    expect([codesOf(job), job.progress.step, job.gpusWasted]).toEqual([['training-stalled'], 20, 16]);
  });

  test('show no stall in a server that has loaded its model, and count its quiet GPUs as no waste', async () => {
    const one = scene(LWS);
    const logs = { 'serve-0': logOf(one, SERVER) };
    const job = await judged(one.items, logs, one.now);
    expect([codesOf(job), job.progress?.cannotTell, job.progress?.pause]).toEqual([[], undefined, undefined]);
    const atRest = await judged(one.items, logs, one.now, { gpuUse: idle(one) });
    expect([codesOf(atRest), atRest.gpusWasted]).toEqual([['gpus-idle'], 0]);
  });

  test('count the idle GPUs of work that is meant to end', async () => {
    const one = scene('other-skypilot-running');
    const job = await judged(one.items, {}, one.now, { gpuUse: idle(one) });
    expect([codesOf(job), job.gpusWasted]).toEqual([['gpus-idle'], 16]);
  });

  test("show no stall in a Workflow's step that has ended", async () => {
    const one = scene(WORKFLOW);
    expect(codesOf(await judged(one.items, { 'nightly-embed-402815533': logOf(one, STEPS) }, one.now))).toEqual([]);
  });
});
