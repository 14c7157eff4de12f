import { formatDuration } from './format';

const NAMES_SHOWN = 3;
const LINES_SHOWN = 3;

export function counted(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? '' : 's'}`;
}

export function joined(words: readonly string[], conjunction = 'and'): string {
  return words.length < 2 ? words.join('') : `${words.slice(0, -1).join(', ')} ${conjunction} ${words.at(-1)}`;
}

export function named(things: readonly { name: string }[]): string {
  const names = things.slice(0, NAMES_SHOWN).map(({ name }) => name);
  return joined(things.length > NAMES_SHOWN ? [...names, `${things.length - NAMES_SHOWN} more`] : names);
}

/** One pod by its name, several by their number, with the verb to match. */
export function podsThat(pods: readonly { name: string }[], singular: string, plural: string): string {
  return pods.length === 1 ? `${named(pods)} ${singular}` : `${pods.length} pods ${plural}`;
}

export function lineEach<T>(things: readonly T[], line: (thing: T) => string): string[] {
  const lines = things.slice(0, LINES_SHOWN).map(line);
  return things.length > LINES_SHOWN ? [...lines, `And ${things.length - LINES_SHOWN} more.`] : lines;
}

export const span = (seconds: number): string => formatDuration(seconds * 1000);

export function shellWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

export function kubectl(namespace: string | undefined, ...words: string[]): string {
  return ['kubectl', ...(namespace === undefined ? [] : ['-n', namespace]), ...words].map(shellWord).join(' ');
}

/** Puts `worker-2` before `worker-10`, in any locale. */
export function byName(a: { name: string }, b: { name: string }): number {
  return a.name.length - b.name.length || (a.name < b.name ? -1 : Number(a.name > b.name));
}
