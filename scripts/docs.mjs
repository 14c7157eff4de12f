// Writes the manual's generated pages.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './fingerprint.mjs';
import { importSource, install } from './setup.mjs';

await install();
const { generatedPages } = /** @type {typeof import('./docs/generated')} */ (await importSource('scripts/docs/generated.ts'));
for (const [path, text] of generatedPages()) writeFileSync(join(ROOT, path), text);
