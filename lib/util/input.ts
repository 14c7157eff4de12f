// Reading what comes from outside, and may be anything.

/** Undefined if it is not JSON. */
export function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Undefined, and reads no further, once there are more bytes than that. */
export async function readAtMost(chunks: AsyncIterable<Uint8Array>, limit: number): Promise<Buffer | undefined> {
  const read: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of chunks) {
    if ((size += chunk.length) > limit) return undefined;
    read.push(chunk);
  }
  return Buffer.concat(read);
}
