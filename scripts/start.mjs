import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { ROOT } from './fingerprint.mjs';
import { setUp } from './setup.mjs';

await setUp();

// npm moves to the project's folder, but paths among the flags are meant from where the command was typed.
if (process.env.npm_lifecycle_event === 'start' && process.env.INIT_CWD) process.chdir(process.env.INIT_CWD);

// The server runs in this process, so signals and the exit code need no passing on.
const bin = join(ROOT, 'bin/trainwatch.js');
process.argv.splice(1, 1, bin, 'start');
await import(pathToFileURL(bin).href);
