/** Matches a whole name against any of these, in which `*` stands for any text. */
export function globPattern(globs: readonly string[]): RegExp {
  const escape = (literal: string): string => literal.replace(/[^\w/-]/g, '\\$&');
  return new RegExp(`^(${globs.map((glob) => glob.split('*').map(escape).join('.*')).join('|')})$`);
}
