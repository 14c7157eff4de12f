import { readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { codesWhere } from '@/lib/api/findings';
import { readDump } from '@/lib/sources/dumps/read';
import { judged } from './run.fixture';

const FOLDER = new URL('./runs/', import.meta.url);
const NAMES = readdirSync(FOLDER).filter((name) => !name.startsWith('.'));
const FROM_LOGS = codesWhere(({ restsOn }) => restsOn === 'logs');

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
    const { findings, diagnosis, progress, firstFailure, note } = await judged(objects, logs, now);
    const codes = findings.map(({ code }) => code);
    const isLabelled = (code) => FROM_LOGS.includes(code) || label.findings?.includes(code);
    expect(warnings).toEqual([]);
    expect(codes.filter((code) => isLabelled(code) && !label.mayAlso?.includes(code))).toEqual(label.findings ?? []);
    if (label.findings?.length === 0) expect({ codes, diagnosis }).toEqual({ codes: [] });
    if ('cause' in label) expect([label.cause].flat()).toContain(diagnosis.cause);
    if ('pod' in label) expect(diagnosis.pod ?? null).toBe(label.pod);
    if (label.pod && firstFailure) expect(firstFailure.pod).toBe(label.pod);
    if ('step' in label) expect(progress.step).toBe(label.step);
    if ('staleStep' in label && progress.step === label.staleStep) expect(progress.isLowerBound).toBe(true);
    if (progress?.isLowerBound) expect(progress.secondsLeft).toBeUndefined();
    if ('cannotTell' in label) expect(Boolean(progress?.cannotTell)).toBe(label.cannotTell);
    const words = findings.map(({ message, evidence, nextStep }) => [message, evidence, nextStep]);
    const said = JSON.stringify([words, diagnosis, note, progress?.cannotTell]).toLowerCase();
    for (const text of label.says ?? []) expect(said).toContain(text);
    for (const text of label.neverSays ?? []) expect(said).not.toContain(text);
    expect(`${diagnosis?.message ?? ''} ${diagnosis?.nextStep ?? ''}`).not.toMatch(/undefined|\[object/);
    for (const { pod, at } of diagnosis?.evidence ?? []) expect(logs[pod]).toContain(at);
  });

  test('names the same cause and pod from logs without timestamps, and raises no stall', async () => {
    const { label, objects, logs, now } = await load(name);
    const bare = mapValues(logs, (log) => log.replace(/^\S+Z /gm, ''));
    const { findings, diagnosis } = await judged(objects, bare, now);
    expect(findings.map(({ code }) => code)).not.toContain('training-stalled');
    if (label.findings ?? label.mayAlso) return;
    expect([label.cause].flat()).toContain(diagnosis.cause);
    if ('pod' in label) expect(diagnosis.pod ?? null).toBe(label.pod);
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
