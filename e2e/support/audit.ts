import { existsSync, readFileSync } from 'node:fs';

export interface AuditEntry {
  /** `get`, `list`, `watch`, `create`, `patch`, `update`, `delete`… */
  verb: string;
  user: string;
  impersonated?: string;
  /** `pods`, `tfjobs.kubeflow.org`; empty for discovery and health. */
  resource: string;
  subresource?: string;
  namespace?: string;
  name?: string;
  uri: string;
  /** The HTTP status, once it has been answered. */
  code?: number;
  /** Of a write. */
  body?: Record<string, unknown>;
  dryRun: boolean;
}

const WRITES = ['create', 'update', 'patch', 'delete', 'deletecollection'];

/** What the API server was asked, in order, by everyone but the sandbox and the cluster's helper methods. */
export class AuditLog {
  private readonly forgotten = new Set<string>();

  constructor(private readonly path: string) {}

  requests(): AuditEntry[] {
    return [...this.read()].flatMap(([id, entry]) => (this.forgotten.has(id) ? [] : [entry]));
  }

  /** Every attempt to change something, refused ones included. Dry runs and access reviews change nothing. */
  writes(): AuditEntry[] {
    return this.requests().filter(
      ({ verb, dryRun, resource }) => WRITES.includes(verb) && !dryRun && !/reviews\.auth/.test(resource),
    );
  }

  /** Forgets all requests so far. */
  clear(): void {
    for (const id of this.read().keys()) this.forgotten.add(id);
  }

  /** A request is logged on arrival and again with its answer; the later line wins. */
  private read(): Map<string, AuditEntry> {
    const entries = new Map<string, AuditEntry>();
    const lines = existsSync(this.path) ? readFileSync(this.path, 'utf8').split('\n').slice(0, -1) : [];
    for (const line of lines) {
      const event = JSON.parse(line);
      const { resource = '', apiGroup, subresource, namespace, name } = event.objectRef ?? {};
      // A DELETE with a body ignores its query.
      const hasOptions = event.verb === 'delete' && event.requestObject;
      entries.set(event.auditID, {
        verb: event.verb,
        user: event.user.username,
        impersonated: event.impersonatedUser?.username,
        resource: apiGroup ? `${resource}.${apiGroup}` : resource,
        subresource,
        namespace,
        name,
        uri: event.requestURI,
        code: event.responseStatus?.code,
        body: event.requestObject,
        dryRun: hasOptions ? Boolean(event.requestObject.dryRun) : event.requestURI.includes('dryRun=All'),
      });
    }
    return entries;
  }
}
