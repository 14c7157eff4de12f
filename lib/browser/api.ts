import type { ErrorBody } from '@/lib/api/stream';
import { createEmitter } from './emitter';

/** A request from the page to the Trainwatch server failed. */
export class RequestError extends Error {
  constructor(
    message: string,
    /** 0 when no answer came. */
    readonly status: number,
    /** The server's code, or `signed-out`, `unreachable`, `bad-gateway`. */
    readonly code: string,
    readonly body?: unknown,
  ) {
    super(message);
  }
}

/** 0 unless a server answered. */
export const httpStatusOf = (error: unknown): number => (error instanceof RequestError ? error.status : 0);

/** Trainwatch looked, and found no such thing. It did not look if a gateway answered, or if it does not show that cluster. */
export function isMissing(error: unknown): error is RequestError {
  return error instanceof RequestError && error.status === 404 && !['bad-gateway', 'no-such-cluster'].includes(error.code);
}

/** Fires when any request finds that the login has ended. */
export const signedOut = createEmitter();

function isErrorBody(body: unknown): body is ErrorBody {
  return typeof (body as Partial<ErrorBody> | null | undefined)?.error?.message === 'string';
}

/** Fetches a relative URL such as `api/jobs`. Throws a RequestError unless the answer is a success; an abort is passed on as it is. */
export async function apiFetch(url: string, init: RequestInit = {}): Promise<Response> {
  let response: Response;
  try {
    // The API never redirects, so a redirect is a gateway's way to its login page.
    response = await fetch(url, { cache: 'no-store', ...init, redirect: 'manual' });
  } catch (error) {
    if (init.signal?.aborted) throw error;
    throw new RequestError('The Trainwatch server cannot be reached.', 0, 'unreachable');
  }
  if (response.ok) return response;
  if (response.status === 401 || response.type === 'opaqueredirect') {
    signedOut.emit();
    throw new RequestError('You are signed out.', 401, 'signed-out');
  }
  const body: unknown = await response.json().catch(() => undefined);
  if (isErrorBody(body)) throw new RequestError(body.error.message, response.status, body.error.code, body);
  throw new RequestError(
    `A proxy or gateway answered HTTP ${response.status} in place of Trainwatch.`,
    response.status,
    'bad-gateway',
  );
}

export async function getJson<T>(url: string, signal?: AbortSignal): Promise<T> {
  return (await (await apiFetch(url, { signal })).json()) as T;
}

export async function withTimeout<T>(limitMs: number, request: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  const silence = new Error(`The Trainwatch server did not answer within ${Math.round(limitMs / 1000)} seconds.`);
  const timer = setTimeout(() => controller.abort(silence), limitMs);
  try {
    return await request(controller.signal);
  } catch (error) {
    throw controller.signal.aborted ? silence : error;
  } finally {
    clearTimeout(timer);
  }
}
