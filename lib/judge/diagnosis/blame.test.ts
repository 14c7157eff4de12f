// Errors that are printed by one replica and are about another, or that hide behind a later one.
import { expect, test } from 'vitest';
import { raised, Run, TIMED_OUT, traceback } from './run.fixture';

const diagnosisOf = async (run) => (await run.judge()).diagnosis;

const inCheckpoint = (ranks, error) =>
  [
    `CheckpointException: CheckpointException ranks:dict_keys([${ranks}])`,
    ...ranks.map((rank) => `Traceback (most recent call last): (RANK ${rank})\n  File "a.py", line 1, in save\n${error}`),
  ].join('\n');

test('blames the rank whose checkpoint error all ranks quote', async () => {
  const run = new Run().othersDie([], 100, inCheckpoint([2], 'OSError: [Errno 28] No space left on device'));
  expect(await diagnosisOf(run)).toMatchObject({ cause: 'disk-full', pod: 'train-worker-1' });
});

test('finds a quoted rank by the pod that prints as that rank', async () => {
  const run = new Run();
  [1, 2, 3, 0].forEach((rank, place) => run.says(place, [100, raised(rank, inCheckpoint([2], 'KeyError: 3'))]).ends(place, 101));
  expect((await diagnosisOf(run)).pod).toBe('train-worker-0');
});

test('does not take a pod that relays the ranks for their host', async () => {
  const relayed = '[1,2]<stderr>:preparing to dump debug info\n[1,0]<stderr>:allreduce [missing ranks: 2]';
  expect((await diagnosisOf(new Run().says(0, [100, relayed]).ends(0, 101))).pod).toBe('train-worker-1');
});

test('names no pod when the checkpoint failed in every rank', async () => {
  const run = new Run().othersDie([], 100, inCheckpoint([0, 1, 2, 3], 'RuntimeError: Missing key'));
  expect((await diagnosisOf(run)).message).toBe('4 replicas failed: RuntimeError: Missing key.');
});

test("reads horovodrun's ranks under Gloo", async () => {
  const summary = traceback('RuntimeError: Horovod detected that one or more processes exited\nProcess name: 1\nExit code: 139');
  const run = new Run({ kind: 'MPIJob' }).says(0, [100, summary]).ends(0, 101);
  expect(await diagnosisOf(run)).toMatchObject({ cause: 'crashed', pod: 'train-worker-1' });
});

test("takes HCCL's timeouts for followers", async () => {
  const error = 'RuntimeError: ACL stream synchronize failed\n[ERROR] 10:07:20 ERR00100\nEI0002: The Notify register times out.';
  expect(await diagnosisOf(new Run().othersDie(2, 700, error))).toMatchObject({ cause: 'rank-stalled', pod: 'train-worker-1' });
});

test('passes over what a rank raises after its own timeout', async () => {
  const run = new Run()
    .othersDie(2, 700, TIMED_OUT)
    .says(1, [700.5, raised(1, 'torch.OutOfMemoryError: CUDA out of memory. Tried to allocate more than 1EB memory.')]);
  expect(await diagnosisOf(run)).toMatchObject({ cause: 'rank-stalled', pod: 'train-worker-1' });
});

test('tells apart two errors that begin with the same line', async () => {
  const error = (words) => traceback(`XGBoostError: [10:00:50] /src/result.cc:78: \n- [comm.cc:40|10:00:50]: ${words}.`);
  const run = new Run({ size: 2 }).says(0, [20, error('Failed to accept')]).says(1, [50, error('No tracker')]);
  expect((await diagnosisOf(run.ends(0, 21).ends(1, 51))).message).toMatch(/^master-0 failed: XGBoostError: Failed to accept/);
});

test.each([
  [1, 'gpu-fault'],
  [0, 'program-error'],
])("with %i GPUs, CUDA's warning before an exception gives %s", async (gpus, cause) => {
  const run = new Run({ gpus })
    .says(2, [70, 'cuda.py:129: UserWarning: CUDA initialization: Unexpected error. Error 802: system not yet initialized'])
    .dies(2, 100, traceback("ValueError: Your setup doesn't support bf16/gpu."));
  expect(await diagnosisOf(run)).toMatchObject({ cause, pod: 'train-worker-1' });
});

const withServer = () =>
  new Run({ kind: 'TFJob', size: 3 }).with(({ job, pods: [, , pod] }) => {
    const specs = job.spec.tfReplicaSpecs;
    specs.PS = specs.Worker = { ...specs.Worker, replicas: 1 };
    pod.metadata.name = 'train-ps-0';
    Object.assign(pod.metadata.labels, {
      'training.kubeflow.org/replica-type': 'ps',
      'training.kubeflow.org/replica-index': '0',
    });
  });

test('blames the parameter server that an error names', async () => {
  const error =
    'errors_impl.UnavailableError: Socket closed\nGRPC error information from remote target /job:ps/replica:0/task:0:';
  const run = withServer().says(0, [100, traceback(error)]);
  expect((await diagnosisOf(run.ends(0, 101))).pod).toBe('train-ps-0');
});

test('says nothing of data loaders to a parameter server', async () => {
  const { nextStep } = await diagnosisOf(withServer().ends(2, 100, 137, { reason: 'OOMKilled' }));
  expect(nextStep).toBe("Raise the container's memory limit.");
});
