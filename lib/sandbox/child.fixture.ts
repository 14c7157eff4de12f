import { spawn } from 'node:child_process';
import { buildSync } from 'esbuild';

/** Runs a script in a process of its own, bundled as the command line is. Its imports are relative to lib/sandbox. */
export function runBundled(contents: string, env = {}) {
  const { outputFiles } = buildSync({
    stdin: { contents, resolveDir: import.meta.dirname },
    bundle: true,
    platform: 'node',
    format: 'esm',
    write: false,
  });
  const child = spawn(process.execPath, ['--input-type=module'], { env: { ...process.env, ...env }, detached: true });
  const run = { child, output: '' };
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (run.output += text));
  child.stdin.end(outputFiles[0].text);
  return run;
}
