import { expect, test } from 'vitest';
import { parseLabelSelector } from './label-selector';

const labels = { team: 'vision', 'example.com/sweep': 'lr-3', empty: '' };

test.each([
  ['team=vision', true],
  ['team == vision', true],
  ['team=speech', false],
  ['team!=speech', true],
  ['owner!=ana', true],
  ['team in (speech, vision),example.com/sweep=lr-3', true],
  ['team notin (speech,vision)', false],
  ['owner notin (ana)', true],
  ['team,!owner', true],
  ['owner', false],
  ['constructor', false],
  ['empty=', true],
  ['owner=', false],
])('%s is %s', (selector, matches) => expect(parseLabelSelector(selector)(labels)).toBe(matches));

test.each(['', 'team=a,', 'team=a b', 'team in vision', '=vision'])('"%s" is refused, and never matches all', (selector) => {
  expect(() => parseLabelSelector(selector)).toThrow(/not a label selector/);
});
