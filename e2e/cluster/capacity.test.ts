// Capacity and a job's place in line, with the rights that servers and people really have.
import { afterAll, beforeAll, expect, test } from 'vitest';
import {
  admitted,
  clusterQueue,
  GPU,
  lacks,
  localQueue,
  node,
  queued,
  server,
  training,
  unschedulable,
  wasting,
} from '../../lib/fleet/capacity/objects.fixture';
import { startCluster, waitFor } from '../support/cluster';
import { startVisibility } from '../support/kueue-visibility';
import { openStream } from '../support/stream';
import { runTrainwatch, startTrainwatch } from '../support/trainwatch';

const READ = ['get', 'list', 'watch'];
const KUEUE = 'kueue.x-k8s.io';
const JOBS = [
  { apiGroups: ['', 'apps', 'batch', 'kubeflow.org'], resources: ['*'], verbs: READ },
  { apiGroups: [KUEUE], resources: ['workloads'], verbs: READ },
];
const idOf = (namespace, name) => `${namespace}/pytorchjobs.kubeflow.org/${name}`;
const as = (user) => ({ 'kubeflow-userid': user });

let cluster, visibility, shared;
const servers = [];

async function serve(...args) {
  const one = await startTrainwatch(['serve', '--logs', 'off', ...args]);
  servers.push(one);
  await waitFor('the first sync', async () => (await fetch(`${one.url}readyz`)).ok);
  return { ...one, get: async (path, headers) => (await fetch(`${one.url}api/${path}`, { headers })).json() };
}

const capacityOn = async (one, headers) => (await one.get('capacity', headers)).clusters[0];

beforeAll(async () => {
  const crds = ['pytorchjobs', 'kueue', 'clusterqueues', 'localqueues'];
  cluster = await startCluster({ crds, controllers: false, standIns: false, audit: true });
  await Promise.all(
    [node('a'), node('b'), node('c'), node('d'), node('cordoned', { unschedulable: true })].map((one) => cluster.create(one)),
  );
  await cluster.restore(
    [
      clusterQueue('strict', { h100: { nominalQuota: 16, used: 16 } }),
      clusterQueue('loose', { h100: { nominalQuota: 0, used: 0 } }, { queueingStrategy: 'BestEffortFIFO' }),
      ...['llm', 'vision'].flatMap((namespace) => [
        localQueue(namespace, 'strict'),
        localQueue(namespace, 'loose', { name: 'loose' }),
      ]),
      admitted(training('llm', 'sft', ['a']), 'strict', 8),
      admitted(wasting('vision', 'vit', ['b']), 'strict', 8),
      server('serving', 'chat', 'c', { [GPU]: '6' }),
      server('serving', 'chat', 'd', { [GPU]: '6' }),
      queued('vision', 'ahead', 4, 30, { conditions: [lacks(4)] }),
      queued('llm', 'mine', 4, 20),
      queued('llm', 'told', 2, 30, { queueName: 'loose' }),
      queued('vision', 'preemptor', 3, 20, { queueName: 'loose' }),
      unschedulable('llm', 'unplaced', 1),
    ].flat(),
  );
  visibility = await startVisibility(cluster, 'v1beta2');
  visibility.order = ['vision/pytorchjob-preemptor', 'llm/pytorchjob-told'];
  await cluster.grant('admin', [{ apiGroups: ['*'], resources: ['*'], verbs: READ }]);
  await cluster.grant('alice', JOBS, 'llm');
  shared = await serve('--kubeconfig', cluster.kubeconfig, '--auth', 'header');
});

afterAll(async () => {
  await Promise.all(servers.map((one) => one.stop()));
  visibility?.stop();
  await cluster?.stop();
});

test('an administrator sees every GPU and queue, and asking lists nothing', async () => {
  const waiting = async () =>
    (await capacityOn(shared, as('admin'))).queues[0].waiting.items.map(({ name, position }) => [name, position]);
  await expect.poll(waiting, { timeout: 15_000 }).toEqual([
    ['preemptor', 1],
    ['told', 2],
  ]);
  const lists = () => cluster.audit.requests().filter(({ verb, resource }) => verb === 'list' && resource === 'nodes').length;
  const before = lists();
  expect(await capacityOn(shared, as('admin'))).toMatchObject({
    sync: { state: 'live' },
    notes: [],
    models: [
      {
        ...{ model: 'H100', total: 40, training: 8, wasted: 8, others: 12, unavailable: 8, free: 4 },
        largestGangs: [{ pods: 2, gpusPerPod: 2 }],
        holders: { items: [{ kind: 'Deployment', name: 'chat', gpus: 12 }] },
      },
    ],
    queues: [
      { name: 'loose' },
      { name: 'strict', quotas: [{ nominal: 16, used: 16 }], holders: { items: [{ name: 'sft' }, { name: 'vit', wasted: 8 }] } },
    ],
  });
  const card = await shared.get(`jobs/${idOf('llm', 'unplaced')}/capacity`, as('admin'));
  expect(card.nodes.gpus).toEqual([{ resource: GPU, total: 32, free: 4, mostOnOneNode: 2 }]);
  expect(lists()).toBe(before);
  const { blockedByWaste } = await shared.get(`jobs/${idOf('llm', 'unplaced')}`, as('admin'));
  expect(blockedByWaste).toEqual({ lacks: 'nodes', gpus: 8, jobs: [idOf('vision', 'vit')] });
});

