const CODES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33 };

/** Text from a cluster must not move the cursor, change colours or break a line. */
export function plain(text: string): string {
  return text.replace(/[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu, ' ');
}

export function paint(style: keyof typeof CODES, text: string): string {
  const hasColour = process.stdout.isTTY && !process.env.NO_COLOR && process.env.TERM !== 'dumb';
  return hasColour ? `\u001b[${CODES[style]}m${text}\u001b[0m` : text;
}

/** For the person, on standard error, so that standard output holds the result alone. */
export function tell(line: string): void {
  process.stderr.write(`${plain(line)}\n`);
}

export function print(text: string): Promise<void> {
  return new Promise((resolve) => process.stdout.write(`${text}\n`, () => resolve()));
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
