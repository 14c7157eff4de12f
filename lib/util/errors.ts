const MARK = Symbol.for('trainwatch.error');

/** A failure whose message names the cause and is fit to show a person. */
export class TrainwatchError extends Error {
  /** Next gives the routes their own copy of this class. This makes `instanceof TrainwatchError` true for both copies. */
  static override [Symbol.hasInstance](value: unknown): boolean {
    if (this !== TrainwatchError) return super[Symbol.hasInstance](value);
    return value instanceof Error && MARK in value;
  }

  readonly [MARK] = true;

  constructor(
    readonly code: string,
    message: string,
    /** The HTTP status that a route answers with. */
    readonly status = 500,
  ) {
    super(message);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export const badRequest = (message: string): TrainwatchError => new TrainwatchError('bad-request', message, 400);

export const notFound = (message: string): TrainwatchError => new TrainwatchError('not-found', message, 404);
