// One response of server-sent events.
import type { Times } from '@/lib/api/stream';
import { frame } from './frames';

/** Beyond this, a viewer is sent nothing until it has read more. */
const MAX_QUEUED_BYTES = 16 * 1024;
/** A viewer that reads nothing for this long loses its stream. */
const STALL_MS = 120_000;

const HEADERS = { 'Content-Type': 'text/event-stream', 'Cache-Control': 'no-cache, no-store', 'X-Accel-Buffering': 'no' };

export class Connection {
  readonly response: Response;
  /** The viewer has read enough of its queue that more can be sent. */
  onDrain = (): void => {};
  private readonly whenClosed: (() => void)[] = [];
  private readonly openedAt = performance.now();
  private controller?: ReadableStreamDefaultController<Uint8Array>;
  private fullSince?: number;

  constructor() {
    const body = new ReadableStream<Uint8Array>(
      {
        start: (controller) => void (this.controller = controller),
        pull: () => {
          this.fullSince = undefined;
          this.onDrain();
        },
        cancel: () => this.release(),
      },
      new ByteLengthQueuingStrategy({ highWaterMark: MAX_QUEUED_BYTES }),
    );
    this.response = new Response(body, { headers: HEADERS });
  }

  get hasRoom(): boolean {
    return (this.controller?.desiredSize ?? 0) > 0;
  }

  /** `enqueue` never blocks, so the caller must check for room. */
  send(...parts: Uint8Array[]): void {
    for (const part of parts) this.controller?.enqueue(part);
  }

  /** Sends a heartbeat, or ends a stream that nobody reads. */
  keepAlive(times: Times): void {
    const now = performance.now();
    // One also goes into a full queue. Without it, a viewer that is behind for a moment would take its rows for late.
    if (this.hasRoom || this.fullSince === undefined)
      this.send(frame('heartbeat', JSON.stringify({ ...times, openMs: Math.round(now - this.openedAt) })));
    if (!this.hasRoom && now - (this.fullSince ??= now) >= STALL_MS) this.close();
  }

  onClose(listener: () => void): void {
    this.whenClosed.push(listener);
  }

  close(): void {
    this.controller?.close();
    this.release();
  }

  private release(): void {
    this.controller = undefined;
    for (const listener of this.whenClosed.splice(0)) listener();
  }
}
