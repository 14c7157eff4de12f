import { messageOf, TrainwatchError } from '@/lib/util/errors';
import type { Route } from './transport';

const PASSED_ON = new Map([
  [400, 'bad-request'],
  [403, 'forbidden'],
  [404, 'not-found'],
  [409, 'conflict'],
  [410, 'expired'],
  [422, 'invalid'],
]);

/** The API server's own refusal. */
export class ApiServerError extends TrainwatchError {
  constructor(
    readonly upstreamStatus: number,
    detail: string,
    readonly retryAfterMs?: number,
  ) {
    const code = PASSED_ON.get(upstreamStatus);
    const advice: Partial<Record<number, string>> = {
      401: 'The cluster rejected the credentials, which have probably expired. Log in again, or renew the token in the kubeconfig.',
      429: 'The API server is overloaded and has asked Trainwatch to wait.',
    };
    const otherwise = advice[upstreamStatus] ?? `The API server answered ${upstreamStatus}: ${detail}`;
    super(
      code ?? (upstreamStatus === 401 ? 'credentials-rejected' : 'cluster-error'),
      code ? detail : otherwise,
      code ? upstreamStatus : 503,
    );
  }
}

export function isStatus(error: unknown, ...statuses: number[]): error is ApiServerError {
  // Not `instanceof ApiServerError`: a route has its own copy of that class.
  return error instanceof TrainwatchError && 'upstreamStatus' in error && statuses.includes(Number(error.upstreamStatus));
}

/** For `catch`: turns the named refusals into undefined. */
export function unless(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (isStatus(error, ...statuses)) return undefined;
    throw error;
  };
}

const NETWORK_CAUSES: Partial<Record<string, string>> = {
  ECONNREFUSED: 'it refuses the connection',
  ECONNRESET: 'the connection was reset',
  ENOTFOUND: 'its name does not resolve',
  EAI_AGAIN: 'its name does not resolve',
  ETIMEDOUT: 'it does not answer',
};

const UNTRUSTED = /SELF_SIGNED|UNABLE_TO_GET_ISSUER|UNABLE_TO_VERIFY/;

function adviceFor(code: string, { proxy }: Route): string {
  if (UNTRUSTED.test(code))
    return "Set the cluster's certificate-authority in the kubeconfig. If it has none, SSL_CERT_FILE can name the authority's file.";
  if (/CERT|SIGNATURE|SSL|TLS/.test(code)) return "Check the kubeconfig's certificates.";
  if (!proxy) return 'Check that the cluster is up, your network or VPN, and --context.';
  return `Check ${proxy.source}${/_proxy$/i.test(proxy.source) ? ', or add the server to NO_PROXY' : ''}.`;
}

export function unreachable(route: Route, error: unknown): TrainwatchError {
  if (error instanceof TrainwatchError) return error;
  const code = error instanceof Error && 'code' in error ? String(error.code) : '';
  const way = route.proxy ? ` through the proxy ${route.proxy.url.host}` : '';
  return new TrainwatchError(
    'unreachable',
    `Cannot reach the API server at ${route.server.host}${way}: ${NETWORK_CAUSES[code] ?? messageOf(error)}. ${adviceFor(code, route)}`,
    503,
  );
}

const NEVER_CONNECTED = ['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN'];

/** Whether a write that ended in this error may still have been stored. */
export function mayHaveBeenApplied(error: unknown): boolean {
  if (!(error instanceof TrainwatchError)) return true;
  // An admission webhook is called before anything is stored.
  if (error.code === 'cluster-error') return !isStatus(error, 405, 413, 415, 429) && !/webhook/.test(error.message);
  const { cause } = error;
  const neverConnected = cause instanceof Error && 'code' in cause && NEVER_CONNECTED.includes(String(cause.code));
  return error.code === 'unreachable' && !neverConnected;
}
