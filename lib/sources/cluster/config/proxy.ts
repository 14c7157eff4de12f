// Which proxy leads to a server. The rules are Go's, and so kubectl's. The library knows only `proxy-url`,
// and npm's packages for HTTPS_PROXY know no CIDR ranges.
import { BlockList, isIP } from 'node:net';
import { broken } from './files';

type Env = Record<string, string | undefined>;

export interface Proxy {
  url: URL;
  /** Where it is set. */
  source: string;
}

export const hostOf = (url: URL): string => url.hostname.replace(/^\[|\]$/g, '');

const familyOf = (address: string): 'ipv4' | 'ipv6' => (isIP(address) === 6 ? 'ipv6' : 'ipv4');

function isInRange(host: string, range: string): boolean {
  const most = range.includes(':') ? 128 : 32;
  const [address = '', bits = String(most)] = range.split('/');
  if (!isIP(host) || !isIP(address) || !/^\d+$/.test(bits) || Number(bits) > most) return false;
  const list = new BlockList();
  list.addSubnet(address, Number(bits), familyOf(address));
  return list.check(host, familyOf(host));
}

function matches(target: URL, pattern: string): boolean {
  const host = hostOf(target);
  if (pattern === '*') return true;
  if (isIP(pattern) || pattern.includes('/')) return isInRange(host, pattern);
  const [, name = '', port] = /^\[?(.*?)\]?(?::(\d+))?$/.exec(pattern) ?? [];
  if (port && port !== (target.port || (target.protocol === 'http:' ? '80' : '443'))) return false;
  if (isIP(name) || isIP(host)) return isInRange(host, name);
  const domain = name.replace(/^\*\./, '.');
  return domain.startsWith('.') ? host.endsWith(domain) : host === domain || host.endsWith(`.${domain}`);
}

export function parseProxy(address: string, source: string): Proxy {
  const whole = address.includes('://') ? address : `http://${address}`;
  // The address is not quoted, as it may hold a password.
  if (!/^(https?|socks5h?):/i.test(whole) || !URL.canParse(whole))
    throw broken(`${source} must be the http://, https:// or socks5:// address of a proxy.`);
  return { url: new URL(whole), source };
}

export function proxyFromEnvironment(target: URL, env: Env = process.env): Proxy | undefined {
  const variable = target.protocol === 'http:' ? 'HTTP_PROXY' : 'HTTPS_PROXY';
  const source = env[variable] ? variable : variable.toLowerCase();
  const address = env[source];
  if (!address || target.hostname === 'localhost') return undefined;
  const exceptions = ['127.0.0.0/8', '::1', ...(env.NO_PROXY || env.no_proxy || '').toLowerCase().split(',')];
  return exceptions.some((pattern) => pattern.trim() && matches(target, pattern.trim()))
    ? undefined
    : parseProxy(address, source);
}
