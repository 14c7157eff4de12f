import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { RecordFolder } from './record-folder';
import { RecordWriter } from './record-writer';
import { SCOPE } from './record.fixture';

/** On a new folder, and with no cluster to ask. */
export function newWriter(now, maxBytes = 1e9) {
  const path = mkdtempSync(join(tmpdir(), 'trainwatch-history-'));
  onTestFinished(() => rmSync(path, { recursive: true }));
  const folder = new RecordFolder(path, { days: 30, maxBytes }, now, () => {});
  return new RecordWriter(folder, { settings: { ...SCOPE, cluster: 'test', now }, namespaceUids: async () => undefined });
}
