import { copyFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { clustersSharing, folderWithin, shareFolder } from './shared-folder';

const RECORD = new URL('formats/format-1.json', import.meta.url);

function newFolder() {
  const path = mkdtempSync(join(tmpdir(), 'trainwatch-shared-'));
  onTestFinished(() => rmSync(path, { recursive: true }));
  return { path, share: async (...clusters) => (await shareFolder(path, clusters)).map((one) => relative(path, one)) };
}

test('one cluster has the folder itself under any name, and leaves no mark', async () => {
  const { path, share } = newFolder();
  expect([await share('a'), await share('b'), clustersSharing(path)]).toEqual([[''], [''], []]);
});

test('the cluster whose records are there keeps the folder, wherever it stands in the flags', async () => {
  const { path, share } = newFolder();
  copyFileSync(RECORD, join(path, 'record.json'));
  const { cluster } = JSON.parse(readFileSync(RECORD, 'utf8')).trainwatch;
  expect(await share('new', cluster)).toEqual(['clusters/new', '']);
});

test('once it is shared, no other cluster gets its keeper’s records', async () => {
  const { path, share } = newFolder();
  expect(await share('a', 'b')).toEqual(['', 'clusters/b']);
  expect(await share('b', 'a')).toEqual(['clusters/b', '']);
  expect(await share('c', 'b')).toEqual(['clusters/c', 'clusters/b']);
  expect([await share('b'), folderWithin(path, 'b')]).toEqual([['clusters/b'], join(path, 'clusters/b')]);
});

test.each(['..', '.', '../up', 'arn:aws:eks:x:1:cluster/y', '100%'])(
  'the name %s stays in the folder, and is read back',
  async (name) => {
    const { path, share } = newFolder();
    const [, own] = await share('first', name);
    expect(own).toMatch(/^clusters\/[^./][^/]*$/);
    mkdirSync(join(path, own), { recursive: true });
    expect(clustersSharing(path)).toEqual(['first', name]);
  },
);
