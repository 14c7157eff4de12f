// Turns a kubeconfig's user into what a request carries.
import type { RequestOptions } from 'node:https';
import { dirname, resolve } from 'node:path';
import { KubeConfig, type Cluster, type User } from '@kubernetes/client-node';
import type { Certificates } from '../transport';
import { runPlugin } from './exec-plugin';
import type { Extras } from './load';
import { expiryOf, oidcToken } from './oidc';

export interface Login extends Certificates {
  headers: Record<string, string | string[]>;
  /** `name:password` */
  auth?: string;
  /** When to get it again. Without one it is kept until the cluster rejects it. */
  renewAt?: number;
}

export interface Account {
  cluster: Cluster;
  user: User;
  extras: Extras;
}

/** Token and certificate files are replaced while we run. */
const REREAD_MS = 30_000;
const EXEC_EXTENSION = 'client.authentication.k8s.io/exec';

const bearer = (token: string | undefined): Login['headers'] => (token ? { Authorization: `Bearer ${token}` } : {});

/** Node sends each character of a header as one byte, and the API server reads UTF-8. */
const asBytes = (value: string): string => Buffer.from(value).toString('latin1');

/** The library sends only the user, and garbles a name that is not ASCII. */
function impersonation({ user, extras }: Account): Login['headers'] {
  const attributes = Object.entries(extras['as-user-extra'] ?? {});
  const all = {
    'Impersonate-User': user.impersonateUser,
    'Impersonate-Uid': extras['as-uid'],
    'Impersonate-Group': extras['as-groups'],
    ...Object.fromEntries(attributes.map(([key, values]) => [`Impersonate-Extra-${encodeURIComponent(key)}`, values])),
  };
  return Object.fromEntries(
    Object.entries(all).flatMap(([name, value]) => (value?.length ? [[name, [value].flat().map(asBytes)]] : [])),
  );
}

function clusterInfo({ cluster, extras }: Account, ca: string | undefined): object {
  return {
    server: cluster.server,
    'tls-server-name': cluster.tlsServerName || undefined,
    'insecure-skip-tls-verify': cluster.skipTLSVerify || undefined,
    'certificate-authority-data': ca && Buffer.from(ca).toString('base64'),
    'proxy-url': cluster.proxyUrl || undefined,
    'disable-compression': extras['disable-compression'] || undefined,
    config: extras.extensions?.find(({ name }) => name === EXEC_EXTENSION)?.extension ?? null,
  };
}

/** Certificates, a token or a password. The library is shown no plugin, provider or proxy, as it would use them itself. */
async function staticLogin({ cluster, user, extras }: Account): Promise<Login & { renewAt: number }> {
  const tokenFile = extras.tokenFile && resolve(dirname(extras.file), extras.tokenFile);
  const config = new KubeConfig();
  config.loadFromClusterAndUser(
    { ...cluster, proxyUrl: undefined },
    { ...user, exec: undefined, authProvider: { config: { tokenFile } }, token: tokenFile ? undefined : user.token },
  );
  const options: RequestOptions & { headers: { Authorization?: string } } = { headers: {} };
  await config.applyToHTTPSOptions(options);
  const [ca, cert, key] = [options.ca, options.cert, options.key].map((pem) => pem?.toString());
  // The library leaves a token file's line break in the header.
  const authorization = options.headers.Authorization?.trim();
  const headers: Login['headers'] = authorization ? { Authorization: authorization } : {};
  return { ca, cert, key, headers, auth: options.auth ?? undefined, renewAt: Date.now() + REREAD_MS };
}

async function identify(account: Account): Promise<Login> {
  const { user, extras } = account;
  const login = await staticLogin(account);
  if (login.headers.Authorization || login.auth) return login;
  const provider: string | undefined = user.authProvider?.name;
  if (provider === 'oidc') {
    const idToken = await oidcToken(extras.file, user);
    return { ...login, headers: bearer(idToken), renewAt: Math.min(login.renewAt, expiryOf(idToken)) };
  }
  if (provider) throw new Error(`kubectl 1.26 removed the auth-provider ${provider}. Use the cluster's exec plugin`);
  if (!extras.exec || login.cert) return login;
  const given = await runPlugin(extras.exec, { file: extras.file, user: user.name }, clusterInfo(account, login.ca));
  return { ca: login.ca, cert: given.cert, key: given.key, headers: bearer(given.token), renewAt: given.expiresAt };
}

/** As in kubectl, a token or a certificate wins over a plugin, and no credential is sent over plain HTTP. */
export async function logIn(account: Account): Promise<Login> {
  const login = account.cluster.server.startsWith('http:') ? { headers: {} } : await identify(account);
  return { ...login, headers: { ...login.headers, ...impersonation(account) } };
}
