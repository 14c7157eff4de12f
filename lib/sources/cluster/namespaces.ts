// Where to look for someone who may not list across the cluster: the kubeconfig's namespaces, and any whose pods they may list.
import type { V1Namespace } from '@kubernetes/client-node';
import pLimit from 'p-limit';
import type { ClusterConnection } from './connection';
import { unless } from './errors';
import { listAll } from './list';
import { review } from './reviews';

const REVIEWS_AT_ONCE = 8;
/** Each search after the first reviews the new namespaces, and this many of those that were denied. */
const RETRIES_PER_SEARCH = 2;

export class NamespaceSearch {
  /** Least recently reviewed first. One that was allowed is not reviewed again: its lists tell if that changes. */
  private readonly isAllowed = new Map<string, boolean>();

  constructor(private readonly connection: ClusterConnection) {}

  async readableNamespaces(): Promise<string[]> {
    const { client, config } = this.connection;
    const listed = await listAll(
      client,
      { apiVersion: 'v1', resource: 'namespaces' },
      (raw: V1Namespace) => raw.metadata?.name,
    ).catch(unless(403));
    const candidates = new Set([...config.knownNamespaces, ...(listed?.items ?? [])]);
    for (const namespace of this.isAllowed.keys()) if (!candidates.has(namespace)) this.isAllowed.delete(namespace);
    const fresh = [...candidates].filter((namespace) => !this.isAllowed.has(namespace));
    const denied = [...this.isAllowed].flatMap(([namespace, isAllowed]) => (isAllowed ? [] : namespace));
    await pLimit(REVIEWS_AT_ONCE).map([...fresh, ...denied.slice(0, RETRIES_PER_SEARCH)], async (namespace) => {
      const { allowed } = await review(client, { verb: 'list', resource: 'pods', namespace });
      this.isAllowed.delete(namespace);
      this.isAllowed.set(namespace, allowed);
    });
    return [...candidates].filter((namespace) => this.isAllowed.get(namespace) || namespace === config.namespace);
  }
}
