import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { GET } from '@/app/findings.html/route';
import { FINDING_CODES } from '@/lib/api/findings';
import { COMMANDS } from '@/lib/cli/commands';
import { ROOT } from '../fingerprint.mjs';
import { flagsPage } from './flags-page';
import { generatedPages } from './generated';

test.each(generatedPages().map(([path, text]) => ({ path, text })))('$path is up to date', ({ path, text }) => {
  expect(readFileSync(join(ROOT, path), 'utf8'), 'Run "npm run docs".').toBe(text);
});

test('each flag that --help shows has one row', () => {
  const shown = [...COMMANDS.values()].flatMap(({ flags }) => Object.keys(flags).filter((name) => !flags[name].isHidden));
  const page = flagsPage(COMMANDS).join('\n');
  const rows = [...page.matchAll(/^\| `(?:-\w, )?--([a-z-]+)/gm)].map(([, name]) => name);
  expect(rows.sort()).toEqual([...new Set(shown)].sort());
});

test('the served page has an anchor for each finding, and no Markdown', async () => {
  const html = await GET().text();
  expect(FINDING_CODES.filter((code) => !html.includes(`<h3 id="${code}">`))).toEqual([]);
  expect(html).not.toMatch(/`|\*\*|\]\(/);
});
