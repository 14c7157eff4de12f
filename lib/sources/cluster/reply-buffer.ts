import type { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';

/** Holds one reply at a time. A new buffer for each page of a long list would be freed only by a full collection. */
export class ReplyBuffer {
  private space = Buffer.alloc(0);

  /** What it gives is overwritten by the next call. */
  async fill(body: Readable): Promise<Buffer> {
    let size = 0;
    // Iterating would join what has piled up, and so copy each byte twice.
    body.on('data', (chunk: Buffer) => {
      if (size + chunk.length > this.space.length) {
        const larger = Buffer.allocUnsafe(2 * (size + chunk.length));
        this.space.copy(larger, 0, 0, size);
        this.space = larger;
      }
      size += chunk.copy(this.space, size);
    });
    await finished(body);
    return this.space.subarray(0, size);
  }
}
