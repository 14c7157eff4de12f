// A bundle drops its packages' licence files, which must go wherever their code does.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './fingerprint.mjs';

const PACKAGE = /^.*node_modules\/(?:@[^/]+\/)?[^/]+/;

/**
 * @param {import('esbuild').Metafile} bundle
 * @returns {string}
 */
export function licencesIn({ outputs }) {
  const files = Object.values(outputs).flatMap(({ inputs }) => Object.keys(inputs));
  const folders = [...new Set(files.flatMap((file) => PACKAGE.exec(file)?.[0] ?? []))].sort();
  const notices = folders.map((folder) => {
    /** @param {string} name */
    const read = (name) => readFileSync(join(ROOT, folder, name), 'utf8').trim();
    const { name, version, license } = JSON.parse(read('package.json'));
    const texts = readdirSync(join(ROOT, folder)).filter((file) => /^(licen[cs]e|notice|copying)/i.test(file));
    return [`${name} ${version} (${license})`, ...texts.map(read)].join('\n\n');
  });
  return `${notices.join(`\n\n${'='.repeat(80)}\n\n`)}\n`;
}
