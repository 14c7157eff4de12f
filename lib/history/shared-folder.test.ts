import { copyFileSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { asJson, recordOf } from './record.fixture';
import { clustersSharing, folderWithin, shareFolder } from './shared-folder';

const RECORD = new URL('formats/format-1.json', import.meta.url);

function newFolder() {
  const path = mkdtempSync(join(tmpdir(), 'trainwatch-shared-'));
  onTestFinished(() => rmSync(path, { recursive: true }));
  /** Each as in `--context`. */
  const share = async (...clusters) => {
    const sharers = clusters.map((one) => ({ name: one.split('=')[0], usualName: one.split('=').at(-1) }));
    return (await shareFolder(path, sharers)).map((one) => relative(path, one));
  };
  const store = async (cluster, uid = cluster) => {
    const record = recordOf(uid, 0);
    writeFileSync(join(path, `${uid}.json`), await asJson({ ...record, trainwatch: { ...record.trainwatch, cluster } }));
  };
  const recordsIn = (folder) => readdirSync(join(path, folder)).filter((name) => name.endsWith('.json'));
  return { path, share, store, recordsIn };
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

test('it keeps the folder also if it is given a name at the same time', async () => {
  const { share, store } = newFolder();
  await store('prod');
  expect(await share('test', 'eu=prod')).toEqual(['clusters/test', '']);
});

test('records of a cluster that is not among them go to none', async () => {
  const { share, store } = newFolder();
  await store('secret');
  expect(await share('a', 'b')).toEqual(['clusters/a', 'clusters/b']);
  expect(await share('a', 'secret')).toEqual(['clusters/a', '']);
});

test('where a server for each cluster wrote to one folder, each cluster gets its own records', async () => {
  const { share, store, recordsIn } = newFolder();
  await Promise.all([store('a'), store('b', 'b1'), store('b', 'b2')]);
  expect((await share('a', 'b')).map(recordsIn)).toEqual([['a.json'], ['b1.json', 'b2.json']]);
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
