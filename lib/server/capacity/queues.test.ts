import { describe, expect, test } from 'vitest';
import {
  admitted,
  clusterQueue,
  condition,
  GPU,
  lacks,
  localQueue,
  MODEL,
  node,
  podGroup,
  queued,
} from '@/lib/fleet/capacity/objects.fixture';
import { server, training, unschedulable, volcanoQueue, wasting } from '@/lib/fleet/capacity/objects.fixture';
import { fleetOf } from './capacity.fixture';

const full = (gpus) => ({ h100: { nominalQuota: gpus, used: gpus } });
const inQueue = (spec, ...objects) =>
  fleetOf([clusterQueue('research', full(16), spec), localQueue('llm', 'research'), ...objects]);
const evicted = (reason) => ({ conditions: [condition('Evicted', 'True', reason, '', 1)] });

describe('a place in line', () => {
  test('follows priority and then age, and counts Workloads that have no row', async () => {
    const { places, capacity } = inQueue(
      {},
      localQueue('vision', 'research'),
      queued('llm', 'old', 8, 30),
      queued('vision', 'urgent', 16, 1, { priority: 100, priorityClassRef: { name: 'high' } }),
      queued('llm', 'unknown-kind', 4, 20).slice(1),
      queued('llm', 'new', 2, 10),
    );
    expect(places()).toEqual({ urgent: [1, 0], old: [2, 16], new: [4, 28] });
    expect((await capacity()).queues[0].waiting.items).toMatchObject([
      { name: 'urgent', position: 1, priority: 100, priorityClass: 'high', gpus: 16 },
      { name: 'old', job: 'llm/pytorchjobs.kubeflow.org/old' },
      { name: 'unknown-kind', position: 3 },
      { name: 'new' },
    ]);
  });

  test('leaves out those that Kueue does not consider', async () => {
    const { places, capacity } = inQueue(
      {},
      localQueue('llm', 'research', { name: 'held', stopPolicy: 'Hold' }),
      queued('llm', 'inactive', 8, 50, { active: false }),
      queued('llm', 'backing-off', 8, 40, { conditions: [condition('Requeued', 'False', 'PodsReadyTimeout')] }),
      queued('llm', 'stopped', 8, 30, { queueName: 'held' }),
      queued('llm', 'finished', 8, 25, { conditions: [condition('Finished', 'True', 'Failed')] }),
      queued('llm', 'lost', 8, 20, { queueName: 'typo' }),
      queued('llm', 'mine', 8, 10),
    );
    expect(places()).toEqual({ mine: [1, 0] });
    const { queues, notes } = await capacity();
    expect(queues[0].waiting.items.map(({ notInLine }) => notInLine)).toEqual([
      undefined,
      'Deactivated',
      'Waits to be queued again',
      'Its LocalQueue is stopped',
    ]);
    expect(notes).toEqual([expect.stringContaining('1 waiting Workload whose LocalQueue')]);
  });

  test.each([
    ['Preempted', { first: [1, 0], evicted: [2, 1], last: [3, 3], newest: [4, 7] }],
    ['AdmissionCheck', { first: [1, 0], last: [2, 1], evicted: [3, 5], newest: [4, 7] }],
    // Kueue's configuration says whether it goes back by its eviction or by its creation.
    ['PodsReadyTimeout', { first: [1, 0], newest: [4, 7] }],
  ])('after an eviction for %s', (reason, expected) => {
    const line = [queued('llm', 'first', 1, 40), queued('llm', 'evicted', 2, 30, evicted(reason)), queued('llm', 'last', 4, 20)];
    expect(inQueue({}, ...line, queued('llm', 'newest', 8, 0)).places()).toEqual(expected);
  });

  test.each([
    ['v1beta2', { first: [1, 0], 'tie-0': [2, 1], 'tie-1': [3, 3], 'tie-2': [4, 5], last: [5, 7] }],
    ['v1beta1', { first: [1, 0], last: [5, 7] }],
  ])('of Workloads made in the same second, under a Kueue that serves %s', (version, expected) => {
    const creationTimestamp = queued('llm', 'any', 1, 20)[1].metadata.creationTimestamp;
    const ties = [0, 1, 2].map((index) => {
      const [job, one] = queued('llm', `tie-${index}`, 2, 20);
      const metadata = { ...one.metadata, creationTimestamp, uid: `uid-${index}` };
      return [job, { ...one, apiVersion: `kueue.x-k8s.io/${version}`, metadata }];
    });
    expect(inQueue({}, queued('llm', 'first', 1, 30), ...ties, queued('llm', 'last', 1, 10)).places()).toEqual(expected);
  });

  test.each([
    { queueingStrategy: 'BestEffortFIFO' },
    { admissionScope: { admissionMode: 'UsageBasedAdmissionFairSharing' } },
    { stopPolicy: 'Hold' },
  ])('is not said under %j', async (spec) => {
    const { places, capacity } = inQueue(spec, queued('llm', 'a', 8, 30), queued('llm', 'b', 8, 20));
    expect(places()).toEqual({});
    expect((await capacity()).queues[0].waiting.items.map(({ name, position }) => [name, position])).toEqual([
      ['a', undefined],
      ['b', undefined],
    ]);
  });

  test.each([
    [1, { mine: [1, 0] }],
    [2, {}],
  ])('with one namespace watched, and %i pending, is %j', (pending, expected) => {
    const { fleet, places, after } = inQueue({ pending }, queued('llm', 'mine', 8, 30));
    fleet.source.isListed = (resource, namespace) => namespace === 'llm' || resource.startsWith('cluster');
    after(0);
    expect(places()).toEqual(expected);
  });

  test("goes with the job's admission at once, and the others move up without being judged", () => {
    const [first, second] = [queued('llm', 'first', 8, 30), queued('llm', 'second', 8, 20)];
    const { places, put, after, batches } = inQueue({}, first, second);
    put({ ...first[1], status: admitted([first[0]], 'research', 8)[1].status });
    expect(places()).toEqual({ second: [2, 8] });
    batches.length = 0;
    put(clusterQueue('research', full(24)));
    after(0);
    expect(places()).toEqual({ second: [1, 0] });
    const named = (key) => batches.flatMap((batch) => [...batch[key]].map((id) => id.split('/')[2]));
    expect(new Set(named('judged'))).toEqual(new Set(['first']));
    expect(named('touched')).toContain('second');
  });
});

