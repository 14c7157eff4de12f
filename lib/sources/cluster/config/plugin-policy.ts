// kubectl's policy on which credential plugins may run, from the user's kuberc.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { loadAll } from 'js-yaml';
import which from 'which';
import * as z from 'zod';
import { messageOf } from '@/lib/util/errors';
import { readText } from './files';

const preference = z.looseObject({
  apiVersion: z.string().startsWith('kubectl.config.k8s.io/'),
  kind: z.literal('Preference'),
});

const policyFields = z.object({
  credentialPluginPolicy: z.enum(['', 'AllowAll', 'DenyAll', 'Allowlist']).nullish(),
  credentialPluginAllowlist: z.array(z.object({ command: z.string().optional(), name: z.string().optional() })).nullish(),
});

/** It searches our own PATH, as kubectl does, and never one that the kubeconfig gives the plugin. */
export function findCommand(command: string): string | undefined {
  const found = which.sync(command, { nothrow: true });
  return found ? resolve(found) : undefined;
}

function readPolicy(file: string): z.infer<typeof policyFields> {
  try {
    const documents = loadAll(readText(file)).filter(Boolean);
    const found = documents.find((document) => preference.safeParse(document).success);
    if (documents.length > 0 && !found) throw new Error('it has no Preference');
    return policyFields.parse(found ?? {});
  } catch (error) {
    const cause =
      error instanceof z.ZodError ? `${error.issues[0]?.path.join('.')} is not valid` : messageOf(error).split('\n')[0];
    throw new Error(`no plugin is run, because the policy in ${file} cannot be read: ${cause}`);
  }
}

/** Throws unless the policy allows the program at this path. */
export function requireAllowed(path: string): void {
  const named = process.env.KUBERC;
  const file = named || join(homedir(), '.kube', 'kuberc');
  if (named === 'off' || (!named && !existsSync(/*turbopackIgnore: true*/ file))) return;
  const { credentialPluginPolicy: policy, credentialPluginAllowlist: allowlist } = readPolicy(file);
  const refusal = (cause: string): Error => new Error(`the plugin ${path} may not run, because ${file} ${cause}`);
  if (policy === 'DenyAll') throw refusal('has credentialPluginPolicy: DenyAll');
  if (policy !== 'Allowlist' && allowlist?.length)
    throw refusal('has a credentialPluginAllowlist, and its policy is not Allowlist');
  if (policy === 'Allowlist' && !allowlist?.some(({ command, name }) => findCommand(command || name || '') === path))
    throw refusal('does not have it in credentialPluginAllowlist');
}
