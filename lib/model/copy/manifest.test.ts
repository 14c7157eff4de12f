import { describe, expect, test } from 'vitest';
import { CATALOG } from '../kinds/catalog';
import { CASE_NAMES, scene } from '@/lib/judge/scene.fixture';
import { copyOf } from './manifest';
import { nameOfCopy } from './names';

const NAME = 'old-r12ab';
const attempt = (job, podSets = undefined) =>
  copyOf(
    { job, workload: podSets && { spec: { podSets } }, takenNames: [], copies: [] },
    CATALOG.kindOf(CATALOG.watchedTypeOf(job).resource),
    NAME,
  );
const copy = (job, podSets = undefined) => attempt(job, podSets).manifest;
const template = (spec = {}, metadata = undefined) => ({ metadata, spec: { containers: [{ name: 'main' }], ...spec } });
const running = (...args) => template({ containers: [{ name: 'main', args }] });

const of =
  (apiVersion, kind) =>
  (spec, metadata = {}) => ({ apiVersion, kind, metadata: { name: 'old', namespace: 'ml', ...metadata }, spec });
const pyTorchJob = of('kubeflow.org/v1', 'PyTorchJob');
const mpiJob = of('kubeflow.org/v2beta1', 'MPIJob');
const batchJob = of('batch/v1', 'Job');
const jobSet = of('jobset.x-k8s.io/v1alpha2', 'JobSet');
const trainJob = of('trainer.kubeflow.org/v1alpha1', 'TrainJob');
const volcanoJob = of('batch.volcano.sh/v1alpha1', 'Job');
const rayJob = of('ray.io/v1', 'RayJob');
const appWrapper = of('workload.codeflare.dev/v1beta2', 'AppWrapper');

