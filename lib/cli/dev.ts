// `npm run dev`: the serving commands, with `next dev` in place of the built server.
import { settingsAsVariable } from '@/lib/server/settings';
import { exitWithError } from '@/lib/util/terminal';
import { indexOfCommand } from './kubectl-style';
import { runCommand } from './program';
import { servingCommands } from './serve';
import { SERVE_FLAGS } from './serve-settings';

type RunNext = (args: string[], variables: Record<string, string>) => Promise<number>;

export function develop(args: string[], runNext: RunNext): Promise<number | undefined> {
  const commands = servingCommands((settings, stopSandbox) => {
    // With server Fast Refresh, an edit to a file that the runtime imports can bring back a route's code from before its edits.
    const nextArgs = ['dev', '--no-server-fast-refresh', '--hostname', settings.host, '--port', String(settings.port)];
    return runNext(nextArgs, settingsAsVariable(settings)).finally(stopSandbox);
  });
  const hasCommand = indexOfCommand(args, [SERVE_FLAGS]) >= 0;
  return runCommand(new Map(commands), hasCommand ? args : ['start', ...args]).catch(exitWithError);
}
