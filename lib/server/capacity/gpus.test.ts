import fc from 'fast-check';
import { expect, test } from 'vitest';
import { scene } from '@/lib/judge/scene.fixture';
import { ago, condition, GPU, MODEL, node, server, training, wasting } from '@/lib/fleet/capacity/objects.fixture';
import { DumpFleet } from '@/lib/fleet/dump-fleet';
import { gangsIn } from '@/lib/model/capacity/gpu-count';
import { DEFAULT_ACCELERATORS } from '@/lib/model/objects/accelerators';
import { sum } from '@/lib/util/collections';
import { fleetOf, OWNER } from './capacity.fixture';
import { capacityReply } from './reply';

const MIG = 'nvidia.com/mig-1g.10gb';
const FIGURES = ['training', 'startingOrStopping', 'wasted', 'others', 'unavailable', 'free', 'unknown'];
const modelsOf = async (items) => (await fleetOf(items).capacity()).models;
const stopping = (pod) => ({ ...pod, metadata: { ...pod.metadata, deletionTimestamp: new Date(ago(-1)).toISOString() } });

test('each GPU of a model is in one figure, and its holders are named', async () => {
  const [job, master, worker] = training('llm', 'sft', ['a', 'cordoned'], 4);
  const models = await modelsOf([
    ...['a', 'b', 'c'].map((name) => node(name)),
    node('cordoned', { unschedulable: true }),
    node('broken', { allocatable: { [GPU]: 7 } }),
    node('plain', { labels: {}, capacity: { [GPU]: 2 } }),
    node('cpu', { capacity: { cpu: 64 } }),
    [job, master, worker],
    training('llm', 'leaving', ['b'], 1).map((one) => (one.kind === 'Pod' ? stopping(one) : one)),
    wasting('vision', 'vit', ['b'], 2),
    server('serving', 'chat', 'a', { [GPU]: 1 }),
    server('serving', 'chat', 'b', { [GPU]: 2 }),
    server('serving', 'ended', 'c', { [GPU]: 8 }, 'Failed'),
  ]);
  expect(models).toMatchObject([
    {
      model: 'H100',
      ...{ total: 40, nodes: 5, training: 8, startingOrStopping: 1, wasted: 2, others: 3, unavailable: 5, free: 21 },
      holders: { items: [{ namespace: 'serving', kind: 'Deployment', name: 'chat', gpus: 3 }] },
      wasters: { items: [{ name: 'vit', job: 'vision/pytorchjobs.kubeflow.org/vit', gpus: 2 }] },
    },
    { resource: GPU, total: 2, free: 2, largestGangs: [{ pods: 1, gpusPerPod: 2 }] },
  ]);
  expect(models[1]).not.toHaveProperty('model');
});

