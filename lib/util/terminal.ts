import { messageOf, TrainwatchError } from './errors';

const CODES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33 };

/** Text from a cluster must not move the cursor, change colours or break a line. */
export function plain(text: string): string {
  return text.replace(/[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu, ' ');
}

export function paint(style: keyof typeof CODES, text: string): string {
  const hasColour = process.stdout.isTTY && !process.env.NO_COLOR && process.env.TERM !== 'dumb';
  return hasColour ? `\u001b[${CODES[style]}m${text}\u001b[0m` : text;
}

let isInputReserved = false;

/** For a command whose standard input carries a protocol: no login may read from it, even if it is a terminal. */
export function reserveInput(): void {
  isInputReserved = true;
}

export const canAskAtTerminal = (): boolean => !isInputReserved && process.stdin.isTTY;

let lastLine: string | undefined;
let repetition: NodeJS.Immediate | undefined;

/** For the person, on standard error, so that standard output holds the result alone. */
export function tell(line: string): void {
  process.stderr.write(`${plain(line)}\n`);
  if (!lastLine) return;
  clearImmediate(repetition);
  repetition = setImmediate(() => process.stderr.write(`${lastLine}\n`));
}

/** Tells a line that the person must always find, and tells it again after any later lines. */
export function tellLast(line: string): void {
  tell(line);
  lastLine = plain(line);
}

/** Fails if the text cannot be written. A reader that stops early, such as `head`, is not a failure. */
export function print(text: string): Promise<void> {
  return new Promise((resolve, reject) =>
    process.stdout.write(`${text}\n`, (error?: NodeJS.ErrnoException | null) => {
      if (!error || error.code === 'EPIPE') resolve();
      else reject(new TrainwatchError('cannot-write', `Cannot write to standard output: ${error.message}.`));
    }),
  );
}

/** Shows the cause, with a stack if it is a bug, and exits with 2. */
export async function exitWithError(error: unknown): Promise<never> {
  const text = error instanceof TrainwatchError || !(error instanceof Error) ? messageOf(error) : (error.stack ?? error.message);
  await new Promise((resolve) => process.stderr.write(`trainwatch: ${text.split('\n').map(plain).join('\n')}\n`, resolve));
  process.exit(2);
}

/** JSON leaves some control characters as they are. */
export function asJson(value: unknown): string {
  return JSON.stringify(value, undefined, 2).replace(
    /[\u007f-\u009f]/g,
    (character) => `\\u00${character.charCodeAt(0).toString(16)}`,
  );
}

export function columns(rows: string[][]): string[] {
  const cells = rows.map((row) => row.map(plain));
  const widths = (cells[0] ?? []).map((_, column) => cells.reduce((width, row) => Math.max(width, row[column]?.length ?? 0), 0));
  return cells.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join('  ')
      .trimEnd(),
  );
}
