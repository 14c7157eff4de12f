// Turns a kubeconfig's user into what a request carries.
import type { Certificates } from '../transport';
import { pathIn, pemIn, type ClusterFields, type UserFields } from './entries';
import { runPlugin } from './exec-plugin';
import { readText, type Entry } from './files';
import { expiryOf, oidcToken } from './oidc';

export interface Login extends Certificates {
  headers: Record<string, string | string[]>;
  /** When to get it again. Without one it is kept until the cluster rejects it. */
  renewAt?: number;
}

export interface Account {
  cluster: { entry: Entry; fields: ClusterFields };
  user: { entry: Entry; fields: UserFields };
}

/** Token and certificate files are replaced while we run. */
const REREAD_MS = 30_000;
const EXEC_EXTENSION = 'client.authentication.k8s.io/exec';

const bearer = (token: string | undefined): Login['headers'] => (token ? { Authorization: `Bearer ${token}` } : {});

/** Node sends each character of a header as one byte, and the API server reads UTF-8. */
const asBytes = (value: string): string => Buffer.from(value).toString('latin1');

function impersonation(user: UserFields): Login['headers'] {
  const extras = Object.entries(user['as-user-extra'] ?? {});
  const all = {
    'Impersonate-User': user.as,
    'Impersonate-Uid': user['as-uid'],
    'Impersonate-Group': user['as-groups'],
    ...Object.fromEntries(extras.map(([key, values]) => [`Impersonate-Extra-${encodeURIComponent(key)}`, values])),
  };
  return Object.fromEntries(
    Object.entries(all).flatMap(([name, value]) => (value?.length ? [[name, [value].flat().map(asBytes)]] : [])),
  );
}

function clusterInfo(cluster: ClusterFields, ca: string | undefined): object {
  return {
    server: cluster.server,
    'tls-server-name': cluster['tls-server-name'] || undefined,
    'insecure-skip-tls-verify': cluster['insecure-skip-tls-verify'] || undefined,
    'certificate-authority-data': ca && Buffer.from(ca).toString('base64'),
    'proxy-url': cluster['proxy-url'] || undefined,
    'disable-compression': cluster['disable-compression'] || undefined,
    config: cluster.extensions?.find(({ name }) => name === EXEC_EXTENSION)?.extension ?? null,
  };
}

async function identify({ cluster, user: { entry, fields: user } }: Account): Promise<Login> {
  const ca = pemIn(cluster.entry, cluster.fields, 'certificate-authority');
  const [cert, key] = [pemIn(entry, user, 'client-certificate'), pemIn(entry, user, 'client-key')];
  const fromFiles = { ca, cert, key, renewAt: Date.now() + REREAD_MS };
  const token = user.tokenFile ? readText(pathIn(entry, user.tokenFile)).trim() : user.token;
  if (token) return { ...fromFiles, headers: bearer(token) };
  if (user.username) {
    const pair = Buffer.from(`${user.username}:${user.password ?? ''}`).toString('base64');
    return { ...fromFiles, headers: { Authorization: `Basic ${pair}` } };
  }
  const provider = user['auth-provider']?.name;
  if (provider === 'oidc') {
    const idToken = await oidcToken(entry);
    return { ...fromFiles, headers: bearer(idToken), renewAt: Math.min(fromFiles.renewAt, expiryOf(idToken)) };
  }
  if (provider) throw new Error(`kubectl 1.26 removed the auth-provider ${provider}. Use the cluster's exec plugin`);
  if (!user.exec || cert) return { ...fromFiles, headers: {} };
  const given = await runPlugin(user.exec, entry, clusterInfo(cluster.fields, ca));
  return { ca, cert: given.cert, key: given.key, headers: bearer(given.token), renewAt: given.expiresAt };
}

/** As in kubectl, a token or a certificate wins over a plugin, and no credential is sent over plain HTTP. */
export async function logIn(account: Account): Promise<Login> {
  const login = account.cluster.fields.server?.startsWith('http:') ? { headers: {} } : await identify(account);
  return { ...login, headers: { ...login.headers, ...impersonation(account.user.fields) } };
}
