import { copyFile, mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Viewer } from '@/lib/access/viewer';
import { GROUPINGS } from '@/lib/api/report';
import { heldIn, lostIn } from '@/lib/api/runs';
import { reportToCsv } from '@/lib/judge/triage/report-csv';
import { DAY, HOUR } from '@/lib/model/time';
import { madeUpWeek } from '@/lib/sandbox/demo/week';
import { writeSandboxWeek } from '@/lib/server/sandbox-week';
import { parseRecord } from '@/lib/sources/dumps/record';
import { History } from '../history';
import { RecordFolder } from '../record-folder';
import { FORMAT_1, SCOPE } from '../record.fixture';
import { WatchLog } from '../runs/watch-log';
import { reportQuery } from './query';
import { reportOf } from './report';
import { Reporter } from './reporter';
import { Tally } from './tally';

const OWNER = new Viewer({ isInstalled: () => true });

/** Stands in for the access reviews. */
function personWho(may) {
  const person = {
    person: { user: 'alice' },
    mayRead: async (right, namespace) => (may(right, namespace) ? 'allowed' : 'denied'),
  };
  return Object.assign(person, { ofRecords: person });
}

const folders = [];
afterAll(() => Promise.all(folders.map((path) => rm(path, { recursive: true }))));

async function historyIn(fill, days = Infinity) {
  const path = await mkdtemp(join(tmpdir(), 'trainwatch-report-'));
  folders.push(path);
  await fill(path);
  const folder = new RecordFolder(path, { days: Infinity, maxBytes: Infinity }, Date.now, () => {});
  const watch = new WatchLog(folder.files);
  await watch.load();
  const history = new History({ folder }, SCOPE);
  const reporter = new Reporter({ place: { cluster: 'prod' }, history, watch, folder, days }, SCOPE);
  const report = (asked = {}, viewer = OWNER, now = Date.now()) =>
    reporter.part(viewer, reportQuery(asked, asked.namespaces ?? [], now)).then((part) => reportOf([part]));
  return { history, report };
}

describe("the sandbox's week", () => {
  const { jobs } = madeUpWeek(Date.now());
  let week;
  beforeAll(async () => (week = await historyIn((path) => writeSandboxWeek(path, SCOPE))));

  test.each(GROUPINGS)('adds up by %s', async (by) => {
    const { totals, groups, lossByCause } = await week.report({ by });
    const sum = (things, read) => things.reduce((total, thing) => total + read(thing), 0);
    expect(Math.abs(sum(groups, (group) => group.gpuSecondsHeld) - totals.gpuSecondsHeld)).toBeLessThanOrEqual(3 * groups.length);
    expect(sum(groups, (group) => group.incidents)).toBe(totals.incidents);
    expect(Math.abs(sum(lossByCause, (loss) => loss.gpuSecondsLost) - lostIn(totals.gpuSeconds))).toBeLessThanOrEqual(
      lossByCause.length,
    );
    expect([totals.jobs, totals.gpuSecondsHeld]).toEqual([jobs.length, heldIn(totals.gpuSeconds)]);
  });

  test('names the costliest incident, and its link opens a record that tells the same', async () => {
    const [first] = (await week.report()).incidents;
    // 128 GPUs: the stall, a minute to stop, six to start, and a hundred steps of six seconds.
    const gpuSecondsLost = 128 * (5.4 * 3600 + 60 + 360 + 600);
    expect(first).toMatchObject({
      job: 'llm/pytorchjobs.kubeflow.org/pretrain-34b',
      cause: 'rank-stalled',
      node: 'gpu-57',
      gpuSecondsLost,
    });
    expect(Date.parse(first.recoveredAt) - Date.parse(first.at)).toBe(5.4 * HOUR + 7 * 60_000);
    const { job } = await week.history.open(OWNER, new URLSearchParams(first.link).get('run'));
    expect(job.attempts.map(({ cause }) => cause)).toEqual(['rank-stalled', 'gpu-fault', undefined]);
  });

  test('blames a node only for several jobs, counts what Clean Up freed, and says what it did not see', async () => {
    const { nodes, freed, unseen, totals } = await week.report();
    expect(nodes.map(({ node, jobs }) => [node, jobs])).toEqual([
      ['gpu-57', 2],
      ['gpu-23', 2],
    ]);
    expect(freed).toEqual({ jobs: 3, gpus: 36, gpusByPolicy: 12 });
    expect([unseen.seconds, unseen.periods.length]).toEqual([2 * 3600, 1]);
    expect(totals.gpuSeconds.unknown).toBeGreaterThan(128 * 2 * 3600 - 1);
    expect((await week.report({ since: '30d' })).unseen.seconds).toBeGreaterThan(22 * 86_400);
  });

  test('of two periods adds up to that of both', async () => {
    const now = Date.now();
    const parts = [await week.report({ since: '4d' }, OWNER, now), await week.report({ since: '3d' }, OWNER, now - 4 * DAY)];
    const { totals } = await week.report({}, OWNER, now);
    expect(Math.abs(parts[0].totals.gpuSecondsHeld + parts[1].totals.gpuSecondsHeld - totals.gpuSecondsHeld)).toBeLessThanOrEqual(
      6,
    );
  });

  test('has only the namespaces that a person may list', async () => {
    const report = await week.report(
      { by: 'namespace' },
      personWho((_, namespace) => namespace === 'recsys'),
    );
    expect(report.groups.map(({ key }) => key)).toEqual(['recsys']);
    expect(JSON.stringify(report)).not.toMatch(/llm|vision|gpu-57|dana/);
    expect(report.totals).toEqual((await week.report({ namespaces: ['recsys'] })).totals);
  });

  test('has no training and no cause from a log without the right to logs, and nothing without pods', async () => {
    const report = await week.report(
      {},
      personWho(({ subresource, resource }) => subresource !== 'log' && resource !== 'pods/log'),
    );
    expect(report.totals.gpuSeconds).toMatchObject({ training: 0, redone: 0, starting: 0 });
    expect(report.notes.join()).toContain('pods/log');
    const { totals, incidents, freed } = await week.report(
      {},
      personWho(({ resource }) => resource !== 'pods'),
    );
    expect([totals.jobs, incidents, freed.gpus]).toEqual([0, [], 0]);
  });
});

