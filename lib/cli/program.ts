// Builds the commander program from the commands' flag tables.
import { CommanderError, Option, Command as Parser } from 'commander';
import { version } from '@/package.json';
import { Flags, usageError, type Flag, type FlagTable, type FlagValues } from './flags';
import { indexOfCommand, rewriteFlags } from './kubectl-style';
import { print } from '@/lib/util/terminal';

/** Undefined is for a server, which keeps running. */
type ExitCode = number | undefined;

export interface Command<Name extends string = string> {
  summary: string;
  usage: string;
  details?: string;
  flags: Record<Name, Flag>;
  run(flags: Flags<Name>): Promise<ExitCode>;
}

const DESCRIPTION = 'Trainwatch shows training jobs on Kubernetes beside their pods, and marks those that disagree.';
const VARIABLES = 'Most flags have a variable: TRAINWATCH_GRACE for --grace. Commas separate the values of a repeatable one.';

function optionsFor(name: string, flag: Flag, args: readonly string[]): Option[] {
  const { short, value, repeats, help, isHidden = false, isStrict } = flag;
  const spelling = `${short ? `-${short}, ` : ''}--${name}`;
  const isGiven = (word: string): boolean => args.includes(word);
  if (isStrict && isGiven(`--no-${name}`) && (isGiven(`--${name}`) || isGiven(`-${short}`)))
    throw usageError(`--${name} is given as both true and false.`);
  if (!value) return [new Option(spelling, help).hideHelp(isHidden), new Option(`--no-${name}`).hideHelp()];
  const option = new Option(`${spelling} <${value}>`, `${help}${repeats === true ? ' Repeatable.' : ''}`).hideHelp(isHidden);
  return [
    option.argParser((text: string, earlier: string | string[] | undefined) => {
      // Commander takes any next word as the value, so `--cluster-name --dry-run --yes` would write.
      if (/^-./.test(text) && isGiven(text))
        throw usageError(`--${name} needs a value. If that is "${text}", write --${name}=${text}.`);
      if (isStrict && text === '') throw usageError(`--${name} is empty.`);
      if (repeats) return [...(earlier ?? []), text];
      if (isStrict && earlier !== undefined && earlier !== text)
        throw usageError(`--${name} is given twice, as "${earlier}" and as "${text}".`);
      return text;
    }),
  ];
}

function valuesOf(parser: Parser, table: FlagTable): FlagValues {
  const values = parser.opts<FlagValues>();
  return Object.fromEntries(Object.keys(table).map((name) => [name, values[new Option(`--${name}`).attributeName()]]));
}

function createProgram(commands: ReadonlyMap<string, Command>, chosen: string | undefined, args: readonly string[]): Parser {
  // Errors are thrown and not printed, so that they all have one form and exit with 2.
  const program = new Parser('trainwatch').exitOverride().configureOutput({ outputError: () => {} });
  program.description(DESCRIPTION).usage('COMMAND [flags]').helpOption('-h, --help', 'Show this help.').helpCommand(false);
  program.configureHelp({ subcommandTerm: (command) => command.name() });
  for (const [name, { summary, usage, flags }] of commands) {
    const parser = program.command(name).description(summary).usage(usage).argument('[words...]');
    for (const [flagName, flag] of Object.entries(flags))
      for (const option of optionsFor(flagName, flag, name === chosen ? args : [])) parser.addOption(option);
  }
  return program;
}

function parse(parser: Parser, args: readonly string[]): void {
  try {
    parser.parse(args, { from: 'user' });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    const [cause = '', suggestion] = error.message.replace(/^error: /, '').split('\n');
    throw usageError(`${cause.charAt(0).toUpperCase()}${cause.slice(1)}. ${suggestion?.slice(1, -1) ?? 'See --help.'}`);
  }
}

export async function runCommand(commands: ReadonlyMap<string, Command>, args: string[]): Promise<ExitCode> {
  if (args[0] === 'help') return runCommand(commands, [...args.slice(1), '--help']);
  const wantsHelp = args.includes('--help') || args.includes('-h');
  const tables = [...commands.values()].map(({ flags }) => flags);
  const at = indexOfCommand(args, tables);
  const name = args[at];
  const command = commands.get(name ?? '');
  const rest = command && !wantsHelp ? rewriteFlags(args.toSpliced(at, 1), command.flags) : [];
  const program = createProgram(commands, name, rest);

  if (name === 'version' || (name === undefined && args.includes('--version'))) {
    await print(`trainwatch ${version}`);
    return 0;
  }
  if (name === undefined) {
    await print(`${program.helpInformation()}\nRun "trainwatch COMMAND --help" for a command's flags.`);
    return wantsHelp || args.length === 0 ? 0 : 2;
  }
  const parser = program.commands.find((one) => one.name() === name);
  if (!command || !parser)
    throw usageError(`There is no command "${name}". The commands are ${[...commands.keys()].join(', ')}.`);
  if (wantsHelp) {
    await print([parser.helpInformation().trimEnd(), command.details, VARIABLES].filter(Boolean).join('\n\n'));
    return 0;
  }
  parse(parser, rest);
  return command.run(new Flags(command.flags, valuesOf(parser, command.flags), parser.args));
}
