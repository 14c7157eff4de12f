import { fstatSync, statSync } from 'node:fs';
import { OFF } from '@/lib/history/settings';
import { reserveInput } from '@/lib/util/terminal';
import { graceOf, nowOf, refuseArguments, scopeOf } from '../common';
import { usageError, type Flags, type FlagTable } from '../flags';
import type { Command } from '../program';
import { logRateOf } from '../signal-flags';
import { SOURCE_FLAGS } from '../sources';

const FLAGS = {
  ...SOURCE_FLAGS,
  file: { ...SOURCE_FLAGS.file, help: 'Read a dump, or a folder of them.' },
  logs: { ...SOURCE_FLAGS.logs, help: 'Read logs for diagnoses, and offer read_log. Default: on.' },
  history: {
    value: 'DIR|off',
    help: "A server's folder of records, for deleted jobs and the report. It is only read. Default: the cluster's folder in $XDG_STATE_HOME/trainwatch.",
  },
} satisfies FlagTable;

export type McpFlags = Flags<keyof typeof FLAGS>;

function isStandardInput(path: string): boolean {
  try {
    const [file, input] = [statSync(path), fstatSync(0)];
    return file.dev === input.dev && file.ino === input.ino;
  } catch {
    return path === '-';
  }
}

/** A wrong flag is refused at once. What may change while it runs, such as the kubeconfig, is an error of each call. */
function checkFlags(flags: McpFlags): void {
  refuseArguments(flags);
  for (const read of [scopeOf, graceOf, nowOf, logRateOf]) read(flags);
  for (const flag of ['file', 'kubeconfig'] as const)
    if (flags.list(flag).some(isStandardInput))
      throw usageError(`Standard input carries the protocol, so --${flag} needs the path of a file.`);
  if (flags.list('file').length > 0 && flags.isGiven('history') && flags.text('history') !== OFF)
    throw usageError(
      "--history has a cluster's records, so it cannot be used with --file. To open a record, give it as the --file.",
    );
}

async function run(flags: McpFlags): Promise<number> {
  checkFlags(flags);
  reserveInput();
  // The SDK is large, and no other command needs it.
  await (await import('./server')).serveUntilInputEnds(flags);
  return 0;
}

export const mcp: Command<keyof typeof FLAGS> = {
  summary: 'Answer a coding assistant over the Model Context Protocol, on standard input and output. It only reads.',
  usage: '[flags]',
  details: `The assistant starts this command. Its tools are find_jobs, explain_job, read_log, get_capacity, get_report and plan_action.

Example, for the assistant's settings:
  {"mcpServers": {"trainwatch": {"command": "trainwatch", "args": ["mcp", "--context", "east"]}}}`,
  flags: FLAGS,
  run,
};
