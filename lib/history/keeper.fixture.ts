import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { Archive } from './archive';
import { Folder } from './folder';
import { Keeper } from './keeper';
import { RecordMaker } from './record-maker';
import { RULES } from './record.fixture';

/** On a new folder, and with no cluster to ask. */
export function newKeeper(now, maxBytes = 1e9) {
  const path = mkdtempSync(join(tmpdir(), 'trainwatch-history-'));
  onTestFinished(() => rmSync(path, { recursive: true }));
  const archive = new Archive(new Folder(path), { days: 30, maxBytes }, now, () => {});
  const unreachable = { json: () => Promise.reject(new Error('There is no cluster.')) };
  return new Keeper(archive, new RecordMaker(unreachable, { ...RULES, cluster: 'test', now }, archive));
}
