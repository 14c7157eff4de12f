import { ACTION_NAMES, ACTIONS, type ActionName } from '@/lib/api/actions';
import { actionCommand, runAgain } from './act';
import { check } from './check';
import { cleanUp } from './clean-up-all';
import { runCommand, type Command } from './program';
import { report } from './report';
import { save } from './save';
import { servingCommands } from './serve';
import { launchStandalone } from './standalone';
import { wait } from './wait';
import { exitWithError } from '@/lib/util/terminal';

const OWN_COMMANDS: Partial<Record<ActionName, Command>> = { cleanUp, runAgain };

const COMMANDS = new Map<string, Command>([
  ...servingCommands(launchStandalone),
  ['check', check],
  ['wait', wait],
  ['save', save],
  ['report', report],
  ...ACTION_NAMES.map((action) => [ACTIONS[action].slug, OWN_COMMANDS[action] ?? actionCommand(action)] as const),
]);

// `print` reports a failed write itself. A server whose log cannot be written keeps serving.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

const exitCode = await runCommand(COMMANDS, process.argv.slice(2)).catch(exitWithError);
if (exitCode !== undefined) process.exit(exitCode);
