// Logs, Events and specs are untrusted, and one slow pattern would hold up the server. Every pattern in these folders is checked.
import { readdirSync, readFileSync } from 'node:fs';
import ts from 'typescript';
import { expect, test } from 'vitest';
import { PROGRAMS } from '.';
import { lineOf, shapesFor, stepCounter, type Shape } from './backtracking.fixture';

const FOLDERS = ['lib/model', 'lib/judge', 'lib/sources/logs', 'lib/fleet/samples', 'components/job'];
/** Of a longer line, a digest reads only the two ends. */
const LINE_LENGTH = 3000;
/** A quadratic pattern takes thousands on such a line. */
const MOST_STEPS_PER_CHARACTER = 200;

function literalsIn(path: string): string[] {
  const found: string[] = [];
  const visit = (node: ts.Node): void => {
    if (ts.isRegularExpressionLiteral(node)) found.push(node.text);
    ts.forEachChild(node, visit);
  };
  visit(ts.createSourceFile(path, readFileSync(path, 'utf8'), ts.ScriptTarget.Latest));
  return found;
}

const files = FOLDERS.flatMap((folder) =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((name) => /(?<!\.test|\.fixture)\.tsx?$/.test(name))
    .map((name) => `${folder}/${name}`),
);
const inTables = PROGRAMS.flatMap(({ prefixes = [], signatures = [], progress = [] }) => [
  ...[...prefixes, ...signatures, ...progress].map(({ pattern }) => pattern),
  ...signatures.flatMap(({ continues }) => continues ?? []),
]);
const patterns = [...new Set([...files.flatMap(literalsIn), ...inTables.map(String)])].map(
  (literal) => new RegExp(literal.slice(1, literal.lastIndexOf('/')), literal.slice(literal.lastIndexOf('/') + 1)),
);

/** A line that shows the pattern to be slow, if there is one. */
function slowLineFor(pattern: RegExp): string | undefined {
  const shapes = shapesFor(pattern);
  const describe = ({ lead, pump }: Shape): string => `${JSON.stringify(lead)}, then ${JSON.stringify(pump)} again and again`;

  // Short bounds keep the kind of growth, and let short lines show it.
  const withShortBounds = stepCounter(pattern, 8);
  const growing = shapes.find((shape) => {
    // A global pattern can match once in every two or three repeats.
    const times = 6 * Math.ceil(7 / shape.pump.length);
    const [short, middle, long] = [1, 2, 3].map((size) => withShortBounds(lineOf(shape, size * times)).steps);
    return long - middle > middle - short;
  });
  if (growing) return `Its steps grow faster than the line: ${describe(growing)}`;

  const count = stepCounter(pattern);
  const stepsPerCharacter = (shape: Shape, length: number): number => {
    const line = lineOf(shape, Math.ceil(length / shape.pump.length));
    const { steps, index } = count(line);
    if (index !== line.search(pattern)) throw new Error(`The counter and V8 differ on ${pattern}: ${describe(shape)}`);
    return steps / line.length;
  };
  const costly = shapes
    .map((shape) => ({ shape, cost: stepsPerCharacter(shape, 150) }))
    .sort((a, b) => b.cost - a.cost)
    .slice(0, 3)
    .find(({ shape }) => stepsPerCharacter(shape, LINE_LENGTH) > MOST_STEPS_PER_CHARACTER);
  return costly && `Its bounds are too wide: ${describe(costly.shape)}`;
}

test.each(patterns)('%s takes linear time', (pattern) => {
  const slow = slowLineFor(pattern);
  expect(slow, slow).toBeUndefined();
});

test.each([/step(?: ?[:=#] *| +)\[? *\d+/, /\s+$/, /error: .*exit status/, /[\w.]*Error/, /a(?=.*b)/, /error: .{0,2000}done/])(
  'the check refuses %s',
  (pattern) => {
    expect(slowLineFor(pattern)).toBeDefined();
  },
);
