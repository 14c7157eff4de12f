// `--auth token`: a script sends the token as a bearer, and a browser exchanges it for a cookie.
import { createHash, createHmac, timingSafeEqual } from 'node:crypto';
import { TrainwatchError } from '@/lib/util/errors';

const COOKIE_SECONDS = 30 * 86_400;

const digestOf = (text: string): Buffer => createHash('sha256').update(text).digest();
const isSame = (given: string | null | undefined, wanted: string): boolean =>
  timingSafeEqual(digestOf(given ?? ''), digestOf(wanted));

/** A browser sends a host's cookies to all its ports, and two servers must not replace each other's. */
const cookieNameFor = ({ headers }: Request): string =>
  `trainwatch-${/:(\d+)$/.exec(headers.get('host') ?? '')?.[1] ?? 'default'}`;

/** The token itself is never stored in the browser. */
const cookieValueOf = (token: string): string => createHmac('sha256', token).update('cookie').digest('hex');

/** Only the page's address may have it. */
export function hasTokenInAddress(request: Request, token: string): boolean {
  const { pathname, searchParams } = new URL(request.url);
  return ['/', '/api/token'].includes(pathname) && isSame(searchParams.get('token')?.trim(), token);
}

export function requireToken(request: Request, token: string): void {
  const { headers } = request;
  const bearer = /^Bearer +(.+)$/i.exec(headers.get('authorization') ?? '')?.[1];
  const cookies = (headers.get('cookie') ?? '').split(/; */);
  const cookie = `${cookieNameFor(request)}=${cookieValueOf(token)}`;
  if (isSame(bearer, token) || cookies.some((one) => isSame(one, cookie)) || hasTokenInAddress(request, token)) return;
  const message = 'This needs the token. Open the address that Trainwatch printed, or send "Authorization: Bearer TOKEN".';
  throw new TrainwatchError('unauthenticated', message, 401);
}

/** It has no path, so that it holds for the prefix at which the browser sees us. */
export function cookieFor(request: Request, token: string): string {
  const { headers } = request;
  // A frame in another site's page gets no Lax cookie. Browsers send this header only where they also accept Secure.
  const isInFrame = headers.get('sec-fetch-dest') === 'iframe';
  const secure = headers.get('x-forwarded-proto') === 'https' ? '; Secure' : '';
  const reach = isInFrame ? 'SameSite=None; Secure; Partitioned' : `SameSite=Lax${secure}`;
  return `${cookieNameFor(request)}=${cookieValueOf(token)}; Max-Age=${COOKIE_SECONDS}; HttpOnly; ${reach}`;
}