test("an engineer sees their place as it changes, and no other team's names", async () => {
  const viewer = await openStream(shared.url, { headers: as('alice') });
  const placeIs = (position) => viewer.until(`place ${position}`, () => viewer.job('mine')?.line?.position === position);
  const setPriority = (priority) => cluster.patch(`workloads.${KUEUE}`, 'llm', 'pytorchjob-mine', { spec: { priority } });
  try {
    await placeIs(2);
    expect(viewer.job('mine')).toMatchObject({ line: { gpusAhead: 4 }, blockedByWaste: { jobs: [], otherJobs: 1 } });
    await cluster.patch(`workloads.${KUEUE}`, 'vision', 'pytorchjob-ahead', { spec: { priority: -5 } });
    await placeIs(1);
    await setPriority(-10);
    await placeIs(2);
    const seen = [
      viewer.events,
      await capacityOn(shared, as('alice')),
      await shared.get(`jobs/${idOf('llm', 'mine')}`, as('alice')),
    ];
    expect(JSON.stringify(seen)).not.toMatch(/vision|serving|"vit"|"ahead"|preemptor|chat/);
    expect(seen[1].queues[1].waiting).toMatchObject({ items: [{ name: 'mine', position: 2 }], hidden: { count: 1, gpus: 4 } });
    expect(await capacityOn(shared, as('carol'))).toMatchObject({ models: [], queues: [] });
  } finally {
    viewer.close();
  }
});

test('a server that may only get the queues stays live, and says what it cannot show', async () => {
  await cluster.grant('bob', [...JOBS, { apiGroups: [KUEUE], resources: ['localqueues', 'clusterqueues'], verbs: ['get'] }]);
  const old = await serve('--kubeconfig', cluster.kubeconfigFor({ user: 'bob' }));
  const { sync, models, queues, notes } = await capacityOn(old);
  expect([sync.state, models[0].free, queues.map(({ name, quotas }) => [name, quotas])]).toEqual([
    'live',
    4,
    [['strict', undefined]],
  ]);
  expect(notes.join(' ')).toMatch(/cannot list clusterqueues.*localqueues.*4 waiting Workloads/);
  expect((await old.get('jobs')).jobs.filter(({ line }) => line)).toEqual([]);
});

test('with -n, nothing is called free and no place is guessed', async () => {
  const one = await serve('--kubeconfig', cluster.kubeconfig, '-n', 'llm');
  const { models, queues } = await capacityOn(one);
  expect(models).toMatchObject([{ total: 40, training: 8, unavailable: 8, unknown: 24 }]);
  expect([models[0].free, queues[1].waiting.items[0].position]).toEqual([undefined, undefined]);
  expect((await one.get(`jobs/${idOf('llm', 'unplaced')}/capacity`)).nodes).toEqual({ unknown: expect.stringContaining('-n') });
});

test("check says the place, also to someone who may ask Kueue only about their namespace's queues", async () => {
  const { stdout } = await runTrainwatch(['check', '--kubeconfig', cluster.kubeconfig, '--logs', 'off']);
  expect(stdout).toContain('queue: 2nd in line; 4 GPUs ahead\n  waste: 8 wasted GPUs hold the quota that it needs: vision/vit');
  expect(stdout).toContain('queue: 2nd in line; 3 GPUs ahead. A later job that fits may start first.');

  const rights = [
    { apiGroups: [KUEUE], resources: ['localqueues'], verbs: READ },
    { apiGroups: [`visibility.${KUEUE}`], resources: ['localqueues/pendingworkloads'], verbs: ['get'] },
  ];
  await cluster.grant('alice', rights, 'llm');
  const own = await runTrainwatch([
    'check',
    'pytorchjob/told',
    '-n',
    'llm',
    '-o',
    'json',
    '--kubeconfig',
    cluster.kubeconfigFor({ user: 'alice' }),
  ]);
  expect(JSON.parse(own.stdout).jobs[0].line).toEqual({ position: 2, mayBePassed: true });
});

test('a dead cluster is marked stale, and keeps its last figures', async () => {
  await cluster.killApiServer();
  const [, withoutReviews] = servers;
  const capacity = async () => (await (await fetch(`${withoutReviews.url}api/capacity`)).json()).clusters[0];
  await expect.poll(capacity, { timeout: 20_000 }).toMatchObject({ sync: { state: 'stale' }, models: [{ total: 40 }] });
});
