import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('..', import.meta.url));

const BUILD_INPUTS = [
  'app',
  'bin',
  'components',
  'lib',
  'public',
  'scripts/build.mjs',
  'scripts/licences.mjs',
  'package.json',
  'package-lock.json',
];
/** Next's own files at the top level: its configuration, `proxy.ts` and the like. */
const TOP_LEVEL_INPUT = /^(next\.config\.\w+|postcss\.config\.\w+|tsconfig\.json|(proxy|instrumentation)\.ts)$/;
const NOT_BUILT = /\.(test|fixture)\.tsx?$|^\./;
const BUILD_RECORD = 'dist/.fingerprint';

/**
 * Hashes names and contents. Modification times would not do: a checkout or a copy changes them all.
 * @param {string} root
 * @param {string[]} paths
 * @returns {string}
 */
export function fingerprint(root, paths) {
  const hash = createHash('sha256');
  /** @param {string} path */
  const add = (path) => {
    const stats = statSync(join(root, path), { throwIfNoEntry: false });
    if (stats?.isFile()) hash.update(`${path}\0${stats.size}\0`).update(readFileSync(join(root, path)));
    if (!stats?.isDirectory()) return;
    for (const name of readdirSync(join(root, path)).sort()) if (!NOT_BUILT.test(name)) add(`${path}/${name}`);
  };
  paths.forEach(add);
  return hash.digest('hex');
}

/**
 * @param {string} [root]
 * @returns {string}
 */
export function sourceFingerprint(root = ROOT) {
  const topLevel = readdirSync(root).filter((name) => TOP_LEVEL_INPUT.test(name));
  return fingerprint(root, [...BUILD_INPUTS, ...topLevel.sort()]);
}

/**
 * Notes which sources `dist` was built from. The record is in `dist`, so it is deleted with the build.
 * @param {string} [root]
 */
export function recordBuild(root = ROOT) {
  writeFileSync(join(root, BUILD_RECORD), sourceFingerprint(root));
}

/**
 * @param {string} [root]
 * @returns {boolean}
 */
export function isBuildCurrent(root = ROOT) {
  const record = join(root, BUILD_RECORD);
  return existsSync(record) && readFileSync(record, 'utf8') === sourceFingerprint(root);
}
