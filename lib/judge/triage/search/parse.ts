// Splits what was typed into terms. It takes kubectl's selectors, and the `field:value` of most search boxes.
import { LONGEST_SEARCH } from '@/lib/api/search';
import { badRequest } from '@/lib/util/errors';
import { fieldCalled, type FieldName } from './fields';

const MOST_VALUES = 64;

/** All but `typed` is in lower case. */
export interface Term {
  typed: string;
  isNegated: boolean;
  /** Any of them will do. */
  values: string[];
  /** A plain word has neither. `key=value` has both, where a label could have a field's name. */
  field?: FieldName;
  label?: string;
  /** What stood between the key and the value. */
  sign?: string;
}

const KEY = String.raw`\w[\w./-]*`;
const sticky = (source: string): RegExp => new RegExp(source, 'iy');

const GAP = /[\s,]+|[-!]+(?=[\s,]|$)/y;
const NAMESPACE_FLAG = /(?:-n\s+|--namespace[\s=]+)(?=\S)/y;
const NOT = /[-!]/y;
const ONLY_LABEL = sticky(String.raw`labels?:(?=\w)`);
const SET = sticky(String.raw`(${KEY})\s+(in|notin)\s*\(`);
const PAIR = sticky(String.raw`(${KEY})(?:(\s*)(==|!=|=)|:)`);
const LONE_KEY = sticky(KEY);
const NEXT_VALUE = sticky(String.raw`,(?![\s,!-]|$|${KEY}(?:\s*!?=|:|\s+(?:not)?in\s*\())`);
const SPACES = /\s*/y;
/** A phone types curly ones. */
const OPEN_QUOTE = /["“”„]|['‘’]/y;
const IN_DOUBLE_QUOTES = /([^"“”]*)["“”]/y;
const IN_SINGLE_QUOTES = /([^'‘’]*)['‘’]/y;
const WORD = /[^\s,]*/y;
const WORD_IN_SET = /[^,)]*/y;

class Reader {
  at = 0;

  constructor(readonly text: string) {}

  take(pattern: RegExp): RegExpExecArray | undefined {
    pattern.lastIndex = this.at;
    const match = pattern.exec(this.text) ?? undefined;
    if (match) this.at = pattern.lastIndex;
    return match;
  }

  value(unquoted = WORD): string {
    const start = this.at;
    const [quote] = this.take(OPEN_QUOTE) ?? [];
    if (!quote) return (this.take(unquoted)?.[0] ?? '').trim().toLowerCase();
    const [, quoted] = this.take(`'‘’`.includes(quote) ? IN_SINGLE_QUOTES : IN_DOUBLE_QUOTES) ?? [];
    if (quoted === undefined) throw badRequest(`The search has a quote that is not closed: ${this.text.slice(start)}`);
    return quoted.replace(/\s+/g, ' ').toLowerCase();
  }
}

function valuesInSet(reader: Reader, start: number): string[] {
  const values: string[] = [];
  do {
    reader.take(SPACES);
    values.push(reader.value(WORD_IN_SET));
  } while (reader.take(/\s*,/y));
  if (!reader.take(/\s*\)/y)) throw badRequest(`The search has a bracket that is not closed: ${reader.text.slice(start)}`);
  if (values.every((value) => value === ''))
    throw badRequest(`The search has a list with no value: ${reader.text.slice(start, reader.at)}`);
  return values.filter(Boolean);
}

function readTerm(reader: Reader): Omit<Term, 'typed'> {
  const start = reader.at;
  if (reader.take(NAMESPACE_FLAG)) return { isNegated: false, field: 'namespace', values: [reader.value()] };
  const hasNot = reader.take(NOT) !== undefined;
  const isLabel = reader.take(ONLY_LABEL) !== undefined;
  const set = reader.take(SET);
  const pair = set ? undefined : reader.take(PAIR);
  const key = (set ?? pair)?.[1]?.toLowerCase();
  if (key === undefined) {
    if (!isLabel) return { isNegated: hasNot, values: [reader.value()] };
    return { isNegated: hasNot, label: reader.take(LONE_KEY)?.[0].toLowerCase(), values: [''] };
  }
  const sign = (set ? set[2] : pair?.[3])?.toLowerCase() ?? ':';
  const field = isLabel ? undefined : fieldCalled(key);
  const named = {
    isNegated: hasNot !== (sign === '!=' || sign === 'notin'),
    field,
    label: field && sign === ':' ? undefined : key,
    sign: isLabel ? undefined : sign,
  };
  if (set) return { ...named, values: valuesInSet(reader, start) };
  // `key= word` is two terms, as `key=` finds the jobs that have the key.
  if (sign === ':' ? field : sign !== '=' || pair?.[2]) reader.take(SPACES);
  const values = [reader.value()];
  // After a label's `=`, a comma means "and", as for kubectl.
  if (field || sign === ':') while (reader.take(NEXT_VALUE)) values.push(reader.value());
  return { ...named, values };
}

/** Throws `bad-request`, with words that are fit to show. */
export function parseTerms(text: string): Term[] {
  if (text.length > LONGEST_SEARCH) throw badRequest(`A search may have ${LONGEST_SEARCH} characters at most.`);
  const reader = new Reader(text);
  const terms: Term[] = [];
  while (reader.at < text.length) {
    if (reader.take(GAP)) continue;
    const start = reader.at;
    const term = readTerm(reader);
    const isEmpty = !term.field && !term.label && term.values[0] === '';
    if (!isEmpty) terms.push({ ...term, typed: text.slice(start, reader.at).trim() });
  }
  if (terms.flatMap(({ values }) => values).length > MOST_VALUES)
    throw badRequest(`A search may have ${MOST_VALUES} words or values at most.`);
  return terms;
}
