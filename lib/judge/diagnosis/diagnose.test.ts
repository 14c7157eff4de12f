import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { PROGRAMS } from '../programs';
import { at, PEER_CLOSED, raised, Run, steps, TIMED_OUT, torchrunExit, traceback } from './run.fixture';

const training = (options) => new Run(options).says(0, ...steps(1, 99));
const OOM = 'torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB.';
const WATCHDOG = (rank) =>
  `[rank${rank}]:[E ProcessGroupNCCL.cpp:616] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=9)`;
const COUNTS = (rank, enqueued, completed) =>
  `[rank${rank}]:[E ProcessGroupNCCL.cpp:1858] [PG ID 0 PG GUID 0(default_pg) Rank ${rank}] Received a dump signal. Last enqueued NCCL work: ${enqueued}, last completed NCCL work: ${completed}.`;
const NO_STORE =
  'torch.distributed.DistNetworkError: The client socket has timed out after 600000ms while trying to connect to (train-master-0, 23456).';
const NOT_ALL_JOINED = 'torch.distributed.DistStoreError: Timed out after 601 seconds waiting for clients. 3/4 clients joined.';
const RETRY_EXCEEDED = (peer) => `NCCL WARN NET/IB: Got completion from peer 10.0.0.${peer}<36956> with status=12 opcode=0`;
const NCCL_REMOTE = 'torch.distributed.DistBackendError: NCCL error: remote process exited or there was a network error';
const CHAINED = '\n\nDuring handling of the above exception, another exception occurred:\n\n';
const everyone = (run, change) => run.with(() => run.pods.forEach((_, place) => change(place)));
const withoutLogs = (run) => everyone(run, (place) => run.raw(place, undefined));
const mpi = () => new Run({ kind: 'MPIJob', gpus: 2 });