test('a queue shows its quota, what it borrows and who holds it', async () => {
  const { capacity } = fleetOf([
    clusterQueue('research', { h100: { nominalQuota: 16, borrowingLimit: 8, used: 20 } }, { cohortName: 'all' }),
    admitted(training('llm', 'sft', ['a', 'b']), 'research', 16),
    admitted(wasting('vision', 'vit', ['c'], 4), 'research', 4),
  ]);
  expect((await capacity()).queues).toMatchObject([
    {
      cohort: 'all',
      quotas: [{ flavor: 'h100', resource: GPU, nominal: 16, limit: 24, used: 20, borrowed: 4 }],
      holders: {
        items: [
          { name: 'sft', gpus: 16 },
          { name: 'vit', gpus: 4, wasted: 4 },
        ],
      },
    },
  ]);
});

test("a Volcano queue lists who waits by their class's priority, with no place, and knows when waste fills its capability", async () => {
  const [waster, [old], [urgent]] = [wasting('llm', 'vit', ['a']), queued('llm', 'old', 8, 30), queued('llm', 'urgent', 8, 5)];
  const { capacity, places, blocks } = fleetOf([
    { apiVersion: 'scheduling.k8s.io/v1', kind: 'PriorityClass', metadata: { name: 'high' }, value: 50 },
    volcanoQueue('batch', { capability: { [GPU]: 12 }, deserved: { [GPU]: 4 } }, 8),
    [...waster, podGroup(waster[0], 'batch', 8, 'Running', 60)],
    [old, podGroup(old, 'batch', 8, 'Pending', 30), urgent, podGroup(urgent, 'batch', 8, 'Pending', 5, 'high')],
  ]);
  expect((await capacity()).queues).toMatchObject([
    {
      system: 'Volcano',
      quotas: [{ resource: GPU, nominal: 4, limit: 12, used: 8, borrowed: 4 }],
      holders: { items: [{ name: 'vit', gpus: 8, wasted: 8 }] },
      waiting: { items: [{ name: 'urgent', priority: 50, gpus: 8 }, { name: 'old' }] },
    },
  ]);
  expect([places(), blocks()]).toEqual([{}, { urgent: ['quota', 'vit'] }]);
});