test('a copy of any recorded job has no status, and nothing that ties it to the old one', () => {
  const jobs = CASE_NAMES.flatMap((name) => scene(name).job ?? []);
  expect(jobs.length).toBeGreaterThan(100);
  for (const original of jobs) {
    const made = copy(original);
    expect(Object.keys(made)).toEqual(['apiVersion', 'kind', 'metadata', 'spec']);
    expect(JSON.stringify(made)).not.toContain(original.metadata.uid);
    expect(JSON.stringify(made)).not.toMatch(/ownerReferences|last-applied|kueue\.x-k8s\.io\/(podset|workload)"/);
    expect(made.spec.suspend ?? made.spec.runPolicy?.suspend).toBeUndefined();
  }
});

test("a copy keeps the person's labels and the queue's name, and drops the marks of tools and owners", () => {
  const labels = { team: 'vision', 'kueue.x-k8s.io/queue-name': 'q' };
  const marks = { 'katib.kubeflow.org/trial': 't', 'volcano.sh/createdByJobFlow': 'ml.flow', 'ray.io/cronjob-name': 'nightly' };
  const annotations = { note: 'mine', 'argocd.argoproj.io/tracking-id': 'app' };
  expect(copy(pyTorchJob({}, { labels: { ...labels, ...marks }, annotations })).metadata).toEqual({
    name: NAME,
    namespace: 'ml',
    labels,
    annotations: { note: 'mine', 'trainwatch/copy-of': 'old' },
  });
});

test("a copy's pods keep the labels that a chart's Service or NetworkPolicy selects", () => {
  const labels = { 'app.kubernetes.io/instance': 'release' };
  const made = copy(batchJob({ template: template({}, { labels }) }, { labels }));
  expect([made.metadata.labels, made.spec.template.metadata.labels]).toEqual([undefined, labels]);
});

describe('under Kueue', () => {
  const admitted = (nodeSelector = {}, annotations = {}) =>
    template(
      {
        nodeSelector: { ...nodeSelector, flavor: 'spot' },
        tolerations: [{ key: 'spot' }],
        schedulingGates: [{ name: 'kueue.x-k8s.io/topology' }],
      },
      { labels: { 'kueue.x-k8s.io/podset': 'x' }, annotations: { 'kueue.x-k8s.io/workload': 'old-1a2b3', ...annotations } },
    );

  test('each pod template is as it was before admission', () => {
    const asked = { 'kueue.x-k8s.io/podset-required-topology': 'rack' };
    const specs = {
      Master: { template: admitted({}, { 'kueue.x-k8s.io/podset-unconstrained-topology': 'true' }) },
      Worker: { template: admitted({ zone: 'a' }, asked) },
    };
    const worker = template({ nodeSelector: { zone: 'a' } }, { annotations: asked });
    const podSets = [
      { name: 'worker', template: worker },
      { name: 'master', template: template() },
    ];
    expect(copy(pyTorchJob({ pytorchReplicaSpecs: specs }), podSets).spec).toEqual({
      pytorchReplicaSpecs: { Master: { template: template({}, {}) }, Worker: { template: worker } },
    });
  });

  test("a RayJob's head, groups and submitter each get their own", () => {
    const spec = (make) => ({
      rayClusterSpec: {
        headGroupSpec: { template: make('head') },
        workerGroupSpecs: [{ groupName: 'gpu', template: make('gpu') }],
      },
      submitterPodTemplate: make('submitter'),
    });
    const submitted = (pool) => template({ nodeSelector: { pool } }, {});
    const podSets = ['head', 'gpu', 'submitter'].map((name) => ({ name, template: submitted(name) }));
    expect(copy(rayJob(spec((pool) => admitted({ pool }))), podSets).spec).toEqual(spec(submitted));
  });

  test("a TrainJob's own patch does not get the runtime's node selector", () => {
    const mine = { manager: 'mine', trainingRuntimeSpec: { template: template() } };
    const runtimePatches = [{ ...mine, time: '2026-01-01T00:00:00Z' }, { manager: 'kueue.x-k8s.io/manager' }];
    const podSets = [{ name: 'node', template: template({ nodeSelector: { pool: 'a' } }) }];
    expect(copy(trainJob({ runtimePatches }), podSets).spec).toEqual({ runtimePatches: [mine] });
  });

  test('a partly admitted Job asks for its full size', () => {
    const made = copy(batchJob({ parallelism: 2, completions: 2 }), [{ name: 'main', count: 8, minCount: 2 }]);
    expect(made.spec).toEqual({ parallelism: 8, completions: 8 });
  });
});

test.each([
  [batchJob({ selector: { matchLabels: {} }, parallelism: 2 }), { parallelism: 2 }],
  [rayJob({ jobId: 'one', entrypoint: 'train' }), { entrypoint: 'train' }],
  [
    rayJob({
      rayClusterSpec: {
        headGroupSpec: { headService: { metadata: { name: 'ray' } } },
        gcsFaultToleranceOptions: { redisAddress: 'redis', externalStorageNamespace: 'one', storage: { claimName: 'gcs' } },
      },
    }),
    {
      rayClusterSpec: {
        headGroupSpec: { headService: { metadata: {} } },
        gcsFaultToleranceOptions: { redisAddress: 'redis', storage: {} },
      },
    },
  ],
  [
    volcanoJob({ volumes: [{ volumeClaimName: 'old-pvc-1', volumeClaim: {} }, { volumeClaimName: 'data' }] }),
    { volumes: [{ volumeClaim: {} }, { volumeClaimName: 'data' }] },
  ],
  [jobSet({ network: { enableDNSHostnames: true, subdomain: 'net' } }), { network: { enableDNSHostnames: true } }],
  [pyTorchJob({ elasticPolicy: { rdzvHost: 'etcd', rdzvId: 'one' } }), { elasticPolicy: { rdzvHost: 'etcd', rdzvId: NAME } }],
])('a copy of a $kind shares nothing that belongs to one run (%#)', (job, expected) => {
  expect(copy(job).spec).toEqual(expected);
});

describe('host names', () => {
  const JOBS = {
    pytorch: (one) => pyTorchJob({ pytorchReplicaSpecs: { Master: { template: one }, Worker: {} } }),
    mpi: (one) => mpiJob({ mpiReplicaSpecs: { Launcher: { template: one } } }),
    volcano: (one) => volcanoJob({ tasks: [{ name: 'ps', template: one }] }),
    jobset: (one) => jobSet({ replicatedJobs: [{ name: 'w', template: { spec: { template: one } } }] }),
    subdomain: (one) => jobSet({ ...JOBS.jobset(one).spec, network: { subdomain: 'net' } }),
    trainjob: (one) => trainJob({ trainer: one.spec.containers[0] }),
    ray: (one) => rayJob({ submitterPodTemplate: one }),
  };

  test.each([
    ['pytorch', '--master_addr=old-master-0', '--master_addr=NEW-master-0'],
    ['pytorch', 'tcp://old-master-0.ml.svc:23456', 'tcp://NEW-master-0.ml.svc:23456'],
    ['pytorch', '${HOST:-old-worker-12}', '${HOST:-NEW-worker-12}'],
    ['pytorch', 'old-worker-$i:$PORT old-master-0.$(POD_NAMESPACE)', 'NEW-worker-$i:$PORT NEW-master-0.$(POD_NAMESPACE)'],
    ['mpi', 'old-launcher.old,old-worker-0.old.ml.svc', 'NEW-launcher.NEW,NEW-worker-0.NEW.ml.svc'],
    ['volcano', 'ping old-ps-$i.old; true', 'ping NEW-ps-$i.NEW; true'],
    ['jobset', 'old-w-0-0.old:3389', 'NEW-w-0-0.NEW:3389'],
    ['subdomain', 'old-w-0-1.net', 'NEW-w-0-1.NEW'],
    ['subdomain', '$(JOBSET)-w-0-0.net', '$(JOBSET)-w-0-0.NEW'],
    ['trainjob', 'old-node-0-0.old', 'NEW-node-0-0.NEW'],
    ['ray', 'http://old-head-svc:8265', 'http://NEW-head-svc:8265'],
  ])("in a %s job, %s becomes the copy's", (kind, before, after) => {
    const { manifest, warnings } = attempt(JOBS[kind](running(before)));
    expect(JSON.stringify(manifest.spec)).toContain(JSON.stringify(after.replaceAll('NEW', NAME)));
    expect(warnings.join()).toContain('its own host names');
    expect(warnings.join()).not.toContain('still has the text');
  });

  test.each([
    '/data/old-master-0',
    'old-master-0.pt',
    's3://old-master-0/x',
    'very-old-master-0',
    '--run=old',
    's3://old-worker-0',
    'docker://old-worker-1:latest',
    '--resume old-worker-$RANK',
    'old-master-0.$EXT',
    'old-worker-2024',
  ])('%s is left as it is, with a warning', (text) => {
    const { manifest, warnings } = attempt(JOBS.pytorch(running(text)));
    expect(manifest.spec.pytorchReplicaSpecs.Master.template).toEqual(running(text));
    expect(warnings).toEqual([expect.stringContaining('still has the text "old" in args')]);
  });

  test.each(['--data=old-ps-1', 'old-ps-$DATE'])('%s is no host of a Volcano job, whose hosts need their subdomain', (text) => {
    expect(copy(JOBS.volcano(running(text))).spec.tasks[0].template).toEqual(running(text));
  });

  test('the warning lists what was renamed', () => {
    expect(attempt(JOBS.pytorch(running('old-master-0,old-worker-1'))).warnings[0]).toContain('old-master-0 and old-worker-1');
  });

  test("a variable's value is renamed, and a volume's or a Secret's name is not", () => {
    const pod = (host) =>
      template({
        containers: [{ env: [{ value: host }, { valueFrom: { secretKeyRef: { name: 'old-master-0' } } }] }],
        volumes: [{ persistentVolumeClaim: { claimName: 'old-master-0' } }],
      });
    expect(copy(JOBS.pytorch(pod('old-master-0'))).spec).toEqual(JOBS.pytorch(pod(`${NAME}-master-0`)).spec);
  });

  test('an image, a container or a longer word with the name draws no warning', () => {
    const pod = template({ containers: [{ name: 'old', image: 'old:1', args: ['--folder'] }] });
    expect(attempt(JOBS.pytorch(pod)).warnings).toEqual([]);
  });
});

test.each([
  [batchJob({ template: template({ subdomain: 'peers' }) }), 'the Service peers'],
  [batchJob({ template: template({}, { labels: { 'scheduling.x-k8s.io/pod-group': 'gang' } }) }), 'the PodGroup gang'],
  [batchJob({ template: template({ schedulingGroup: { podGroupName: 'ring' } }) }), 'the PodGroup ring'],
  [batchJob({ template: template({ workloadRef: { name: 'run', podGroup: 'ring' } }) }), 'the PodGroup ring'],
  [jobSet({ volumeClaimPolicies: [{}] }), 'new, empty'],
  [volcanoJob({ volumes: [{ volumeClaim: {} }] }), 'new, empty'],
  [rayJob({ submissionMode: 'InteractiveMode' }), 'waits for you'],
  [rayJob({ clusterSelector: { 'ray.io/cluster': 'shared' } }), 'same shared RayCluster'],
])('the plan for a $kind says what is not copied (%#)', (job, warning) => {
  expect(attempt(job).warnings).toEqual([expect.stringContaining(warning)]);
});

describe('a copy of an AppWrapper', () => {
  const around = (...templates) => appWrapper({ components: templates.map((one) => ({ template: one, podSetInfos: [{}] })) });
  const namesIn = (job) => copy(job).spec.components.map((component) => component.template.metadata.name);
  const service = of('v1', 'Service')({}, { name: 'peers' });

  test('wraps a copy of its job', () => {
    const inner = (name) => pyTorchJob({ pytorchReplicaSpecs: { Master: { template: running(`${name}-master-0`) } } }, { name });
    expect(copy(around(inner('bert'))).spec).toEqual({ components: [{ template: inner('bert-r12ab') }] });
    expect(attempt(around(inner('old-pt'))).warnings).toEqual([expect.stringContaining('its own host names')]);
  });

  test("warns of a wrapped job's old name", () => {
    const inner = pyTorchJob({ pytorchReplicaSpecs: { Master: { template: running('--job=bert') } } }, { name: 'bert' });
    expect(attempt(around(inner)).warnings).toEqual([expect.stringContaining('still has the text "bert"')]);
  });

  test('keeps apart long names that differ only at the end, and leaves a generated name to the API server', () => {
    const long = 'a'.repeat(40);
    const names = namesIn(around(batchJob({}, { name: `${long}-1` }), batchJob({}, { name: `${long}-2` })));
    expect(new Set([...names, `${long}-1`, `${long}-2`]).size).toBe(4);
    expect(namesIn(around(batchJob({}, { name: undefined, generateName: 'run-' })))).toEqual([undefined]);
  });

  test('is refused if a component cannot be renamed safely', () => {
    expect(attempt(around(batchJob({}), service)).refusal).toContain('Service peers');
    expect(attempt(around(batchJob({ manualSelector: true }))).refusal).toContain('manual selector');
  });
});

test('a copy gets a name that does not grow, and that no job or pod has', () => {
  const uid = 'ffff0000';
  expect(nameOfCopy({ name: 'bert', uid }, ['bert-rffff'])).toBe('bert-r0000');
  expect(nameOfCopy({ name: 'bert', uid }, ['bert-rffff-master-0'])).toBe('bert-r0000');
  expect(nameOfCopy({ name: 'bert-r12ab', uid }, [])).toBe('bert-rffff');
  expect(nameOfCopy({ name: 'a'.repeat(47), uid }, [])).toHaveLength(47);
});
