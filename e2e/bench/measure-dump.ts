// What a long log in a dump costs `check --file`.
import { spawnSync } from 'node:child_process';
import { appendFileSync, copyFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { KubeObject } from '../../lib/sandbox/objects';
import { figure, ratioRow, type Result } from './report';

const OBJECTS = 'lib/judge/cases/pytorchjob-exitcode-1-rightly-failed/objects.json';
/** The smaller is all that `check` reads of a log. */
const [SMALL_MB, LARGE_MB] = [8, 600];
const MEGABYTE = 'INFO opened the next data shard\n'.repeat(2 ** 15);
const LAST_LINE = 'torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 9.50 GiB.\n';
/** Not `maxRSS`, which a process inherits from its parent. */
const PROBE = `import fs from 'node:fs'; process.on('exit', () => console.error(fs.readFileSync('/proc/self/status', 'utf8')));`;

function peakMbWithLog(megabytes: number): number {
  const folder = mkdtempSync(join(tmpdir(), 'trainwatch-bench-'));
  try {
    copyFileSync(OBJECTS, join(folder, 'objects.json'));
    const { items } = JSON.parse(readFileSync(OBJECTS, 'utf8')) as { items: KubeObject[] };
    const { namespace = '', name = '' } = items.find(({ kind }) => kind === 'Pod')?.metadata ?? {};
    mkdirSync(join(folder, namespace, name), { recursive: true });
    for (const text of [...Array<string>(megabytes).fill(MEGABYTE), LAST_LINE])
      appendFileSync(join(folder, namespace, name, 'logs.txt'), text);
    const probe = `--import=data:text/javascript,${encodeURIComponent(PROBE)}`;
    const args = [probe, 'bin/trainwatch.js', 'check', '--file', folder, '-o', 'json'];
    const { stdout, stderr } = spawnSync(process.execPath, args, { encoding: 'utf8' });
    if (!stdout.includes('gpu-out-of-memory')) throw new Error(`The cause was not found. ${stderr}`);
    return Number(/VmHWM:\s*(\d+)/.exec(stderr)?.[1]) / 1024;
  } finally {
    rmSync(folder, { recursive: true });
  }
}

export async function measureDumpLog(): Promise<Result[]> {
  const measure = `Peak memory of \`check --file\` with a log of ${figure(LARGE_MB, 'MB')}`;
  return [ratioRow(measure, 'MB', peakMbWithLog(LARGE_MB), [figure(SMALL_MB, 'MB'), peakMbWithLog(SMALL_MB)], 1.2)];
}
