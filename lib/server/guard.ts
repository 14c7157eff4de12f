// What every request must pass before it reaches a page or a route.
import { isIP } from 'node:net';
import { personFrom } from '@/lib/access/identity';
import { badRequest, TrainwatchError } from '@/lib/util/errors';
import { MAX_BODY_BYTES, tooLarge } from './requests';
import type { ServerSettings } from './settings';
import { requireToken } from './token';

type GuardSettings = Pick<ServerSettings, 'host' | 'allowedHosts' | 'identity' | 'token'>;

const PROBE_PATH = /^\/(healthz|readyz)$/;
const ACTION_PATH = /^\/api\/jobs\/[^/]+\/[^/]+\/[^/]+\/actions\/[^/]+$/;

export function isLoopback(host: string): boolean {
  return host === 'localhost' || host === '::1' || (isIP(host) === 4 && host.startsWith('127.'));
}

function parsed(url: string): URL | undefined {
  return URL.canParse(url) ? new URL(url) : undefined;
}

/** Stops DNS rebinding, where another site points its name at this machine. An IP address cannot be rebound. */
function isOurHost(name: string, { host, allowedHosts, identity }: GuardSettings): boolean {
  if (isLoopback(name) || name === host || allowedHosts.includes(name)) return true;
  if (allowedHosts.length > 0) return false;
  // Behind a gateway, the gateway decides which names lead here.
  return identity !== undefined || (!isLoopback(host) && isIP(name) !== 0);
}

const isRead = ({ method }: Request): boolean => method === 'GET' || method === 'HEAD';

function checkHostAndOrigin(request: Request, settings: GuardSettings): void {
  // Next puts its own host name in request.url, whatever the client sent.
  const host = request.headers.get('host') ?? '';
  const address = /^[\w.:[\]-]+$/.test(host) ? parsed(`http://${host}`) : undefined;
  if (!address || !isOurHost(address.hostname.replace(/^\[|\]$/g, ''), settings)) {
    throw new TrainwatchError('wrong-host', 'Trainwatch does not accept this host name. Add it with --allowed-host.', 403);
  }
  const originHeader = request.headers.get('origin');
  const origin = originHeader === null ? address : parsed(originHeader);
  const site = request.headers.get('sec-fetch-site');
  // Behind a proxy that rewrites Host, only --allowed-host says which origin is ours.
  const isOurOrigin =
    origin?.host === address.host ||
    (settings.allowedHosts.includes(origin?.hostname ?? '') && origin?.hostname !== address.hostname);
  if (!isOurOrigin || (!isRead(request) && site !== null && site !== 'same-origin')) {
    const advice = isOurOrigin
      ? ''
      : " Behind a proxy that changes the Host header, give the page's host name as --allowed-host.";
    throw new TrainwatchError('cross-origin', `Trainwatch does not accept requests from pages of another origin.${advice}`, 403);
  }
}

export function wrongMethod(): TrainwatchError {
  return new TrainwatchError('wrong-method', 'Only GET is served here, and POST to an action.', 405);
}

function checkWrite({ method, headers }: Request, path: string): void {
  if (method !== 'POST' || !ACTION_PATH.test(path)) throw wrongMethod();
  if (!/^application\/json\s*(;|$)/i.test(headers.get('content-type') ?? '')) {
    throw new TrainwatchError('not-json', 'A POST must have Content-Type: application/json.', 415);
  }
  if (Number(headers.get('content-length')) > MAX_BODY_BYTES) throw tooLarge();
}

function checkEncoding(path: string): void {
  try {
    decodeURIComponent(path);
  } catch {
    throw badRequest('The path has a % that does not encode UTF-8 text.');
  }
}

/** Throws the reason if the request must be refused. */
export function guard(request: Request, settings: GuardSettings): void {
  const path = new URL(request.url).pathname;
  if (PROBE_PATH.test(path) && isRead(request)) return;
  checkHostAndOrigin(request, settings);
  if (settings.identity) personFrom((name) => request.headers.get(name), settings.identity);
  if (settings.token) requireToken(request, settings.token);
  if (!isRead(request)) checkWrite(request, path);
  checkEncoding(path);
}
