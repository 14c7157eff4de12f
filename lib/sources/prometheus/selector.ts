// The labels that tell one cluster's series from another's. They are parsed and written again, so nothing else gets into a query.

export interface Matcher {
  label: string;
  operator: string;
  value: string;
}

const MATCHER = /\s*([a-zA-Z_]\w*)\s*(=~|!~|!=|=)\s*(?:"((?:[^"\\]|\\["\\])*)"|'([^'\\]*)')\s*(?:,|$)/gy;

function isPattern(value: string): boolean {
  try {
    // RE2 has neither lookarounds nor back-references, and takes its flags in front.
    return Boolean(new RegExp(value.replace(/^\(\?[ims]+\)/, ''))) && !/\(\?<?[=!]|\\[1-9]/.test(value);
  } catch {
    return false;
  }
}

/** Reads `cluster="east",region=~"eu-.*"`, with or without braces. Undefined for anything else. */
export function parseSelector(text: string): Matcher[] | undefined {
  const inner = text
    .trim()
    .replace(/^\{(.*)\}$/s, '$1')
    .trim();
  const found = [...inner.matchAll(MATCHER)];
  const matchers = found.map(([, label = '', operator = '', doubleQuoted, singleQuoted = '']) => ({
    label,
    operator,
    value: doubleQuoted?.replace(/\\(.)/g, '$1') ?? singleQuoted,
  }));
  const isWhole = found.length > 0 && found.map(([all]) => all).join('') === inner;
  const isValid = ({ label, operator, value }: Matcher): boolean =>
    !label.startsWith('__') && (!operator.endsWith('~') || isPattern(value));
  return isWhole && matchers.every(isValid) ? matchers : undefined;
}

/** Each matcher as PromQL. */
export function matchersIn(selector: string | undefined): string[] {
  const matchers = selector === undefined ? [] : parseSelector(selector);
  if (!matchers) throw new Error(`${selector} is not a selector`);
  return matchers.map(({ label, operator, value }) => `${label}${operator}${JSON.stringify(value)}`);
}

/** Whether one takes all that the other does, as it has no matcher that the other lacks. */
export function canOverlap(one: string | undefined, other: string | undefined): boolean {
  const [first, second] = [matchersIn(one), matchersIn(other)];
  return first.every((matcher) => second.includes(matcher)) || second.every((matcher) => first.includes(matcher));
}
