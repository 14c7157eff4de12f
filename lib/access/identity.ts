import * as z from 'zod';
import type { Person } from '@/lib/sources/cluster/reviews';
import { TrainwatchError } from '@/lib/util/errors';

export interface IdentityHeaders {
  user: string;
  prefix: string;
  /** Opt-in: a gateway that does not set this header lets the caller set it. */
  groups?: string;
  /** What the API server puts before the names in a token, such as `oidc:`. */
  addedUserPrefix?: string;
  addedGroupPrefix?: string;
}

/** Envoy writes a list claim as base64 of a JSON array; other proxies use commas. */
function groupsIn(value: string): string[] {
  for (const candidate of [value, Buffer.from(value, 'base64').toString()]) {
    try {
      return z.array(z.string()).parse(JSON.parse(candidate));
    } catch {
      continue;
    }
  }
  return value.split(',').map((group) => group.trim());
}

export function personFrom(read: (name: string) => string | null | undefined, headers: IdentityHeaders): Person {
  const text = (name: string): string =>
    Buffer.from(read(name) ?? '', 'latin1')
      .toString()
      .trim();
  const value = text(headers.user);
  const user = value.startsWith(headers.prefix) ? value.slice(headers.prefix.length) : value;
  if (!user)
    throw new TrainwatchError(
      'unauthenticated',
      `The request names no user in ${headers.user}. Sign in through the gateway.`,
      401,
    );
  const { addedUserPrefix = '', addedGroupPrefix = '' } = headers;
  const groups = (headers.groups ? groupsIn(text(headers.groups)) : []).filter(Boolean).map((group) => addedGroupPrefix + group);
  // A review does not add this group by itself.
  return { user: addedUserPrefix + user, groups: [...new Set([...groups, 'system:authenticated'])].sort() };
}
