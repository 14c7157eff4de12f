/** In the order of the ANSI codes. Black and white both become grey, as one of them would vanish in each theme. */
const HUES = ['grey', 'red', 'green', 'yellow', 'blue', 'magenta', 'cyan', 'grey'] as const;

export type Hue = (typeof HUES)[number];

/** Light theme, then dark. Every text colour has AA contrast on every background, whatever a program combines. */
export const PALETTE: Record<Hue, { text: [string, string]; background: [string, string] }> = {
  grey: { text: ['#555c69', '#aab1bd'], background: ['#e8eaee', '#2a2e36'] },
  red: { text: ['#b31d21', '#ff928d'], background: ['#fde3e1', '#411c1e'] },
  green: { text: ['#16683e', '#6bcf98'], background: ['#dcf3e5', '#143223'] },
  yellow: { text: ['#805000', '#e9bd5f'], background: ['#fbefc6', '#382b10'] },
  blue: { text: ['#284dc2', '#97b1ff'], background: ['#e1e9fd', '#1d294b'] },
  magenta: { text: ['#94259f', '#e79df0'], background: ['#f7e3f9', '#391e3e'] },
  cyan: { text: ['#0a6470', '#62cbd9'], background: ['#d9f2f5', '#113137'] },
};

export interface Style {
  colour?: Hue;
  background?: Hue;
  bold?: boolean;
  dim?: boolean;
  italic?: boolean;
  underline?: boolean;
  inverse?: boolean;
}

/** A style that holds from `start` in the text until the next run. */
export interface StyleRun {
  start: number;
  style: Style;
}

export const PLAIN: Style = {};
const MOST_RUNS = 200;

/** A control sequence (perhaps cut short), a window title or hyperlink, any other escape, or a control character but tab. */
const CONTROL = /\x1b\[([0-?]*)[ -/]*([@-~]|$)|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)?|\x1b[ -/]*[0-~]?|[\x00-\x08\x0a-\x1f\x7f]/g;

const SWITCHES: Record<number, Style> = {
  1: { bold: true },
  2: { dim: true },
  3: { italic: true },
  4: { underline: true },
  7: { inverse: true },
  22: { bold: false, dim: false },
  23: { italic: false },
  24: { underline: false },
  27: { inverse: false },
  39: { colour: undefined },
  49: { background: undefined },
};

function nearestHue(red = 0, green = 0, blue = 0): Hue | undefined {
  const [low, high] = [Math.min(red, green, blue), Math.max(red, green, blue)];
  if (high - low < 40) return 'grey';
  const isOn = (channel: number): number => Number(channel > (low + high) / 2);
  return HUES[isOn(red) + 2 * isOn(green) + 4 * isOn(blue)];
}

function indexedHue(index = 0): Hue | undefined {
  if (index < 16) return HUES[index % 8];
  if (index >= 232) return 'grey';
  const level = (step: number): number => (Math.floor((index - 16) / step) % 6) * 51;
  return nearestHue(level(36), level(6), level(1));
}

function restyle(before: Style, parameters: string): Style {
  let style = before;
  const codes = parameters.replace('::', ':').split(/[;:]/, 32).map(Number);
  for (let code = codes.shift(); code !== undefined; code = codes.shift()) {
    const decade = Math.floor(code / 10);
    const layer = decade === 3 || decade === 9 ? 'colour' : decade === 4 || decade === 10 ? 'background' : undefined;
    if (code === 0) style = PLAIN;
    else if (code in SWITCHES) style = { ...style, ...SWITCHES[code] };
    else if (layer && code % 10 < 8) style = { ...style, [layer]: HUES[code % 10] };
    else if (layer)
      style = { ...style, [layer]: codes.shift() === 5 ? indexedHue(codes.shift()) : nearestHue(...codes.splice(0, 3)) };
  }
  return style;
}

/** Splits a line into its text and its styles. `style` is what the line before left switched on. */
export function parseAnsi(line: string, style: Style = PLAIN): { text: string; runs: StyleRun[]; after: Style } {
  const runs: StyleRun[] = style === PLAIN ? [] : [{ start: 0, style }];
  let removed = 0;
  let after = style;
  const text = line.replace(CONTROL, (sequence, parameters: string, command: string, offset: number) => {
    if (command === 'm') {
      const start = offset - removed;
      after = restyle(after, parameters);
      if (runs.at(-1)?.start === start) runs.pop();
      if (runs.length < MOST_RUNS) runs.push({ start, style: runs.length === MOST_RUNS - 1 ? PLAIN : after });
    }
    removed += sequence.length;
    return '';
  });
  return { text, runs, after };
}
