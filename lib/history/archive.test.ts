import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Viewer } from '../access/viewer';
import { readDump } from '@/lib/sources/dumps/read';
import { recordAsJson } from '@/lib/sources/dumps/record';
import { Archive } from './archive';
import { Folder } from './folder';
import { History } from './history';
import { recordOf, RULES } from './record.fixture';

const DAY = 86_400_000;
const NOW = Date.parse('2027-01-01T00:00:00Z');
const SIZE = Buffer.byteLength(recordAsJson(recordOf('a', NOW)));
const LIMITS = { days: 30, maxBytes: 1e9 };
const owner = new Viewer({ isInstalled: () => true });

function newFolder() {
  const parent = mkdtempSync(join(tmpdir(), 'trainwatch-history-'));
  onTestFinished(() => rmSync(parent, { recursive: true }));
  return join(parent, 'history');
}

async function opened(folder, limits = {}) {
  const told = [];
  const archive = new Archive(
    new Folder(folder),
    { ...LIMITS, ...limits },
    () => NOW,
    (problem) => told.push(problem),
  );
  await archive.load();
  return { archive, told, uids: () => [...archive.entries.keys()].sort() };
}

test('records outlast the process, one file each, for the owner alone', async () => {
  const folder = newFolder();
  const { archive } = await opened(folder);
  for (const uid of ['a', 'b', 'a']) await archive.write(recordOf(uid, NOW));
  expect((await opened(folder)).uids()).toEqual(['a', 'b']);
  const modes = ['', ...readdirSync(folder)].map((name) => statSync(join(folder, name)).mode & 0o777);
  expect(modes).toEqual([0o700, 0o600, 0o600]);
});

test('the oldest go first, by age and by size', async () => {
  const folder = newFolder();
  const { archive } = await opened(folder, { days: 100 });
  for (const [uid, days] of Object.entries({ a: 31, b: 3, c: 2, d: 1 })) await archive.write(recordOf(uid, NOW - days * DAY));
  expect((await opened(folder)).uids()).toEqual(['b', 'c', 'd']);
  const small = await opened(folder, { maxBytes: 3.5 * SIZE });
  await small.archive.write(recordOf('e', NOW));
  expect([small.uids(), readdirSync(folder).length]).toEqual([['c', 'd', 'e'], 3]);
});

test('it finds the records that another process adds or changes, and never writes over such a change', async () => {
  const folder = newFolder();
  const [server, command] = [await opened(folder), await opened(folder)];
  const history = new History({ archive: server.archive }, RULES);
  const actingAs = (user) => (record) => ({
    ...record,
    evidence: { ...record.evidence, actions: [...record.evidence.actions, { ...record.evidence.actions[0], user }] },
  });
  await command.archive.write(recordOf('a', NOW));
  expect((await history.list(owner, { namespaces: [], limit: 10 })).total).toBe(1);
  await history.open(owner, 'a');
  const [name] = readdirSync(folder);
  await Promise.all([server.archive.update(name, actingAs('bob')), command.archive.update(name, actingAs('carol'))]);
  await command.archive.update(name, actingAs('dana'));
  expect((await history.open(owner, 'a')).job.actionHistory.map(({ user }) => user).sort()).toEqual([
    'alice',
    'bob',
    'carol',
    'dana',
  ]);
});

test('a damaged or newer record is told once, is left alone, and stops nothing', async () => {
  const folder = newFolder();
  await (await opened(folder)).archive.write(recordOf('good', NOW));
  writeFileSync(join(folder, 'empty.json'), '');
  writeFileSync(join(folder, 'newer.json'), recordAsJson(recordOf('newer', 0)).replace('"format":1', '"format":2'));
  writeFileSync(join(folder, 'cut.json'), recordAsJson(recordOf('cut', NOW)).slice(0, -100));
  const { archive, told } = await opened(folder);
  const history = new History({ archive }, RULES);
  for (let times = 0; times < 2; times++) await expect(history.open(owner, 'cut')).rejects.toThrow('cut.json is damaged');
  expect((await history.open(owner, 'good')).job.state).toBe('Failed');
  expect(told.toSorted()).toEqual(
    [/cut.json is damaged/, /empty.json is damaged/, /format 2/].map((one) => expect.stringMatching(one)),
  );
  expect((await history.list(owner, { namespaces: [], limit: 10 })).notes).toEqual([expect.stringContaining('3 records')]);
  expect(readdirSync(folder)).toHaveLength(4);
  await expect(readDump([join(folder, 'newer.json')])).rejects.toThrow('Open it with a newer Trainwatch');
});

test('a record that jq has laid out anew is still read', async () => {
  const folder = newFolder();
  await (await opened(folder)).archive.write(recordOf('a', NOW));
  const file = join(folder, readdirSync(folder)[0]);
  writeFileSync(file, JSON.stringify(JSON.parse(readFileSync(file, 'utf8')), null, 2));
  expect((await opened(folder)).uids()).toEqual(['a']);
});

test('what a kill left unfinished is no record, and is removed', async () => {
  const folder = newFolder();
  await (await opened(folder)).archive.write(recordOf('a', NOW));
  const unfinished = join(folder, '.trainwatch-0123abcd.tmp');
  writeFileSync(unfinished, '{"apiVersion":"v1","kind":"Li');
  expect((await readDump([folder])).warnings).toEqual([]);
  utimesSync(unfinished, 0, 0);
  const { told, uids } = await opened(folder);
  expect([told, uids(), readdirSync(folder).length]).toEqual([[], ['a'], 1]);
});

test('a full disk is told once, and the note goes when there is room', async () => {
  const { archive, told } = await opened(newFolder());
  archive.folder.write = () => Promise.reject(Object.assign(new Error('no space'), { code: 'ENOSPC' }));
  for (const uid of ['a', 'b']) await expect(archive.write(recordOf(uid, NOW))).rejects.toThrow('the disk is full');
  expect([told.length, archive.notes, archive.entries.size]).toEqual([1, told, 0]);
  delete archive.folder.write;
  await archive.write(recordOf('a', NOW));
  expect(archive.notes).toEqual([]);
});

test('the list is paged, newest first, and searched as the list of jobs is', async () => {
  const { archive } = await opened(newFolder());
  for (const [index, uid] of [...'abcde'].entries())
    await archive.write(recordOf(uid, NOW + (index >> 1) * 1000, { name: `sweep-${uid}` }));
  const list = (query) => new History({ archive }, RULES).list(owner, { namespaces: [], limit: 2, ...query });
  const pages = [await list()];
  while (pages.at(-1).next) pages.push(await list({ after: pages.at(-1).next }));
  expect(pages.map(({ jobs }) => jobs.map(({ uid }) => uid).join(''))).toEqual(['ed', 'cb', 'a']);
  expect((await list({ search: 'failed -sweep-e' })).total).toBe(4);
  expect((await list({ namespaces: ['elsewhere'] })).jobs).toEqual([]);
});
