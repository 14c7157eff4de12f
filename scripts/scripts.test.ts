import { mkdirSync, mkdtempSync, renameSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterEach, beforeEach, describe, expect, test } from 'vitest';
import { describeFailures } from './failures.mjs';
import { isBuildCurrent, recordBuild } from './fingerprint.mjs';
import { isInstallCurrent } from './setup.mjs';
import { summary, tally } from './tally.mjs';

let root;
beforeEach(() => void (root = mkdtempSync(join(tmpdir(), 'trainwatch-project-'))));
afterEach(() => rmSync(root, { recursive: true }));

function write(path, content = 'changed') {
  mkdirSync(dirname(join(root, path)), { recursive: true });
  writeFileSync(join(root, path), content);
}

describe('the build', () => {
  test.each([
    ['a source changes', () => write('lib/a.ts'), false],
    ['a source is added', () => write('components/b.tsx'), false],
    ['a source is renamed', () => renameSync(join(root, 'lib/a.ts'), join(root, 'lib/b.ts')), false],
    ['the lock file changes', () => write('package-lock.json'), false],
    ["Next's configuration changes", () => write('next.config.mjs'), false],
    ['dist is removed', () => rmSync(join(root, 'dist'), { recursive: true }), false],
    ['a source is only touched', () => utimesSync(join(root, 'lib/a.ts'), 1, 1), true],
    ['a test changes', () => write('lib/a.test.ts'), true],
    ['the manual changes', () => write('docs/a.md'), true],
  ])('when %s', (_, change, isCurrent) => {
    write('lib/a.ts', 'first');
    write('dist/server.js');
    expect(isBuildCurrent(root)).toBe(false);
    recordBuild(root);
    change();
    expect(isBuildCurrent(root)).toBe(isCurrent);
  });
});

test.each([
  ['nothing', undefined, false],
  ['another version', { 'node_modules/a': { version: '0.9.0' } }, false],
  ['production packages alone', {}, false],
  ["all but another platform's package", { 'node_modules/a': { version: '1.0.0' } }, true],
])('the install, when node_modules holds %s', (_, installed, isCurrent) => {
  const packages = { '': {}, 'node_modules/a': { version: '1.0.0' }, 'node_modules/b': { version: '1.0.0', optional: true } };
  write('package-lock.json', JSON.stringify({ packages }));
  if (installed) write('node_modules/.package-lock.json', JSON.stringify({ packages: installed }));
  expect(isInstallCurrent(root)).toBe(isCurrent);
});

test.each([
  ['a clean lint', 0, undefined, '0 passed, 0 failed'],
  ['a failed lint', 1, undefined, '0 passed, 1 failed'],
  ['Vitest', 1, { numTotalTests: 6, numPassedTests: 3, numFailedTests: 2 }, '3 passed, 2 failed, 1 skipped'],
  ['a test file that does not load', 1, { numTotalTests: 3, numPassedTests: 3 }, '3 passed, 1 failed'],
  ['Playwright', 0, { stats: { expected: 4, unexpected: 0 } }, '4 passed, 0 failed'],
  ['a runner that ran nothing', 0, {}, '0 passed, 1 failed'],
])('the closing line for %s', (_, exitCode, report, line) => {
  expect(summary([tally(exitCode, report && JSON.stringify(report))])).toBe(line);
});

const vitestReport = (file) => ({ testResults: [{ name: '/project/a.test.ts', assertionResults: [], ...file }] });
const playwrightSpec = (title, result) => ({ title, file: 'b.spec.ts', tests: [{ results: [result] }] });

test.each([
  ['a stage with no report', {}, []],
  [
    'Vitest',
    vitestReport({
      assertionResults: [
        { fullName: 'passes', status: 'passed' },
        { fullName: 'fails', status: 'failed', failureMessages: ['expected 1\nat a.test.ts:3'] },
      ],
    }),
    ['FAILED a.test.ts › fails\n  expected 1\n  at a.test.ts:3'],
  ],
  ['a test file that does not load', vitestReport({ message: 'No such module' }), ['FAILED a.test.ts\n  No such module']],
  [
    'Playwright',
    {
      suites: [
        {
          specs: [playwrightSpec('passes', {})],
          suites: [{ specs: [playwrightSpec('fails', { error: { message: '\u001b[31mnot visible\u001b[39m' } })] }],
        },
      ],
    },
    ['FAILED b.spec.ts › fails\n  not visible'],
  ],
])('the failures of %s', (_, report, failures) => {
  expect(describeFailures(JSON.stringify(report))).toEqual(failures);
});
