import { TrainwatchError } from '@/lib/errors';

export const PLAIN_TEXT = { 'Content-Type': 'text/plain; charset=utf-8', 'Cache-Control': 'no-store' };
export const NOT_READY = 'The first sync is not done.\n';

export function rawJson(json: string, status = 200): Response {
  return new Response(json, {
    status,
    headers: { 'Content-Type': 'application/json; charset=utf-8', 'Cache-Control': 'no-store' },
  });
}

export function json(body: unknown, status = 200): Response {
  return rawJson(JSON.stringify(body), status);
}

export function plainText(text: string, status = 200): Response {
  return new Response(text, { status, headers: PLAIN_TEXT });
}

export function badRequest(message: string): TrainwatchError {
  return new TrainwatchError('bad-request', message, 400);
}
