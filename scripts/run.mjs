import { spawn } from 'node:child_process';
import { ROOT } from './fingerprint.mjs';

/** @type {NodeJS.Signals[]} */
const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'];

/**
 * Runs a program in the project's folder and gives its exit code. A signal stops the program first, then this process.
 * @param {string} command
 * @param {string[]} args
 * @param {import('node:child_process').SpawnOptions & { variables?: Record<string, string> }} [options]
 * @returns {Promise<number>}
 */
export function run(command, args, { variables, ...options } = {}) {
  const env = { ...process.env, NEXT_TELEMETRY_DISABLED: '1', ...variables };
  const child = spawn(command, args, { cwd: ROOT, stdio: 'inherit', env, ...options });
  /** @type {NodeJS.Signals | undefined} */
  let stoppedBy;
  /** @param {NodeJS.Signals} signal */
  const forward = (signal) => child.kill((stoppedBy = signal));
  for (const signal of STOP_SIGNALS) process.on(signal, forward);

  return new Promise((resolve) => {
    child.on('error', (error) => console.error(`Cannot run ${command}: ${error.message}`));
    child.on('close', (code) => {
      for (const signal of STOP_SIGNALS) process.off(signal, forward);
      if (stoppedBy) process.kill(process.pid, stoppedBy);
      else resolve(code ?? 1);
    });
  });
}

/**
 * @param {string} message
 * @returns {never}
 */
export function fail(message) {
  console.error(`trainwatch: ${message}`);
  process.exit(2);
}
