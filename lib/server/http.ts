// The HTTP server. It is ours, not Next's, so that one guard stands before every page and route.
import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { createRequire } from 'node:module';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { messageOf, TrainwatchError } from '@/lib/errors';
import { assetsOf } from './assets';
import { guard, type GuardSettings } from './guard';
import { NOT_READY, PLAIN_TEXT } from './replies';
import { isForStream, sendStream } from './stream-reply';

/** Heartbeats keep a stream busy, so this ends only the connection of a viewer that has stopped reading. */
const IDLE_MS = 120_000;
/** Longer than a load balancer's usual 60 s, so that it is the one to close. */
const KEEP_ALIVE_MS = 75_000;

type Listener = (request: IncomingMessage, response: ServerResponse) => Promise<void>;

export interface SiteSettings extends GuardSettings {
  frameAncestors: string;
}

export async function listen(host: string, port: number, flag: string): Promise<{ server: Server; port: number }> {
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }).setTimeout(IDLE_MS);
  await new Promise<void>((resolve, reject) => server.once('error', reject).listen(port, host, resolve)).catch(
    (error: NodeJS.ErrnoException) => {
      const causes: Partial<Record<string, string>> = {
        EADDRINUSE: `Port ${port} is already in use. Stop what uses it, or choose another with ${flag}.`,
        EACCES: `You may not listen on port ${port}. Choose one above 1023 with ${flag}.`,
      };
      throw new TrainwatchError(
        'cannot-listen',
        causes[error.code ?? ''] ?? `Cannot listen on ${host}:${port}: ${error.message}. Check --host.`,
      );
    },
  );
  return { server, port: (server.address() as AddressInfo).port };
}

/** Loads the standalone build as its own server.js would, less the part that listens. */
export async function loadNext(dir: string, server: Server, port: number): Promise<Listener> {
  const manifest = join(dir, '.next/required-server-files.json');
  if (!existsSync(manifest)) throw new TrainwatchError('not-built', 'The page has not been built. Run "npm run build".');
  const { config } = JSON.parse(readFileSync(manifest, 'utf8')) as { config: unknown };
  Object.assign(process.env, {
    NODE_ENV: 'production',
    NEXT_TELEMETRY_DISABLED: '1',
    __NEXT_PRIVATE_STANDALONE_CONFIG: JSON.stringify(config),
  });
  const require = createRequire(join(dir, 'package.json'));
  require('next');
  const { getRequestHandlers } = require('next/dist/server/lib/start-server') as {
    getRequestHandlers(options: object): Promise<{ requestHandler: Listener }>;
  };
  // Next reports its start on standard output, which is for JSON lines alone.
  const { log } = console;
  console.log = (): void => {};
  try {
    const { requestHandler } = await getRequestHandlers({ dir, port, server, hostname: 'localhost', isDev: false, quiet: true });
    const sendAsset = assetsOf(dir);
    return async (request, response) => (sendAsset(request, response) ? undefined : requestHandler(request, response));
  } finally {
    console.log = log;
  }
}

function protect(request: IncomingMessage, response: ServerResponse, { frameAncestors }: SiteSettings): void {
  const nonce = randomBytes(16).toString('base64');
  const policy = [
    "default-src 'self'",
    `script-src 'nonce-${nonce}' 'strict-dynamic'`,
    `style-src 'self' 'nonce-${nonce}'`,
    "style-src-attr 'unsafe-inline'",
    "img-src 'self' data:",
    "object-src 'none'",
    "base-uri 'none'",
    "form-action 'self'",
    `frame-ancestors ${frameAncestors}`,
  ].join('; ');
  // Next takes the nonce for its scripts from the request.
  Object.assign(request.headers, { 'content-security-policy': policy, 'x-nonce': nonce });
  response.setHeader('Content-Security-Policy', policy);
  response.setHeader('X-Content-Type-Options', 'nosniff');
  response.setHeader('Referrer-Policy', 'same-origin');
}

export interface Site {
  next: Listener;
  isReady(): boolean;
}

export function serveSite(server: Server, loading: Promise<Site>, settings: SiteSettings): void {
  const answer: Listener = async (request, response) => {
    protect(request, response, settings);
    guard(request, settings);
    const { next, isReady } = await loading;
    // Next spends milliseconds on a request, which add up while something waits for the first sync.
    if (request.url === '/readyz' && !isReady()) response.writeHead(503, PLAIN_TEXT).end(NOT_READY);
    else await (isForStream(request) ? sendStream : next)(request, response);
  };
  server.on('request', (request: IncomingMessage, response: ServerResponse) => {
    answer(request, response).catch((error: unknown) => {
      if (response.headersSent) return void response.destroy();
      const { code, status } = error instanceof TrainwatchError ? error : { code: 'internal', status: 500 };
      response.writeHead(status, { 'Content-Type': 'application/json; charset=utf-8', 'Cache-Control': 'no-store' });
      response.end(JSON.stringify({ error: { code, message: messageOf(error) } }));
    });
  });
}

export function serveMetrics(server: Server, metrics: () => Promise<Response>): void {
  server.on('request', (request: IncomingMessage, response: ServerResponse) => {
    if (request.url?.split('?')[0] !== '/metrics') return void response.writeHead(404).end('Only /metrics is served here.\n');
    void metrics().then(async (reply) => response.writeHead(200, Object.fromEntries(reply.headers)).end(await reply.text()));
  });
}
