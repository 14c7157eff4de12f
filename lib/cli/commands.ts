import { ACTION_NAMES, ACTIONS, type ActionName } from '@/lib/api/actions';
import { actionCommand, runAgain } from './act';
import { check } from './check';
import { cleanUp } from './clean-up-all';
import { mcp } from './mcp/command';
import type { Command } from './program';
import { report } from './report';
import { save } from './save';
import { servingCommands } from './serve';
import { launchStandalone } from './standalone';
import { wait } from './wait';

const OWN_COMMANDS: Partial<Record<ActionName, Command>> = { cleanUp, runAgain };

export const COMMANDS = new Map<string, Command>([
  ...servingCommands(launchStandalone),
  ['check', check],
  ['wait', wait],
  ['save', save],
  ['report', report],
  ['mcp', mcp],
  ...ACTION_NAMES.map((action) => [ACTIONS[action].slug, OWN_COMMANDS[action] ?? actionCommand(action)] as const),
]);
