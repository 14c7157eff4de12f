import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { ANNOTATIONS } from '@/lib/api/annotations';
import { COUNTS } from '@/lib/judge/triage/counts';
import { FIELD_NAMES } from '@/lib/judge/triage/search/fields';
import { ROOT } from '../fingerprint.mjs';

const PAGE = readFileSync(join(ROOT, 'docs/reference/api.md'), 'utf8');

/** Only the page that asks for the token uses it. */
const PRIVATE_ROUTE = 'token';

const routes = readdirSync(join(ROOT, 'app/api'), { recursive: true, encoding: 'utf8' })
  .filter((path) => path.endsWith('route.ts') && dirname(path) !== PRIVATE_ROUTE)
  .map((path) =>
    `/api/${dirname(path)}`
      .replace('/api/jobs/[namespace]/[resource]/[name]', 'JOB')
      .replace(/\[(\w+)]/g, (_, name: string) => name.toUpperCase())
      .replace('/api/history/UID/', '/'),
  );

test.each([
  ['Routes', routes],
  ['Search', FIELD_NAMES],
  ["The page's address", COUNTS],
  ['Annotations', Object.values(ANNOTATIONS)],
])('the section "%s" of the API page has every name', (heading, names) => {
  const section = PAGE.split(`\n## ${heading}\n`)[1].split('\n## ')[0];
  expect(names.filter((name) => !section.includes(`\`${name}`))).toEqual([]);
});
