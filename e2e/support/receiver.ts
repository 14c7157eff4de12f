// A receiver of JSON posts on loopback, in place of Slack or a pager.
import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';

export interface Post<Body> {
  path: string;
  headers: IncomingHttpHeaders;
  body: Body;
  /** By `Date.now()`. */
  at: number;
}

export interface Receiver<Body> {
  /** Without a slash at the end. */
  url: string;
  /** Those that it has taken. */
  posts: Post<Body>[];
  /** While it is set, it answers in the receiver's place, and nothing is taken. */
  fault?: (response: ServerResponse) => void;
  stop(): void;
}

export async function startReceiver<Body>(): Promise<Receiver<Body>> {
  const server = createServer(async (request, response) => {
    const body = (await json(request).catch(() => undefined)) as Body | undefined;
    if (body === undefined) return void response.writeHead(400).end();
    if (receiver.fault) return receiver.fault(response);
    receiver.posts.push({ path: request.url ?? '', headers: request.headers, body, at: Date.now() });
    response.end('ok');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const receiver: Receiver<Body> = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    posts: [],
    stop: () => server.close().closeAllConnections(),
  };
  return receiver;
}
