// Builds dist/: Next's standalone server and the command line's bundle. With --cli, the bundle alone.
import { cpSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { recordBuild, ROOT } from './fingerprint.mjs';
import { licencesIn } from './licences.mjs';
import { runNext } from './run.mjs';

const DIST = join(ROOT, 'dist');

async function buildServer() {
  if ((await runNext(['build'], { stdio: ['ignore', 2, 2] })) !== 0) process.exit(1);
  rmSync(DIST, { recursive: true, force: true });
  // Next also copies .env files, and sources that it takes for data. Neither may be packed.
  for (const name of ['.next', 'node_modules', 'server.js'])
    cpSync(join(ROOT, '.next/standalone', name), join(DIST, name), { recursive: true });
  cpSync(join(ROOT, '.next/static'), join(DIST, '.next/static'), { recursive: true });
  cpSync(join(ROOT, 'public'), join(DIST, 'public'), { recursive: true });
  writeFileSync(join(DIST, 'package.json'), '{"type":"module"}\n');
}

/**
 * What next.config.mjs's `optimizePackageImports` does for the server: the library does not declare that its files have no side effects.
 * @type {import('esbuild').Plugin}
 */
const dropUnusedKubernetesFiles = {
  name: 'drop-unused-kubernetes-files',
  setup(bundler) {
    bundler.onResolve({ filter: /^\./ }, ({ path, resolveDir }) =>
      resolveDir.includes(join('@kubernetes', 'client-node', 'dist'))
        ? { path: join(resolveDir, path), sideEffects: false }
        : undefined,
    );
  },
};

async function bundleCommandLine() {
  rmSync(join(DIST, 'cli'), { recursive: true, force: true });
  const { metafile } = await build({
    absWorkingDir: ROOT,
    entryPoints: ['lib/cli/main.ts'],
    outdir: 'dist/cli',
    bundle: true,
    splitting: true,
    metafile: true,
    format: 'esm',
    platform: 'node',
    target: 'node20',
    minifyWhitespace: true,
    logLevel: 'warning',
    plugins: [dropUnusedKubernetesFiles],
    // As in next.config.mjs.
    alias: { 'whatwg-url': 'node:url' },
    // Some dependencies are CommonJS, and require Node's own modules.
    banner: {
      js: "import { createRequire as bundleRequire } from 'node:module'; const require = bundleRequire(import.meta.url);",
    },
  });
  writeFileSync(join(DIST, 'cli/LICENSES.txt'), licencesIn(metafile));
}

const isWhole = !process.argv.includes('--cli');
if (isWhole) await buildServer();
await bundleCommandLine();
if (isWhole) recordBuild();
else rmSync(join(DIST, '.fingerprint'), { force: true });
