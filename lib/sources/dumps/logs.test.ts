import { expect, test } from 'vitest';
import { folderOf, job, json } from './dumps.fixture';
import { readDump } from './read';

const section = (container, text) =>
  `==== START logs for container ${container} of pod ml/p ====\n${text}==== END logs for container ${container} of pod ml/p ====\n`;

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

test.each([
  ['UTF-8 with a byte order mark', Buffer.from('\uFEFFstep 1 █\n')],
  ['UTF-16', Buffer.from('\uFEFFstep 1 █\n', 'utf16le')],
])('%s is read as text', async (_name, bytes) => {
  expect(await logOf(bytes)).toBe('step 1 █\n');
});
