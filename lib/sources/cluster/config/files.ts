// Which kubeconfig files there are. The library's own search fails on a missing file, and with no file it falls back to localhost:8080.
// This does not import the library, so the command line can ask whether there is a cluster before the server loads it.
import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { load } from 'js-yaml';
import * as z from 'zod';
import { messageOf, TrainwatchError } from '@/lib/util/errors';

export interface ConfigChoice {
  kubeconfig?: string;
  context?: string;
}

const POD_TOKEN = '/var/run/secrets/kubernetes.io/serviceaccount/token';

const entries = z.array(z.looseObject({}).nullable()).nullish();
const kubeconfigDocument = z.looseObject({ clusters: entries, users: entries, contexts: entries });

export type KubeconfigDocument = z.infer<typeof kubeconfigDocument>;

export const broken = (message: string): TrainwatchError => new TrainwatchError('bad-kubeconfig', message);

/** UTF-8, or the UTF-16 that Windows PowerShell's `>` writes. */
export const readText = (file: string): string => legacyHookDecode(readFileSync(file));

/** A certificate that is given as a file or in base64. */
export function pemOf(file: string | undefined, data: string | undefined): string | undefined {
  return file ? readText(file) : data ? Buffer.from(data, 'base64').toString() : undefined;
}

export function kubeconfigPaths(given: string | undefined): string[] {
  if (given && !existsSync(given)) throw broken(`There is no kubeconfig at ${given}. Check the path given to --kubeconfig.`);
  const listed = process.env.KUBECONFIG?.split(delimiter).filter(Boolean) ?? [];
  const files = given ? [given] : listed.length > 0 ? listed : [join(homedir(), '.kube', 'config')];
  return files.filter((file) => existsSync(file)).map((file) => resolve(file));
}

/** Unlike the library, kubectl takes UTF-16, an empty file and a repeated key, which `json` lets pass. */
export function readDocument(file: string): KubeconfigDocument {
  try {
    return kubeconfigDocument.parse(load(readText(file), { json: true }) ?? {});
  } catch (error) {
    throw unreadable(file, error);
  }
}

export function unreadable(file: string, error: unknown): TrainwatchError {
  // The first line only: a parser's excerpt of the file could hold a token.
  const cause = error instanceof z.ZodError ? 'it is not a kubeconfig' : messageOf(error).split('\n')[0];
  return broken(
    `The kubeconfig ${file} cannot be read: ${cause}. Check it with "kubectl config view", or name another with --kubeconfig.`,
  );
}

export const isInPod = (): boolean => Boolean(process.env.KUBERNETES_SERVICE_HOST) && existsSync(POD_TOKEN);

export function usesKubeconfig({ kubeconfig, context }: ConfigChoice): boolean {
  return Boolean(kubeconfig || context) || kubeconfigPaths(undefined).some((file) => readDocument(file).contexts?.length);
}

export const isClusterConfigured = (choice: ConfigChoice): boolean => usesKubeconfig(choice) || isInPod();
