// Kubeconfig files as the library reads them, and the fields of kubectl's that it drops.
import { dirname } from 'node:path';
import { KubeConfig } from '@kubernetes/client-node';
import * as z from 'zod';
import { broken, readDocument, unreadable, type KubeconfigDocument } from './files';

export interface KubeconfigFile {
  path: string;
  config: KubeConfig;
  document: KubeconfigDocument;
}

// kubectl writes null for an empty list.
const text = z.string().nullish();

const clusterExtras = z.object({
  // The library cuts off a last slash, and the name of the records' folder comes from the address as it is written.
  server: text,
  'disable-compression': z.boolean().nullish(),
  extensions: z.array(z.object({ name: text, extension: z.unknown().optional() })).nullish(),
});

const execFields = z.object({
  apiVersion: z.string(),
  command: z.string().min(1),
  args: z.array(z.coerce.string()).nullish(),
  env: z.array(z.object({ name: z.string(), value: z.coerce.string().nullish() })).nullish(),
  installHint: text,
  provideClusterInfo: z.boolean().nullish(),
  interactiveMode: z.enum(['Never', 'IfAvailable', 'Always', '']).nullish(),
});

const userExtras = z.object({
  tokenFile: text,
  'as-uid': text,
  'as-groups': z.array(z.string()).nullish(),
  'as-user-extra': z.record(z.string(), z.array(z.string())).nullish(),
  // The library keeps this one, but does not check it.
  exec: execFields.nullish(),
});

export type ExecFields = z.infer<typeof execFields>;

/** `file` is the kubeconfig that holds the user. Relative paths start at its folder. */
export type Extras = z.infer<typeof clusterExtras> & z.infer<typeof userExtras> & { file: string };

export function loadFile(path: string): KubeconfigFile {
  const document = readDocument(path);
  const config = new KubeConfig();
  try {
    // As in kubectl, an entry that is not used may be incomplete.
    config.loadFromString(JSON.stringify(document), { onInvalidEntry: 'filter' });
    config.makePathsAbsolute(dirname(path));
  } catch (error) {
    throw unreadable(path, error);
  }
  return { path, config, document };
}

/** As in kubectl, the first file to name something wins. The library's `mergeConfig` throws on a repeated name. */
export function merged(files: KubeconfigFile[]): KubeConfig {
  const all = new KubeConfig();
  all.loadFromOptions({
    clusters: files.flatMap(({ config }) => config.clusters),
    users: files.flatMap(({ config }) => config.users),
    contexts: files.flatMap(({ config }) => config.contexts),
    currentContext: files.map(({ config }) => config.currentContext).find(Boolean),
  });
  return all;
}

function fieldsOf<Fields>(files: KubeconfigFile[], section: 'cluster' | 'user', name: string, schema: z.ZodType<Fields>) {
  const entryIn = ({ document }: KubeconfigFile) => document[`${section}s`]?.find((entry) => entry?.name === name);
  const file = files.find(entryIn);
  const result = schema.safeParse((file && entryIn(file)?.[section]) ?? {});
  if (result.success) return { ...result.data, file: file?.path ?? '' };
  const faults = result.error.issues.map(({ path, message }) => `${path.join('.') || section}: ${message}`);
  throw broken(`The ${section} ${name} in ${file?.path} is not valid. ${faults.join('; ')}.`);
}

export function extrasOf(files: KubeconfigFile[], cluster: string, user: string): Extras {
  return { ...fieldsOf(files, 'cluster', cluster, clusterExtras), ...fieldsOf(files, 'user', user, userExtras) };
}
