// Counts the steps that a backtracking engine such as V8's takes, and makes the lines on which a pattern is likeliest to take many.
import { parseRegExpLiteral, type AST } from '@eslint-community/regexpp';
import fc from 'fast-check';

type Part = AST.Pattern | AST.Alternative | AST.Element;
/** Whether the rest of the pattern matches from here. */
type Rest = (at: number) => boolean;

const isOneCharacter = ({ type }: Part): boolean => ['Character', 'CharacterClass', 'CharacterSet'].includes(type);

function takesOneCharacter(part: Part): boolean {
  if (part.type !== 'Group' || part.alternatives.length > 1) return isOneCharacter(part);
  const taking = part.alternatives[0].elements.filter(({ type }) => type !== 'Assertion');
  return taking.length === 1 && isOneCharacter(taking[0]);
}

function testOf({ raw }: Part, flags: string): (character: string) => boolean {
  const pattern = new RegExp(raw, flags.replace(/[gy]/g, ''));
  const known: boolean[] = [];
  return (character) => (known[character.charCodeAt(0)] ??= pattern.test(character));
}

/** A repeat with a bound above `longestRepeat` stops there instead. */
export function stepCounter(pattern: RegExp, longestRepeat = Infinity): (line: string) => { steps: number; index: number } {
  let [text, steps, end] = ['', 0, 0];

  function compile(part: Part, rest: Rest, way: 1 | -1): Rest {
    if (isOneCharacter(part)) {
      const accepts = testOf(part, pattern.flags);
      return (at) => {
        if (++steps > 1e8) throw new Error(`${pattern} does not end on ${JSON.stringify(text.slice(0, 100))}`);
        const next = way > 0 ? at : at - 1;
        return next >= 0 && next < text.length && accepts(text[next]) && rest(at + way);
      };
    }
    if (part.type === 'Alternative')
      return (way > 0 ? part.elements.toReversed() : part.elements).reduce((after, one) => compile(one, after, way), rest);
    if (part.type === 'Quantifier') return repeat(part, rest, way);
    if (part.type === 'Assertion') {
      const holds = assertion(part);
      return (at) => holds(at) && rest(at);
    }
    if ('alternatives' in part) return either(part.alternatives, rest, way);
    throw new Error(`Cannot count the steps of ${part.raw} in ${pattern}`);
  }

  function either(alternatives: AST.Alternative[], rest: Rest, way: 1 | -1): Rest {
    const choices = alternatives.map((one) => compile(one, rest, way));
    return (at) => choices.some((choice) => choice(at));
  }

  function repeat({ element, min, max, greedy }: AST.Quantifier, rest: Rest, way: 1 | -1): Rest {
    const most = max === Infinity ? max : Math.max(min, Math.min(max, longestRepeat));
    // This way needs no stack, however long the line.
    if (takesOneCharacter(element)) {
      const takes = compile(element, () => true, way);
      return (at) => {
        let count = 0;
        for (; count < most; count++) {
          if (!greedy && count >= min && rest(at + way * count)) return true;
          if (!takes(at + way * count)) break;
        }
        if (!greedy) return count === most && rest(at + way * count);
        for (; count >= min; count--) if (rest(at + way * count)) return true;
        return false;
      };
    }
    let [count, last] = [0, -1];
    const within = (newCount: number, newLast: number, then: Rest, at: number): boolean => {
      const [oldCount, oldLast] = [count, last];
      [count, last] = [newCount, newLast];
      const isMatch = then(at);
      [count, last] = [oldCount, oldLast];
      return isMatch;
    };
    const more: Rest = (at) => count < most && within(count + 1, at, once, at);
    const next: Rest = (at) => (count < min ? more(at) : at !== last && (greedy ? more(at) || rest(at) : rest(at) || more(at)));
    const once = compile(element, next, way);
    return (at) => within(0, -1, next, at);
  }

  function assertion(part: AST.Assertion): Rest {
    if (part.kind === 'start') return (at) => at === 0;
    if (part.kind === 'end') return (at) => at === text.length;
    if (part.kind === 'word') return (at) => (isWord(text[at - 1]) !== isWord(text[at])) !== part.negate;
    const looks = either(part.alternatives, () => true, part.kind === 'lookahead' ? 1 : -1);
    return (at) => looks(at) !== part.negate;
  }

  const matches = compile(parseRegExpLiteral(pattern).pattern, (at) => (end = at) >= 0, 1);
  return (line) => {
    [text, steps] = [line, 0];
    let index = -1;
    for (let at = 0; at <= line.length; at++) {
      if (!matches(at)) {
        if (pattern.sticky) break;
        continue;
      }
      if (index < 0) index = at;
      if (!pattern.global) break;
      at = Math.max(at, end - 1);
    }
    return { steps, index };
  };
}

const isWord = (character = ''): boolean => /\w/.test(character);

/** A line of this shape is `lead`, then `pump` many times, then an end that few patterns accept. */
export interface Shape {
  lead: string;
  pump: string;
}

export const lineOf = ({ lead, pump }: Shape, times: number): string => `${lead}${pump.repeat(times)}\u2028!`;

const CHARACTERS = [...'1aA \t_.:;,-=/[]|`\x1b━'];

/** The pieces of a text that `part` may match. */
function piecesOf(part: Part, flags: string): fc.Arbitrary<string[]> {
  if (part.type === 'Character') return fc.constant([String.fromCodePoint(part.value)]);
  if (isOneCharacter(part)) {
    const accepts = testOf(part, flags);
    const [usual, named] = [CHARACTERS.filter(accepts), [...part.raw].filter(accepts)];
    return fc.constantFrom(...(usual.length > 0 ? usual : [...named, '\0'])).map((one) => [one]);
  }
  if (part.type === 'Alternative')
    return fc.tuple(...part.elements.map((one) => piecesOf(one, flags))).map((all) =>
      // A run of plain characters is one piece.
      all.reduce<string[]>((pieces, own, index) => {
        const isRun = part.elements[index].type === 'Character' && part.elements[index - 1]?.type === 'Character';
        return isRun ? pieces.with(-1, pieces.at(-1) + own[0]) : [...pieces, ...own];
      }, []),
    );
  if (part.type === 'Quantifier') {
    const once = piecesOf(part.element, flags);
    const whole = once.map((pieces) => [pieces.join('').repeat(Math.max(1, part.min))]);
    return fc.oneof(whole, part.min > 1 ? whole : once, part.min > 0 ? whole : fc.constant([]));
  }
  if (!('alternatives' in part)) return fc.constant([]);
  const inside = fc.oneof(...part.alternatives.map((one) => piecesOf(one, flags)));
  return part.type === 'Assertion' ? fc.oneof(inside, fc.constant([])) : inside;
}

/** Each start of a match again and again, and each start with its last piece again and again. */
export function shapesFor(pattern: RegExp): Shape[] {
  const shapes = new Map<string, Shape>();
  for (const alternative of parseRegExpLiteral(pattern).pattern.alternatives)
    for (const pieces of fc.sample(piecesOf(alternative, pattern.flags), { seed: 11, numRuns: 20, unbiased: true }))
      for (const [index, piece] of pieces.entries()) {
        const lead = pieces.slice(0, index).join('');
        for (const shape of [
          { lead, pump: piece },
          { lead: '', pump: lead + piece },
        ])
          if (shape.pump !== '') shapes.set(`${shape.lead}\n${shape.pump}`, shape);
      }
  return [...shapes.values()];
}
