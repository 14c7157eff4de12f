// The stream goes past Next, which would drop its Content-Encoding and compress it again for each viewer.
import type { IncomingMessage, ServerResponse } from 'node:http';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type { ReadableStream } from 'node:stream/web';
import { route } from './bridge';
import { acceptsGzip } from './requests';

export function isForStream({ method, url = '' }: IncomingMessage): boolean {
  return method === 'GET' && url.split('?')[0] === '/api/stream';
}

export async function sendStream(request: IncomingMessage, response: ServerResponse): Promise<void> {
  if (response.closed) return;
  const gone = new AbortController();
  response.once('close', () => gone.abort());
  const headers = Object.entries(request.headers).map(([name, value = '']): [string, string] => [name, String(value)]);
  const reply = await route('stream')(new Request(`http://localhost${request.url}`, { headers, signal: gone.signal }), {
    params: Promise.resolve(acceptsGzip(request.headers['accept-encoding']) ? { encoding: 'gzip' } : {}),
  });
  response.writeHead(reply.status, Object.fromEntries(reply.headers));
  await pipeline(Readable.fromWeb(reply.body as ReadableStream<Uint8Array>), response);
}
