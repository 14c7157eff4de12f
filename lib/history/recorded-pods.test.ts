import { copyFileSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Viewer } from '@/lib/access/viewer';
import { unpackNames } from '@/lib/api/pod-names';
import { parseSearch } from '@/lib/judge/triage/search/search';
import { conclude } from './conclude';
import { History } from './history';
import { historyPage } from './pages';
import { RecordFolder } from './record-folder';
import { FORMAT_1, SCOPE } from './record.fixture';
import { OlderPodNames } from './recorded-pods';

const OLDER = JSON.parse(readFileSync(FORMAT_1, 'utf8'));
const PODS = OLDER.items.filter(({ kind }) => kind === 'Pod');
const NAMES = PODS.map(({ metadata }) => metadata.name);

function folderWithOlder() {
  const path = mkdtempSync(join(tmpdir(), 'trainwatch-history-'));
  onTestFinished(() => rmSync(path, { recursive: true }));
  copyFileSync(FORMAT_1, join(path, 'older.json'));
  return new RecordFolder(
    path,
    { days: 30, maxBytes: 1e9 },
    () => Date.parse(OLDER.trainwatch.savedAt),
    () => {},
  );
}

test('a record from before rows had their pods is found by each of them, but not by someone who may not list pods', async () => {
  const history = new History({ folder: folderWithOlder() }, SCOPE);
  const search = async (viewer, q) => {
    const found = await history.find(viewer, { namespaces: [], needsPodNames: true });
    const searched = { sync: { state: 'live', notes: [] } };
    return historyPage([{ place: { cluster: 'prod' }, ...found }], 10, undefined, { search: parseSearch(q), searched });
  };
  const owner = new Viewer({ isInstalled: () => true });
  const withoutPods = { ofRecords: { mayRead: async ({ resource }) => (resource === 'pods' ? 'denied' : 'allowed') } };
  expect([OLDER.trainwatch.job.podNames, NAMES.length > 1]).toEqual([undefined, true]);
  for (const name of NAMES) {
    expect((await search(owner, `pod/${name} cluster=prod`)).total).toBe(1);
    expect((await search(withoutPods, name)).noMatch).toMatchObject({ reason: 'terms', terms: [name] });
  }
});

test('records that are not read in time are counted, and are read only once', async () => {
  let [reads, finish] = [0, undefined];
  const read = () => (reads++, new Promise((resolve) => (finish = () => resolve(OLDER))));
  const names = new OlderPodNames({ read, fileNameOf: () => 'older.json' });
  expect([await names.read([OLDER.trainwatch], 1), await names.read([OLDER.trainwatch], 1)]).toEqual([1, 1]);
  finish();
  expect([await names.read([OLDER.trainwatch], 1000), reads]).toEqual([0, 1]);
});

test('a new record names the pods that it keeps only for their logs too', async () => {
  const earlier = { ...PODS[0], metadata: { ...PODS[0].metadata, name: 'first-try-x7k2p', uid: 'earlier' } };
  const record = await conclude({ ...OLDER, evidence: { ...OLDER.evidence, earlierPods: [earlier] } }, { tails: [] }, SCOPE);
  expect(unpackNames(record.trainwatch.job.podNames).sort()).toEqual([...NAMES, 'first-try-x7k2p'].sort());
});
