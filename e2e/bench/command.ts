import { execFile } from 'node:child_process';

export interface Output {
  stdout: string;
  stderr: string;
}

/** It gives the output whatever the exit code: `check` exits with 1 where jobs are stuck. */
export function run(program: string, args: string[], env = process.env): Promise<Output> {
  return new Promise((resolve) =>
    execFile(program, args, { maxBuffer: Infinity, env }, (_, stdout, stderr) => resolve({ stdout, stderr })),
  );
}

export const BIN = 'bin/trainwatch.js';

export const runTrainwatch = (args: string[], nodeArgs: string[] = []): Promise<Output> =>
  run(process.execPath, [...nodeArgs, BIN, ...args]);
