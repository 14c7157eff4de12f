// Jobs that fail while their ranks start, where the first line to say so is often about another replica.
import { expect, test } from 'vitest';
import { raised, Run, traceback } from './run.fixture';

const diagnosisOf = async (run) => (await run.judge()).diagnosis;
const launched = (text, code = 1) => new Run({ kind: 'MPIJob' }).says(0, [100.5, text]).ends(0, 100, code);

const notFound = (index) =>
  `train-worker-${index}: bash: python: command not found\npdsh@train-launcher: train-worker-${index}: ssh exited with exit code 127`;

test("blames the worker whose exit code 127 is the launcher's", async () => {
  expect((await diagnosisOf(launched(notFound(1), 127))).message).toBe('worker-1 failed: bash: python: command not found.');
});

test('names no worker when none has the command', async () => {
  const { message } = await diagnosisOf(launched([0, 1, 2].map(notFound).join('\n'), 127));
  expect(message).toBe('3 replicas failed: bash: python: command not found.');
});

test("quotes the fields of Open MPI's box", async () => {
  const rule = '-'.repeat(74);
  const box = `${rule}\nmpirun was unable to find the specified executable file. It may\nbe so elsewhere.\n\nExecutable:   pyhton\n${rule}`;
  expect((await diagnosisOf(launched(box))).message).toMatch(/executable file \(Executable: pyhton\)\.$/);
});

test('blames no DNS for workers whose sshd did not start', async () => {
  const run = launched('ssh: Could not resolve hostname train-worker-0: Name or service not known', 255);
  for (const place of [1, 2, 3]) run.says(place, [5, 'sshd: no hostkeys available -- exiting.']).ends(place, 6);
  expect((await diagnosisOf(run)).message).toBe('3 replicas failed: sshd: no hostkeys available -- exiting.');
});

const waitedForId = (key) =>
  `DistBackendError: retrieving ncclUniqueId from [0] via c10d, but store->get('0') got error: wait timeout after 600000ms, keys: ${key}`;

test.each([
  ['/default_pg/0//cuda//0', { cause: 'rank-stalled', pod: 'train-master-0' }],
  ['/default_pg/0//7//cuda//0', { cause: 'unknown', pod: undefined }],
])('after a wait for the key %s, gives %o', async (key, expected) => {
  expect(await diagnosisOf(new Run({ gpus: 8 }).othersDie([0, 1], 700, waitedForId(key)))).toMatchObject(expected);
});

test.each([
  [0.1, undefined],
  [3, 'train-worker-0'],
])('of most replicas that fail alike %d s apart, with a follower, blames %s', async (apart, pod) => {
  const run = new Run().othersDie([1, 2, 3], 110);
  for (const place of [1, 2, 3]) run.dies(place, 100 + place * apart, raised(place, 'FileNotFoundError: index.npy'));
  expect((await diagnosisOf(run)).pod).toBe(pod);
});

test('does not send a job to other nodes when all fail alike', async () => {
  const run = new Run().othersDie([], 100, 'RuntimeError: Call to ibv_modify_qp failed with error Network is unreachable');
  expect((await diagnosisOf(run)).nextStep).toMatch(/^Several nodes fail alike/);
});

test('quotes the linker when a rank misses the extension that it should have built', async () => {
  const missing = traceback('ImportError: /torch_extensions/adam/adam.so: cannot open shared object file');
  const { message, nextStep } = await diagnosisOf(new Run().dies(1, 100, `/usr/bin/ld: cannot find -lcurand\n${missing}`));
  expect(message).toContain('cannot find -lcurand');
  expect(nextStep).toMatch(/^A build in the pod/);
});

test("quotes JAX's status, not its fixed words", async () => {
  const line =
    'Terminating process because the JAX distributed service detected fatal errors. absl::Status: DEADLINE_EXCEEDED: Deadline Exceeded';
  const run = new Run({ size: 2 }).says(0, [300, line]).says(1, [300, line]).ends(0, 301, 134).ends(1, 301, 134);
  expect((await diagnosisOf(run)).message).toBe('Not all ranks joined the rendezvous: DEADLINE_EXCEEDED: Deadline Exceeded.');
});
