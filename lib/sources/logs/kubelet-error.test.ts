import { Readable } from 'node:stream';
import { describe, expect, test } from 'vitest';
import { splitKubeletError, untilKubeletError } from './kubelet-error';

const FILE = '"/var/log/pods/ml_train-0_1/main/0.log"';
const STAMPED = '2026-01-01T00:00:00.000000000Z step 1 █\n';

/** The stream's answer is that of the whole body, wherever its chunks break. */
async function read(log) {
  const body = Buffer.from(log);
  const { output, error } = splitKubeletError(body, 'train-0');
  const whole = { output: String(output), code: error?.code };
  for (let cut = 0; cut < body.length; cut++) {
    const chunks = [];
    let code;
    try {
      for await (const chunk of untilKubeletError(Readable.from([body.subarray(0, cut), body.subarray(cut)]), 'train-0'))
        chunks.push(chunk);
    } catch (thrown) {
      code = thrown.code;
    }
    expect({ output: String(Buffer.concat(chunks)), code }).toEqual(whole);
  }
  return whole;
}

describe.each([
  ['log-gone', 'unable to retrieve container logs for containerd://4f1c'],
  ['log-gone', `failed to try resolving symlinks in path ${FILE}: lstat: no such file or directory`],
  ['log-gone', `failed to open log file ${FILE}: no such file or directory`],
  ['log-gone', 'rpc error: code = NotFound desc = an error occurred when try to find container "4f1c": not found'],
  ['log-unreadable', 'failed to create fsnotify watcher: too many open files'],
  ['log-unreadable', 'failed to get parse function: unsupported log format: "\\x00\\x00\\n"'],
  ['log-unreadable', `failed to watch directory ${FILE}: no space left on device`],
  ['log-unreadable', `failed to read log file ${FILE}: input/output error`],
  ['log-unreadable', `failed to tail -1 lines of log file ${FILE}: input/output error`],
  ['log-unreadable', `failed to seek 4096 in log file ${FILE}: input/output error`],
  ['log-unreadable', `failed to reset seek in log file ${FILE}: input/output error`],
])('%s: %s', (code, words) => {
  test('is an error alone, after lines, and glued to a piece of a bar', async () => {
    for (const output of ['', STAMPED, `${STAMPED}\rEpoch 1:   0%| `])
      expect(await read(output + words)).toEqual({ output, code });
    expect(await read(`${words}\n`)).toEqual({ output: '', code });
  });

  test("is the program's if it has a line of its own among others", async () => {
    for (const output of [`${words}\nstep 2\n`, `${STAMPED}${words}\n`, `${words}\rstep 2`])
      expect(await read(output)).toEqual({ output });
  });
});

test('last words that only begin like an error are kept', async () => {
  expect(await read('step 1\nfailed to')).toEqual({ output: 'step 1\nfailed to' });
});
