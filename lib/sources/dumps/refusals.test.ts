import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { folderOf, items, job, json, listOf, pods, read, yaml } from './dumps.fixture';
import { contentsOf } from './objects';
import { readDump } from './read';
import { MAX_BYTES } from './refusal';
import { decode } from './text';

const JSON_LIST = json(listOf(items));
const YAML_LIST = yaml(listOf(items));
const head = (text, lines) => `${text.split('\n').slice(0, lines).join('\n')}\n`;
const tail = (text, skipped) => text.split('\n').slice(skipped).join('\n');
const levels = Array.from({ length: 12 }, (_, n) => `l${n + 1}: &l${n + 1} [${Array(9).fill(`*l${n}`)}]\n`);
const page = (objects, metadata) =>
  json({ apiVersion: 'v1', kind: 'PodList', metadata: { resourceVersion: '7', ...metadata }, items: objects });

test.each([
  ['an empty file', '', /dump is empty/],
  ['blank lines', '\uFEFF \r\n\r\n', /dump is empty/],
  ['a prompt alone', '$ kubectl get pods -o yaml\n', /contains no data/],
  ['no resources', 'No resources found in default namespace.\n', /kubectl found no resources/],
  ["kubectl's error", 'error: the server doesn\'t have a resource type "tfjobs"\n', /error from kubectl.*"tfjobs"/],
  ['a table', '$ kubectl get pods\nNAME   READY   STATUS\na-0    1/1     Running\n', /line 2: .*table output/],
  ['a table of all namespaces', 'NAMESPACE   NAME   STATE\nb   a   Running\n', /line 1: .*table output/],
  ['describe', 'Name:         a\nNamespace:    b\nContainers:\n  tensorflow:\n    Image: c\n', /line 1: .*kubectl describe/],
  ['a long table, before its end', `NAME   READY\n${'a-0    1/1\n'.repeat(100_001)}${JSON_LIST}`, /line 1: .*table output/],
  ['names', 'pod/a-0\npod/a-1\n', /line 1: this is not JSON or YAML from kubectl: pod\/a-0/],
  ['a login page', '<!doctype html>\n<html>Sign in</html>\n', /not JSON or YAML/],
  ['other JSON', '{"name": "a", "version": "1"}', /not a Kubernetes object/],
  ['items with no kind', json([{ metadata: { name: 'a' } }]), /items are not Kubernetes objects/],
  [
    'a Status',
    json({ kind: 'Status', apiVersion: 'v1', metadata: {}, message: 'pods is forbidden' }),
    /server's error.*pods is forbidden/,
  ],
  ['a Table', json({ kind: 'Table', apiVersion: 'meta.k8s.io/v1', rows: [] }), /a table from the API server/],
  ['metadata alone', json({ kind: 'PartialObjectMetadataList', apiVersion: 'meta.k8s.io/v1', items: [] }), /only their metadata/],
  ['a first page', page(pods, { continue: 'abc' }), /one page of a longer PodList/],
  [
    'a gap between pages',
    page([pods[0]], { continue: 'a', remainingItemCount: 2 }) + page([pods[2]], {}),
    /next page is missing/,
  ],
  ['JSON that is cut off', head(JSON_LIST, 40), /line 40: the file is cut off/],
  ['JSON that is cut off above a prompt', `${head(JSON_LIST, 40)}^C\n$ `, /line 41: the JSON is cut off or damaged at: \^C/],
  ['JSON with a wrapped line', JSON_LIST.replace('smoke-kf', 'smoke\n-kf'), /line 9: the JSON is cut off or damaged/],
  ['JSON without its start', tail(JSON_LIST, 3), /its start is cut off/],
  ['a YAML List that is cut off between lines', head(YAML_LIST, 40), /line 40: the YAML is cut off/],
  ['a YAML List that is cut off above a prompt', `${head(YAML_LIST, 40)}$ \n`, /line 40: the YAML is cut off/],
  ['a YAML pod that is cut off', yaml(pods[0]).replace(/^ {2}phase:[^]*/m, ''), /stops before its phase/],
  [
    'a YAML job that is cut off in a time',
    yaml(job).replace(/(startTime: )"([\d-]+T\d\d)[^]*/, '$1$2'),
    /"startTime" stops before/,
  ],
  [
    'a YAML job that is cut off in its spec',
    yaml(job).replace(/(image: example)[^]*/, '$1'),
    /no status, and the last line no line break/,
  ],
  [
    'YAML documents that are cut off in a word',
    `${yaml(job)}---\n${yaml(job).replace(/(type: Runn)[^]*/, '$1')}`,
    /"type" stops before/,
  ],
  ['YAML without its start', tail(YAML_LIST, 12), /line \d+: /],
  ['YAML with a part left out', `${head(yaml(job), 20)}...\n${tail(yaml(job), 40)}`, /line 21: the YAML is interrupted/],
  [
    'YAML with a pager in it',
    `${head(yaml(job), 20)}--More--\n${tail(yaml(job), 20)}`,
    /line 21: the YAML is interrupted.*--More--/,
  ],
  ['YAML with a bad indent', YAML_LIST.replace('\n    name: ', '\n     name: '), /line \d+: the YAML is cut off or damaged/],
  ['deep JSON', '['.repeat(1e6), /nesting is deeper than the limit of 100/],
  ['deep JSON objects', `${'{"a":'.repeat(1e5)}1${'}'.repeat(1e5)}`, /nesting is deeper/],
  ['deep YAML', `items: ${'['.repeat(1e5)}${']'.repeat(1e5)}\n`, /nesting is deeper/],
  ['an alias of itself', 'kind: List\nitems: &a [*a]\n', /nesting is deeper/],
  ['an alias bomb', `l0: &l0 [lol]\n${levels.join('')}`, /aliases expand past the limit/],
  [
    'a bomb of one long string',
    `kind: &a ${'a'.repeat(1e5)}\nitems: [${Array(1e4).fill('*a')}]\n`,
    /aliases expand past the limit/,
  ],
  ['binary', Buffer.from([0x89, 0x50, 0x4e, 0x47, 0, 0, 0, 13]), /not text/],
  ['UTF-16 appended to UTF-8', Buffer.concat([Buffer.from(JSON_LIST), Buffer.from(JSON_LIST, 'utf16le')]), /mixes encodings/],
  ['UTF-16 LE with no BOM', Buffer.from(JSON_LIST, 'utf16le'), /byte order mark.*Save it as UTF-8/],
  ['UTF-16 BE with no BOM', Buffer.from(YAML_LIST, 'utf16le').swap16(), /byte order mark.*Save it as UTF-8/],
  ['a zip', 'PK\x03\x04\0\0', /an archive/],
  ['gzip that is cut off', gzipSync(JSON_LIST).subarray(0, 200), /gzip file that is cut off/],
])('refuses %s, with the cause and the command for a good dump', async (_, content, cause) => {
  const { message } = await read(content).then(
    () => ({ message: 'accepted' }),
    (error) => error,
  );
  expect(message).toMatch(cause);
  expect(message).toMatch(/kubectl get .* -o json/);
});

test('all the pages of a list are accepted, in any order', async () => {
  const pages = [page(pods.slice(2), {}), page([pods[0]], { continue: 'a', remainingItemCount: pods.length - 1 })];
  pages.push(page([pods[1]], { continue: 'b', remainingItemCount: pods.length - 2 }));
  expect((await read(...pages)).objects).toHaveLength(pods.length);
});

test('files past the size limit together are refused unread', async () => {
  const folder = folderOf({ 'a.json': '', 'b.json': '' });
  for (const name of ['a.json', 'b.json']) truncateSync(join(folder, name), MAX_BYTES / 2 + 1);
  await expect(readDump([folder])).rejects.toThrow(/b\.json makes the dump larger than the limit of 512 MB/);
});

test('a missing file is named', async () => {
  await expect(readDump([join(folderOf({}), 'gone.json')])).rejects.toThrow(/gone\.json: there is no such file/);
});

function attempt(text) {
  try {
    return contentsOf(decode('dump', Buffer.from(text)));
  } catch (error) {
    expect(error.code).toMatch(/dump/);
    return undefined;
  }
}

test.each([
  ['JSON', json],
  ['YAML', yaml],
])("kubectl's List in %s, cut anywhere, is refused or has every object whole", (_, write) => {
  const some = [job, pods[0]];
  const text = write(listOf(some));
  for (let length = 0; length < text.length; length++) {
    const contents = attempt(text.slice(0, length));
    if (contents) expect(contents.sightings.map(({ object }) => object)).toEqual(some);
  }
});

test('a single YAML object that is cut inside a line is refused or doubted', () => {
  const text = yaml(job);
  for (let length = 1; length < text.length; length++) {
    const contents = text[length - 1] === '\n' ? undefined : attempt(text.slice(0, length));
    if (contents) expect(contents.warnings, `at ${length}`).toContainEqual(expect.stringContaining('may be cut off'));
  }
});

test('any damage gives objects or a refusal, never a crash', () => {
  const damage = fc.tuple(
    fc.constantFrom(JSON_LIST, YAML_LIST),
    fc.nat(YAML_LIST.length),
    fc.nat(300),
    fc.string({ unit: fc.constantFrom(...'\n -:{}[]"&*#a,') }),
  );
  fc.assert(
    fc.property(damage, ([text, at, removed, added]) => {
      for (const { object } of attempt(text.slice(0, at) + added + text.slice(at + removed))?.sightings ?? []) {
        expect([object.apiVersion, object.kind, object.metadata.name]).toEqual(Array(3).fill(expect.any(String)));
      }
    }),
    { seed: 1, numRuns: 500 },
  );
});