/** The run, its cause, and the pod at fault without the job's name. */
const CASES = {
  'a segmentation fault, reported after the peers have failed': [
    () => training().othersDie(2, 100).dies(2, 104, '', -11),
    'crashed',
    'worker-1',
  ],
  'an abort with no error before it': [
    () => training().othersDie(2, 100).dies(2, 100, 'Fatal Python error: Aborted', -6),
    'crashed',
    'worker-1',
  ],
  'SIGTERM to a rank': [() => training().othersDie(3, 100).dies(3, 100, '', -15), 'killed', 'worker-2'],
  'SIGTERM to torchrun': [
    () =>
      training()
        .othersDie(1, 101)
        .says(1, [100, 'W0301 api.py:719] Received 15 death signal, shutting down workers'])
        .ends(1, 110),
    'killed',
    'worker-0',
  ],
  'SIGKILL with no launcher': [() => training().othersDie(1, 100).ends(1, 100, 137), 'killed', 'worker-0'],
  'SIGKILL in a pod that Kubernetes marks OOMKilled': [
    () => training().othersDie(1, 100).dies(1, 100, '', -9).ends(1, 110, 1, { reason: 'OOMKilled' }),
    'out-of-memory',
    'worker-0',
  ],
  'a killed rank whose sibling in the pod follows': [
    () =>
      training()
        .othersDie(1, 100)
        .says(1, [100, raised(5, PEER_CLOSED)])
        .dies(1, 101, '', -9),
    'killed',
    'worker-0',
  ],
  'a sibling that torchrun had to kill': [
    () =>
      training()
        .othersDie([], 100)
        .says(1, [101, 'Unable to shutdown process 77 via 15, forcefully exiting via 9'], [104, torchrunExit(5, -9, 77)]),
    'unknown',
    undefined,
  ],
  'an eviction': [
    () =>
      training()
        .othersDie(2, 101)
        .ends(2, 100, 137, { pod: { reason: 'Evicted', message: 'The node was low on memory.' } }),
    'evicted',
    'worker-1',
  ],
  'a rank that exits with no word': [() => training().othersDie(2, 100).dies(2, 100, '', 3), 'unknown', 'worker-1'],
  'a rank that logs an error and exits': [
    () => training().othersDie(2, 100).dies(2, 99.5, 'ERROR no shards left', 3),
    'program-error',
    'worker-1',
  ],
  'a rank that ends normally too soon': [() => training().othersDie(2, 100).ends(2, 101, 0), 'program-error', 'worker-1'],
  'an exception that is logged and then ends the rank': [
    () =>
      training()
        .othersDie(2, 100)
        .dies(2, 99.5, traceback('KeyError: 3', '', 'fit')),
    'program-error',
    'worker-1',
  ],
  'an earlier error that was survived': [
    () =>
      training()
        .says(1, [50, traceback(OOM)])
        .othersDie(3, 100)
        .dies(3, 99.5, raised(3, 'ValueError: bad')),
    'program-error',
    'worker-2',
  ],
  'a survived error in the rank that later hangs': [
    () =>
      training()
        .says(1, [50, traceback('OSError: flaky', '', 'fetch')])
        .othersDie(1, 145, TIMED_OUT),
    'rank-stalled',
    'worker-0',
  ],
  'a caught error in a job that shows no progress': [
    () =>
      new Run()
        .says(1, [10, traceback(OOM, '', 'probe')])
        .othersDie(3, 100)
        .dies(3, 99.5, '', -11),
    'crashed',
    'worker-2',
  ],
  'steps that were buffered until the exit': [
    () =>
      new Run()
        .othersDie(2, 101)
        .dies(2, 100, raised(2, OOM))
        .says(0, ...steps(1, 50).map(([, line]) => [102, line])),
    'gpu-out-of-memory',
    'worker-1',
  ],
  'the earlier of two errors, in the pod that ends last': [
    () =>
      training()
        .othersDie([1, 2], 102)
        .dies(2, 101, raised(2, 'KeyError: 1'))
        .says(1, [100, raised(1, OOM)])
        .ends(1, 130),
    'gpu-out-of-memory',
    'worker-0',
  ],
  "a follower that wraps its peer's loss in its own exception": [
    () =>
      training()
        .othersDie([1, 2], 100)
        .dies(1, 100, traceback(PEER_CLOSED, '', 'fit') + CHAINED + traceback('TrainingError: step failed'))
        .dies(2, 101, '', -9),
    'killed',
    'worker-1',
  ],
  'a full disk behind a later exception': [
    () =>
      training()
        .othersDie(0, 101)
        .dies(
          0,
          100,
          traceback('OSError: [Errno 28] No space left on device', '', 'save') + CHAINED + traceback('RuntimeError: no'),
        ),
    'disk-full',
    'master-0',
  ],
  'a semaphore that finds /dev/shm full': [
    () =>
      training()
        .othersDie(1, 101)
        .dies(
          1,
          100,
          traceback(
            '  File "/usr/lib/python3.11/multiprocessing/synchronize.py", line 57, in __init__\nOSError: [Errno 28] No space left on device',
          ),
        ),
    'shared-memory',
    'worker-0',
  ],
  "a data loader's bus error behind its worker's exit": [
    () =>
      training()
        .othersDie(1, 101)
        .says(1, [
          99.5,
          'ERROR: Unexpected bus error encountered in worker. This might be caused by insufficient shared memory (shm).',
        ])
        .dies(1, 100, raised(1, 'RuntimeError: DataLoader worker (pid(s) 12) exited unexpectedly')),
    'shared-memory',
    'worker-0',
  ],
  "NCCL's shared memory on every rank": [
    () =>
      new Run().othersDie(
        [],
        20,
        'torch.distributed.DistBackendError: NCCL error in: NCCLUtils.cpp:77, unhandled system error\nncclSystemError: System call failed.\nLast error:\nError while creating shared memory segment /dev/shm/nccl-x (size 9637888)',
      ),
    'shared-memory',
    undefined,
  ],
  'an ECC error that the watchdog reports': [
    () =>
      training()
        .othersDie(2, 160, NCCL_REMOTE)
        .dies(
          2,
          100,
          '[rank2]:[E ProcessGroupNCCL.cpp:2057] Process group watchdog thread terminated with exception: CUDA error: uncorrectable ECC error encountered',
          -6,
        ),
    'gpu-fault',
    'worker-1',
  ],
  'a link that two peers name': [
    () =>
      training()
        .othersDie([], 101, NCCL_REMOTE)
        .says(1, [100, RETRY_EXCEEDED(2)])
        .says(3, [100, RETRY_EXCEEDED(2)]),
    'network',
    'worker-1',
  ],
  'a link whose ends cannot be told apart': [
    () =>
      training()
        .othersDie([], 101, NCCL_REMOTE)
        .says(1, [100, RETRY_EXCEEDED(2)]),
    'network',
    undefined,
  ],
  'a link whose other end had died': [
    () =>
      training()
        .ends(2, 90, 1)
        .othersDie(2, 101, NCCL_REMOTE)
        .says(1, [100, RETRY_EXCEEDED(2)]),
    'unknown',
    'worker-1',
  ],
  'a rank that is behind in its collectives': [
    () =>
      training().with((run) =>
        run.pods.forEach((_, place) => run.dies(place, 700, `${WATCHDOG(place)}\n${COUNTS(place, place === 2 ? 8 : 9, 8)}`, -6)),
      ),
    'rank-stalled',
    'worker-1',
  ],
  'a straggler that is stopped after the timeouts': [
    () => training().othersDie(2, 700, TIMED_OUT).dies(2, 720, '', -15),
    'rank-stalled',
    'worker-1',
  ],
  'a straggler that wakes to find its peers gone': [
    () => training().othersDie(2, 145, TIMED_OUT).dies(2, 170, raised(2, PEER_CLOSED)),
    'rank-stalled',
    'worker-1',
  ],
  'a rank whose watchdog is stuck': [
    () =>
      training()
        .othersDie(2, 700, TIMED_OUT)
        .dies(2, 720, "ProcessGroupNCCL's watchdog got stuck for 480 seconds without making progress", -6),
    'rank-stalled',
    'worker-1',
  ],
  'the one rank that cannot reach the store': [
    () => new Run().othersDie(2, 600, NOT_ALL_JOINED).dies(2, 601, traceback(NO_STORE)),
    'rendezvous',
    'worker-1',
  ],
  'a master that never listens': [() => new Run().othersDie(0, 600, NO_STORE), 'rendezvous', 'master-0'],
  'an address that no rank can reach': [() => new Run().othersDie([], 600, NO_STORE), 'rendezvous', undefined],
  "TensorFlow's memory error, which the peers quote": [
    () => {
      const error =
        'OOM when allocating tensor with shape[9] and type float on /job:worker/replica:0/task:1/device:GPU:0 by allocator GPU_0_bfc';
      const exception = 'tensorflow.python.framework.errors_impl.ResourceExhaustedError: Graph execution error:\n';
      const run = new Run({ kind: 'TFJob' });
      return everyone(run, (place) =>
        run
          .says(place, [100 + place, traceback(`${exception}\n${place === 2 ? '' : 'Collective ops is aborted by: '}${error}`)])
          .ends(place, 110),
      );
    },
    'gpu-out-of-memory',
    'worker-1',
  ],
  'a TensorFlow error of its own, which the peers quote': [
    () => {
      const exception = 'tensorflow.python.framework.errors_impl.InvalidArgumentError: Graph execution error:\n';
      const run = new Run({ kind: 'TFJob' });
      const detail = (place) =>
        `${place === 2 ? '' : 'Collective ops is aborted by: Error reported from /job:worker/task:1: '}bad label`;
      return everyone(run, (place) =>
        run.says(place, [100 + place, traceback(`${exception}\n${detail(place)}`)]).ends(place, 110),
      );
    },
    'program-error',
    'worker-1',
  ],
  'a rank that mpirun reports killed': [
    () =>
      mpi()
        .says(
          0,
          [100, `[1,0]<stderr>:${PEER_CLOSED}`],
          [101, 'mpirun noticed that process rank 5 with PID 47 on node train-worker-2 exited on signal 9 (Killed).'],
        )
        .ends(0, 102, 137),
    'killed',
    'worker-2',
  ],
  'an untagged exception under mpirun': [
    () =>
      mpi()
        .with((run) => (run.job.spec.slotsPerWorker = 2))
        .says(0, [100, traceback('KeyError: 1')], [101, '  Process name: [[41234,1],3]\n  Exit code:    1'])
        .ends(0, 102),
    'program-error',
    'worker-1',
  ],
  'a worker whose name ssh cannot resolve': [
    () =>
      mpi()
        .says(0, [
          5,
          'ssh: Could not resolve hostname train-worker-1.train.ml.svc: Name or service not known\nORTE was unable to reliably start one or more daemons.',
        ])
        .ends(0, 6, 255),
    'rendezvous',
    'worker-1',
  ],
  'a process that DeepSpeed reports killed, under pdsh': [
    () =>
      mpi()
        .says(
          0,
          [100, traceback(NCCL_REMOTE, 'train-worker-0: ')],
          [101, "train-worker-2: [ERROR] [launch.py:325:sigkill_handler] ['python'] exits with return code = -9"],
        )
        .says(0, [103, "train-worker-0: [ERROR] [launch.py:325:sigkill_handler] ['python'] exits with return code = 1"])
        .ends(0, 105),
    'killed',
    'worker-2',
  ],
  "Ray's memory monitor": [
    () =>
      mpi()
        .says(0, [
          100,
          traceback(
            'ray.exceptions.OutOfMemoryError: Task was killed due to the node running low on memory.\nMemory on the node (IP: 10.0.0.2, ID: e5d9) was 27GB',
          ),
        ])
        .ends(0, 105),
    'out-of-memory',
    'worker-1',
  ],
  'an error that Ray Train quotes': [
    () =>
      mpi()
        .says(0, [1, '(TrainController pid=7) - (ip=10.0.0.3, pid=372) world_rank=1, local_rank=0'])
        .says(0, [
          100,
          traceback(
            `ray.train.WorkerGroupError: Training failed due to worker errors:\n[Rank 0 Error Snippet]:\n${traceback(PEER_CLOSED)}\n[Rank 1 Error Snippet]:\n${traceback(OOM, '', 'train_fn')}`,
          ),
        ])
        .ends(0, 105),
    'gpu-out-of-memory',
    'worker-2',
  ],
  "another job's pod named in a log": [
    () => training().othersDie(1, 101).dies(1, 100, `other-worker-0: ${OOM}`),
    'gpu-out-of-memory',
    'worker-0',
  ],
  'OOMKilled with no logs': [
    () => withoutLogs(new Run().ends(0, 100).ends(2, 103, 137, { reason: 'OOMKilled' })),
    'out-of-memory',
    'worker-1',
  ],
  'plain exits with no logs': [() => withoutLogs(new Run().ends(0, 100).ends(2, 103)), 'unknown', undefined],
  'aborts with no logs': [() => withoutLogs(new Run().ends(0, 100, 134).ends(2, 103, 134)), 'unknown', undefined],
  'a traceback in the termination message': [
    () =>
      withoutLogs(new Run().ends(0, 100).ends(2, 103)).with(
        ({ pods }) => (pods[2].status.containerStatuses[0].state.terminated.message = traceback(OOM)),
      ),
    'gpu-out-of-memory',
    'worker-1',
  ],
  'a deadline': [
    () => withoutLogs(new Run().ends(0, 100, 143)).with(({ job }) => (job.status.conditions[0].reason = 'DeadlineExceeded')),
    'killed',
    undefined,
  ],
};