test("Volcano's admitted jobs wait ahead of the others, each with its priority and its pods' GPUs", async () => {
  const inqueue = (name, minutes, priorityClass) => {
    const objects = unschedulable('llm', name, 2, { minutes });
    const group = podGroup(objects[0], 'batch', 16, 'Inqueue', minutes, priorityClass);
    return [...objects, name === 'undeclared' ? { ...group, spec: { queue: 'batch', minMember: 2 } } : group];
  };
  const [pending] = queued('llm', 'pending', 8, 50);
  const { capacity } = fleetOf([
    { apiVersion: 'scheduling.k8s.io/v1', kind: 'PriorityClass', metadata: { name: 'high' }, value: 50 },
    volcanoQueue('batch', {}, 0),
    [pending, podGroup(pending, 'batch', 8, 'Pending', 50)],
    ...[inqueue('young', 10), inqueue('undeclared', 20), inqueue('urgent', 5, 'high')],
  ]);
  expect((await capacity()).queues[0].waiting.items.map(({ name, priority, gpus }) => [name, priority, gpus])).toEqual([
    ['urgent', 50, 16],
    ['undeclared', 0, 16],
    ['young', 0, 16],
    ['pending', 0, 8],
  ]);
});

test("Volcano's root queue, which repeats the others' use, is shown only if it limits them", async () => {
  const namesWith = async (root) => {
    const { capacity } = fleetOf([volcanoQueue('root', root, 8), volcanoQueue('batch', { parent: 'root' }, 8)]);
    return (await capacity()).queues.map(({ name }) => name);
  };
  expect([await namesWith({}), await namesWith({ capability: { [GPU]: 8 } })]).toEqual([['batch'], ['batch', 'root']]);
});

test('a ClusterQueue with no cohort borrows nothing, even above a quota that was lowered', async () => {
  const { capacity } = fleetOf([clusterQueue('research', { h100: { nominalQuota: 16, used: 20 } })]);
  expect((await capacity()).queues[0].quotas).toMatchObject([{ nominal: 16, used: 20, borrowed: 0 }]);
});

test("pods that outlive a Completed PodGroup's work still hold its queue's GPUs", async () => {
  const waster = wasting('llm', 'vit', ['a']);
  const { capacity } = fleetOf([volcanoQueue('batch', {}, 8), waster, podGroup(waster[0], 'batch', 16, 'Completed', 60)]);
  expect((await capacity()).queues[0].holders.items).toMatchObject([{ name: 'vit', gpus: 8 }]);
});

describe('wasted quota', () => {
  const waster = (queue = 'research', flavor = 'h100', name = 'vit') => admitted(wasting('llm', name, ['a']), queue, 8, flavor);
  const refused = (name, gpus, minutes, more = gpus) => queued('llm', name, gpus, minutes, { conditions: [lacks(more)] });

  test('keeps waiting only those for whom it is enough, after those ahead', () => {
    const line = [refused('first', 4, 30), queued('llm', 'second', 4, 20), queued('llm', 'third', 1, 10)];
    expect(inQueue({}, waster(), ...line).blocks()).toEqual({ first: ['quota', 'vit'], second: ['quota', 'vit'] });
  });

  test('helps a small job behind a large one only where it may pass', () => {
    const objects = [waster(), refused('large', 16, 30), refused('small', 8, 20)];
    expect(inQueue({}, ...objects).blocks()).toEqual({});
    expect(inQueue({ queueingStrategy: 'BestEffortFIFO' }, ...objects).blocks()).toEqual({ small: ['quota', 'vit'] });
  });

  test.each([
    ['of another flavor', () => inQueue({}, waster('research', 'a100'), refused('mine', 8, 30))],
    ['of another queue', () => inQueue({}, clusterQueue('other', full(8)), waster('other'), refused('mine', 8, 30))],
    ['of a job that trains', () => inQueue({}, admitted(training('llm', 'sft', ['a']), 'research', 8), refused('mine', 8, 30))],
    ['where CPUs would still lack', () => inQueue({ cpus: 100 }, waster(), refused('mine', 8, 30))],
    ['where Kueue says that more lack', () => inQueue({}, waster(), refused('mine', 8, 30, 9))],
    ['where Kueue says that a thousand lack', () => inQueue({}, waster(), refused('mine', 8, 30, '1k'))],
    ['in a stopped queue', () => inQueue({ stopPolicy: 'Hold' }, waster(), refused('mine', 8, 30))],
    [
      'for a job that waits for something else',
      () =>
        inQueue(
          {},
          waster(),
          queued('llm', 'mine', 8, 30, {
            conditions: [condition('QuotaReserved', 'False', 'Pending', "flavor h100 doesn't match node affinity")],
          }),
        ),
    ],
  ])('is not blamed %s', (_, make) => expect(make().blocks()).toEqual({}));

  test('is blamed across a cohort, unless others there wait to borrow it or it is not lent', () => {
    const cohort = (other, ...more) =>
      inQueue(
        { cohortName: 'all' },
        clusterQueue('other', { h100: { nominalQuota: 8, used: 8, ...other } }, { cohortName: 'all' }),
        waster('other'),
        refused('mine', 8, 30),
        ...more,
      ).blocks();
    expect(cohort({})).toEqual({ mine: ['quota', 'vit'] });
    expect(cohort({ lendingLimit: 4 })).toEqual({});
    expect(cohort({}, localQueue('vision', 'other'), queued('vision', 'theirs', 8, 5))).toEqual({ theirs: ['quota', 'vit'] });
  });
});

