// Label selectors, as kubectl's -l takes them.
import { TrainwatchError } from './errors';

type Labels = Readonly<Partial<Record<string, string>>>;

export type LabelTest = (labels: Labels) => boolean;

const KEY = String.raw`[\w][\w./-]*`;
const EXISTS = new RegExp(String.raw`^(!?)\s*(${KEY})$`);
const EQUALS = new RegExp(String.raw`^(${KEY})\s*(==?|!=)\s*([\w.-]*)$`);
const IN_SET = new RegExp(String.raw`^(${KEY})\s+(in|notin)\s*\(([\w.\s,-]*)\)$`);

function testFor(requirement: string): LabelTest {
  const [, not, present] = EXISTS.exec(requirement) ?? [];
  if (present) return (labels) => Object.hasOwn(labels, present) !== (not === '!');
  const [, key, operator, listed = ''] = EQUALS.exec(requirement) ?? IN_SET.exec(requirement) ?? [];
  if (!key)
    throw new TrainwatchError(
      'usage',
      `"${requirement}" is not a label selector. Write key=value, key!=value, key in (a,b), key or !key.`,
    );
  const values = listed.split(',').map((value) => value.trim());
  const isNegated = operator === '!=' || operator === 'notin';
  return (labels) => values.some((value) => labels[key] === value) !== isNegated;
}

export function parseLabelSelector(selector: string): LabelTest {
  // A comma inside parentheses separates values, not requirements.
  const tests = selector.split(/,(?![^(]*\))/).map((requirement) => testFor(requirement.trim()));
  return (labels) => tests.every((test) => test(labels));
}
