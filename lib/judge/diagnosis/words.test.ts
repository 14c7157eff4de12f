// What a diagnosis says and advises. Which replica it blames is tested in diagnose.test.ts.
import { execFileSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { at, judged, raised, Run, stamped, START, steps, TIMED_OUT, traceback } from './run.fixture';

const RULE = '-'.repeat(74);
const boxed = (text) => `${RULE}\n${text}\n${RULE}`;
const NCCL = (kind, error) =>
  `torch.distributed.DistBackendError: NCCL error in: NCCLUtils.cpp:93, unhandled error\n${kind}: A call failed.\nLast error:\n${error}`;
const ASSERTION = 'Indexing.cu:1289: select: block: [5,0,0], thread: [3,0,0] Assertion `srcIndex < srcSelectDimSize` failed.';
const diagnosisOf = async (run) => (await run.judge()).diagnosis;
const alone = (text, code = 1) => new Run({ size: 2 }).says(1, [100, text]).ends(1, 101, code);
const launched = (text, code = 1) => new Run({ kind: 'MPIJob' }).says(0, [100, text]).ends(0, 101, code);

/** The run, what its message ends in, and words of its next step if it has one. */
const WORDS = {
  'nothing of an error that Python prints while it cleans up': [
    alone(
      traceback("OSError: [Errno 16] Device or resource busy: '.nfs01'").replace('/app/train.py', '/lib/multiprocessing/util.py'),
      139,
    ),
    'worker-0 crashed (SIGSEGV).',
    'PYTHONFAULTHANDLER',
  ],
  "the line after NCCL's Last error": [
    alone(raised(1, NCCL('ncclInvalidUsage', 'Duplicate GPU detected : rank 1 and rank 0'))),
    'failed: Duplicate GPU detected : rank 1 and rank 0.',
    'as it has GPUs',
  ],
  'a system error of NCCL that is about no peer': [
    alone(raised(1, NCCL('ncclSystemError', 'Could not open XML topology file'))),
    '(worker-0) failed: Could not open XML topology file.',
  ],
  'a known cause further down in an exception': [
    alone(raised(1, NCCL('ncclUnhandledCudaError', "Cuda failure 2 'out of memory'"))),
    'ran out of GPU memory.',
    'smaller batch',
  ],
  "a peer's loss further down in an exception": [
    alone(raised(1, NCCL('ncclInternalError', 'Connection closed by remote peer other<1>'))),
    'master-0 disconnected from the others, with no error in its log; 1 other replica followed.',
    'NCCL_DEBUG',
  ],
  "the kernel's assertion, long before the exception": [
    alone(`${ASSERTION}\n${'x\n'.repeat(300)}${raised(1, 'RuntimeError: CUDA error: device-side assert triggered')}`),
    'failed: Assertion `srcIndex < srcSelectDimSize` failed.',
    'token ids',
  ],
  'the sentence with the advice, late in a long line': [
    alone(traceback(`RuntimeError: It failed. ${'This says nothing at all. '.repeat(20)}Your checkpoint file is corrupted.`)),
    'RuntimeError: It failed. Your checkpoint file is corrupted.',
    'earlier checkpoint',
  ],
  'the first error of a chain': [
    alone(
      `${traceback('OSError: [Errno 5] Input/output error', '', 'read')}\nThe above exception was the direct cause of it:\n${traceback('DataError: no data')}`,
    ),
    'DataError: no data, from OSError: [Errno 5] Input/output error.',
    'storage failed',
  ],
  'an exception that follows a failed child': [
    alone(
      `${traceback("subprocess.CalledProcessError: Command 'ninja' returned non-zero exit status 1.", '', 'build')}\nThe above exception was the direct cause of it:\n${traceback('RuntimeError: Error building extension')}`,
    ),
    'failed: RuntimeError: Error building extension.',
  ],
  "TensorFlow's error after a node's stack": [
    alone(
      traceback(
        `InvalidArgumentError: Graph execution error:\nDetected at node 'e':\n${'    File "t.py", line 4, in f\n      g()\n    File "t.py", line 5, in g\n      f()\n'.repeat(20)}indices[3] = 12 is not in [0, 10)\n\t [[{{node e}}]]`,
      ),
    ),
    'failed: indices[3] = 12 is not in [0, 10).',
  ],
  'an exception with no advice': [alone(traceback('KeyError: 3')), 'failed: KeyError: 3.'],
  'a Go panic': [alone('panic: assignment to entry in nil map\n\ngoroutine 1 [running]:\nmain.main()', 2), 'in nil map.'],
  'a Rust panic': [
    alone("thread 'main' panicked at src/main.rs:4:5:\nno shards\nnote: run with RUST_BACKTRACE=1", 101),
    ': no shards.',
  ],
  "Java's cause": [
    alone(
      'Exception in thread "main" a.SetupException: no\n\tat a.B.main(B.java:4)\nCaused by: java.io.EOFException: short read',
    ),
    'from EOFException: short read.',
  ],
  "C's assertion": [alone("train: io.c:44: read: Assertion `n > 0' failed.", 134), "Assertion `n > 0' failed."],
  "the shell's missing command": [alone('bash: line 1: deepspeed: command not found', 127), 'command not found.', 'PATH'],
  'the first of a cascade': [alone('bind() failed with 17\ninit returned an error\nunable to start'), 'bind() failed with 17.'],
  'a sentence that is no error': [alone('the tokenizer is not the one in the checkpoint'), 'is not the one in the checkpoint.'],
  'a metric': [alone('INFO validation error: 0.31\ntest error: 0.32'), 'its log shows no cause.'],
  'a box that no table knows': [
    launched(boxed('A requested component was not\nfound.\n\nHost: train-worker-0')),
    'after logging: A requested component was not found.',
  ],
  "ssh's refusal before ORTE's box": [
    launched(`root@w: Permission denied (publickey).\n${boxed('ORTE was unable to reliably start one or more daemons.')}`),
    'Permission denied (publickey).',
    'cannot log in',
  ],
  "a worker's error in the launcher's log": [
    launched(
      `[1,1]<stderr>:UCX  ERROR no device\n${boxed('mpirun detected that one or more processes exited\n  Process name: [[3,1],1]\n  Exit code: 1')}`,
    ),
    'Rank 1 (worker-1) failed after logging: UCX ERROR no device.',
  ],
  'a worker that exits with no word': [
    launched(boxed('mpirun detected that one or more processes exited\n  Process name: [[3,1],2]\n  Exit code: 3')),
    'Rank 2 (worker-2) exited first, with code 3, and no log shows why.',
  ],
  "Horovod's missing rank": [
    launched('[1,0]<stderr>:Missing ranks:\n[1,0]<stderr>:2: [allreduce.conv1]'),
    'Rank 2 (worker-2) stopped answering; its peers timed out.',
    'py-spy',
  ],
  'SIGTERM, then SIGKILL': [
    alone('[rank: 0] Received SIGTERM: 15', 137),
    '(SIGTERM), did not, and was killed.',
    'asked it to stop',
  ],
  'a bus error that a signal handler reports': [
    alone('Caught signal 7 (Bus error: bad address)', 135),
    'bad address).',
    '/dev/shm',
  ],
  'the cause under an exception with no message': [
    alone(
      traceback(
        `MemoryError: \n\n${'-'.repeat(20)}\nC++ Traceback (most recent call last):\nResourceExhaustedError: \n\nOut of memory error on GPU 0.`,
      ),
    ),
    'ran out of GPU memory.',
    'smaller batch',
  ],
  'a MemoryError with nothing under it': [alone(traceback('MemoryError: ')), 'ran out of memory.', 'memory limit'],
  'the details that an exception announces': [
    alone(
      traceback('SetupError: It failed with the following details.\nLast lines:\n    Collecting x\n    ERROR: No version of x'),
    ),
    'failed: ERROR: No version of x.',
  ],
  "the linker's error under a failed build": [
    alone(
      `/usr/bin/ld: cannot find -lcurand\ncollect2: error: ld returned 1 exit status\n${traceback("RuntimeError: Error building extension 'adam'")}\nException ignored in: <function __del__>`,
    ),
    "Error building extension 'adam', from /usr/bin/ld: cannot find -lcurand.",
    'search path',
  ],
  'the limit behind a bare EOFError': [
    alone(`${traceback('OSError: [Errno 24] Too many open files', '', 'accept')}\n${traceback('EOFError')}`),
    'Too many open files.',
    'ulimit -n',
  ],
  'an error without the bar before it': [
    alone(' 33%|████Memory access fault by GPU node-3', 134),
    'failed: Memory access fault by GPU node-3.',
    'AMD_SERIALIZE_KERNEL',
  ],
  'an error behind an unknown prefix': [
    alone(traceback('KeyError: 3', 'pretrain/0 [default1]:[rank1]: ')),
    'Rank 1 (worker-0) failed: KeyError: 3.',
  ],
  SIGBUS: [alone('Bus error (core dumped)', 135), 'crashed (SIGBUS).', '/dev/shm'],
  'a child that the kernel killed': [
    alone(traceback('BrokenProcessPool: A process was terminated abruptly')).ends(1, 101, 1, { reason: 'OOMKilled' }),
    'had a process killed for lack of memory (OOMKilled).',
    'memory limit',
  ],
  'the end of a StartError': [
    alone('', 128).with(({ pods }) =>
      Object.assign(pods[1].status.containerStatuses[0].state.terminated, {
        reason: 'StartError',
        message:
          'failed to create containerd task: failed to create shim task: OCI runtime create failed: runc create failed: unable to start container process: exec: "pyhton": executable file not found in $PATH: unknown',
      }),
    ),
    'failed: exec: "pyhton": executable file not found in $PATH.',
    'Correct the command',
  ],
};

test.each(Object.entries(WORDS))('says %s', async (_name, [run, ending, step]) => {
  const { message, nextStep } = await diagnosisOf(run);
  expect(message.slice(-ending.length)).toBe(ending);
  expect(nextStep).toEqual(step && expect.stringContaining(step));
});

test('keeps the whole exception as evidence, within a bound', async () => {
  const lines = Array.from({ length: 50 }, (_, number) => `${'detail '.repeat(number)}${'abc'[number % 3]}`);
  const { evidence } = await diagnosisOf(alone(`${raised(1, ['ValueError: bad', ...lines].join('\n'))}`));
  expect(evidence[0]).toMatchObject({ line: '[rank1]: ValueError: bad', more: lines.slice(0, 12) });
});

describe('the net under the tables', () => {
  const ERROR = 'upload of shard 7 failed';
  const failing = () => new Run().says(2, [100, ERROR]).ends(2, 101);

  test('quotes the last words of the first pod to fail, as possible', async () => {
    expect(await diagnosisOf(failing().says(1, [130, 'ERROR gave up']).ends(1, 131))).toMatchObject({
      cause: 'program-error',
      certainty: 'possible',
      pod: 'train-worker-1',
      evidence: [{ line: ERROR }],
    });
  });

  test.each([
    ['a healthy peer said', () => failing().says(0, [5, 'upload of shard 1 failed'], ...steps(6, 99))],
    ['it said earlier', () => failing().says(2, [5, 'upload of shard 1 failed'])],
    ['it said long before its end', () => new Run().says(2, [5, ERROR], [6, 'ok']).ends(2, 900)],
    ['it said that it would retry', () => failing().says(2, [100.5, 'Retrying'])],
  ])('passes over what %s', async (_name, run) => {
    expect(await diagnosisOf(run())).toMatchObject({ cause: 'unknown', pod: 'train-worker-1' });
  });

  test('names no pod when all end with the same words', async () => {
    const run = new Run().with((all) => all.pods.forEach((_, place) => all.says(place, [100, ERROR]).ends(place, 101 + place)));
    expect(await diagnosisOf(run)).toMatchObject({ pod: undefined, message: `4 replicas failed after logging: ${ERROR}.` });
  });

  test('gives a running job no diagnosis', async () => {
    expect(await diagnosisOf(new Run().says(2, [100, `FATAL ${ERROR}`]))).toBeUndefined();
  });

  test("never quotes the launcher's dashes", async () => {
    const { evidence } = await diagnosisOf(
      new Run()
        .says(2, [99, 'loading'])
        .othersDie(2, 100)
        .dies(2, 100, '')
        .says(2, [104, '='.repeat(60)]),
    );
    expect(evidence[0].line).toBe('loading');
  });
});

test('blames the rank that waited at its exit barrier', async () => {
  const barrier = 'Failed to recv, got 0 bytes\nE0301 api.py:992] Error waiting on exit barrier. Elapsed: 59 seconds';
  const run = new Run().othersDie(2, 145, TIMED_OUT).says(2, [150, barrier]).ends(2, 152, 0);
  expect(await diagnosisOf(run)).toMatchObject({ pod: 'train-worker-1', message: expect.stringContaining('finished early') });
});

test('names the probe that a container was stopped for', async () => {
  const { job, pods } = new Run().ends(1, 100, 137);
  const event = {
    apiVersion: 'v1',
    kind: 'Event',
    metadata: { name: 'probe', namespace: 'ml', uid: 'event' },
    involvedObject: { kind: 'Pod', ...pods[1].metadata },
    reason: 'Unhealthy',
    message: 'Liveness probe failed: command timed out',
    firstTimestamp: at(50),
    lastTimestamp: at(70),
  };
  const { diagnosis } = await judged([job, ...pods, event], { 'train-worker-0': stamped([[1, 'starting']]) }, START + 200_000);
  expect(diagnosis).toMatchObject({
    cause: 'killed',
    message: 'worker-0 was stopped by the kubelet: Liveness probe failed: command timed out.',
    nextStep: expect.stringContaining('probe'),
  });
});

test('gives a py-spy command for a hung rank, only while its pod runs', async () => {
  const run = new Run().othersDie(2, 700, TIMED_OUT);
  const { command } = await diagnosisOf(run);
  const words = execFileSync('sh', ['-c', `kubectl() { printf '%s\\n' "$@"; }; ${command}`], { encoding: 'utf8' })
    .trim()
    .split('\n');
  expect(words).toEqual([
    ...'-n ml exec train-worker-1 -c pytorch -- sh -c'.split(' '),
    expect.stringContaining('py-spy dump --pid'),
  ]);
  expect(await diagnosisOf(run.dies(2, 720, '', -15))).toMatchObject({ cause: 'rank-stalled', command: undefined });
});
