import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { items, job, json, listOf, pods, read, yaml } from './dumps.fixture';

const JSON_LIST = json(listOf(items));
const YAML_LIST = yaml(listOf(items));
const FENCE = '```';
const utf16be = (text) => Buffer.from(text, 'utf16le').swap16();
const bare = ({ apiVersion, kind, ...rest }) => rest;

const WRAPPINGS = {
  'as it is': (text) => text,
  'with a BOM': (text) => `\uFEFF${text}`,
  'with CRLF': (text) => text.replaceAll('\n', '\r\n'),
  'with CR': (text) => text.replaceAll('\n', '\r'),
  'with no last line break': (text) => text.trimEnd(),
  'from PowerShell': (text) => Buffer.from(`\uFEFF${text.replaceAll('\n', '\r\n')}`, 'utf16le'),
  'in UTF-16 BE': (text) => utf16be(`\uFEFF${text}`),
  gzipped: (text) => gzipSync(text),
  'between prompts': (text) => `ana@login-1:~$ kubectl get tfjobs,pods -o x\n${text}ana@login-1:~$ \n`,
  'between bracketed prompts': (text) => `[ana@login-1 ~]$ kubectl get tfjobs,pods -o x\n${text}[ana@login-1 ~]$ `,
  'between PowerShell prompts': (text) => `PS C:\\Users\\ana> kubectl get tfjobs,pods -o x\n${text}PS C:\\Users\\ana>\n`,
  'under a root prompt': (text) => `# kubectl get tfjobs,pods -o x\n${text}`,
  'under warnings': (text) =>
    `Warning: v1alpha2 is deprecated: use v1\nW0611 22:37:30.1 4 loader.go:222] Config not found\n${text}`,
  'above a warning': (text) => `${text}Warning: v1alpha2 is deprecated\n`,
  'in a fence': (text) => `${FENCE}text\n${text}${FENCE}\n`,
  'in a fence with a prompt': (text) => `~~~console\n$ kubectl get tfjobs,pods -o x\n${text}~~~`,
  indented: (text) => text.replace(/^(?=.)/gm, '    '),
  'indented with no-break spaces': (text) => text.replace(/^ +/gm, (indent) => '\u00A0'.repeat(indent.length)),
  'with no-break spaces after keys': (text) => text.replace(/^([ -]*[\w"]+:) /gm, '$1\u00A0'),
  coloured: (text) => text.replace(/apiVersion/g, '\x1b[34;1m$&\x1b[0m'),
};

describe.each([
  ['JSON', JSON_LIST],
  ['YAML', YAML_LIST],
])('a List in %s', (_, text) => {
  test.each(Object.entries(WRAPPINGS))('is read %s', async (_, wrap) => {
    const dump = await read(wrap(text));
    expect(dump.objects).toEqual(items);
    expect(dump.warnings).toEqual([]);
  });

  test('is read out of a ticket, and the prose is reported as left out', async () => {
    const dump = await read(`Here it is [see below]:\n\nnote: from prod\n\n${FENCE}\n${text}${FENCE}\n- thanks\n`);
    expect(dump.objects).toEqual(items);
    expect(dump.warnings).toEqual([expect.stringContaining('line 1: left out 3 lines that are not data')]);
  });

  test("passes on kubectl's error about a part that it could not get", async () => {
    const dump = await read(`${text}Error from server (Forbidden): events is forbidden\n`);
    expect(dump.objects).toEqual(items);
    expect(dump.warnings).toEqual([expect.stringContaining('events is forbidden')]);
  });
});

test.each(
  Object.entries({
    'JSON values one after another': items.map(json).join(''),
    'JSON values with nothing between': items.map((item) => JSON.stringify(item)).join(''),
    'a JSON array': json(items),
    'an array of Lists': json([listOf(items.slice(0, 1)), listOf(items.slice(1))]),
    'JSON with a prompt on its last line': `${JSON.stringify(listOf(items))}ana@login-1:~$ `,
    'YAML documents': items.map((item) => `---\n${yaml(item)}`).join(''),
    'YAML documents with end markers and an empty one': `%YAML 1.2\n---\n---\n${items.map((item) => `${yaml(item)}...\n`).join('---\n')}`,
    'YAML appended with >>': yaml(listOf(items.slice(0, 1))) + yaml(listOf(items.slice(1))),
    'single YAML objects appended with >>': items.map((item) => yaml(item)).join(''),
    'a YAML sequence': yaml(items),
    'YAML with kind first and indented sequences': yaml(
      { kind: 'List', apiVersion: 'v1', items },
      { sortKeys: false, noArrayIndent: false },
    ),
    KYAML: `---\n${JSON_LIST.replace(/^( *)"([a-z]\w*)":/gm, '$1$2:').replace(/(["\]}])\n(?= *[\]}])/g, '$1,\n')}`,
    'a session of two commands': `$ kubectl get tfjobs -o yaml\n${yaml(items[0])}$ kubectl get pods -o json\n${json(listOf(items.slice(1)))}$ `,
    'joined files, each with a BOM': items.map((item) => `\uFEFF${json(item)}`).join(''),
    'unquoted timestamps': YAML_LIST.replace(/"(\d{4}-[^"]*Z)"/g, '$1'),
    "Python's timestamps": YAML_LIST.replace(/"(\d{4}-\d\d-\d\d)T([\d:]+)Z"/g, '$1 $2+00:00'),
    'unquoted labels, versions and condition statuses': YAML_LIST.replace(
      /(index|resourceVersion|status): "(\d+|True|False)"/g,
      '$1: $2',
    ),
  }),
)('reads %s', async (_, text) => {
  const dump = await read(text);
  expect(dump.objects).toEqual(items);
  expect(dump.warnings).toEqual([]);
});

test.each([json, yaml])('the items of a typed list take its kind, and an empty one still names a kind', async (write) => {
  const dump = await read(
    write({ kind: 'PodList', apiVersion: 'v1', metadata: { resourceVersion: '9' }, items: pods.map(bare) }),
    write({ kind: 'JobList', apiVersion: 'batch/v1', metadata: {}, items: [] }),
    write({ kind: 'EventList', apiVersion: 'v1', metadata: {}, items: null }),
  );
  expect(dump.objects).toEqual(pods);
  expect(dump.listedKinds).toEqual([
    { apiVersion: 'v1', kind: 'Pod' },
    { apiVersion: 'batch/v1', kind: 'Job' },
    { apiVersion: 'v1', kind: 'Event' },
  ]);
});

test('an empty List is a dump of nothing', async () => {
  expect(await read(yaml(listOf([])))).toMatchObject({ objects: [], listedKinds: [], warnings: [] });
});

test('text inside a value is never taken for a prompt, a fence or a bracket', async () => {
  const note = `$ ls\n${FENCE}\n---\nName: x\nNamespace: y\n"}]\\`;
  const object = { ...job, metadata: { ...job.metadata, annotations: { note, day: '2024-01-02' } } };
  expect((await read(yaml(object))).objects).toEqual([object]);
  expect((await read(json(object))).objects).toEqual([object]);
});

test('a YAML time in another zone becomes UTC, and anchors and merge keys are followed', async () => {
  const text =
    'apiVersion: v1\nkind: Event\nmetadata: &m {name: a, uid: b}\ninvolvedObject: {<<: *m}\nlastTimestamp: 2018-06-11 17:01:43 -5\n';
  expect((await read(text)).objects[0]).toMatchObject({ involvedObject: { name: 'a' }, lastTimestamp: '2018-06-11T22:01:43Z' });
});

test('a file in a Windows code page is read, and loses only its letters beyond ASCII', async () => {
  const object = { ...job, note: 'café' };
  expect((await read(Buffer.from(json(object), 'latin1'))).objects).toEqual([{ ...job, note: 'caf\uFFFD' }]);
});

test('an Event of events.k8s.io is the core Event, and counts once', async () => {
  const metadata = { name: 'a.1', namespace: 'b', uid: 'c' };
  const event = {
    apiVersion: 'events.k8s.io/v1',
    kind: 'Event',
    metadata,
    regarding: { name: 'a' },
    note: 'Killed',
    deprecatedCount: 2,
  };
  const core = { apiVersion: 'v1', kind: 'Event', metadata, involvedObject: { name: 'a' }, message: 'Killed', count: 2 };
  expect((await read(json(event))).objects).toEqual([core]);
  expect((await read(json(event), json(core))).objects).toEqual([core]);
});

test('one malformed item hides no other, and is reported', async () => {
  const dump = await read(json(listOf([null, { kind: 'TFJob' }, ...items])));
  expect(dump.objects).toEqual(items);
  expect(dump.warnings).toEqual([expect.stringContaining('left out 2 items')]);
});

test('manifests that never saw a cluster are pointed out', async () => {
  const dump = await read(yaml({ apiVersion: job.apiVersion, kind: job.kind, metadata: { name: 'a' }, spec: job.spec }));
  expect(dump.warnings).toEqual([expect.stringContaining('look like manifests')]);
});
