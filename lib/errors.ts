/** A failure whose message names the cause and is fit to show a person. */
export class TrainwatchError extends Error {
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
