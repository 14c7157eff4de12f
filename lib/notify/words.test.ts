import { readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { judged } from '@/lib/judge/diagnosis/run.fixture';
import { PROGRAMS } from '@/lib/judge/programs';
import { CASE_NAMES, scene } from '@/lib/judge/scene.fixture';
import { readDump } from '@/lib/sources/dumps/read';
import { bodyOf, PLAIN, slackTextOf, slackTextOfMany } from './text';
import { wordsFor } from './wording';

const RUNS = new URL('../judge/diagnosis/runs/', import.meta.url);
const WORDS_IN_A_QUOTE = 4;

function messagesIn(value) {
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, part]) => (/^(message|note)$/.test(key) ? String(part) : messagesIn(part)));
}

function phrasesIn(text) {
  const words = text.match(/\w+/g) ?? [];
  return words.slice(WORDS_IN_A_QUOTE - 1).map((_, index) => words.slice(index, index + WORDS_IN_A_QUOTE).join(' '));
}

async function everyJob() {
  const cases = CASE_NAMES.map((name) => scene(name)).map(({ items, now }) => ({ objects: items, logs: {}, now }));
  for (const name of readdirSync(RUNS).filter((one) => !one.startsWith('.'))) {
    const { objects, logs: files } = await readDump([fileURLToPath(new URL(`${name}/dump`, RUNS))]);
    const logs = {};
    for (const { metadata } of objects.filter(({ kind }) => kind === 'Pod'))
      logs[metadata.name] = String(await files.read(metadata.namespace, metadata.name, '', true));
    cases.push({ objects, logs, now: Date.parse(JSON.parse(readFileSync(new URL(`${name}/run.json`, RUNS), 'utf8')).now) });
  }
  return cases;
}

test('no case and no run has its logs, Events or status messages quoted, unless that is asked for', async () => {
  const quoted = { byDefault: [], onRequest: [] };
  // A table's advice may use the words of the error that it is for.
  const own = new Set(PROGRAMS.flatMap(({ advice = [] }) => advice.flatMap(({ nextStep }) => phrasesIn(nextStep))));
  for (const { objects, logs, now } of await everyJob()) {
    const { findings, diagnosis } = await judged(objects, logs, now);
    const foreign = new Set([...messagesIn(objects), ...Object.values(logs)].flatMap(phrasesIn).filter((one) => !own.has(one)));
    const quotesIn = (words) => Object.values(words).flatMap((text = '') => phrasesIn(text).filter((one) => foreign.has(one)));
    for (const finding of [undefined, ...findings]) {
      quoted.byDefault.push(...quotesIn(wordsFor(finding, diagnosis, false)));
      quoted.onRequest.push(...quotesIn(wordsFor(finding, diagnosis, true)));
    }
  }
  expect([...new Set(quoted.byDefault)]).toEqual([]);
  expect(quoted.onRequest.length).toBeGreaterThan(100);
}, 120_000);

test('a name or a quote mentions nobody, links to nothing and formats nothing', () => {
  const pieces = [
    '<!channel>',
    '<@U1>',
    '<https://a.example|x>',
    'https://a.example',
    '@here',
    'x@channel',
    '*b*',
    ' _i_',
    '~s~',
    '`',
    '\n',
    '&',
    'a',
  ];
  const hostile = fc.array(fc.constantFrom(...pieces), { minLength: 1 }).map((parts) => parts.join(''));
  fc.assert(
    fc.property(hostile, (text) => {
      const names = Object.fromEntries(
        ['cluster', 'owner', 'team', 'pod', 'node', 'description', 'nextStep'].map((key) => [key, text]),
      );
      const news = {
        ...names,
        namespace: 'ml',
        job: 'a',
        kind: 'Job',
        title: 'Failed',
        since: '2026-01-01T00:00:00Z',
        gpusWasted: 0,
      };
      const slack = [slackTextOf(news), slackTextOfMany([news, news], { node: text })];
      for (const shown of [...slack, bodyOf(news, PLAIN)]) expect(shown).not.toMatch(/[<>]|@here|@channel|:\/\//);
      for (const shown of slack) {
        expect(shown.split('\n')).toHaveLength(4);
        expect(shown.replace(/`[^`]*`/g, 'name').replace(/^\*[^*]+\*/, '')).not.toMatch(/[*~`]|\s_/);
      }
    }),
    { seed: 21 },
  );
});
