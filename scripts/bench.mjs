import { ensureChromium } from './chromium.mjs';
import { ROOT } from './fingerprint.mjs';
import { fail } from './run.mjs';
import { importSource, setUp } from './setup.mjs';

await setUp();
process.chdir(ROOT);
const { main } = /** @type {typeof import('../e2e/bench/main')} */ (await importSource('e2e/bench/main.ts'));
// Exiting ends the control plane and the servers, also after an error.
process.exit(await main(process.argv.slice(2), ensureChromium).catch((error) => fail(error.message)));
