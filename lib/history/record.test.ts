import { expect, test } from 'vitest';
import { ALL_CASE_NAMES, scene, verdictsOn } from '@/lib/judge/scene.fixture';
import { detailOf } from '@/lib/judge/views/detail';
import { summaryOf } from '@/lib/judge/views/summary';
import { openDumpFiles } from '@/lib/fleet/dump-fleet';
import { DEFAULT_NAMING } from '@/lib/model/objects/ownership';
import { parseRecord } from '@/lib/sources/dumps/record';
import { assemble } from './assemble';
import { conclude } from './conclude';
import { JobNotes } from './job-notes';
import { withQuotedLines } from './merge-logs';
import { OpenRecord } from './open-record';
import { asJson, FORMAT_1, recordOf, SCOPE } from './record.fixture';
import { SampledLogs } from './sampled-logs';
import { logsOf, recorded } from './tails';

async function saved(notes, now, earlier = undefined) {
  const settings = { ...SCOPE, cluster: 'test', now: () => now };
  const record = await conclude(await assemble(notes.subject.job?.uid ?? 'orphans', notes, earlier, settings), notes, settings);
  return parseRecord(await asJson(record), 'test');
}

const opened = async (record, hidden = []) => (await OpenRecord.of(record, SCOPE)).without(hidden);

function see(notes, one) {
  const verdict = one.verdict();
  notes.see(verdict, summaryOf(verdict), [], one.now);
}

test('a record of format 1 opens as a dump, at its own time and with its logs', async () => {
  const dump = await openDumpFiles({ files: [FORMAT_1] }, { ...SCOPE, graceMs: 60_000 });
  await dump.readLogs();
  const { diagnosis } = dump.judge(dump.subjects()[0]);
  const { trainwatch, evidence } = recordOf('any', 0);
  expect([dump.timeSource, dump.now()]).toEqual(["the record's own time", Date.parse(trainwatch.asOf)]);
  expect(diagnosis).toMatchObject({ cause: 'program-error', pod: evidence.diagnosis.pod });
  expect(diagnosis.evidence).not.toEqual([]);
});

test('a record of format 1 opens in the history', async () => {
  const { job } = await opened(recordOf('any', 0));
  expect(job).toMatchObject({ state: 'Failed', diagnosis: { cause: 'program-error' }, actionHistory: [{ user: 'alice' }] });
  expect(job.findingHistory.map(({ code }) => code)).toEqual(['pods-cannot-start']);
  expect(job.logs.map(({ pod }) => pod)).toContain(job.diagnosis.pod);
});

test.each(ALL_CASE_NAMES)('the record of %s is judged as the job was', async (name) => {
  const one = scene(name);
  const verdict = one.verdict();
  const { items } = await saved(new JobNotes(verdict), one.now);
  const again = verdictsOn(items, one.now).find(({ subject }) => subject.name === verdict.subject.name);
  const essence = ({ state, replicas, gpusHeld, findings, diagnosis, policy, note }) => ({
    state,
    replicas,
    gpusHeld,
    findings,
    diagnosis,
    policy,
    note,
  });
  // Orphans alone do not show a plain dump that their job is gone. The record's list of kinds does.
  const { job } = await opened(await saved(new JobNotes(verdict), one.now));
  expect([job.state, job.pods.length]).toEqual([summaryOf(verdict).state, verdict.subject.pods.length]);
  if (verdict.subject.job) expect(essence(detailOf(again, []))).toEqual(essence(detailOf(verdict, [])));
});

test('pods that go with the end of the job stay in its record, as they were before their deletion', async () => {
  const one = scene('pytorchjob-healthy-running');
  const notes = new JobNotes(one.verdict());
  see(notes, one.end('worker-0', 1, { ago: 0 }));
  see(notes, one.later(1).terminating('master', 0));
  see(notes, one.later(2).drop('Pod').says('Failed'));
  const first = await saved(notes, one.now);
  // A server that starts later knows only the job.
  const later = new JobNotes(one.later(3600).verdict());
  later.end(one.now);
  const { job } = await opened(await saved(later, one.now, first));
  expect(job).toMatchObject({ state: 'Failed', asOf: first.trainwatch.asOf, findings: [] });
  expect(job.pods.filter(({ phase }) => phase === 'Failed').map(({ name }) => name)).toEqual([job.diagnosis.pod]);
  expect(job.pods.filter(({ deletionAt }) => deletionAt)).toEqual([]);
});

