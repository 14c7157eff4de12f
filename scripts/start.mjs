import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { ROOT } from './fingerprint.mjs';
import { setUp } from './setup.mjs';

const isUnderNpm = process.env.npm_lifecycle_event === 'start';

// npm passes a signal on to the shell that runs this script, and some shells, such as dash, die of it alone.
if (isUnderNpm) {
  const shell = process.ppid;
  const watch = setInterval(() => {
    if (process.ppid === shell) return;
    clearInterval(watch);
    process.kill(process.pid, 'SIGTERM');
  }, 200).unref();
}

await setUp();

// npm moves to the project's folder, but paths among the flags are meant from where the command was typed.
if (isUnderNpm && process.env.INIT_CWD) process.chdir(process.env.INIT_CWD);

// The server runs in this process, so signals and the exit code need no passing on.
const bin = join(ROOT, 'bin/trainwatch.js');
process.argv.splice(1, 1, bin, 'start');
await import(pathToFileURL(bin).href);