test('a record of the first release opens whole, and its time is not known', async () => {
  const { trainwatch: head, items } = parseRecord(await readFile(FORMAT_1, 'utf8'), FORMAT_1);
  const { history, report } = await historyIn((path) => copyFile(FORMAT_1, join(path, 'old.json')));
  const held = items
    .filter(({ kind }) => kind === 'Pod')
    .reduce(
      (sum, { status }) =>
        sum + (Date.parse(status.containerStatuses[0].state.terminated.finishedAt) - Date.parse(status.startTime)) / 1000,
      0,
    );
  const unknown = { training: 0, starting: 0, stalled: 0, redone: 0, afterEnd: 0, unknown: held };
  const { job } = await history.open(OWNER, head.uid);
  expect(job).toMatchObject({ gpuSeconds: unknown, attempts: [{ cause: 'program-error', pod: 'train-worker-1' }] });
  const { totals, incidents, unseen } = await report({}, OWNER, Date.parse(head.asOf) + HOUR);
  expect([totals.gpuSeconds, unseen.seconds]).toEqual([unknown, 7 * 86_400]);
  expect(incidents).toMatchObject([{ uid: head.uid, cause: 'program-error', node: 'gpu-13' }]);
});

test('a fault that a copy recovers from is one incident, and a team stays text in the CSV', () => {
  const tally = new Tally({ since: 0, until: DAY, by: 'team', namespaces: [] });
  const fault = { at: HOUR, cause: 'gpu-fault' };
  const job = {
    id: 'ml/jobs.batch/a',
    place: { cluster: 'prod' },
    place: { cluster: 'prod' },
    namespace: 'ml',
    team: '=cmd|"a",b',
    isGone: false,
  };
  tally.add({ ...job, uid: 'old', usage: { spans: [[HOUR, 2 * HOUR, 'stalled', 100, 0]], incidents: [fault] } });
  const again = { ...fault, of: 'old', recoveredAt: 4 * HOUR };
  tally.add({ ...job, uid: 'new', usage: { spans: [[3 * HOUR, 4 * HOUR, 'starting', 50, 0]], incidents: [again] } });
  const figures = tally.figures();
  expect(figures.incidents).toMatchObject([{ uid: 'old', gpuSecondsLost: 150 }]);
  expect(figures.recovery).toEqual({ faults: 1, recovered: 1, medianSeconds: 3 * 3600, longestSeconds: 3 * 3600 });
  expect(reportToCsv({ ...figures, unseen: { seconds: 0 } }).split('\r\n')[1]).toMatch(/^"'=cmd\|""a"",b",2,1,/);
});

describe('the period', () => {
  const now = Date.parse('2027-01-10T00:00:00Z');
  test.each([
    ['7d', 7 * DAY],
    ['2w', 14 * DAY],
    ['1d12h', 36 * HOUR],
    ['90m', 1.5 * HOUR],
    ['2027-01-09', DAY],
    ['2027-01-09T02:00:00+02:00', DAY],
  ])('may be %s', (since, length) => expect(reportQuery({ since }, [], now).since).toBe(now - length));

  test.each(['', '7', 'week', '0', '-1d', '7dd', '99999d', '2027-01-11', '2027-13-01', '2027-01-09T02:00'])(
    'may not be "%s"',
    (since) => expect(() => reportQuery({ since }, [], now)).toThrow('since must be a duration'),
  );
});
