import { expect, test } from 'vitest';
import { job, json, read, withMetadata, yaml } from './dumps.fixture';

const manifest = { apiVersion: job.apiVersion, kind: job.kind, metadata: { generateName: 'train-' }, spec: job.spec };
const namesIn = ({ objects }) => objects.map(({ metadata }) => metadata.name);

test.each([
  ['YAML', yaml(manifest)],
  ['YAML with no last line break', yaml(manifest).trimEnd()],
  [
    'YAML with its metadata last',
    yaml({ kind: job.kind, spec: job.spec, apiVersion: job.apiVersion }) + yaml({ metadata: manifest.metadata }),
  ],
  ['JSON', json(manifest)],
])('a manifest with generateName is whole, as %s', async (_, text) => {
  const dump = await read(text);
  expect(namesIn(dump)).toEqual([expect.stringMatching(/^train-\w{5}$/)]);
  expect(dump.warnings.join()).toContain(`has generateName and no name, so it is called ${namesIn(dump)[0]} here`);
});

test('two manifests with one generateName stay two jobs', async () => {
  const other = { ...manifest, spec: { ...job.spec, ttlSecondsAfterFinished: 5 } };
  expect(new Set(namesIn(await read(`${yaml(manifest)}---\n${yaml(other)}`))).size).toBe(2);
});

test("kubectl's output that stops between generateName and name is still cut off", async () => {
  const whole = yaml(withMetadata(job, { generateName: 'train-' }));
  await expect(read(whole.slice(0, whole.indexOf('  name: ')))).rejects.toThrow(/cut off/);
});