test("the figures add up to the nodes' own, and no GPU is free that a pod could not get", async () => {
  const amounts = fc.dictionary(fc.constantFrom(GPU, MIG), fc.nat(8), { minKeys: 1, noNullPrototype: true });
  const anyNode = fc.record({
    capacity: amounts,
    broken: fc.nat(2),
    model: fc.constantFrom('H100', 'A100', undefined),
    ready: fc.constantFrom('True', 'True', 'Unknown'),
    unschedulable: fc.boolean(),
  });
  const anyHolder = fc.record({
    at: fc.nat(4),
    limits: amounts,
    sort: fc.constantFrom('server', 'ended', 'stopping', 'training', 'wasting'),
  });
  const property = fc.asyncProperty(
    fc.array(anyNode, { maxLength: 4 }),
    fc.array(anyHolder, { maxLength: 6 }),
    async (specs, holders) => {
      const nodes = specs.map(({ capacity, broken, model, ...rest }, index) => {
        const allocatable = Object.fromEntries(Object.entries(capacity).map(([name, all]) => [name, Math.max(0, all - broken)]));
        return node(`n${index}`, { capacity, allocatable, labels: model ? { [MODEL]: model } : {}, ...rest });
      });
      const objects = holders.flatMap(({ at, limits, sort }, index) => {
        const make = { training, wasting }[sort];
        if (make) return make('ns', `job-${index}`, [`n${at}`], limits[GPU] ?? 1);
        const pod = server('ns', `app-${index}`, `n${at}`, limits, sort === 'ended' ? 'Succeeded' : 'Running');
        return sort === 'stopping' ? stopping(pod) : pod;
      });
      const { capacity, fleet } = fleetOf([...nodes, ...objects]);
      const { models } = await capacity();
      const pods = objects.filter(({ kind, status }) => kind === 'Pod' && status.phase === 'Running');
      const openOn = ({ metadata, spec, status }, resource) => {
        const held = pods.map((pod) =>
          pod.spec.nodeName === metadata.name ? Number(pod.spec.containers[0].resources.limits[resource] ?? 0) : 0,
        );
        return spec.unschedulable || status.conditions[0].status !== 'True'
          ? 0
          : Math.max(0, (status.allocatable[resource] ?? 0) - sum(held));
      };
      const counted = models.filter(({ total }) => total !== undefined);
      expect(sum(counted.map(({ total }) => total))).toBe(sum(specs.flatMap((one) => Object.values(one.capacity))));
      expect(sum(models.map(({ wasted }) => wasted))).toBe(
        sum([...fleet.rows.values()].map(({ summary }) => summary.gpusWasted)),
      );
      for (const one of counted) {
        const own = nodes.filter(({ metadata }) => metadata.labels[MODEL] === one.model);
        const figures = FIGURES.map((name) => one[name] ?? 0);
        expect(Math.min(...figures)).toBeGreaterThanOrEqual(0);
        expect([sum(figures), one.total]).toEqual(
          Array(2).fill(sum(own.map(({ status }) => status.capacity[one.resource] ?? 0))),
        );
        const open = own.map((each) => openOn(each, one.resource));
        if (one.unknown) expect(one.free).toBeLessThanOrEqual(sum(open));
        else expect(one.free).toBe(sum(open));
        for (const { pods: size, gpusPerPod } of one.largestGangs)
          expect(sum(open.map((gpus) => Math.floor(gpus / gpusPerPod)))).toBeGreaterThanOrEqual(size);
        expect(sum(one.holders.items.map(({ gpus }) => gpus))).toBe(one.others);
      }
    },
  );
  await fc.assert(property, { seed: 20270104, numRuns: 300 });
});

test('a job on a lost node is not said to train, and what a node no longer counts has no total', async () => {
  const { models, notes } = await fleetOf([
    node('lost', { ready: 'Unknown' }),
    node('shrunk', { capacity: { [GPU]: 6 } }),
    training('llm', 'there', ['lost']),
    training('llm', 'here', ['shrunk']),
  ]).capacity();
  expect(models).toMatchObject([
    { total: 14, training: 6, unavailable: 8, free: 0 },
    { resource: GPU, training: 2 },
  ]);
  expect(notes).toEqual([expect.stringContaining('no longer counts')]);
});

test("where nodes cannot be listed, a pod's own status shows that it is not known to train", async () => {
  const [job, pod] = training('llm', 'there', ['lost']);
  const conditions = [condition('Ready', 'False', '', '', 0), condition('ContainersReady', 'True', '', '', 60)];
  expect(await modelsOf([job, { ...pod, status: { ...pod.status, conditions } }])).toMatchObject([{ training: 0, others: 8 }]);
});

test('a workload of no job kind is said to train only once its log shows steps', async () => {
  const [, pod] = training('dev', 'shell', ['a'], 2);
  const { capacity, fleet } = fleetOf([node('a'), { ...pod, metadata: { ...pod.metadata, labels: {}, ownerReferences: [] } }]);
  const [{ summary }] = fleet.rows.values();
  expect((await capacity()).models).toMatchObject([{ training: 0, others: 2, holders: { items: [{ job: summary.id }] } }]);
  summary.progress = { step: 10 };
  fleet.surveyor.refresh();
  expect((await capacity()).models).toMatchObject([{ training: 2, others: 0 }]);
});

