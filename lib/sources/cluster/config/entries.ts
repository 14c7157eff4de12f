// The fields of a kubeconfig's entries. kubectl writes null for an empty list.
import { dirname, resolve } from 'node:path';
import * as z from 'zod';
import { readText, type Entry } from './files';

const text = z.string().nullish();
const name = z.coerce.string().nullish();

export const contextFields = z.object({ cluster: name, user: name, namespace: name });

export const clusterFields = z.object({
  server: text,
  'tls-server-name': text,
  'insecure-skip-tls-verify': z.boolean().nullish(),
  'certificate-authority': text,
  'certificate-authority-data': text,
  'proxy-url': text,
  'disable-compression': z.boolean().nullish(),
  extensions: z.array(z.object({ name: text, extension: z.unknown().optional() })).nullish(),
});

const execFields = z.object({
  apiVersion: z.string(),
  command: z.string().min(1),
  args: z.array(z.coerce.string()).nullish(),
  env: z.array(z.object({ name: z.string(), value: name })).nullish(),
  installHint: text,
  provideClusterInfo: z.boolean().nullish(),
  interactiveMode: z.enum(['Never', 'IfAvailable', 'Always', '']).nullish(),
});

export const userFields = z.object({
  token: text,
  tokenFile: text,
  username: text,
  password: text,
  'client-certificate': text,
  'client-certificate-data': text,
  'client-key': text,
  'client-key-data': text,
  as: text,
  'as-uid': text,
  'as-groups': z.array(z.string()).nullish(),
  'as-user-extra': z.record(z.string(), z.array(z.string())).nullish(),
  exec: execFields.nullish(),
  'auth-provider': z.object({ name: z.string(), config: z.record(z.string(), name).nullish() }).nullish(),
});

export type ClusterFields = z.infer<typeof clusterFields>;
export type UserFields = z.infer<typeof userFields>;
export type ExecFields = z.infer<typeof execFields>;

export const pathIn = ({ file }: Entry, path: string): string => resolve(dirname(file), path);

/** A certificate or key that is given either as `NAME-data` or as a file under `NAME`. */
export function pemIn<Name extends string>(
  entry: Entry,
  fields: Partial<Record<NoInfer<Name | `${Name}-data`>, string | null>>,
  field: Name,
): string | undefined {
  const [data, path] = [fields[`${field}-data`], fields[field]];
  if (data) return Buffer.from(data, 'base64').toString();
  return path ? readText(pathIn(entry, path)) : undefined;
}
