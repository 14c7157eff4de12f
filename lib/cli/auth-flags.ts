// Who gets in.
import { randomBytes } from 'node:crypto';
import type { IdentityHeaders } from '@/lib/access/identity';
import { isLoopback } from '@/lib/server/guard';
import type { ServerSettings } from '@/lib/server/settings';
import { usageError, type Flags, type FlagTable } from './flags';

export const AUTH_FLAGS = {
  auth: {
    value: 'MODE',
    help: "token: the printed address, or TRAINWATCH_TOKEN, lets a person in. header: a gateway names the user. none: everyone has the kubeconfig's rights. Default: token; for the sandbox, none.",
  },
  'userid-header': { value: 'NAME', alias: 'USERID_HEADER', help: 'The header that names the user. Default: kubeflow-userid.' },
  'userid-prefix': { value: 'TEXT', alias: 'USERID_PREFIX', help: "Removed from the start of the user's name." },
  'groups-header': { value: 'NAME', help: "The header that names the user's groups. Default: groups are not read." },
  'add-user-prefix': { value: 'TEXT', help: "Put before the user's name, for a cluster that binds roles to oidc:NAME." },
  'add-group-prefix': { value: 'TEXT', help: "Put before each group's name." },
  'allow-unauthenticated-network-access': {
    help: "Let --auth none listen on addresses other than loopback. Anyone on the network then has the kubeconfig's rights.",
  },
} satisfies FlagTable;

type AuthFlags = Flags<keyof typeof AUTH_FLAGS | 'file'>;

function identityOf(flags: AuthFlags): IdentityHeaders {
  const identity = {
    user: flags.text('userid-header') ?? 'kubeflow-userid',
    prefix: flags.text('userid-prefix') ?? '',
    groups: flags.text('groups-header'),
    addedUserPrefix: flags.text('add-user-prefix'),
    addedGroupPrefix: flags.text('add-group-prefix'),
  };
  const wrong = [identity.user, identity.groups].find((name) => name !== undefined && !/^[\w-]+$/.test(name));
  if (wrong !== undefined) throw usageError(`"${wrong}" is not the name of a header.`);
  if (flags.list('file').length > 0)
    throw usageError('--auth header needs a cluster to ask for rights, so it cannot serve a --file.');
  return identity;
}

/** It has no flag, because other users of the machine can read a command line. */
function tokenOf(): string {
  const given = process.env.TRAINWATCH_TOKEN?.trim();
  if (given && !/^[!-~]+$/.test(given)) throw usageError('TRAINWATCH_TOKEN may have only ASCII letters, digits and punctuation.');
  return given || randomBytes(24).toString('hex');
}

/** `isDemo`: the sandbox or the recording, which hold nothing of the user's. */
export function authSettingsOf(flags: AuthFlags, host: string, isDemo: boolean): Pick<ServerSettings, 'identity' | 'token'> {
  const mode = flags.choice('auth', isDemo ? ['none', 'token', 'header'] : ['token', 'header', 'none']);
  if (mode === 'header') return { identity: identityOf(flags) };
  if (mode === 'token') return { token: tokenOf() };
  if (isLoopback(host) || flags.isOn('allow-unauthenticated-network-access')) return {};
  throw usageError(
    `With --auth none, anyone who reaches ${host} gets your rights in the cluster. Stay on loopback, use --auth token or ` +
      '--auth header, or allow it with --allow-unauthenticated-network-access.',
  );
}
