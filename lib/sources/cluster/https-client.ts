import type { IncomingMessage } from 'node:http';
import { createGunzip } from 'node:zlib';
import { pipeline, type Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import type { V1Status } from '@kubernetes/client-node';
import { TrainwatchError } from '@/lib/util/errors';
import { jsonIn } from '@/lib/util/input';
import { ClusterClock } from './clock';
import { Credentials } from './credentials';
import { ApiServerError, isStatus, unreachable } from './errors';
import type { ClusterConfig } from './kubeconfig';
import { decodeReply, text } from './protobuf';
import { ReplyBuffer } from './reply-buffer';
import { Transport, type Certificates } from './transport';

const IDLE_MS = 20_000;
const THROTTLED_PAUSE_MS = 1000;
const MAX_REFUSAL_LENGTH = 2000;

export interface ApiRequest {
  method?: 'GET' | 'POST' | 'PATCH' | 'DELETE';
  path: string;
  query?: Record<string, string | undefined>;
  headers?: Record<string, string>;
  body?: unknown;
  signal?: AbortSignal;
  /** How long the connection may be silent. 0 means no limit. */
  idleMs?: number;
}

function decoded(response: IncomingMessage): Readable {
  return response.headers['content-encoding'] === 'gzip' ? pipeline(response, createGunzip(), () => {}) : response;
}

async function refusalOf(response: IncomingMessage): Promise<ApiServerError> {
  const body = await new ReplyBuffer().fill(decoded(response));
  const said = String(decodeReply(body, { 3: ['message', text] })?.message ?? body);
  // A proxy's own page is shown as it came.
  const detail = String((jsonIn(said) as V1Status | undefined)?.message ?? said);
  const retryAfter = Number(response.headers['retry-after']);
  return new ApiServerError(
    response.statusCode ?? 0,
    detail.trim().slice(0, MAX_REFUSAL_LENGTH),
    retryAfter > 0 ? retryAfter * 1000 : undefined,
  );
}

/**
 * A write is not retried: its preconditions were checked just before it.
 * Neither is a watch, whose loop must first mark the data as stale.
 */
function isRepeatedWhenThrottled({ method = 'GET', path, query }: ApiRequest): boolean {
  return method === 'GET' ? !query?.watch : /^\/apis\/(authentication|authorization)\.k8s\.io\//.test(path);
}

export class HttpsClient {
  readonly clock = new ClusterClock();
  private transport?: Transport;
  private readonly credentials: Credentials;

  constructor(
    private readonly config: ClusterConfig,
    reload: () => ClusterConfig,
  ) {
    this.credentials = new Credentials(config, reload);
  }

  get isLoggingIn(): boolean {
    return this.credentials.isLoggingIn;
  }

  /** Sends a request and gives the body of a 2xx reply as it arrives. Any other reply throws a TrainwatchError. */
  async stream(request: ApiRequest): Promise<IncomingMessage> {
    const deadline = performance.now() + (request.idleMs || IDLE_MS);
    for (let wasRejected = false; ;) {
      try {
        return await this.send(request);
      } catch (error) {
        if (isStatus(error, 401) && !wasRejected) {
          wasRejected = true;
          continue;
        }
        if (!isStatus(error, 429) || !isRepeatedWhenThrottled(request)) throw error;
        const pauseMs = error.retryAfterMs ?? THROTTLED_PAUSE_MS;
        if (performance.now() + pauseMs > deadline) throw error;
        await sleep(pauseMs, undefined, { signal: request.signal });
      }
    }
  }

  async json(request: ApiRequest): Promise<unknown> {
    return this.parse(await this.bytes(request));
  }

  async bytes(request: ApiRequest, buffer = new ReplyBuffer()): Promise<Buffer> {
    // Compression helps over a network, but only wastes CPU on the same machine.
    const isLocal = /^(127\.|localhost$|\[::1\]$)/.test(this.config.server.hostname);
    const response = await this.stream({
      ...request,
      headers: { ...request.headers, ...(isLocal ? {} : { 'Accept-Encoding': 'gzip' }) },
    });
    return buffer.fill(decoded(response)).catch((error: unknown) => Promise.reject(this.failure(error)));
  }

  parse(bytes: Buffer): unknown {
    const value = jsonIn(bytes.toString());
    if (value !== undefined) return value;
    const message = `${this.config.server.host} does not answer like an API server. Check the kubeconfig's server, and any proxy.`;
    throw new TrainwatchError('unreachable', message, 503);
  }

  /** Whatever broke one connection may have left the idle ones dead, and each would cost a request its whole timeout. */
  failure(error: unknown): TrainwatchError {
    const isOurOwnDoing = error instanceof Error && error.name === 'AbortError';
    if (!isOurOwnDoing && !(error instanceof ApiServerError)) this.transport?.closeIdle();
    const failure = unreachable(this.config, error);
    return failure === error ? failure : Object.assign(failure, { cause: error });
  }

  close(): void {
    this.transport?.close();
  }

  /** A connection keeps the certificate that it was opened with. */
  private transportFor(certificates: Certificates): Transport {
    if (this.transport?.uses(certificates)) return this.transport;
    this.transport?.retire();
    return (this.transport = new Transport(this.config, certificates));
  }

  private async send(request: ApiRequest, mayRetry = true): Promise<IncomingMessage> {
    const { method = 'GET', query = {}, signal, idleMs = IDLE_MS } = request;
    const login = await this.credentials.within(idleMs || IDLE_MS);
    const { server } = this.config;
    const url = new URL(server.href.replace(/\/$/, '') + request.path);
    for (const [name, value] of Object.entries(query)) if (value !== undefined) url.searchParams.set(name, value);
    const body = request.body === undefined ? undefined : Buffer.from(JSON.stringify(request.body));
    const headers = {
      Accept: 'application/json, */*',
      'User-Agent': 'trainwatch',
      // Without its length, a DELETE's body is lost, and its preconditions with it.
      ...(body && { 'Content-Type': 'application/json', 'Content-Length': body.length }),
      ...request.headers,
      ...login.headers,
    };
    let isReused = false;
    const sentAt = performance.now();
    try {
      const response = await new Promise<IncomingMessage>((resolve, reject) => {
        let received: IncomingMessage | undefined;
        const outgoing = this.transportFor(login).request(url, { method, headers, auth: login.auth, signal, timeout: idleMs });
        outgoing.on('response', (incoming) => resolve((received = incoming)));
        outgoing.on('timeout', () =>
          (received ?? outgoing).destroy(Object.assign(new Error('timed out'), { code: 'ETIMEDOUT' })),
        );
        outgoing.on('error', (error: NodeJS.ErrnoException) => {
          isReused = outgoing.reusedSocket && error.code === 'ECONNRESET';
          reject(error);
        });
        outgoing.end(body);
      });
      const status = response.statusCode ?? 0;
      // A gateway's error page or a cached reply carries another clock's time.
      if (status < 500 && response.headers.age === undefined) this.clock.observe(response.headers.date, sentAt);
      if (status === 401) this.credentials.noteRejected(login);
      else this.credentials.noteAccepted(login);
      if (status >= 300) throw await refusalOf(response);
      return response;
    } catch (error) {
      const failure = this.failure(error);
      // The server may close an idle connection just as we use it. A write is never sent twice.
      if (isReused && mayRetry && method === 'GET') return this.send(request, false);
      throw failure;
    }
  }
}
