import { describe, expect, test } from 'vitest';
import { digestLog } from '../diagnosis/log/digest';
import { advanceIn, adviceFor, signatureOf, withoutPrefixes } from '../diagnosis/log/match';
import { stagesIn } from '../diagnosis/log/stages';
import { PROGRAMS } from '.';

describe.each(PROGRAMS)(
  '$name',
  ({ prefixes = [], signatures = [], advice = [], progress = [], announcements = [], noise = [] }) => {
    test('has an example of each pattern', () => {
      for (const { examples } of [...prefixes, ...signatures, ...advice, ...progress, ...announcements])
        expect(examples.length).toBeGreaterThan(0);
    });

    test.each(prefixes.flatMap(({ examples }) => examples))('reads the prefix of %s', (line, speaker) => {
      expect(withoutPrefixes(line).speaker).toEqual(speaker);
    });

    test.each(signatures.flatMap((signature) => signature.examples.map((text) => [text, signature])))(
      'knows %s',
      (text, signature) => {
        const [first, ...rest] = text.split('\n');
        expect(signatureOf(withoutPrefixes(first).text)?.signature).toBe(signature);
        if (rest.length > 0) expect(rest.at(-1)).toMatch(signature.continues);
      },
    );

    test.each(advice.flatMap((entry) => entry.examples.map((text) => [text, entry])))('has advice for %s', (text, entry) => {
      for (const cause of entry.causes ?? ['program-error']) expect(adviceFor(text, cause)).toBe(entry);
    });

    test.each(progress.flatMap(({ examples }) => examples))('reads the progress in %s', (line, advance) => {
      expect(advanceIn(withoutPrefixes(line).text)?.advance).toEqual(advance);
    });

    test.each(announcements.flatMap(({ stage, examples }) => examples.map((line) => [line, stage])))(
      'hears %s',
      (line, stage) => {
        expect(stagesIn(line)).toEqual([stage]);
      },
    );

    test.each(noise)('makes nothing of %s', (line) => {
      const { clues, track } = digestLog(line, { readAt: 0 });
      expect(clues).toEqual([]);
      expect(track.all.count).toBe(0);
    });
  },
);
