import type { Sync } from '@/lib/api/stream';
import type { Store } from './store';

/** Where the objects come from, and how complete and current they are. */
export interface Source {
  readonly store: Store;
  readonly isSnapshot?: boolean;
  /** Whether all objects of a resource in a namespace are known, so that one which is not there is gone. */
  isListed(resource: string, namespace: string): boolean;
  /** The cluster serves this resource, and we could not list it. */
  isWithheld(resource: string, namespace: string): boolean;
  /** Undefined where there is no cluster to ask. */
  hasStatusSubresource(resource: string): boolean | undefined;
  serverMinor(): number | undefined;
  now(): number;
  /** `hidesNamespaces` leaves out whatever could name a namespace. */
  sync(hidesNamespaces?: boolean): Sync;
}
