// The page, the API and the command search one dump.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { Viewer } from '@/lib/access/viewer';
import { unpackNames } from '@/lib/api/pod-names';
import { ALL_CASE_NAMES, scene } from '@/lib/judge/scene.fixture';
import { filterJobs } from '@/lib/judge/triage/filters';
import { whyNoRows } from '@/lib/judge/triage/hidden-matches';
import { FIELDS } from '@/lib/judge/triage/search/fields';
import { parseSearch } from '@/lib/judge/triage/search/search';
import { searchOf } from '@/lib/server/asked-search';
import { jobsJson } from '@/lib/server/seen/jobs-reply';
import { Projections } from '@/lib/server/seen/projection';
import { copyInto } from '@/lib/server/seen/team.fixture';
import { check } from './check';
import { COMMON_FLAGS, openDump, scopeOf } from './common';
import { Flags } from './flags';
import { runCommand } from './program';

const folder = mkdtempSync(join(tmpdir(), 'trainwatch-search-'));
const file = join(folder, 'dump.json');
const items = ALL_CASE_NAMES.filter((_, index) => index % 11 === 0).flatMap((name, index) =>
  copyInto(`team-${index}`, scene(name)),
);
let api, page;

beforeAll(async () => {
  writeFileSync(file, JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
  const flags = new Flags(COMMON_FLAGS, { file: [file] }, []);
  const fleet = await openDump(flags, scopeOf(flags));
  await fleet.readLogs();
  fleet.update();
  const asked = [{ cluster: { projections: new Projections(fleet) }, viewer: new Viewer({ isInstalled: () => true }) }];
  api = async (q) => JSON.parse(await jobsJson(asked, [], searchOf(new URLSearchParams({ q }), { isLimited: false })));
  page = await api('');
});

afterAll(() => rmSync(folder, { recursive: true }));

async function command(...args) {
  let text = '';
  const write = vi.spyOn(process.stdout, 'write').mockImplementation((piece, done) => {
    text += piece;
    done();
    return true;
  });
  const code = await runCommand(new Map([['check', check]]), ['check', '--file', file, ...args]).finally(() =>
    write.mockRestore(),
  );
  return { code, text };
}

const essence = ({ jobs, noMatch }) => [jobs.map(({ id }) => id).sort(), noMatch?.reason, noMatch?.terms];

test('they find the same jobs, or blame the same terms', async () => {
  const pairs = page.jobs.flatMap((job) => [
    ...Object.entries(FIELDS).flatMap(([name, { values }]) => values(job).map((value) => [name, value])),
    ...Object.entries(job.labels ?? {}),
    ...unpackNames(job.podNames ?? []).map((name) => ['pod', name]),
  ]);
  const term = fc
    .tuple(
      fc.constantFrom(...pairs, ['team', 'nobody']),
      fc.constantFrom('=', ':', '!=', undefined),
      fc.constantFrom('', '', '-'),
    )
    .map(([[key, value], sign, not]) => `${not}${sign ? key + sign : ''}"${value}"`);
  const reasons = new Set();
  const property = fc.asyncProperty(fc.array(term, { minLength: 1, maxLength: 3 }), async (terms) => {
    const q = terms.join(' ');
    const jobs = filterJobs(page.jobs, { q });
    const onPage = essence({ jobs, noMatch: jobs.length > 0 ? undefined : whyNoRows(page.jobs, parseSearch(q), { q }, page) });
    expect(essence(await api(q))).toEqual(onPage);
    expect(essence(JSON.parse((await command(`--search=${q}`, '-o', 'json')).text))).toEqual(onPage);
    reasons.add(onPage[1]);
  });
  await fc.assert(property, { seed: 23, numRuns: 60 });
  expect(reasons).toEqual(new Set([undefined, 'terms', 'together']));
});

test('the name of any pod in the dump finds its job', async () => {
  const pods = items.filter(({ kind }) => kind === 'Pod').map(({ metadata }) => metadata);
  expect(pods.length).toBeGreaterThan(30);
  for (const { namespace, name } of pods) expect((await api(`${name} ns=${namespace}`)).jobs, name).toHaveLength(1);
});

test('only the jobs that match decide the exit code', async () => {
  const [bad, good] = [true, false].map((wanted) => page.jobs.find(({ disagrees }) => disagrees === wanted));
  const codeOf = async (...args) => (await command(...args)).code;
  expect([await codeOf(), await codeOf('-q', bad.id), await codeOf('-q', good.id)]).toEqual([1, 1, 0]);
  expect(await codeOf('-q', 'state=failed', '--fail-on', 'failed')).toBe(1);
  expect(await codeOf('-q', 'state!=failed', '--fail-on', 'failed')).toBe(0);
  expect(await command('-n', 'team-1', '-q', 'ns=team-2')).toEqual({
    code: 0,
    text: expect.stringContaining('matches “ns=team-2”. Only the jobs in team-1 were searched.'),
  });
});

test.each([
  [['-q', 'finding=stalld'], 'There is no finding called "stalld".'],
  [['-q', 'cause=oom'], 'The causes are program-error, gpu-out-of-memory'],
  [['-q', 'state=hung', '--logs', 'off'], '--search names a finding that comes from logs'],
  [['-q', 'finding=gpus-idle'], '--search gpus-idle needs --prometheus-url'],
  [['-q', '"open'], 'a quote that is not closed'],
  [['-q', 'a', 'tfjob/b'], 'Name one job, or find jobs with --search, but not both.'],
])('a search that could never match is refused: %j', async (args, message) => {
  await expect(command(...args)).rejects.toThrow(message);
});
