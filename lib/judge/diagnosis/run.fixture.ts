// Made-up training runs: a job's objects and its pods' logs, judged as a dump is. Times are seconds from the job's start.
import { Fleet } from '@/lib/fleet/fleet';
import { CATALOG } from '@/lib/model/kinds/catalog';
import { DEFAULT_ACCELERATORS } from '@/lib/model/objects/accelerators';
import { detailOf } from '../views/detail';
import { signalsInDump } from '@/lib/fleet/samples/dump-logs';
import { DumpSource } from '@/lib/fleet/store/dump-source';
import { judgeIn } from '@/lib/fleet/verdicts';

export const START = Date.parse('2026-03-01T10:00:00Z');
export const at = (seconds) => new Date(START + seconds * 1000).toISOString();

export async function judged(objects, logs, now, { gpuUse = undefined, hidden = [] } = {}) {
  const world = new DumpSource(
    { objects },
    { now, isWhole: true, namespaces: [] },
    { accelerators: DEFAULT_ACCELERATORS },
    CATALOG,
  );
  const files = { isEmpty: false, read: async (_namespace, pod) => (pod in logs ? Buffer.from(logs[pod]) : undefined) };
  const { graph } = world.store;
  const [subject] = graph.keys().flatMap((key) => graph.subjectsAt(key));
  const signals = { ...(await signalsInDump(new Fleet(world, { graceMs: 0 }), files))(subject), gpuUse };
  return detailOf(judgeIn(subject, { world, graceMs: 60_000, signals, hidden }), hidden);
}

/** `[seconds, text]` pairs as a log with timestamps. */
export const stamped = (entries) =>
  entries
    .toSorted(([a], [b]) => a - b)
    .flatMap(([seconds, text]) => text.split('\n').map((line) => `${at(seconds)} ${line}\n`))
    .join('');

export const steps = (from, to, every = 1, line = (step) => `step ${step}/5000 loss=2.5`) =>
  Array.from({ length: Math.floor((to - from) / every) + 1 }, (_, index) => [from + index * every, line(from + index)]);

export const traceback = (error, prefix = '', frame = '<module>') =>
  ['Traceback (most recent call last):', `  File "/app/train.py", line 9, in ${frame}`, '    main()', ...error.split('\n')]
    .map((line) => prefix + line)
    .join('\n');

export const raised = (rank, error) => traceback(error, `[rank${rank}]: `);

export const torchrunExit = (rank, code, pid = 100 + rank) =>
  [
    `E0301 10:00:00.000000 1 api.py:882] failed (exitcode: ${code}) local_rank: 0 (pid: ${pid}) of binary: /usr/bin/python`,
    traceback('torch.distributed.elastic.multiprocessing.errors.ChildFailedError: '),
    `  rank      : ${rank} (local_rank: 0)`,
    `  exitcode  : ${code} (pid: ${pid})`,
  ].join('\n');

export const PEER_CLOSED = 'RuntimeError: [gloo/transport/tcp/pair.cc:553] Connection closed by peer [127.0.0.1]:9650.';
export const TIMED_OUT = 'RuntimeError: [gloo/transport/tcp/unbound_buffer.cc:78] Timed out waiting 45000ms for recv operation';

const SHAPES = {
  PyTorchJob: { field: 'pytorchReplicaSpecs', container: 'pytorch', first: 'Master' },
  TFJob: { field: 'tfReplicaSpecs', container: 'tensorflow', first: 'Chief' },
  MPIJob: { field: 'mpiReplicaSpecs', container: 'mpi', first: 'Launcher', version: 'v2beta1' },
};

/** Replica 0 is the master, chief or launcher, and replica N is worker N - 1. */
export class Run {
  logs = {};

  constructor({ kind = 'PyTorchJob', size = 4, annotations = {}, gpus = 1 } = {}) {
    const { field, container, first, version = 'v1' } = SHAPES[kind];
    const spec = { restartPolicy: 'Never', containers: [{ name: container, resources: { limits: { 'nvidia.com/gpu': gpus } } }] };
    const replica = (replicas) => ({ replicas, restartPolicy: 'Never', template: { spec } });
    const apiVersion = `kubeflow.org/${version}`;
    this.job = {
      apiVersion,
      kind,
      metadata: { name: 'train', namespace: 'ml', uid: 'job', creationTimestamp: at(0), annotations },
      spec: { runPolicy: { cleanPodPolicy: 'None' }, [field]: { [first]: replica(1), Worker: replica(size - 1) } },
      status: {
        startTime: at(0),
        replicaStatuses: { [first]: { active: 1 }, Worker: { active: size - 1 } },
        conditions: [{ type: 'Running', status: 'True', lastTransitionTime: at(0) }],
      },
    };
    this.pods = Array.from({ length: size }, (_, place) => {
      const [type, index] = place === 0 ? [first.toLowerCase(), 0] : ['worker', place - 1];
      const labels = { 'job-name': 'train', 'replica-type': type, 'replica-index': String(index) };
      return {
        apiVersion: 'v1',
        kind: 'Pod',
        metadata: {
          name: `train-${type}-${index}`,
          namespace: 'ml',
          uid: `pod-${place}`,
          creationTimestamp: at(0),
          labels: Object.fromEntries(Object.entries(labels).map(([key, value]) => [`training.kubeflow.org/${key}`, value])),
          ownerReferences: [{ apiVersion, kind, name: 'train', uid: 'job', controller: true }],
        },
        spec: { ...structuredClone(spec), nodeName: `gpu-${place}` },
        status: {
          phase: 'Running',
          podIP: `10.0.0.${place}`,
          startTime: at(0),
          containerStatuses: [{ name: container, restartCount: 0, state: { running: { startedAt: at(0) } } }],
        },
      };
    });
    this.entries = this.pods.map(() => [[0, 'starting']]);
  }

  says(place, ...entries) {
    this.entries[place].push(...entries);
    return this;
  }

  /** Replaces a log with this very text. Undefined is a log that could not be read. */
  raw(place, text) {
    this.logs[place] = text;
    return this;
  }

  ends(place, seconds, exitCode = 1, { reason = 'Error', ...status } = {}) {
    const pod = this.pods[place];
    Object.assign(pod.status, { phase: exitCode === 0 ? 'Succeeded' : 'Failed' }, status.pod);
    pod.status.containerStatuses[0].state = { terminated: { exitCode, reason, startedAt: at(0), finishedAt: at(seconds) } };
    if (exitCode !== 0 && this.job.status.conditions[0].type !== 'Failed')
      this.job.status.conditions = [{ type: 'Failed', status: 'True', lastTransitionTime: at(seconds) }];
    return this;
  }

  /** Under torchrun: its last log lines, and the exit 5 s later. */
  dies(place, seconds, text, code = 1) {
    if (text) this.says(place, [seconds, text]);
    return this.says(place, [seconds + 3, torchrunExit(place, code)]).ends(place, seconds + 5);
  }

  /** Every replica but those given dies of this error. */
  othersDie(except, seconds, error = PEER_CLOSED) {
    for (const place of this.pods.keys()) if (![except].flat().includes(place)) this.dies(place, seconds, raised(place, error));
    return this;
  }

  with(change) {
    change(this);
    return this;
  }

  judge(seconds = 3000, options = undefined) {
    const texts = this.pods.map(({ metadata }, place) => [
      metadata.name,
      place in this.logs ? this.logs[place] : stamped(this.entries[place]),
    ]);
    const logs = Object.fromEntries(texts.filter(([, text]) => text !== undefined));
    return judged([this.job, ...this.pods], logs, START + seconds * 1000, options);
  }
}
