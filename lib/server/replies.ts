import { TrainwatchError } from '@/lib/util/errors';

const PLAIN_TEXT = { 'Content-Type': 'text/plain; charset=utf-8', 'Cache-Control': 'no-store' };

export function rawJson(json: string | Uint8Array<ArrayBuffer>, status = 200): Response {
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

/** The text of an unexpected error is for the log only. */
export function errorReply(error: unknown): Response {
  if (error instanceof TrainwatchError) return json({ error: { code: error.code, message: error.message } }, error.status);
  return json({ error: { code: 'internal', message: "Trainwatch failed to answer. The cause is in the server's log." } }, 500);
}

export function withHeaders(response: Response, headers: Record<string, string>): Response {
  for (const [name, value] of Object.entries(headers)) response.headers.set(name, value);
  return response;
}