test.each(Object.entries(CASES))('diagnoses %s', async (_name, [run, cause, pod]) => {
  const { diagnosis } = await run().judge();
  expect({ cause: diagnosis.cause, pod: diagnosis.pod?.replace('train-', '') }).toEqual({ cause, pod });
  expect(diagnosis.message).toMatch(/^[^\n]{20,300}\.$/);
  expect(`${diagnosis.message} ${diagnosis.nextStep ?? ''}`).not.toContain('undefined');
});

test('says who, what and how many followed, with the lines that show it', async () => {
  const { diagnosis } = await training().othersDie(2, 101).dies(2, 100, raised(2, OOM)).judge();
  expect(diagnosis).toMatchObject({
    message: 'Rank 2 (worker-1) ran out of GPU memory; 3 other replicas followed.',
    node: 'gpu-2',
    followers: 3,
  });
  expect(diagnosis.blamesNode).toBeUndefined();
  expect(diagnosis.evidence).toEqual([
    { pod: 'train-worker-1', container: 'pytorch', at: '2026-03-01T10:01:40.000000000Z', line: `[rank2]: ${OOM}` },
    expect.objectContaining({ pod: 'train-master-0', line: expect.stringContaining('closed by peer') }),
  ]);
});

test('advises on /dev/shm by whether the pod mounts a volume there', async () => {
  const run = training().dies(1, 100, raised(1, 'RuntimeError: DataLoader worker (pid 2) is killed by signal: Bus error.'));
  expect((await run.judge()).diagnosis.nextStep).toContain('Mount an emptyDir');
  run.pods[1].spec.containers[0].volumeMounts = [{ name: 'shm', mountPath: '/dev/shm' }];
  expect((await run.judge()).diagnosis.nextStep).toContain('Raise its sizeLimit');
});