describe('wasted room on nodes', () => {
  const floor = (...objects) =>
    fleetOf([
      ...['a', 'b'].map((name) => node(name)),
      node('c', { labels: { [MODEL]: 'A100' }, taints: [{ key: 'lab', effect: 'NoSchedule' }] }),
      wasting('vision', 'vit', ['a']),
      wasting('vision', 'half', ['b'], 4),
      server('serving', 'chat', 'b', { [GPU]: 4 }),
      wasting('vision', 'in-lab', ['c']),
      ...objects,
    ]).blocks();
  const tolerations = [{ key: 'lab', operator: 'Exists' }];
  const affinity = (operator) => ({
    nodeAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: {
        nodeSelectorTerms: [{ matchExpressions: [{ key: MODEL, operator, values: ['H100'] }] }],
      },
    },
  });

  test.each([
    ['one pod', 1, {}, ['vit']],
    ['small pods', 3, { gpus: 4 }, ['vit', 'half']],
    ['two pods, one of which has only a tainted node', 2, {}, undefined],
    ['two pods that tolerate it', 2, { tolerations }, ['in-lab', 'vit']],
    ['a pod that selects a model', 1, { tolerations, nodeSelector: { [MODEL]: 'A100' } }, ['in-lab']],
    ['a pod that selects a model which no node has', 1, { nodeSelector: { [MODEL]: 'B200' } }, undefined],
    ['a pod with a node affinity', 1, { tolerations, affinity: affinity('NotIn') }, ['in-lab']],
    [
      'a pod that must be near others',
      1,
      { affinity: { podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [{}] } } },
      undefined,
    ],
  ])('for %s', (_, pods, options, names) => {
    expect(floor(unschedulable('llm', 'mine', pods, options)).mine).toEqual(names && ['nodes', ...names]);
  });

  describe('where CPU or memory is short too', () => {
    const asking = (objects, requests, spec = {}) =>
      objects.map((one) => {
        if (one.kind !== 'Pod') return one;
        const containers = one.spec.containers.map((each) => ({ ...each, resources: { ...each.resources, requests } }));
        return { ...one, spec: { ...one.spec, containers, ...spec } };
      });
    const saying = ([job, ...pods], ...messages) => [
      job,
      ...pods.map((pod, index) => ({
        ...pod,
        status: { phase: 'Pending', conditions: [condition('PodScheduled', 'False', 'Unschedulable', messages[index], 10)] },
      })),
    ];
    const short = (...resources) => [GPU, ...resources].map((one) => `Insufficient ${one}`).join(', 2 ');
    const FREED = { cpu: '64', memory: '512Gi' };
    const blocksOf = (...objects) => fleetOf([node('a'), asking(wasting('vision', 'vit', ['a']), FREED), ...objects]).blocks();
    const BLAMED = { mine: ['nodes', 'vit'] };

    test.each([
      ['it needs what the waste frees', 1, FREED, short('cpu', 'memory'), BLAMED],
      ['some node has too many pods', 1, FREED, `${short()}, 1 Too many pods`, BLAMED],
      ['it needs more CPUs than that', 1, { ...FREED, cpu: '65' }, short('cpu'), {}],
      ['it needs more memory, which no node lacks', 1, { ...FREED, memory: '1Ti' }, short('cpu'), BLAMED],
      ['it needs a device that the waste does not free', 1, { 'rdma/ib': '1' }, short('rdma/ib'), {}],
      ['its pods share what the waste frees', 8, { cpu: '8000m', memory: '64Gi' }, short('cpu', 'memory'), BLAMED],
      ['each of its pods has the CPUs, and not all together', 8, { cpu: '32' }, short(), {}],
    ])('and %s', (_, pods, requests, says, expected) => {
      expect(blocksOf(asking(unschedulable('llm', 'mine', pods, { gpus: 8 / pods, says }), requests))).toEqual(expected);
    });

    test("counts a pod's own requests beside its containers'", () => {
      const mine = unschedulable('llm', 'mine', 1, { says: short('cpu') });
      expect(blocksOf(asking(mine, FREED, { resources: { requests: { cpu: '96' } } }))).toEqual({});
    });

    test('leaves a job only what those ahead do not take', () => {
      const half = (name, minutes) =>
        asking(unschedulable('llm', name, 1, { gpus: 4, minutes, says: short('cpu') }), { cpu: '40' });
      expect(blocksOf(half('mine', 20), half('later', 10))).toEqual(BLAMED);
    });

    test("reads Volcano's message, which names only the first resource that a node lacks", () => {
      const refused = '0/2 nodes are unavailable: 2 Insufficient cpu.';
      const gang = (requests, ...messages) =>
        asking(saying(unschedulable('llm', 'mine', messages.length), ...messages), requests);
      expect(blocksOf(gang(FREED, refused))).toEqual(BLAMED);
      expect(blocksOf(gang({ ...FREED, memory: '1Ti' }, refused))).toEqual({});
      const ofGpus = `0/2 nodes are unavailable: 2 Insufficient ${GPU}.`;
      expect(blocksOf(gang({ ...FREED, memory: '1Ti' }, ofGpus))).toEqual(BLAMED);
      expect(blocksOf(gang({ ...FREED, 'rdma/ib': '1' }, ofGpus))).toEqual({});
      const fits = 'Pod llm/mine-master-0 can possibly be assigned to b, once minAvailable is satisfied';
      expect(blocksOf(node('b'), gang(FREED, fits, refused))).toEqual(BLAMED);
      // Pods with no GPU may fill the other node.
      expect(blocksOf(node('b'), gang(FREED, refused, refused))).toEqual({});
    });
  });

  test('goes to the job that the scheduler takes first', () => {
    const [old, young] = [
      unschedulable('llm', 'old', 1, { minutes: 20 }),
      (priority) => unschedulable('llm', 'young', 1, { priority }),
    ];
    expect(Object.keys(floor(old, young(0)))).toEqual(['old']);
    expect(Object.keys(floor(old, young(10)))).toEqual(['young']);
  });

  test('on a cordoned node is of no use', () => {
    const objects = [node('a', { unschedulable: true }), wasting('vision', 'vit', ['a']), unschedulable('llm', 'mine', 1)];
    expect(fleetOf(objects).blocks()).toEqual({});
  });

  test("does not include a half-placed gang's own", () => {
    const [job, placed, waiting] = unschedulable('llm', 'mine', 2);
    const objects = [
      node('a'),
      job,
      { ...placed, spec: { ...placed.spec, nodeName: 'a' }, status: training('llm', 'x', ['a'])[1].status },
      waiting,
    ];
    const alone = fleetOf(objects);
    expect([[...alone.fleet.rows.values()][0].summary.gpusWasted, alone.blocks()]).toEqual([8, {}]);
    expect(fleetOf([...objects, node('b'), wasting('vision', 'vit', ['b'])]).blocks()).toEqual({ mine: ['nodes', 'vit'] });
  });
});
