import { exitWithError } from '@/lib/util/terminal';
import { COMMANDS } from './commands';
import { runCommand } from './program';

// `print` reports a failed write itself. A server whose log cannot be written keeps serving.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

const exitCode = await runCommand(COMMANDS, process.argv.slice(2)).catch(exitWithError);
if (exitCode !== undefined) process.exit(exitCode);
