import { readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { readDump } from '@/lib/sources/dumps/read';
import { judged } from './run.fixture';

const FOLDER = new URL('./runs/', import.meta.url);
const NAMES = readdirSync(FOLDER).filter((name) => !name.startsWith('.'));
const FROM_LOGS = ['training-stalled', 'loss-not-finite'];

async function load(name) {
  const { now, expect: label } = JSON.parse(readFileSync(new URL(`${name}/run.json`, FOLDER), 'utf8'));
  const dump = await readDump([fileURLToPath(new URL(`${name}/dump`, FOLDER))]);
  const logs = {};
  for (const { kind, metadata } of dump.objects)
    if (kind === 'Pod') logs[metadata.name] = String(await dump.logs.read(metadata.namespace, metadata.name, '', true));
  return { label, objects: dump.objects, logs, now: Date.parse(now), warnings: dump.warnings };
}

const mapValues = (object, change) => Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]));

describe.each(NAMES)('%s', (name) => {
  test('gets its labelled diagnosis', async () => {
    const { label, objects, logs, now, warnings } = await load(name);
    const { findings, diagnosis, progress, firstFailure } = await judged(objects, logs, now);
    const codes = findings.map(({ code }) => code);
    expect(warnings).toEqual([]);
    expect(codes.filter((code) => FROM_LOGS.includes(code))).toEqual(label.findings ?? []);
    if (label.findings?.length === 0) expect({ codes, diagnosis }).toEqual({ codes: [] });
    if ('cause' in label) expect([label.cause].flat()).toContain(diagnosis.cause);
    if ('pod' in label) expect(diagnosis.pod ?? null).toBe(label.pod);
    if (label.pod && firstFailure) expect(firstFailure.pod).toBe(label.pod);
    if ('step' in label) expect(progress.step).toBe(label.step);
    expect(`${diagnosis?.message ?? ''} ${diagnosis?.nextStep ?? ''}`).not.toMatch(/undefined|\[object/);
    for (const { pod, at } of diagnosis?.evidence ?? []) expect(logs[pod]).toContain(at);
  });

  test('names the same cause and pod from logs without timestamps, and raises no stall', async () => {
    const { label, objects, logs, now } = await load(name);
    const bare = mapValues(logs, (log) => log.replace(/^\S+Z /gm, ''));
    const { findings, diagnosis } = await judged(objects, bare, now);
    expect(findings.map(({ code }) => code)).not.toContain('training-stalled');
    if (label.findings) return;
    expect([label.cause].flat()).toContain(diagnosis.cause);
    expect(diagnosis.pod ?? null).toBe(label.pod);
  });

  test('is judged the same in any order of its objects', async () => {
    const { objects, logs, now } = await load(name);
    const { diagnosis, progress, firstFailure } = await judged(objects, logs, now);
    for (const shuffled of fc.sample(fc.shuffledSubarray(objects, { minLength: objects.length }), { seed: 11, numRuns: 3 }))
      expect(await judged(shuffled, logs, now)).toMatchObject({ diagnosis, progress, firstFailure });
  });

  test('shows nothing from its logs to someone who may not read them', async () => {
    const { objects, logs, now } = await load(name);
    const options = { hidden: ['pods/log'] };
    expect(await judged(objects, logs, now, options)).toEqual(await judged(objects, {}, now, options));
  });
});
