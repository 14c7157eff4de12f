import { TrainwatchError } from '@/lib/util/errors';

export const MAX_BYTES = 512 * 1024 * 1024;
export const MAX_DEPTH = 100;

const GOOD_DUMP = 'kubectl get pytorchjobs,jobs.batch,statefulsets,pods,events -A -o json > dump.json';

/** `not-a-dump` marks a file that holds nothing of a cluster, which a folder may have beside its dumps. */
export type RefusalCode = 'not-a-dump' | 'bad-dump' | 'dump-too-large' | 'unreadable-dump';

export function refusal(code: RefusalCode, cause: string): TrainwatchError {
  return new TrainwatchError(code, `${cause}\nTo make a good dump, with your own kinds of job first: ${GOOD_DUMP}`, 400);
}

export function tooLarge(name: string): TrainwatchError {
  return refusal(
    'dump-too-large',
    `${name} makes the dump larger than the limit of 512 MB. Save one namespace at a time, with -n.`,
  );
}

export function tooDeep(place: string): TrainwatchError {
  return refusal('bad-dump', `${place}: the nesting is deeper than the limit of ${MAX_DEPTH} levels.`);
}

/** A short piece of the input that is safe to print on a terminal. */
export function excerpt(text: string, length = 80): string {
  const start = text.trim().slice(0, length + 1);
  const printable = start.replace(/\p{Cc}/gu, ' ');
  return printable.length > length ? `${printable.slice(0, length)}…` : printable;
}