test('parts of GPUs are kept apart from whole ones', async () => {
  const models = await modelsOf([
    node('mixed', { capacity: { [GPU]: 1, [MIG]: 7 }, labels: { [MODEL]: 'H100', [`${MIG}.product`]: 'H100-MIG-1g.10gb' } }),
    node('sliced', { capacity: { [GPU]: 32 }, labels: { [MODEL]: 'H100', [`${GPU}.replicas`]: '4' } }),
    server('ns', 'small', 'mixed', { [MIG]: 2 }),
  ]);
  expect(models.map(({ model, isShare, free }) => [model, isShare, free])).toEqual([
    ['H100', undefined, 1],
    ['H100', true, 32],
    ['H100-MIG-1g.10gb', true, 5],
  ]);
});

test('devices that a node offers under two names are not free under the other', async () => {
  const [device, core] = ['aws.amazon.com/neuron', 'aws.amazon.com/neuroncore'];
  const models = await modelsOf([
    node('trn', { capacity: { [device]: 16, [core]: 32 } }),
    server('ns', 'app', 'trn', { [device]: 16 }),
  ]);
  expect(models).toMatchObject([
    { resource: device, others: 16, free: 0 },
    { resource: core, free: 0, unknown: 32 },
  ]);
});

test('GPUs from claims are counted as held, with no total', async () => {
  const { capacity, fleet } = fleetOf([node('other'), scene('pytorchjob-gpus-by-claim').items]);
  const { models, notes } = await capacity();
  const [{ summary }] = fleet.rows.values();
  expect(summary.gpusHeld).toBeGreaterThan(0);
  expect(models.filter(({ total }) => !total).map((one) => sum(FIGURES.map((name) => one[name] ?? 0)))).toEqual([
    summary.gpusHeld,
  ]);
  expect(notes).toEqual([expect.stringContaining('Dynamic Resource Allocation')]);
});

test("a taint of a few nodes keeps their GPUs out of the gangs, and an autoscaler's out of the free", async () => {
  const tainted = (name, ...keys) => node(name, { taints: ['sku', ...keys].map((key) => ({ key, effect: 'NoSchedule' })) });
  const nodes = [tainted('a', GPU), tainted('b'), tainted('c', 'team'), tainted('d', 'ToBeDeletedByClusterAutoscaler')];
  expect(await modelsOf(nodes)).toMatchObject([
    { free: 24, unavailable: 8, tainted: { gpus: 8, taints: ['team'] }, largestGangs: [{ pods: 2, gpusPerPod: 8 }] },
  ]);
});

test.each([
  [[], []],
  [[8, 8], ['2×8']],
  [
    [8, 4, 4, 3],
    ['1×8', '4×4', '9×2', '19×1'],
  ],
  [
    [6, 6, 4],
    ['2×6', '8×2'],
  ],
])('on nodes with %j free, the gangs are %j', (free, gangs) => {
  expect(gangsIn(free).map(({ pods, gpusPerPod }) => `${pods}×${gpusPerPod}`)).toEqual(gangs);
});

test("a holder's GPUs are idle only after half an hour at rest", async () => {
  const uses = { resting: { peak: 0 }, busy: { peak: 0.9 }, recent: {} };
  const { fleet, capacity } = fleetOf([
    node('a'),
    ...[...Object.keys(uses), 'unseen'].map((name) => server('ns', name, 'a', { [GPU]: 2 })),
  ]);
  fleet.gpuUseOf = ({ name }) => uses[name.split('-')[0]];
  const [{ holders }] = (await capacity()).models;
  expect(Object.fromEntries(holders.items.map(({ name, idle }) => [name, idle]))).toEqual({ resting: 2, busy: 0, recent: 0 });
});

test('a dump shows what is held, and nothing as free', async () => {
  const dump = { name: 'dump', objects: [node('a'), ...training('llm', 'sft', ['a'], 2)], now: Date.now(), isWhole: true };
  const fleet = new DumpFleet(dump, { graceMs: 0, accelerators: DEFAULT_ACCELERATORS, namespaces: [] });
  fleet.update();
  const [{ models, sync, notes }] = (await capacityReply([{ cluster: { fleet }, viewer: OWNER }])).clusters;
  expect([sync.state, notes]).toEqual(['snapshot', [expect.stringContaining('does not show what is free')]]);
  expect(models).toMatchObject([{ total: 8, training: 2, unknown: 6 }]);
  expect([models[0].free, models[0].largestGangs]).toEqual([undefined, undefined]);
});
