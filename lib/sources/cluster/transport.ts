// The connections to one server, with one set of certificates, directly or through a proxy.
// The library's agent would open a new connection for each request.
import { X509Certificate } from 'node:crypto';
import http from 'node:http';
import https from 'node:https';
import { isIP } from 'node:net';
import { checkServerIdentity, createSecureContext, type PeerCertificate } from 'node:tls';
import { HttpProxyAgent, HttpsProxyAgent } from 'hpagent';
import { SocksProxyAgent } from 'socks-proxy-agent';
import { hostOf, type Proxy } from './config/proxy';
import { systemAuthorities } from './config/system-authorities';
import { joinedLookup } from './lookup';

export interface Route {
  server: URL;
  proxy?: Proxy;
  /** The name to expect in the server's certificate, if not its host's. */
  serverName?: string;
  skipsVerification?: boolean;
}

/** In PEM. Without `ca`, the system's authorities are trusted. */
export interface Certificates {
  ca?: string;
  cert?: string;
  key?: string;
}

const CONNECT_MS = 20_000;
/** TCP's own probes find a dead connection under a quiet watch, and cost the API server nothing. */
const PROBE_AFTER_MS = 10_000;

function agentFor({ server, proxy }: Route, { ca }: Certificates): http.Agent {
  const isPlain = server.protocol === 'http:';
  if (!proxy) return new (isPlain ? http : https).Agent({ keepAlive: true });
  // As in kubectl, the proxy looks up the server's name.
  if (proxy.url.protocol.startsWith('socks'))
    return new SocksProxyAgent(proxy.url.href.replace(/^socks5:/, 'socks5h:'), { keepAlive: true });
  const proxyRequestOptions = proxy.url.protocol === 'https:' ? { ca: [...systemAuthorities(), ca ?? ''] } : {};
  return new (isPlain ? HttpProxyAgent : HttpsProxyAgent)({ keepAlive: true, proxy: proxy.url, proxyRequestOptions });
}

/** Some releases of Node 22, 24 and 26 reject every IPv6 address in their own check. */
function checkName(name: string, certificate: PeerCertificate): Error | undefined {
  return isIP(name) && new X509Certificate(certificate.raw).checkIP(name) ? undefined : checkServerIdentity(name, certificate);
}

function tlsOptionsFor({ server, serverName, skipsVerification }: Route, { ca, cert, key }: Certificates): object {
  if (server.protocol === 'http:') return {};
  const name = serverName ?? hostOf(server);
  return {
    // As in kubectl, the authority may be an intermediate one.
    secureContext: createSecureContext({ ca: ca ?? systemAuthorities(), cert, key, allowPartialTrustChain: true }),
    servername: isIP(name) ? '' : name,
    checkServerIdentity: (_host, certificate) => checkName(name, certificate),
    ...(skipsVerification && { rejectUnauthorized: false }),
  } satisfies https.AgentOptions;
}

export class Transport {
  private readonly agent: http.Agent;
  private readonly tlsOptions: object;

  constructor(
    private readonly route: Route,
    private readonly certificates: Certificates,
  ) {
    this.agent = agentFor(route, certificates);
    this.tlsOptions = tlsOptionsFor(route, certificates);
  }

  uses({ ca, cert, key }: Certificates): boolean {
    return ca === this.certificates.ca && cert === this.certificates.cert && key === this.certificates.key;
  }

  request(url: URL, options: https.RequestOptions): http.ClientRequest {
    const protocol = this.route.server.protocol === 'http:' ? http : https;
    const request = protocol.request(url, { ...options, ...this.tlsOptions, agent: this.agent, lookup: joinedLookup });
    request.setSocketKeepAlive(true, PROBE_AFTER_MS);
    // The request's own timeout does not run until a proxy has answered, and takes twice as long in a handshake.
    const giveUp = (): boolean => request.emit('error', Object.assign(new Error('timed out'), { code: 'ETIMEDOUT' }));
    const timer = setTimeout(() => giveUp() && request.destroy(), options.timeout || CONNECT_MS).unref();
    for (const event of ['finish', 'response', 'error']) request.on(event, () => clearTimeout(timer));
    return request;
  }

  closeIdle(): void {
    for (const socket of Object.values(this.agent.freeSockets).flat()) socket?.destroy();
  }

  /** Lets running requests finish, and keeps no connection after them. */
  retire(): void {
    this.agent.maxFreeSockets = 0;
    this.closeIdle();
  }

  close(): void {
    this.agent.destroy();
  }
}