test('follower lines alone never name a cause', async () => {
  const lines = PROGRAMS.flatMap(({ signatures = [] }) => signatures)
    .filter(({ role }) => role === 'timeout' || role === 'lost-peer' || role === 'bystander')
    .flatMap(({ examples }) => examples);
  const said = fc.record({
    lines: fc.subarray(lines, { minLength: 1, maxLength: 3 }),
    second: fc.integer({ min: 100, max: 104 }),
  });
  const property = fc.asyncProperty(
    fc.array(said, { minLength: 4, maxLength: 4 }),
    fc.constantFrom(1, -6),
    async (pods, code) => {
      const run = training();
      pods.forEach(({ lines: own, second }, place) => run.dies(place, second, own.join('\n'), code));
      const { diagnosis } = await run.judge();
      expect(['unknown', 'rank-stalled']).toContain(diagnosis.cause);
      expect(diagnosis.certainty).toBe('possible');
    },
  );
  await fc.assert(property, { seed: 11, numRuns: 60 });
});

describe('firstFailure', () => {
  const restarted = (run, place, restartCount, startedAt, failedAt) =>
    Object.assign(run.pods[place].status.containerStatuses[0], {
      restartCount,
      state: { running: { startedAt: at(failedAt + 1) } },
      lastState: { terminated: { exitCode: 1, startedAt: at(startedAt), finishedAt: at(failedAt) } },
    });

  test('passes over a sidecar and a container that restarted long before', async () => {
    const run = withoutLogs(new Run().ends(2, 9000));
    restarted(run, 3, 1, 0, 50);
    run.pods[1].status.containerStatuses.push({ ...run.pods[3].status.containerStatuses[0], name: 'proxy' });
    expect((await run.judge(9100)).firstFailure).toMatchObject({ pod: 'train-worker-1', followers: 0 });
  });

  test('stays with the first replica after its second restart', async () => {
    const run = withoutLogs(new Run());
    restarted(run, 1, 2, 101, 200);
    restarted(run, 2, 1, 0, 105);
    expect((await run.judge(250)).firstFailure).toMatchObject({ pod: 'train-worker-0', log: 'previous', followers: 1 });
  });

  test('counts the retries of one index as one replica', async () => {
    const run = withoutLogs(new Run().ends(1, 100));
    const retry = structuredClone(run.pods[1]);
    Object.assign(retry.metadata, { name: 'train-worker-0-b', uid: 'retry', creationTimestamp: at(110) });
    run.pods.push(retry);
    expect((await run.raw(4, undefined).judge()).firstFailure).toMatchObject({ followers: 0 });
  });
});
