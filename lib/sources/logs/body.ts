const BUFFER_BYTES = 64 * 1024;
/** A reader that takes nothing for this long gives its streams back. */
const STALL_MS = 120_000;

/**
 * A response body that asks for the next chunk only when the reader has room. Whichever way it ends, it aborts `life`,
 * and it ends when `life` is aborted. With `heartbeatMs`, silence is filled with newlines so that proxies keep it open.
 */
export function pulledBody(
  chunks: AsyncIterator<Uint8Array>,
  life: AbortController,
  heartbeatMs?: number,
): ReadableStream<Uint8Array> {
  let stall: NodeJS.Timeout | undefined;
  let ended = false;
  const watchForStall = () => (stall = setTimeout(() => life.abort(), STALL_MS).unref());
  const end = () => {
    ended = true;
    life.abort();
  };

  return new ReadableStream<Uint8Array>(
    {
      start(controller) {
        const hasRoom = () => (controller.desiredSize ?? 0) > 0;
        const heartbeat =
          heartbeatMs && setInterval(() => hasRoom() && controller.enqueue(Buffer.from('\n')), heartbeatMs).unref();
        const stop = () => {
          clearInterval(heartbeat);
          clearTimeout(stall);
          // An error, not a clean end, so that half a download never looks like a whole one.
          if (!ended) controller.error(new DOMException('The log was closed before its end.', 'AbortError'));
        };
        if (life.signal.aborted) stop();
        else life.signal.addEventListener('abort', stop, { once: true });
      },
      async pull(controller) {
        clearTimeout(stall);
        const next = await chunks.next().catch((error: unknown) => {
          end();
          throw error;
        });
        if (life.signal.aborted) return;
        if (next.done) {
          end();
          controller.close();
        } else {
          watchForStall();
          controller.enqueue(next.value);
        }
      },
      cancel: end,
    },
    new ByteLengthQueuingStrategy({ highWaterMark: BUFFER_BYTES }),
  );
}
