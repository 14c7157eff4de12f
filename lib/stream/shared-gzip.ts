// One viewer's gzip stream, of pieces that are compressed once for all viewers. A compressor each was most of the cost of a viewer.
import { constants, crc32, deflateRawSync } from 'node:zlib';

const HEADER = Buffer.from([0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff]);
const LAST_BLOCK = Buffer.from([3, 0]);

const pieces = new WeakMap<Uint8Array, Uint8Array>();

/** It refers to nothing before it and ends on a byte, so it may follow any other piece. */
function pieceOf(chunk: Uint8Array): Uint8Array {
  const piece = pieces.get(chunk) ?? deflateRawSync(chunk, { level: 3, finishFlush: constants.Z_SYNC_FLUSH });
  pieces.set(chunk, piece);
  return piece;
}

export class SharedGzip {
  private checksum = 0;
  private length = 0;

  start(): Uint8Array {
    return HEADER;
  }

  next(chunk: Uint8Array): Uint8Array {
    this.checksum = crc32(chunk, this.checksum);
    this.length = (this.length + chunk.length) >>> 0;
    return pieceOf(chunk);
  }

  end(): Uint8Array {
    const trailer = Buffer.alloc(8);
    trailer.writeUInt32LE(this.checksum, 0);
    trailer.writeUInt32LE(this.length, 4);
    return Buffer.concat([LAST_BLOCK, trailer]);
  }
}
