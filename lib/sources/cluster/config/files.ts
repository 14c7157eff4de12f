// Reads kubeconfig files and merges them as kubectl does. An entry is checked only when it is used.
import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { load } from 'js-yaml';
import * as z from 'zod';
import { messageOf, TrainwatchError } from '@/lib/util/errors';

export interface Entry {
  section: 'cluster' | 'user' | 'context';
  name: string;
  /** Relative paths in the entry start at this file's folder. */
  file: string;
  fields: unknown;
}

export interface Kubeconfig {
  currentContext?: string;
  cluster: Map<string, Entry>;
  user: Map<string, Entry>;
  context: Map<string, Entry>;
}

const entries = z.array(z.looseObject({ name: z.coerce.string().default('') }).nullable()).nullish();
const kubeconfigFile = z.object({
  'current-context': z.coerce.string().nullish(),
  clusters: entries,
  users: entries,
  contexts: entries,
});

export const broken = (message: string): TrainwatchError => new TrainwatchError('bad-kubeconfig', message);

/** UTF-8, or the UTF-16 that Windows PowerShell's `>` writes. */
export const readText = (file: string): string => legacyHookDecode(readFileSync(file));

/** `json` lets a repeated key pass, as kubectl does. */
const readDocument = (file: string): unknown => load(readText(file), { json: true });

export function kubeconfigPaths(given: string | undefined): string[] {
  if (given && !existsSync(given)) throw broken(`There is no kubeconfig at ${given}. Check the path given to --kubeconfig.`);
  const listed = process.env.KUBECONFIG?.split(delimiter).filter(Boolean) ?? [];
  const files = given ? [given] : listed.length > 0 ? listed : [join(homedir(), '.kube', 'config')];
  return files.filter((file) => existsSync(file)).map((file) => resolve(file));
}

function parseFile(file: string): z.infer<typeof kubeconfigFile> {
  try {
    return kubeconfigFile.parse(readDocument(file) ?? {});
  } catch (error) {
    // The first line only: a parser's excerpt of the file could hold a token.
    const cause = error instanceof z.ZodError ? 'it is not a kubeconfig' : messageOf(error).split('\n')[0];
    throw broken(
      `The kubeconfig ${file} cannot be read: ${cause}. Check it with "kubectl config view", or name another with --kubeconfig.`,
    );
  }
}

/** The first file to name something wins. */
export function readKubeconfig(files: string[]): Kubeconfig {
  const merged: Kubeconfig = { cluster: new Map(), user: new Map(), context: new Map() };
  for (const file of files) {
    const document = parseFile(file);
    merged.currentContext ||= document['current-context'] ?? undefined;
    for (const section of ['cluster', 'user', 'context'] as const)
      for (const entry of document[`${section}s`] ?? [])
        if (entry && !merged[section].has(entry.name))
          merged[section].set(entry.name, { section, name: entry.name, file, fields: entry[section] });
  }
  return merged;
}

export function fieldsOf<Fields>({ section, name, file, fields }: Entry, schema: z.ZodType<Fields>): Fields {
  const result = schema.safeParse(fields ?? {});
  if (result.success) return result.data;
  const faults = result.error.issues.map(({ path, message }) => `${path.join('.') || section}: ${message}`);
  throw broken(`The ${section} ${name} in ${file} is not valid. ${faults.join('; ')}.`);
}
