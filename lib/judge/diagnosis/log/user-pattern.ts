// A job's own progress pattern. It comes from a user, so it runs on RE2, whose time grows only in line with the text.
import { RE2JS } from 're2js';
import { ANNOTATIONS } from '@/lib/api/annotations';
import { messageOf } from '@/lib/util/errors';
import type { KubeObject } from '@/lib/model/objects/types';
import { lossIn, numberOf } from '../../programs/numbers';
import type { Advance, Groups } from '../../programs/program';

const MAX_LENGTH = 200;
const MAX_INSTRUCTIONS = 300;
/** Characters times instructions, for one read of one log. */
const MAX_WORK = 4_000_000;

export interface UserPattern {
  /** How many characters at the end of a log it may be tried on. */
  reach: number;
  /** The work that each character costs. */
  instructions: number;
  read(line: string): Advance | undefined;
}

/** Gives the reason if the pattern cannot be used. */
function compile(source: string): UserPattern | string {
  if (source.length > MAX_LENGTH) return `it is longer than ${MAX_LENGTH} characters`;
  // Counted repeats are written out when the pattern is compiled.
  if (/\{\d*,?\d{3,}/.test(source)) return 'it has a repeat count over 99';
  let pattern: RE2JS;
  try {
    pattern = RE2JS.compile(source);
  } catch (error) {
    return messageOf(error);
  }
  if (pattern.programSize() > MAX_INSTRUCTIONS) return 'it is too complex';
  return {
    reach: MAX_WORK / pattern.programSize(),
    instructions: pattern.programSize(),
    read(line) {
      const match = pattern.exec(line) as RegExpExecArray | null;
      if (!match) return undefined;
      const { step, total, loss }: Groups = match.groups ?? { step: match[1] };
      const [count, all] = [step, total].map(numberOf).map((number) => (Number.isFinite(number) ? number : undefined));
      return { of: 'training', step: count, total: all, loss: numberOf(loss) ?? lossIn(line) };
    },
  };
}

export function patternOf(job: KubeObject | undefined): { pattern?: UserPattern; patternProblem?: string } {
  const source = job?.labels[ANNOTATIONS.progressPattern];
  const pattern = source === undefined ? undefined : compile(source);
  return typeof pattern === 'string'
    ? { patternProblem: `The annotation ${ANNOTATIONS.progressPattern} is ignored: ${pattern}.` }
    : { pattern };
}
