import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Viewer } from '../access/viewer';
import { parseSearch } from '@/lib/judge/triage/search/search';
import { readDump } from '@/lib/sources/dumps/read';
import { History } from './history';
import { historyPage } from './pages';
import { RecordFolder } from './record-folder';
import { asJson, recordOf, SCOPE } from './record.fixture';

const DAY = 86_400_000;
const NOW = Date.parse('2027-01-01T00:00:00Z');
const SIZE = Buffer.byteLength(await asJson(recordOf('a', NOW)));
const LIMITS = { days: 30, maxBytes: 1e9 };
const owner = new Viewer({ isInstalled: () => true });

function newFolder() {
  const parent = mkdtempSync(join(tmpdir(), 'trainwatch-history-'));
  onTestFinished(() => rmSync(parent, { recursive: true }));
  return join(parent, 'history');
}

async function opened(path, limits = {}) {
  const told = [];
  const folder = new RecordFolder(
    path,
    { ...LIMITS, ...limits },
    () => NOW,
    (problem) => told.push(problem),
  );
  await folder.load();
  return { folder, told, uids: () => [...folder.entries.keys()].sort() };
}

test.each([true, false])('a long first line is read whole, with calls that block: %s', async (mayBlock) => {
  const { files } = (await opened(newFolder())).folder;
  const firstLine = 'x'.repeat(40_000);
  await files.write('long.json', [Buffer.from(`${firstLine}\n${'y'.repeat(200_000)}`)]);
  files.mayBlock = mayBlock;
  expect(await files.peek('long.json')).toEqual({ firstLine, bytes: 240_001 });
});

test('records outlast the process, one file each, for the owner alone', async () => {
  const path = newFolder();
  const { folder } = await opened(path);
  for (const uid of ['a', 'b', 'a']) await folder.write(recordOf(uid, NOW));
  expect((await opened(path)).uids()).toEqual(['a', 'b']);
  const modes = ['', ...readdirSync(path)].map((name) => statSync(join(path, name)).mode & 0o777);
  expect(modes).toEqual([0o700, 0o600, 0o600]);
});

test('the oldest go first, by age and by size', async () => {
  const path = newFolder();
  const { folder } = await opened(path, { days: 100 });
  for (const [uid, days] of Object.entries({ a: 31, b: 3, c: 2, d: 1 })) await folder.write(recordOf(uid, NOW - days * DAY));
  expect((await opened(path)).uids()).toEqual(['b', 'c', 'd']);
  const small = await opened(path, { maxBytes: 3.5 * SIZE });
  await small.folder.write(recordOf('e', NOW));
  expect([small.uids(), readdirSync(path).length]).toEqual([['c', 'd', 'e'], 3]);
});

test('it finds the records that another process adds or changes, and never writes over such a change', async () => {
  const path = newFolder();
  const [server, command] = [await opened(path), await opened(path)];
  const history = new History({ folder: server.folder }, SCOPE);
  const actingAs = (user) => (record) => ({
    ...record,
    evidence: { ...record.evidence, actions: [...record.evidence.actions, { ...record.evidence.actions[0], user }] },
  });
  await command.folder.write(recordOf('a', NOW));
  expect((await history.find(owner, { namespaces: [] })).records).toHaveLength(1);
  await history.open(owner, 'a');
  const [name] = readdirSync(path);
  await Promise.all([server.folder.update(name, actingAs('bob')), command.folder.update(name, actingAs('carol'))]);
  await command.folder.update(name, actingAs('dana'));
  expect((await history.open(owner, 'a')).job.actionHistory.map(({ user }) => user).sort()).toEqual([
    'alice',
    'bob',
    'carol',
    'dana',
  ]);
});

test('a damaged or newer record is told once, is left alone, and stops nothing', async () => {
  const path = newFolder();
  await (await opened(path)).folder.write(recordOf('good', NOW));
  writeFileSync(join(path, 'empty.json'), '');
  writeFileSync(join(path, 'newer.json'), (await asJson(recordOf('newer', 0))).replace('"format":1', '"format":2'));
  writeFileSync(join(path, 'cut.json'), (await asJson(recordOf('cut', NOW))).slice(0, -100));
  const { folder, told } = await opened(path);
  const history = new History({ folder }, SCOPE);
  for (let times = 0; times < 2; times++) await expect(history.open(owner, 'cut')).rejects.toThrow('cut.json is damaged');
  expect((await history.open(owner, 'good')).job.state).toBe('Failed');
  expect(told.toSorted()).toEqual(
    [/cut.json is damaged/, /empty.json is damaged/, /format 2/].map((one) => expect.stringMatching(one)),
  );
  expect((await history.find(owner, { namespaces: [] })).notes).toEqual([expect.stringContaining('3 records')]);
  expect(readdirSync(path)).toHaveLength(4);
  await expect(readDump([join(path, 'newer.json')])).rejects.toThrow('Open it with a newer Trainwatch');
});

test('a record that jq has laid out anew is still read', async () => {
  const path = newFolder();
  await (await opened(path)).folder.write(recordOf('a', NOW));
  const file = join(path, readdirSync(path)[0]);
  writeFileSync(file, JSON.stringify(JSON.parse(readFileSync(file, 'utf8')), null, 2));
  expect((await opened(path)).uids()).toEqual(['a']);
});

test('what a kill left unfinished is no record, and is removed', async () => {
  const path = newFolder();
  await (await opened(path)).folder.write(recordOf('a', NOW));
  const unfinished = join(path, '.trainwatch-0123abcd.tmp');
  writeFileSync(unfinished, '{"apiVersion":"v1","kind":"Li');
  expect((await readDump([path])).warnings).toEqual([]);
  utimesSync(unfinished, 0, 0);
  const { told, uids } = await opened(path);
  expect([told, uids(), readdirSync(path).length]).toEqual([[], ['a'], 1]);
});

test('a full disk is told once, and the note goes when there is room', async () => {
  const { folder, told } = await opened(newFolder());
  folder.files.write = () => Promise.reject(Object.assign(new Error('no space'), { code: 'ENOSPC' }));
  for (const uid of ['a', 'b']) await expect(folder.write(recordOf(uid, NOW))).rejects.toThrow('the disk is full');
  expect([told.length, folder.notes, folder.entries.size]).toEqual([1, told, 0]);
  delete folder.files.write;
  await folder.write(recordOf('a', NOW));
  expect(folder.notes).toEqual([]);
});

test('the list is paged, newest first, and searched as the list of jobs is', async () => {
  const { folder } = await opened(newFolder());
  for (const [index, uid] of [...'abcde'].entries())
    await folder.write(recordOf(uid, NOW + (index >> 1) * 1000, { name: `sweep-${uid}` }));
  const list = async ({ limit = 2, after = undefined, search = undefined, ...query } = {}) =>
    historyPage(
      [{ place: { cluster: 'prod' }, ...(await new History({ folder }, SCOPE).find(owner, { namespaces: [], ...query })) }],
      limit,
      after,
      search && { search: parseSearch(search), searched: { sync: { state: 'live', notes: [] } } },
    );
  const pages = [await list()];
  while (pages.at(-1).next) pages.push(await list({ after: pages.at(-1).next }));
  expect(pages.map(({ jobs }) => jobs.map(({ uid }) => uid).join(''))).toEqual(['ed', 'cb', 'a']);
  expect((await list({ search: 'failed -sweep-e' })).total).toBe(4);
  expect((await list({ namespaces: ['elsewhere'] })).jobs).toEqual([]);
});
