import { COMMANDS } from '@/lib/cli/commands';
import { GLOSSARY, GLOSSARY_TITLE, type Block } from '@/lib/judge/glossary';
import { flagsPage } from './flags-page';

function markdownOf({ kind, text }: Block): string {
  return { section: `## ${text}`, code: `### \`${text}\``, paragraph: text }[kind];
}

const page = (source: string, blocks: string[]): string =>
  `${[`<!-- Written by "npm run docs" from ${source}. -->`, ...blocks].join('\n\n')}\n`;

export function generatedPages(): [path: string, text: string][] {
  return [
    ['docs/reference/flags.md', page('lib/cli and scripts/docs/flags-page.ts', flagsPage(COMMANDS))],
    ['docs/reference/findings.md', page('lib/judge/glossary', [`# ${GLOSSARY_TITLE}`, ...GLOSSARY.map(markdownOf)])],
  ];
}
