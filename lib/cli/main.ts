import { ACTION_NAMES, ACTIONS } from '@/lib/api/actions';
import { messageOf, TrainwatchError } from '@/lib/errors';
import { version } from '@/package.json';
import { actionCommand } from './act';
import { check } from './check';
import type { Command } from './common';
import { describeFlags, usageError } from './flags';
import { SERVING_COMMANDS } from './serve';
import { columns, plain, print } from './terminal';

const COMMANDS = new Map<string, Command>([
  ...Object.entries(SERVING_COMMANDS),
  ['check', check],
  ...ACTION_NAMES.map((action) => [ACTIONS[action].slug, actionCommand(action)] as const),
]);

const OVERVIEW = `Trainwatch shows training jobs on Kubernetes beside their pods, and marks those that disagree.

Usage: trainwatch COMMAND [flags]

${columns([...COMMANDS].map(([name, { summary }]) => ['', name, summary])).join('\n')}

Run "trainwatch COMMAND --help" for a command's flags.`;

function helpFor(name: string, { summary, usage, details, flags }: Command): string {
  const variables = 'Most flags have a variable: TRAINWATCH_GRACE for --grace. Commas separate the values of a repeatable one.';
  return [
    summary,
    `Usage: trainwatch ${name} ${usage}`,
    ...(details ? [details] : []),
    `Flags:\n${describeFlags(flags)}`,
    variables,
  ].join('\n\n');
}

/** As with kubectl, flags may come before the command. */
function commandIndex(args: string[]): number {
  const takesValue = (arg = ''): boolean =>
    [...COMMANDS.values()].some(({ flags }) =>
      Object.entries(flags).some(([name, { value, short }]) => value && (arg === `--${name}` || arg === `-${short}`)),
    );
  return args.findIndex((arg, index) => !arg.startsWith('-') && !takesValue(args[index - 1]));
}

async function dispatch(args: string[]): Promise<number | undefined> {
  if (args[0] === 'help') return dispatch([...args.slice(1), '--help']);
  const wantsHelp = args.includes('--help') || args.includes('-h');
  const at = commandIndex(args);
  const name = args[at];
  if (name === 'version' || (name === undefined && args.includes('--version')))
    return print(`trainwatch ${version}`).then(() => 0);
  if (name === undefined) return print(OVERVIEW).then(() => (wantsHelp || args.length === 0 ? 0 : 2));
  const command = COMMANDS.get(name);
  if (!command) throw usageError(`There is no command "${name}". The commands are ${[...COMMANDS.keys()].join(', ')}.`);
  return wantsHelp ? print(helpFor(name, command)).then(() => 0) : command.run(args.toSpliced(at, 1));
}

// A reader such as head may stop early; that is no failure of ours.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

const exitCode = await dispatch(process.argv.slice(2)).catch(async (error: unknown) => {
  const text = error instanceof TrainwatchError || !(error instanceof Error) ? messageOf(error) : (error.stack ?? error.message);
  await new Promise((resolve) => process.stderr.write(`trainwatch: ${text.split('\n').map(plain).join('\n')}\n`, resolve));
  return 2;
});
if (exitCode !== undefined) process.exit(exitCode);
