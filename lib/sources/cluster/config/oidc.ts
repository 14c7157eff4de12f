// `auth-provider: oidc`: an expired ID token is renewed with the refresh token. The library's own renewal sends no client secret,
// knows neither the provider's authority nor a proxy, and does not save the new tokens.
import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { dirname, resolve } from 'node:path';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { User } from '@kubernetes/client-node';
import * as z from 'zod';
import { messageOf } from '@/lib/util/errors';
import { jsonIn } from '@/lib/util/input';
import { JoinedWork } from '@/lib/util/joined-work';
import { tell } from '@/lib/util/terminal';
import { Transport } from '../transport';
import { pemOf } from './files';
import { loadFile } from './load';
import { proxyFromEnvironment } from './proxy';
import type { OidcTokens } from './save-tokens';

type Settings = Partial<Record<string, string>>;

const EXPIRY_MARGIN_MS = 10_000;
const PATIENCE_MS = 20_000;
const SAVE_TRIES = 5;
const SAVE_PAUSE_MS = 100;

const text = z.string().optional();
const providerReply = z.object({
  token_endpoint: text,
  id_token: text,
  refresh_token: text,
  error: text,
  error_description: text,
});

/** Tokens that could not be written to the kubeconfig, by the refresh token that is still there. */
const unsaved = new Map<string, OidcTokens>();
/** Several clusters can have one user, or files with copies of it, and many providers take a refresh token only once. */
const refreshes = new JoinedWork<OidcTokens>();
const renewalsOfFiles = new JoinedWork<OidcTokens>();

export function expiryOf(token: string): number {
  const claims = jsonIn(Buffer.from(token.split('.')[1] ?? '', 'base64url').toString());
  return (z.object({ exp: z.number() }).safeParse(claims).data?.exp ?? 0) * 1000;
}

async function ask(
  address: string,
  ca?: string,
  form?: Record<string, string>,
  auth?: string,
): Promise<z.infer<typeof providerReply>> {
  const server = new URL(address);
  const transport = new Transport({ server, proxy: proxyFromEnvironment(server) }, { ca });
  const headers = { Accept: 'application/json', ...(form && { 'Content-Type': 'application/x-www-form-urlencoded' }) };
  try {
    const request = transport.request(server, {
      method: form ? 'POST' : 'GET',
      headers,
      auth,
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    request.on('error', () => {}).end(form && String(new URLSearchParams(form)));
    const [response] = (await once(request, 'response')) as [IncomingMessage];
    return providerReply.safeParse(await json(response).catch(() => null)).data ?? { error: `HTTP ${response.statusCode}` };
  } catch (error) {
    throw new Error(`the OIDC provider at ${server.host} cannot be reached: ${messageOf(error)}`);
  } finally {
    transport.close();
  }
}

async function refresh(file: string, settings: Settings, refreshToken: string): Promise<OidcTokens> {
  const [issuer, id, secret] = [settings['idp-issuer-url'], settings['client-id'], settings['client-secret'] ?? ''];
  if (!issuer || !id || !refreshToken)
    throw new Error('its id-token has expired, and renewing it needs idp-issuer-url, client-id and refresh-token');
  const [caFile, caData] = [settings['idp-certificate-authority'], settings['idp-certificate-authority-data']];
  const ca = pemOf(caFile && !caData ? resolve(dirname(file), caFile) : undefined, caData);
  const { token_endpoint: endpoint } = await ask(`${issuer.replace(/\/$/, '')}/.well-known/openid-configuration`, ca);
  if (!endpoint) throw new Error(`${issuer} does not answer like an OIDC provider`);
  const grant = { grant_type: 'refresh_token', refresh_token: refreshToken };
  // Providers take the client's name in a header or in the form. kubectl tries them in this order.
  let reply = await ask(endpoint, ca, grant, [id, secret].map(encodeURIComponent).join(':'));
  if (reply.error) reply = await ask(endpoint, ca, { ...grant, client_id: id, ...(secret && { client_secret: secret }) });
  if (!reply.id_token)
    throw new Error(
      `the OIDC provider did not renew the token: ${reply.error_description ?? reply.error ?? 'it gave no id_token'}`,
    );
  return { 'id-token': reply.id_token, 'refresh-token': reply.refresh_token || refreshToken };
}

/** Another program holds the file for only a moment, and a short command gets no later chance. */
async function save(file: string, usedToken: string, tokens: OidcTokens): Promise<void> {
  const { saveTokens } = await import('./save-tokens');
  for (let tries = 1; ; tries++) {
    try {
      return saveTokens(file, usedToken, tokens);
    } catch (error) {
      if (tries === SAVE_TRIES) throw error;
      await sleep(SAVE_PAUSE_MS);
    }
  }
}

const isValid = (tokens: OidcTokens): boolean => expiryOf(tokens['id-token']) >= Date.now() + EXPIRY_MARGIN_MS;

/** `key` is the refresh token in the file. */
async function renew(file: string, settings: Settings, key: string): Promise<OidcTokens> {
  const held = unsaved.get(key);
  const refreshToken = held?.['refresh-token'] ?? key;
  const tokens = held && isValid(held) ? held : await refreshes.run(refreshToken, () => refresh(file, settings, refreshToken));
  try {
    await save(file, key, tokens);
    unsaved.delete(key);
  } catch (error) {
    if (!unsaved.has(key))
      tell(`The renewed token was not saved in ${file}, so kubectl may need a new login: ${messageOf(error)}`);
    unsaved.set(key, tokens);
  }
  return tokens;
}

export async function oidcToken(file: string, user: User): Promise<string> {
  // From the file as it is now: kubectl may have used the refresh token since.
  const settings: Settings = (loadFile(file).config.getUser(user.name) ?? user).authProvider?.config ?? {};
  const stored = { 'id-token': settings['id-token'] ?? '', 'refresh-token': settings['refresh-token'] ?? '' };
  const key = stored['refresh-token'];
  if (!unsaved.has(key) && isValid(stored)) return stored['id-token'];
  return (await renewalsOfFiles.run(`${file}\n${key}`, () => renew(file, settings, key)))['id-token'];
}
