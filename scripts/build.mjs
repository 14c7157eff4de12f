// Builds dist/: Next's standalone output, the command line's bundle, and the page of findings. With --cli, the bundle alone.
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { marked } from 'marked';
import { recordBuild, ROOT } from './fingerprint.mjs';

const DIST = join(ROOT, 'dist');

function buildPages() {
  const env = { ...process.env, NEXT_TELEMETRY_DISABLED: '1' };
  execFileSync(process.execPath, ['node_modules/next/dist/bin/next', 'build'], { cwd: ROOT, env, stdio: ['ignore', 2, 2] });
  rmSync(DIST, { recursive: true, force: true });
  cpSync(join(ROOT, '.next/standalone'), DIST, { recursive: true });
  cpSync(join(ROOT, '.next/static'), join(DIST, '.next/static'), { recursive: true });
  if (existsSync(join(ROOT, 'public'))) cpSync(join(ROOT, 'public'), join(DIST, 'public'), { recursive: true });
  // Next copies .env files, which would be packed. Its server.js would serve the page without our guard.
  for (const name of readdirSync(DIST)) if (name.startsWith('.env') || name === 'server.js') rmSync(join(DIST, name));
  writeFileSync(join(DIST, 'package.json'), '{"type":"module"}\n');
}

function buildFindingsPage() {
  const body = marked
    .parse(readFileSync(join(ROOT, 'docs/findings.md'), 'utf8'), { async: false })
    .replace(/<h3><code>([a-z-]+)<\/code>/g, '<h3 id="$1"><code>$1</code>')
    // The rest of the manual is not served.
    .replace(/<a href="(?!https:|#)[^"]*">(.*?)<\/a>/g, '$1');
  const head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>Findings · Trainwatch</title>';
  mkdirSync(join(DIST, 'public'), { recursive: true });
  const page = `<!doctype html><html lang="en">${head}<link rel="stylesheet" href="findings.css"><main>${body}</main></html>`;
  writeFileSync(join(DIST, 'public/findings.html'), page);
}

async function bundleCommandLine() {
  rmSync(join(DIST, 'cli'), { recursive: true, force: true });
  await build({
    absWorkingDir: ROOT,
    entryPoints: ['lib/cli/main.ts'],
    outdir: 'dist/cli',
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    target: 'node20',
    minifyWhitespace: true,
    // The Kubernetes library reaches Node's own punycode, which warns of its deprecation on every run from Node 22.
    alias: { punycode: 'punycode/punycode.js' },
    logLevel: 'warning',
    // Some dependencies are CommonJS, and require Node's own modules.
    banner: {
      js: "import { createRequire as bundleRequire } from 'node:module'; const require = bundleRequire(import.meta.url);",
    },
  });
}

const isWhole = !process.argv.includes('--cli');
if (isWhole) {
  buildPages();
  buildFindingsPage();
}
await bundleCommandLine();
if (isWhole) recordBuild();
else rmSync(join(DIST, '.fingerprint'), { force: true });
