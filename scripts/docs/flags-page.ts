// The manual's page of commands and flags, from the same tables as the parser and --help.
import { actionBySlug } from '@/lib/api/actions';
import { variableOf, type Flag } from '@/lib/cli/flags';
import type { Command } from '@/lib/cli/program';
import { groupBy } from '@/lib/util/collections';
import { joined } from '@/lib/util/words';

type Commands = ReadonlyMap<string, Command>;

/** One flag of one command. */
interface Use {
  name: string;
  command: string;
  flag: Flag;
}

/** Fewer flags for the same commands get no heading of their own. */
const LEAST_IN_SECTION = 4;

const SERVERS = ['serve', 'sandbox', 'start'];

const JOB_NAMES = 'Name a job as for kubectl: `pytorchjob/sft`, `pytorchjob sft` or `jobs.batch.volcano.sh/resnet`.';

const EXIT_CODES = `| command | 0 | 1 | 2 |
| --- | --- | --- | --- |
| \`check\` | No job matches \`--fail-on\`. | A job matches. | It could not tell. |
| \`wait\` | The job succeeded. | It failed, or matches \`--fail-on\`. | It timed out, or could not tell. |
| An action | Done. | Not offered, declined, failed or unconfirmed. | It could not tell. |

Every command exits with 2 for a wrong flag or input. If no job matches, \`check\` exits with 2 when a job is malformed, a list fails, or
it may not list pods. Smaller gaps, such as a hidden namespace, are printed as notes.`;

const ENVIRONMENT = `A flag wins over its variable. In a variable, commas separate repeated values. A switch also takes \`=true\` or \`=false\`.

| variable | use |
| --- | --- |
| \`TRAINWATCH_TOKEN\` | A fixed [token](../security.md#the-token). |
| \`KUBECONFIG\`, \`KUBERC\`, \`HTTPS_PROXY\`, \`NO_PROXY\` | As for kubectl. |
| \`SSL_CERT_FILE\`, \`SSL_CERT_DIR\`, \`NODE_EXTRA_CA_CERTS\` | More certificate authorities. |
| \`XDG_STATE_HOME\`, \`XDG_CACHE_HOME\` | Where records and the sandbox's programs are kept. |
| \`NO_COLOR\` | Turns colour off. |`;

const code = (text: string): string => `\`${text}\``;
const isAction = (command: string): boolean => actionBySlug(command) !== undefined;
const familyOf = (command: string): string =>
  isAction(command) ? 'actions' : SERVERS.includes(command) ? 'servers' : code(command);
const distinct = (texts: readonly string[]): string[] => [...new Set(texts)];

function table(head: string[], rows: string[][]): string {
  const line = (cells: string[]): string => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  return [head, head.map(() => '---'), ...rows].map(line).join('\n');
}

function commandsIn(uses: readonly Use[], all: Commands): string {
  const names = uses.map(({ command }) => command);
  const missing = [...all.keys()].filter((name) => !names.includes(name));
  if (missing.length <= 1) return missing.length === 0 ? 'all commands' : `all but ${missing.map(code).join('')}`;
  const hasWholeFamily = (name: string): boolean => !missing.some((other) => familyOf(other) === familyOf(name));
  return joined(distinct(names.map((name) => (hasWholeFamily(name) ? familyOf(name) : code(name)))));
}

function spelling({ name, flag }: Use): string {
  return code(`${flag.short ? `-${flag.short}, ` : ''}--${name}${flag.value ? ` ${flag.value}` : ''}`);
}

function sentencesOf({ flag }: Use): string[] {
  return [...flag.help.split(/(?<=\.) /), ...(flag.repeats === true ? ['Repeatable.'] : [])];
}

/** What all commands say of the flag is said once. */
function meaning(uses: readonly Use[], all: Commands): string {
  const sentences = distinct(uses.flatMap(sentencesOf));
  const shared = sentences.filter((sentence) => uses.every((use) => sentencesOf(use).includes(sentence)));
  const ownText = (use: Use): string =>
    sentencesOf(use)
      .filter((sentence) => !shared.includes(sentence))
      .join(' ');
  const own = [...groupBy(uses, ownText)].flatMap(([text, alike]) => (text ? `For ${commandsIn(alike, all)}: ${text}` : []));
  const lines = shared[0] === sentences[0] ? [shared.join(' '), ...own] : [...own, shared.join(' ')];
  return lines.filter(Boolean).join('<br>');
}

function variables(uses: readonly Use[], all: Commands): string {
  const readers = uses.filter(({ flag }) => !flag.noVariable);
  const names = distinct(readers.flatMap(({ name, flag }) => [variableOf(name), flag.alias ?? []].flat())).map(code);
  const only = readers.length > 0 && readers.length < uses.length ? `, for ${commandsIn(readers, all)}` : '';
  return `${names.join(', ')}${only}`;
}

function flagSections(all: Commands): string[] {
  const everyUse = [...all].flatMap(([command, { flags }]) =>
    Object.entries(flags).flatMap(([name, flag]) => (flag.isHidden ? [] : [{ name, command, flag }])),
  );
  const flags = [...groupBy(everyUse, ({ name }) => name).values()];
  const sections = [...groupBy(flags, (uses) => commandsIn(uses, all))]
    .filter(([, members]) => members.length >= LEAST_IN_SECTION)
    .sort(([a], [b]) => Number(b.startsWith('all')) - Number(a.startsWith('all')));
  const others = flags.filter((uses) => !sections.some(([, members]) => members.includes(uses)));
  const row = (uses: Use[]): string[] => [distinct(uses.map(spelling)).join('<br>'), meaning(uses, all), variables(uses, all)];
  const head = ['flag', 'meaning', 'variable'];
  return [
    ...sections.flatMap(([commands, members]) => [`## Flags for ${commands}`, table(head, members.map(row))]),
    '## Other flags',
    table(
      head.toSpliced(1, 0, 'for'),
      others.map((uses) => row(uses).toSpliced(1, 0, commandsIn(uses, all))),
    ),
  ];
}

export function flagsPage(commands: Commands): string[] {
  const rows = [...commands].filter(([name]) => !isAction(name)).map(([name, { summary }]) => [code(name), summary]);
  const actions = [...commands.keys()].filter(isAction).map(code).join(', ');
  return [
    '# Commands and flags',
    '## Commands',
    table(['command', 'what it does'], [...rows, [actions, 'The [actions](../actions.md). Each shows its plan and asks first.']]),
    `Below, "servers" means ${joined(SERVERS.map(code))}. ${JOB_NAMES}`,
    '## Exit codes',
    EXIT_CODES,
    ...flagSections(commands),
    '## Environment',
    ENVIRONMENT,
  ];
}
