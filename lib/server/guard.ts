// What every request must pass before it reaches a page or a route.
import type { IncomingMessage } from 'node:http';
import { isIP } from 'node:net';
import { personFrom, type IdentityHeaders } from '@/lib/access/identity';
import { TrainwatchError } from '@/lib/errors';
import { MAX_BODY_BYTES, tooLarge } from './requests';

export interface GuardSettings {
  host: string;
  allowedHosts: readonly string[];
  identity?: IdentityHeaders;
}

export function isLoopback(host: string): boolean {
  return host === 'localhost' || host === '::1' || (isIP(host) === 4 && host.startsWith('127.'));
}

function parsed(url: string): URL | undefined {
  return URL.canParse(url) ? new URL(url) : undefined;
}

/** A foreign name that resolves to this machine would give its site our origin. An address cannot be rebound. */
function isOurHost(name: string, { host, allowedHosts, identity }: GuardSettings): boolean {
  if (isLoopback(name) || name === host || allowedHosts.includes(name)) return true;
  if (allowedHosts.length > 0) return false;
  // Behind a gateway, the gateway decides which names lead here.
  return identity !== undefined || (!isLoopback(host) && isIP(name) !== 0);
}

export function guard({ method, headers, url }: IncomingMessage, settings: GuardSettings): void {
  if (/^\/(healthz|readyz)$/.test(url ?? '') && (method === 'GET' || method === 'HEAD')) return;
  const address = /^[\w.:[\]-]+$/.test(headers.host ?? '') ? parsed(`http://${headers.host}`) : undefined;
  if (!address || !isOurHost(address.hostname.replace(/^\[|\]$/g, ''), settings)) {
    throw new TrainwatchError('wrong-host', 'Trainwatch does not answer to this host name. Add it with --allowed-host.', 403);
  }
  const isWrite = method !== 'GET' && method !== 'HEAD';
  const origin = headers.origin === undefined ? address : parsed(headers.origin);
  const site = headers['sec-fetch-site'];
  // A proxy that rewrites Host leaves only the person's own list to tell our origin by.
  const isOurOrigin =
    origin?.host === address.host ||
    (settings.allowedHosts.includes(origin?.hostname ?? '') && origin?.hostname !== address.hostname);
  if (!isOurOrigin || (isWrite && site !== undefined && site !== 'same-origin')) {
    throw new TrainwatchError('cross-origin', 'Trainwatch takes no requests from pages of another origin.', 403);
  }
  if (settings.identity) personFrom((name) => headers[name.toLowerCase()]?.toString(), settings.identity);
  if (!isWrite) return;
  if (method !== 'POST' || !url?.startsWith('/api/'))
    throw new TrainwatchError('wrong-method', 'Only GET is served here, and POST to an action.', 405);
  if (!/^application\/json\s*(;|$)/i.test(headers['content-type'] ?? '')) {
    throw new TrainwatchError('not-json', 'A POST must have Content-Type: application/json.', 415);
  }
  if (Number(headers['content-length']) > MAX_BODY_BYTES) throw tooLarge();
}
