// npm runs this for a pack, for an install from git or a folder, and for a plain install in the checkout.
// The last needs no build: `npm start`, `npm test` or `npm run build` comes next, and makes one.
import { resolve } from 'node:path';
import { ROOT } from './fingerprint.mjs';
import { setUp } from './setup.mjs';

const { npm_command: command = '', npm_config_global: global, npm_config_local_prefix: project = '' } = process.env;
const isInCheckout = project !== '' && resolve(project) === resolve(ROOT) && global !== 'true';

if (!isInCheckout || ['pack', 'publish', 'link'].includes(command)) await setUp();
