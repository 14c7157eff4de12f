import { symlinkSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { folderOf, job, json, listOf, pods, read, withMetadata, yaml } from './dumps.fixture';
import { readDump } from './read';

const [pod, otherPod] = pods;

describe('the same object twice', () => {
  const unversioned = withMetadata(pod, { resourceVersion: undefined });
  test.each([
    ['a higher resource version', withMetadata(pod, { resourceVersion: '999' }), withMetadata(pod, { resourceVersion: '1000' })],
    ['a later namesake', pod, withMetadata(pod, { uid: 'new', resourceVersion: '1', creationTimestamp: '2019-01-01T00:00:00Z' })],
    ['another version of the API', job, { ...withMetadata(job, { resourceVersion: '9999999' }), apiVersion: 'kubeflow.org/v1' }],
    [
      'later timestamps, with no resource version',
      unversioned,
      { ...unversioned, status: { phase: 'Failed', startTime: '2019-01-01T00:00:00Z' } },
    ],
  ])('%s wins in either order', async (_, older, newer) => {
    expect((await read(json(older), json(newer))).objects).toEqual([newer]);
    expect((await read(json(newer), json(older))).objects).toEqual([newer]);
  });

  test('a tie comes out the same in either order', async () => {
    const [a, b] = [json(pod), json({ ...pod, status: { ...pod.status, phase: 'Unknown' } })];
    expect((await read(a, b)).objects).toEqual((await read(b, a)).objects);
  });

  test('namesakes of other groups and namespaces are not the same object', async () => {
    const batch = { ...job, apiVersion: 'batch/v1', kind: 'Job' };
    const objects = [batch, { ...batch, apiVersion: 'batch.volcano.sh/v1alpha1' }, withMetadata(batch, { namespace: 'other' })];
    expect((await read(json(objects))).objects).toEqual(objects);
  });
});

describe('a saved watch', () => {
  const changed = withMetadata(pod, { resourceVersion: '99999999' });

  test.each([json, (value) => `${yaml(value)}---\n`])('with events, ends as the cluster did', async (write) => {
    const events = [
      { type: 'ADDED', object: pod },
      { type: 'ADDED', object: otherPod },
      { type: 'BOOKMARK', object: { apiVersion: 'v1', kind: 'Pod', metadata: { resourceVersion: '5' } } },
      { type: 'MODIFIED', object: changed },
      { type: 'DELETED', object: otherPod },
    ];
    expect(await read(events.map(write).join(''), json(otherPod))).toMatchObject({ objects: [changed], warnings: [] });
  });

  test('says when it broke', async () => {
    const dump = await read(
      json({ type: 'ADDED', object: pod }) + json({ type: 'ERROR', object: { kind: 'Status', message: 'too old' } }),
    );
    expect(dump.warnings).toEqual([expect.stringMatching(/watch broke.*too old/)]);
  });

  test('without events, says that deletions do not show', async () => {
    const dump = await read(json(pod) + json(changed));
    expect(dump).toMatchObject({ objects: [changed], warnings: [expect.stringContaining('deleted meanwhile')] });
  });
});

describe('a folder', () => {
  test('is read in depth, once, and names what it left out', async () => {
    const folder = folderOf({
      'jobs.YAML': yaml(job),
      'smoke-kf/pods.txt': Buffer.from(`\uFEFF${json(listOf(pods))}`, 'utf16le'),
      'smoke-kf/notes.txt': 'epoch 1',
      'events.json': '',
      'case.json': '{"title": "a"}',
      '._jobs.yaml': '\0\x05',
    });
    symlinkSync(folder, join(folder, 'loop'));
    const dump = await readDump([folder, join(folder, 'jobs.YAML')]);
    expect(dump.objects).toEqual([job, ...pods]);
    expect(dump.warnings).toEqual([expect.stringMatching(/notes\.txt, .*case\.json, .*events\.json\.$/)]);
  });

  test('with a dump that is cut off is refused', async () => {
    const folder = folderOf({ 'jobs.json': json(job), 'pods.json': json(listOf(pods)).slice(0, 900) });
    await expect(readDump([folder])).rejects.toThrow(/pods\.json, line \d+: the file is cut off/);
  });

  test('with no dump is refused', async () => {
    await expect(readDump([folderOf({ 'a.png': 'x' })])).rejects.toThrow(/no JSON or YAML file/);
  });
});

describe('time', () => {
  test('files are taken at the newest modification time, and say when they are far apart', async () => {
    const folder = folderOf({ 'jobs.json': json(job), 'pods.json': json(pods) });
    utimesSync(join(folder, 'jobs.json'), 1_700_003_600, 1_700_003_600);
    const warnings = [expect.stringContaining('60 minutes apart')];
    expect(await readDump([folder])).toMatchObject({ takenAt: 1_700_003_600_000, timeSource: 'file', warnings });
  });

  test('standard input is taken now', async () => {
    const stdin = vi.spyOn(process, 'stdin', 'get').mockReturnValue(Readable.from([Buffer.from(yaml(job))]));
    onTestFinished(() => stdin.mockRestore());
    const before = Date.now();
    const dump = await readDump(['-', '-']);
    expect(dump).toMatchObject({ objects: [job], timeSource: 'stdin' });
    expect(dump.takenAt).toBeGreaterThanOrEqual(before);
  });

  test('the newest timestamp is one that had passed when the dump was saved', async () => {
    const at = (minute) => `2020-01-01T00:${minute}:00Z`;
    const metadata = { name: 'a', creationTimestamp: at(10), deletionTimestamp: at(40), deletionGracePeriodSeconds: 1200 };
    const status = { startTime: at(15), requeueState: { requeueAt: at(50) } };
    const dump = await read(json({ ...pod, metadata: { ...metadata, annotations: { dueAt: at(55) } }, status }));
    expect(dump.newestTimestamp(Date.parse(at(59)))).toBe(Date.parse(at(20)));
    expect(dump.newestTimestamp(Date.parse(at(19)))).toBe(Date.parse(at(15)));
    expect(dump.newestTimestamp(0)).toBeUndefined();
  });
});
