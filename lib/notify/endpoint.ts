// One receiver's address: posting to it, and waiting after a failure. Nothing that leaves this file holds any part of the address.
import type { IncomingMessage } from 'node:http';
import type { Ms } from '@/lib/model/objects/types';
import { MINUTE, SECOND } from '@/lib/model/time';
import { proxyFromEnvironment } from '@/lib/sources/cluster/config/proxy';
import { Transport } from '@/lib/sources/cluster/transport';
import { backoffMs } from '@/lib/util/backoff';

/** Long, as a receiver that is only slow would get the message a second time. */
const TIMEOUT_MS = 30 * SECOND;
const SLOW_MS = 5 * SECOND;
const RETRY = { firstMs: SECOND, maxMs: 30 * SECOND };
const LONGEST_RETRY_AFTER_MS = 15 * MINUTE;
/** They are about the message. Any other answer is about the receiver or its address, which a person can mend. */
const REFUSALS = [400, 413, 415, 422];

/** `refused`: the same request would never be taken. */
export type Outcome = 'delivered' | 'refused' | 'failed';

export interface Answer {
  status: number;
  retryAfter?: string;
}

/** Rejects if there is no answer. */
export type Post = (body: string, headers: Record<string, string>) => Promise<Answer>;

/** It follows no redirect, and reads no reply: a reply may repeat the address. */
export function postTo(url: URL): Post {
  const transport = new Transport({ server: url, proxy: proxyFromEnvironment(url) }, {});
  return async (body, own) => {
    const headers = { ...own, 'Content-Type': 'application/json', 'User-Agent': 'trainwatch', Connection: 'close' };
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const request = transport.request(url, { method: 'POST', headers, signal: AbortSignal.timeout(TIMEOUT_MS) });
      request.on('response', resolve).on('error', reject).end(body);
    });
    response.destroy();
    return { status: response.statusCode ?? 0, retryAfter: response.headers['retry-after'] };
  };
}

/** An error's message names the host, so only its code is used. */
function causeOf(error: unknown): string {
  const { code = 'no answer' } = error as NodeJS.ErrnoException;
  return code === 'ABORT_ERR' ? `did not answer in ${TIMEOUT_MS / SECOND} s` : `cannot be reached (${code})`;
}

function askedWaitMs(retryAfter = '', now: Ms): number {
  const ms = /^\d+$/.test(retryAfter) ? Number(retryAfter) * SECOND : Date.parse(retryAfter) - now;
  return Math.min(ms || 0, LONGEST_RETRY_AFTER_MS);
}

export class Endpoint {
  private failure?: string;
  private failures = 0;
  private retryAt: Ms = 0;
  private postingSince?: Ms;

  constructor(
    private readonly post: Post,
    private readonly now: () => Ms,
  ) {}

  get isReady(): boolean {
    return this.now() >= this.retryAt;
  }

  /** The end of a sentence about the receiver. */
  get problem(): string | undefined {
    return this.failure ?? (this.now() - (this.postingSince ?? Infinity) > SLOW_MS ? 'is slow to answer' : undefined);
  }

  async send(body: unknown, headers: Record<string, string> = {}): Promise<Outcome> {
    this.postingSince = this.now();
    try {
      const { status, retryAfter } = await this.post(JSON.stringify(body), headers);
      const isTaken = status >= 200 && status < 300;
      if (!isTaken && !REFUSALS.includes(status))
        return this.fail(`answered ${status}${status < 400 ? ', a redirect, which is not followed' : ''}`, retryAfter);
      this.failure = undefined;
      this.failures = 0;
      return isTaken ? 'delivered' : 'refused';
    } catch (error) {
      return this.fail(causeOf(error));
    } finally {
      this.postingSince = undefined;
    }
  }

  private fail(cause: string, retryAfter?: string): Outcome {
    this.failure = cause;
    this.retryAt = this.now() + Math.max(backoffMs(this.failures++, RETRY), askedWaitMs(retryAfter, this.now()));
    return 'failed';
  }
}
