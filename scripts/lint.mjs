// ESLint's rule on cycles skips imports of types, so Oxlint looks for cycles. That is its only rule here: see .oxlintrc.json.
import { run } from './run.mjs';

const cycles = await run(process.execPath, ['node_modules/oxlint/bin/oxlint', '.']);
const rest = await run(process.execPath, ['node_modules/eslint/bin/eslint.js', '--max-warnings', '0', '.']);
process.exitCode = cycles || rest;
