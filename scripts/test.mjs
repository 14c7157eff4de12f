// `npm test` runs every stage but `node`; `npm test -- lint unit` runs those named.
import { existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ensureChromium } from './chromium.mjs';
import { describeFailures } from './failures.mjs';
import { ROOT } from './fingerprint.mjs';
import { ISOLATED } from './isolated.mjs';
import { fail, run } from './run.mjs';
import { importSource, install, setUp } from './setup.mjs';
import { summary, tally } from './tally.mjs';

const REPORT = join(ROOT, 'node_modules/.cache/trainwatch', `report-${process.pid}.json`);
const VITEST = ['node_modules/vitest/vitest.mjs', 'run', '--reporter=default', '--reporter=json', `--outputFile.json=${REPORT}`];

/** @type {Record<string, { args: string[]; runsTests?: boolean; isOptional?: boolean }>} */
const STAGES = {
  format: { args: ['node_modules/prettier/bin/prettier.cjs', '--check', '**/*.{ts,tsx,js,mjs,css}'] },
  lint: { args: ['scripts/lint.mjs'] },
  types: { args: ['node_modules/typescript/bin/tsc'] },
  unit: { args: [...VITEST, '--project', 'unit'], runsTests: true },
  cluster: { args: [...VITEST, '--project', 'cluster'], runsTests: true },
  browser: { args: ['node_modules/@playwright/test/cli.js', 'test', '--reporter=list,json'], runsTests: true },
  node: { args: [...VITEST, '--config', 'e2e/node/vitest.config.ts'], runsTests: true, isOptional: true },
};

const asked = process.argv.slice(2);
const unknown = asked.find((name) => !Object.hasOwn(STAGES, name));
if (unknown) fail(`There is no stage "${unknown}". The stages are ${Object.keys(STAGES).join(', ')}.`);
/** @param {string} name */
const isWanted = (name) => (asked.length === 0 ? !STAGES[name]?.isOptional : asked.includes(name));

await install();
if (isWanted('node')) {
  const { whatIsLacking, findKubelet } = /** @type {typeof import('../e2e/node/needs')} */ (
    await importSource('e2e/node/needs.ts')
  );
  const lacking = whatIsLacking();
  if (lacking.length > 0) fail(['The stage "node" cannot run here.', ...lacking].join('\n  '));
  await findKubelet(console.error).catch((error) => fail(`The stage "node" needs a kubelet. ${error.message}`));
}
if (['cluster', 'browser', 'node'].some(isWanted)) {
  await setUp();
  const { findBinaries } = /** @type {typeof import('../lib/sandbox/binaries')} */ (
    await importSource('lib/sandbox/binaries.ts')
  );
  const { findTools } = /** @type {typeof import('../e2e/support/tools')} */ (await importSource('e2e/support/tools.ts'));
  for (const find of [findBinaries, findTools]) await find(console.error).catch((error) => fail(error.message));
}
if (isWanted('browser')) await ensureChromium();
mkdirSync(dirname(REPORT), { recursive: true });

const variables = { ...ISOLATED, PLAYWRIGHT_JSON_OUTPUT_FILE: REPORT };
const results = [];
const failures = [];
for (const [name, { args, runsTests }] of Object.entries(STAGES).filter(([name]) => isWanted(name))) {
  console.log(`\n── ${name} ──`);
  const started = Date.now();
  const runStage =
    name === 'node'
      ? /** @type {typeof import('../e2e/node/enclosure')} */ (await importSource('e2e/node/enclosure.ts')).runEnclosed
      : run;
  const exitCode = await runStage(process.execPath, args, { variables });
  const report = existsSync(REPORT) ? readFileSync(REPORT, 'utf8') : '{}';
  rmSync(REPORT, { force: true });
  failures.push(...describeFailures(report));
  results.push({ name, seconds: Math.round((Date.now() - started) / 1000), ...tally(exitCode, runsTests ? report : undefined) });
}

for (const failure of failures) console.log(`\n${failure}`);
console.log('');
for (const { name, seconds, passed, failed } of results) {
  console.log(`${name.padEnd(8)} ${failed > 0 ? 'FAILED' : 'ok'} in ${seconds} s${passed > 0 ? ` (${passed} tests pass)` : ''}`);
}
console.log(summary(results));
process.exitCode = results.some(({ failed }) => failed > 0) ? 1 : 0;
