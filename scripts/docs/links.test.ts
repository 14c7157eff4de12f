import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../fingerprint.mjs';

/** Recorded clusters and logs, which quote other projects' manuals. */
const DATA = /^lib\/(judge\/(cases|diagnosis\/runs)|history\/formats)\//;

const read = (path: string): string => readFileSync(join(ROOT, path), 'utf8');
const withoutCodeBlocks = (markdown: string): string => markdown.replace(/^ *```[^]*?^ *```/gm, '');

function filesIn(folder: string): string[] {
  return readdirSync(join(ROOT, folder), { withFileTypes: true }).flatMap((entry) => {
    const path = `${folder}/${entry.name}`;
    if (!entry.isDirectory()) return [path];
    return DATA.test(`${path}/`) ? [] : filesIn(path);
  });
}

const files = [
  ...readdirSync(ROOT).filter((name) => /\.(md|mjs|ts)$|^Dockerfile$/.test(name)),
  ...['app', 'bin', 'components', 'deploy', 'docs', 'e2e', 'lib', 'scripts'].flatMap(filesIn),
];

/** As GitHub makes them. */
function anchorsOf(path: string): string[] {
  return [...withoutCodeBlocks(read(path)).matchAll(/^#+ (.*)$/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\d _-]/gu, '')
      .replaceAll(' ', '-'),
  );
}

function leadsSomewhere(link: string, from: string): boolean {
  const [target, anchor] = link.split('#');
  const path = target === '' ? from : join(dirname(from), target);
  return existsSync(join(ROOT, path)) && (!anchor || anchorsOf(path).includes(anchor));
}

test('every relative link in Markdown leads to a file, and to a heading in it', () => {
  const links = files
    .filter((path) => path.endsWith('.md'))
    .flatMap((path) =>
      [...withoutCodeBlocks(read(path)).matchAll(/(?:\]\(|\b(?:src|srcset|href)=")(?![a-z]+:)([^\s)"]+)/g)].map(([, link]) => ({
        path,
        link,
      })),
    );
  expect(links.length).toBeGreaterThan(0);
  expect(links.filter(({ path, link }) => !leadsSomewhere(link, path))).toEqual([]);
});

test('every page of the manual that the source or a manifest names exists', () => {
  const mentions = files
    .filter((path) => !/\.(md|png|test\.tsx?)$/.test(path))
    .flatMap((path) => [...read(path).matchAll(/(?<![\w/])docs\/[\w/-]+\.md(#[\w-]+)?/g)].map(([link]) => ({ path, link })));
  expect(mentions.length).toBeGreaterThan(0);
  expect(mentions.filter(({ link }) => !leadsSomewhere(link, 'README.md'))).toEqual([]);
});
