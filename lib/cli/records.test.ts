import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { asJson, recordOf, SCOPE } from '../history/record.fixture';
import { recordFileName } from '../sources/dumps/record';
import { readRecords } from './records';

test('for one job, only the records of its name are read', async () => {
  const path = mkdtempSync(join(tmpdir(), 'trainwatch-records-'));
  onTestFinished(() => rmSync(path, { recursive: true }));
  const job = { namespace: 'llm', name: 'sft' };
  const jobs = { a: job, b: job, c: { ...job, name: 'sft-2' }, d: { ...job, namespace: 'llm-2' } };
  for (const [uid, one] of Object.entries(jobs))
    writeFileSync(join(path, recordFileName({ uid, job: one })), await asJson(recordOf(uid, Date.now(), one)));
  const uidsFor = async (only?) => [...(await readRecords(path, SCOPE, undefined, only)).folder.entries.keys()].sort();
  expect(await uidsFor(job)).toEqual(['a', 'b']);
  expect(await uidsFor()).toEqual(['a', 'b', 'c', 'd']);
});
