// One viewer's connection.
import type { StreamEvents } from '@/lib/api/stream';
import { SharedGzip } from './shared-gzip';

/** Beyond this, a viewer that does not read is sent nothing until it does, and then everything anew. */
const MAX_QUEUED_BYTES = 256 * 1024;

export function frame(name: keyof StreamEvents, json: string): Uint8Array {
  return Buffer.from(`event: ${name}\ndata: ${json}\n\n`);
}

export class Outlet {
  readonly body: ReadableStream<Uint8Array>;
  /** It has missed changes, or has had nothing yet. */
  needsEverything = true;
  /** It has room again. */
  onDrain = (): void => {};

  private readonly gzip?: SharedGzip;
  private controller?: ReadableStreamDefaultController<Uint8Array>;

  constructor(
    /** The id of the job that the viewer has open. */
    readonly focus: string | undefined,
    wantsGzip: boolean,
    private readonly onClose: () => void,
  ) {
    this.body = new ReadableStream<Uint8Array>(
      { start: (controller) => void (this.controller = controller), pull: () => this.onDrain(), cancel: () => this.release() },
      new ByteLengthQueuingStrategy({ highWaterMark: MAX_QUEUED_BYTES }),
    );
    if (wantsGzip) this.controller?.enqueue((this.gzip = new SharedGzip()).start());
  }

  get hasRoom(): boolean {
    return (this.controller?.desiredSize ?? 0) > 0;
  }

  /** `enqueue` never blocks, so the room must be checked here. */
  send(chunk: Uint8Array): void {
    if (this.hasRoom) this.controller?.enqueue(this.gzip?.next(chunk) ?? chunk);
    else this.needsEverything = true;
  }

  close(): void {
    if (this.gzip) this.controller?.enqueue(this.gzip.end());
    this.controller?.close();
    this.release();
  }

  private release(): void {
    if (!this.controller) return;
    this.controller = undefined;
    this.onClose();
  }
}
