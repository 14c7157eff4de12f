// One viewer's connection.

/** Beyond this, a viewer is sent nothing until it has read more, and then all that it missed in one write. */
const MAX_QUEUED_BYTES = 16 * 1024;

export interface Wishes {
  /** The id of the job whose changes the viewer wants as `job` events. */
  focus?: string;
  /** Whether it wants `touched` events. */
  touched?: boolean;
}

export class Outlet {
  readonly body: ReadableStream<Uint8Array>;
  /** It has had no rows yet. */
  needsEverything = true;
  /** Set while it is behind: the ids of the jobs in the events that it missed. */
  missed?: Set<string>;
  /** The sync that it was last sent. */
  syncJson?: string;
  /** The viewer has read enough of its queue that more can be sent. */
  onDrain = (): void => {};

  private controller?: ReadableStreamDefaultController<Uint8Array>;

  constructor(
    readonly wishes: Wishes,
    private readonly onClose: () => void,
  ) {
    this.body = new ReadableStream<Uint8Array>(
      { start: (controller) => void (this.controller = controller), pull: () => this.onDrain(), cancel: () => this.release() },
      new ByteLengthQueuingStrategy({ highWaterMark: MAX_QUEUED_BYTES }),
    );
  }

  get hasRoom(): boolean {
    return (this.controller?.desiredSize ?? 0) > 0;
  }

  /** `enqueue` never blocks, so the caller must check for room. */
  send(...parts: Uint8Array[]): void {
    for (const part of parts) this.controller?.enqueue(part);
  }

  /** Sends an event about these jobs, or notes that it was missed. */
  sendIfKeepingUp(chunk: Uint8Array, ids: readonly string[]): void {
    if (this.needsEverything) return;
    if (!this.missed && this.hasRoom) return this.send(chunk);
    for (const id of ids) (this.missed ??= new Set()).add(id);
  }

  close(): void {
    this.controller?.close();
    this.release();
  }

  private release(): void {
    if (!this.controller) return;
    this.controller = undefined;
    this.onClose();
  }
}
