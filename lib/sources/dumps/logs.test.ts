import { appendFileSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import { SavedLogs } from '../logs/saved-logs';
import { folderOf, job, json } from './dumps.fixture';
import { readDump } from './read';

const section = (container, log) =>
  `==== START logs for container ${container} of pod ml/p ====\n${log}==== END logs for container ${container} of pod ml/p ====\n`;

async function logOf(content, container = 'main') {
  const { logs, warnings, objects } = await readDump([folderOf({ 'job.json': json(job), 'ml/p/logs.txt': content })]);
  expect({ warnings, objects }).toEqual({ warnings: [], objects: [job] });
  return (await logs.read('ml', 'p', container, container === 'main'))?.toString();
}

test("a plain file is the training container's log, even if it looks like a dump", async () => {
  expect(await logOf('apiVersion: v1\nkind: Pod\n')).toBe('apiVersion: v1\nkind: Pod\n');
  expect(await logOf('step 1\n', 'proxy')).toBeUndefined();
});

test('a file of cluster-info dump is cut at its marks', async () => {
  const file =
    section('init', 'waiting\n') + section('main', 'a bar with no end') + section('proxy', 'Request log error: no node\n');
  expect(await Promise.all(['init', 'main', 'proxy', 'other'].map((name) => logOf(file, name)))).toEqual([
    'waiting\n',
    'a bar with no end',
    undefined,
    undefined,
  ]);
});

const MIB = 1024 * 1024;
const opened = (logs, tail) =>
  new SavedLogs(logs).opener('ml', [{ name: 'p', trainingContainer: 'main' }])({ pod: 'p', previous: false }, { tail });

test.each(['unable to retrieve container logs for containerd://1', 'failed to open log file "0.log"'])(
  "%s is the kubelet's error, unless more follows",
  async (line) => {
    const read = async (log) =>
      text(await opened((await readDump([folderOf({ 'job.json': json(job), 'ml/p/logs.txt': log })])).logs));
    for (const log of [line, `step 1\n${line}`]) await expect(read(log)).rejects.toThrow('no longer has this log');
    expect(await read(`${line}\nstep 1\n`)).toBe(`${line}\nstep 1\n`);
  },
);

describe.each([
  ['UTF-8', (log) => log],
  ['UTF-8 with a byte order mark', (log) => `\uFEFF${log}`],
  ['UTF-16', (log) => Buffer.from(`\uFEFF${log}`, 'utf16le')],
  ['big-endian UTF-16', (log) => Buffer.from(`\uFEFF${log}`, 'utf16le').swap16()],
])('in %s', (_, encode) => {
  const logsWith = async (log) => (await readDump([folderOf({ 'job.json': json(job), 'ml/p/logs.txt': encode(log) })])).logs;

  test('a log is read as text', async () => {
    expect(await logOf(encode('step 1 █\n'))).toBe('step 1 █\n');
    expect(await logOf(encode(''))).toBe('');
  });

  test('of a long log, the last 8 MiB are judged and the download is whole', async () => {
    const log = Array.from({ length: 9000 }, (_, step) => `step ${step}`.padEnd(1000) + '\n').join('');
    const logs = await logsWith(section('init', 'waiting\n') + section('main', log) + section('proxy', 'ready\n'));
    expect(String(await logs.read('ml', 'p', 'main', true)) === log.slice(-8 * MIB)).toBe(true);
    expect((await text(await opened(logs))) === log).toBe(true);
    expect((await text(await opened(logs, 5000))) === log.slice(-5000 * 1001)).toBe(true);
  });

  // In UTF-16, the two bytes of a line break lie across these letters.
  test.each(['one\nĀਊĀ\nthree\n', 'one\nĀਊĀ\nthree', '\n\n', 'one'])('the last lines of %j are counted', async (log) => {
    const [logs, lines] = [await logsWith(log), log.split(/(?<=\n)/)];
    for (const tail of [0, 1, 2, 3, 4])
      expect(await text(await opened(logs, tail))).toBe(tail ? lines.slice(-tail).join('') : '');
  });
});

test('a mark is found wherever the pieces of the search meet', async () => {
  for (let shift = -60; shift <= 0; shift += 12) {
    const after = section('proxy', '').length + section('main', 'step 1\n').length;
    expect(await logOf(section('main', 'step 1\n') + section('proxy', 'x'.repeat(MIB - after - shift)))).toBe('step 1\n');
  }
});

test('a log that no buffer could hold is judged by its end', async () => {
  const folder = folderOf({ 'job.json': json(job), 'ml/p/logs.txt': '' });
  truncateSync(join(folder, 'ml/p/logs.txt'), 5 * 1024 * MIB);
  appendFileSync(join(folder, 'ml/p/logs.txt'), '\nthe end\n');
  const { logs } = await readDump([folder]);
  const end = await logs.read('ml', 'p', 'main', true);
  expect([end.length, String(end.subarray(-8))]).toEqual([8 * MIB, 'the end\n']);
  expect(await text(await opened(logs, 1))).toBe('the end\n');
});
