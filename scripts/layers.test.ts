import { spawnSync } from 'node:child_process';
import { copyFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { ESLint } from 'eslint';
import { expect, onTestFinished, test } from 'vitest';

const eslint = new ESLint({ ruleFilter: ({ ruleId }) => /^(import\/|no-restricted-)/.test(ruleId) });
const LAYERS = 'import/no-restricted-paths';

async function rulesBrokenBy(filePath: string, code: string): Promise<(string | null)[]> {
  const [{ messages }] = await eslint.lintText(code, { filePath });
  return messages.map(({ ruleId }) => ruleId);
}

test.each([
  ['lib/util/errors.ts', "import '../model/time';", LAYERS],
  ['lib/model/job.ts', "import type { Verdict } from '@/lib/judge/judge';", LAYERS],
  ['lib/judge/judge.ts', "import '../sources/prometheus/client';", LAYERS],
  ['lib/sources/prometheus.ts', "import '@/lib/judge/judge';", LAYERS],
  ['lib/sandbox/index.ts', "import '../judge/judge';", LAYERS],
  ['lib/judge/triage/rank.ts', "import '../judge';", LAYERS],
  ['lib/browser/api.ts', "import '@/components/ui/cx';", LAYERS],
  ['components/ui/cx.ts', "import '@/lib/judge/findings';", LAYERS],
  ['lib/cli/check.ts', "import { judgeIn } from '@/lib/fleet/verdicts';", 'no-restricted-imports'],
  ['lib/server/runtime.ts', "import { judge } from '@/lib/judge/judge';", 'no-restricted-imports'],
  ['lib/judge/judge.ts', "import 'node:fs';", 'import/no-nodejs-modules'],
  ['lib/judge/judge.ts', 'export const now = Date.now();', 'no-restricted-properties'],
])('in %s, ESLint refuses %s', async (filePath, code, rule) => {
  expect(await rulesBrokenBy(filePath, code)).toEqual([rule]);
});

test.each([
  ['lib/sources/prometheus.ts', "import '@/lib/model/time';"],
  ['components/ui/cx.ts', "import '@/lib/judge/triage/rank';"],
])('in %s, ESLint allows %s', async (filePath, code) => {
  expect(await rulesBrokenBy(filePath, code)).toEqual([]);
});

test.each([
  ["import { a } from './a';", true],
  ["import type { A } from './a';", true],
  ["import { type A } from '@/lib/a';", true],
  ["export type { A } from '@/lib/a';", true],
  ['', false],
])('where a imports a type of b, and b has "%s", Oxlint refuses a cycle: %s', (line, isCycle) => {
  const cwd = mkdtempSync(join(tmpdir(), 'trainwatch-cycle-'));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  for (const name of ['.oxlintrc.json', 'tsconfig.json']) copyFileSync(name, join(cwd, name));
  const write = (name: string, code: string): void => writeFileSync(join(cwd, 'lib', name), code);
  mkdirSync(join(cwd, 'lib'));
  write('a.ts', "import type { B } from './b';\nexport type A = B[];\nexport const a = 1;");
  write('b.ts', `${line}\nexport type B = number;`);
  const { status, stdout } = spawnSync(process.execPath, [resolve('node_modules/oxlint/bin/oxlint'), '.'], {
    cwd,
    encoding: 'utf8',
  });
  expect({ status, namesCycle: stdout.includes('no-cycle') }).toEqual({ status: Number(isCycle), namesCycle: isCycle });
});