test('the log of a pod whose name was taken stays apart from the new pod', async () => {
  const one = scene('pytorchjob-healthy-running').end('worker-0', 137);
  const notes = new JobNotes(one.verdict());
  const pod = notes.subject.pods.find(({ phase }) => phase === 'Failed');
  notes.logs = [recorded(logsOf(pod)[0], 'the first try\n', one.now)];
  see(notes, scene('pytorchjob-healthy-running').patch('Pod', 'worker-0', { metadata: { uid: 'second' } }));
  const { job } = await opened(await saved(notes, one.now));
  expect(job.logs).toMatchObject([{ pod: `${pod.name}~${pod.uid.slice(0, 8)}`, lastLines: ['the first try'] }]);
});

test('reads that overlap are joined, and a line that the diagnosis quotes stays', () => {
  const [pod] = scene('pytorchjob-healthy-running').verdict().subject.pods;
  const [target] = logsOf(pod);
  const line = (second) => `${new Date(second * 1000).toISOString()} step ${second}\n`;
  const lines = (from, to) => Array.from({ length: to - from + 1 }, (_, index) => line(from + index)).join('');
  const sampled = new SampledLogs();
  sampled.add(target, lines(1, 600), 0);
  sampled.add(target, lines(599, 1200), 0);
  const logs = sampled.take([pod]);
  expect([logs[0].text, sampled.take([pod])]).toEqual([lines(201, 1200), []]);
  const evidence = [5, 300].map((second) => ({
    pod: pod.name,
    container: target.container,
    at: line(second).split(' ')[0],
    line: `step ${second}`,
  }));
  expect(withQuotedLines(logs, { evidence })[0].text).toBe(line(5) + lines(201, 1200));
});

test.each([['pods/log'], ['pods']])('without %s, no line of a log is left in a record', async (resource) => {
  const record = recordOf('any', 0);
  const line = JSON.stringify(record.evidence.diagnosis.evidence[0].line.slice(-30)).slice(1, -1);
  expect(await asJson(record)).toContain(line);
  const seen = await opened(record, [resource]);
  expect((await asJson(seen.record)) + JSON.stringify(seen.job)).not.toContain(line);
});

test.each([
  ['events', 'pytorchjob-quota-refuses-worker-r2534', /exceeded quota/],
  ['pods', 'pytorchjob-half-scheduled-gang-r2796', /Insufficient|-master-0|gpu-node/],
  ['workloads.kueue.x-k8s.io', 'job-kueue-waiting-for-quota', /unused quota|job-bert-ddp-/],
])('without %s, none of their text is in a record, and the job keeps its labels', async (resource, name, hiddenText) => {
  const one = scene(name).with(({ job }) => (job.metadata.labels = { ...job.metadata.labels, owner: 'ana' }));
  const record = await saved(new JobNotes(one.verdict()), one.now);
  expect(await asJson(record)).toMatch(hiddenText);
  const seen = await opened(record, [resource]);
  expect((await asJson(seen.record)) + JSON.stringify(seen.job)).not.toMatch(hiddenText);
  expect([seen.job, seen.record.trainwatch.job]).toMatchObject(Array(2).fill({ owner: 'ana', labels: { owner: 'ana' } }));
});

test('without pods/log, a finding from a log keeps only its title', async () => {
  const record = recordOf('any', 0);
  const findings = ['training-stalled', 'from-a-newer-release'].map((code) => ({
    ...record.evidence.findings[0],
    code,
    message: 'At step 7.',
  }));
  const { job } = await opened({ ...record, evidence: { ...record.evidence, findings } }, ['pods/log']);
  expect(job.findingHistory.map(({ message }) => message)).toEqual([
    'Training stalled. The evidence is hidden from you.',
    'from-a-newer-release. The evidence is hidden from you.',
  ]);
});

test('a sweep that only the pods name stays in the record', async () => {
  const labels = { [DEFAULT_NAMING.sweep[0]]: 'lr-scan' };
  const one = scene('pytorchjob-healthy-running').patch('Pod', '', { metadata: { labels } });
  const { job, record } = await opened(await saved(new JobNotes(one.verdict()), one.now));
  expect([job.sweep, record.trainwatch.job.sweep]).toEqual(['lr-scan', 'lr-scan']);
});

test("a secret in a child of an older release's record is not written again", async () => {
  const one = scene('pytorchjob-healthy-running').says('Failed');
  const first = await saved(new JobNotes(one.verdict()), one.now);
  const child = { apiVersion: 'ray.io/v1', kind: 'RayCluster', metadata: { name: 'gone', uid: 'gone' } };
  const older = { ...first, items: [...first.items, { ...child, spec: { rayStartParams: { password: 'hunter2' } } }] };
  expect((await saved(new JobNotes(one.verdict()), one.now, older)).items).toContainEqual({ ...child, spec: {} });
});
