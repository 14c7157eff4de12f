// Takes the manual's pictures from the sandbox, into docs/images.
import { ensureChromium } from './chromium.mjs';
import { run } from './run.mjs';
import { setUp } from './setup.mjs';

await setUp();
await ensureChromium();
process.exitCode = await run(process.execPath, ['node_modules/@playwright/test/cli.js', 'test', '--config', 'e2e/screenshots']);
