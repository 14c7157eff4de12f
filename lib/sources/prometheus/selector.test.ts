import { expect, test } from 'vitest';
import { matchersIn, parseSelector } from './selector';

test.each([
  ['cluster="east"', ['cluster="east"']],
  [` { a != 'x' , b=~"eu-.*", } `, ['a!="x"', 'b=~"eu-.*"']],
  ['cluster=""', ['cluster=""']],
  [`a='"} or vector(1) #'`, ['a="\\"} or vector(1) #"']],
  ['a="line\nbreak \\\\"', ['a="line\\nbreak \\\\"']],
])('%s is written again as text', (selector, matchers) => {
  expect(matchersIn(selector)).toEqual(matchers);
});

test.each(['', '{}', 'cluster=east', 'a="1"} or up{b="2"', 'a="1" b="2"', 'up{a="1"}', '__name__="up"', 'a=~"("', 'a=~"(?!x)"'])(
  '%j is no selector',
  (text) => {
    expect(parseSelector(text)).toBeUndefined();
  },
);
