import { mkdirSync, mkdtempSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { dump } from 'js-yaml';
import { onTestFinished } from 'vitest';
import { readDump } from './read';

const recorded = new URL('../../judge/cases/tfjob-master-exited-job-running/objects.json', import.meta.url);

export const items = JSON.parse(readFileSync(recorded, 'utf8')).items;
export const job = items.find(({ kind }) => kind === 'TFJob');
export const pods = items.filter(({ kind }) => kind === 'Pod');

export const listOf = (objects) => ({ apiVersion: 'v1', items: objects, kind: 'List', metadata: { resourceVersion: '' } });
export const json = (value) => `${JSON.stringify(value, null, 4)}\n`;
/** In kubectl's style: sorted keys, and sequences flush with their key. */
export const yaml = (value, options = {}) =>
  dump(value, { sortKeys: true, noArrayIndent: true, noRefs: true, quotingType: '"', ...options });
export const withMetadata = (object, metadata) => ({ ...object, metadata: { ...object.metadata, ...metadata } });

/** Writes the files into a new folder, all at one modification time, and returns its path. */
export function folderOf(files) {
  const folder = mkdtempSync(join(tmpdir(), 'trainwatch-dump-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
    utimesSync(join(folder, name), 1_700_000_000, 1_700_000_000);
  }
  return folder;
}

export function read(...contents) {
  const files = Object.fromEntries(contents.map((content, index) => [`dump${index || ''}`, content]));
  const folder = folderOf(files);
  return readDump(Object.keys(files).map((name) => join(folder, name)));
}
