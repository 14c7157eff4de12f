import type { V1DeleteOptions } from '@kubernetes/client-node';
import type { IncomingMessage } from 'node:http';
import { Agent, request } from 'node:https';
import { json, text } from 'node:stream/consumers';
import { TrainwatchError } from '@/lib/util/errors';
import type { KubeObject, Metadata } from './objects';

export interface Resource {
  group: string;
  version: string;
  plural: string;
  kind: string;
  namespaced: boolean;
}

interface Discovery {
  items: {
    metadata: { name?: string };
    versions: { version: string; resources?: { resource: string; scope: string; responseKind?: { kind: string } }[] }[];
  }[];
}

interface Sending {
  body?: unknown;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

/** An object to create: it may leave its name to the server. */
export interface NewObject {
  apiVersion: string;
  kind: string;
  metadata: Partial<Metadata>;
  [field: string]: unknown;
}

const AGGREGATED = 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList';
const SILENCE_MS = 90_000;

export const statusOf = (error: unknown): number | undefined => (error instanceof TrainwatchError ? error.status : undefined);

/** For `.catch()`: these HTTP statuses are no failure. */
export const tolerate =
  (...statuses: number[]) =>
  (error: unknown): undefined => {
    if (!statuses.includes(statusOf(error) ?? 0)) throw error;
  };

const apiVersionOf = ({ group, version }: Resource): string => (group ? `${group}/${version}` : version);

function pathOf(resource: Resource, namespace?: string, name?: string): string {
  const scope = resource.namespaced && namespace ? `/namespaces/${namespace}` : '';
  return `/${resource.group ? 'apis' : 'api'}/${apiVersionOf(resource)}${scope}/${resource.plural}${name ? `/${name}` : ''}`;
}

/**
 * The sandbox's own client, with every right. It names a resource as kubectl does: `pods`, `tfjobs`, `jobs.batch.volcano.sh`,
 * `mpijobs.v1alpha2.kubeflow.org`. A refusal throws a TrainwatchError with the HTTP status.
 */
export class Admin {
  private readonly agent: Agent;
  private resources?: Resource[];

  constructor(
    private readonly port: number,
    ca: string,
    private readonly token: string,
  ) {
    this.agent = new Agent({ keepAlive: true, ca });
  }

  async open(method: string, path: string, { body, headers, signal }: Sending = {}): Promise<IncomingMessage> {
    const payload = body === undefined ? '' : typeof body === 'string' ? body : JSON.stringify(body);
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const all = {
        authorization: `Bearer ${this.token}`,
        'user-agent': 'trainwatch-sandbox',
        'content-type': 'application/json',
        'content-length': Buffer.byteLength(payload),
        ...headers,
      };
      const { port, agent } = this;
      const outgoing = request(
        { host: '127.0.0.1', port, agent, method, path, signal, headers: all, timeout: SILENCE_MS },
        resolve,
      );
      outgoing.on('timeout', () => outgoing.destroy(new Error(`${method} ${path}: no answer`)));
      outgoing.on('error', reject).end(payload);
    });
    const status = response.statusCode ?? 500;
    if (status < 300) return response;
    const reply = await text(response);
    const message = reply.startsWith('{') ? (JSON.parse(reply) as { message?: string }).message : reply;
    throw new TrainwatchError('sandbox', `${method} ${path}: ${status} ${message}`, status);
  }

  async send<T = KubeObject>(method: string, path: string, sending?: Sending): Promise<T> {
    return (await json(await this.open(method, path, sending))) as T;
  }

  /** Reads again what the server offers; each group's preferred version comes first. */
  async discover(): Promise<Resource[]> {
    const lists = await Promise.all(
      ['/api', '/apis'].map((path) => this.send<Discovery>('GET', path, { headers: { accept: AGGREGATED } })),
    ).catch((error: unknown) => {
      tolerate(406)(error);
      throw new TrainwatchError(
        'sandbox',
        'The sandbox needs Kubernetes 1.30 or later, and the kube-apiserver in KUBEBUILDER_ASSETS or on PATH is older. Name a newer one, or none.',
      );
    });
    this.resources = lists
      .flatMap((list) => list.items)
      .flatMap(({ metadata, versions }) =>
        versions.flatMap(({ version, resources = [] }) =>
          resources.map(({ resource, scope, responseKind }) => ({
            group: metadata.name ?? '',
            version,
            plural: resource,
            kind: responseKind?.kind ?? '',
            namespaced: scope === 'Namespaced',
          })),
        ),
      );
    return this.resources;
  }

  async resourceOf(what: string | { apiVersion: string; kind: string }): Promise<Resource> {
    const matches = (resource: Resource): boolean => {
      const { plural, group, version, kind } = resource;
      if (typeof what !== 'string') return what.kind === kind && what.apiVersion === apiVersionOf(resource);
      return [plural, `${plural}.${group}`, `${plural}.${version}.${group}`].includes(what);
    };
    const found = this.resources?.find(matches) ?? (await this.discover()).find(matches);
    if (found) return found;
    const name = typeof what === 'string' ? what : `${what.kind} in ${what.apiVersion}`;
    throw new TrainwatchError('sandbox', `The sandbox serves no ${name}: that CRD, or that version of it, is not installed.`);
  }

  async create<T extends KubeObject = KubeObject>(object: NewObject, { dryRun = false } = {}): Promise<T> {
    const path = pathOf(await this.resourceOf(object), object.metadata.namespace);
    return this.send<T>('POST', dryRun ? `${path}?dryRun=All` : path, { body: object });
  }

  /** Undefined if there is no such object. */
  async get<T extends KubeObject = KubeObject>(
    resource: string,
    namespace: string | undefined,
    name: string,
  ): Promise<T | undefined> {
    return this.send<T>('GET', pathOf(await this.resourceOf(resource), namespace, name)).catch(tolerate(404));
  }

  async list<T extends KubeObject = KubeObject>(resource: string, namespace?: string, labelSelector = ''): Promise<T[]> {
    const found = await this.resourceOf(resource);
    const { items } = await this.send<{ items: T[] }>(
      'GET',
      `${pathOf(found, namespace)}?${new URLSearchParams({ labelSelector })}`,
    );
    return items.map((item) => ({ ...item, apiVersion: apiVersionOf(found), kind: found.kind }));
  }

  /** A JSON merge patch. For a subresource, name it after the object: `resnet/status`. */
  async patch<T extends KubeObject = KubeObject>(
    resource: string,
    namespace: string | undefined,
    name: string,
    body: object,
  ): Promise<T> {
    const headers = { 'content-type': 'application/merge-patch+json' };
    return this.send<T>('PATCH', pathOf(await this.resourceOf(resource), namespace, name), { body, headers });
  }

  /** Deletes the object if it is there. */
  async delete(resource: string, namespace: string | undefined, name: string, options: V1DeleteOptions = {}): Promise<void> {
    const body = { propagationPolicy: 'Background', ...options };
    await this.send('DELETE', pathOf(await this.resourceOf(resource), namespace, name), { body }).catch(tolerate(404));
  }

  /** Replaces the status, unless the object has changed since it was read (409). */
  async writeStatus<T extends KubeObject>(object: T, status: T['status']): Promise<T> {
    const path = pathOf(await this.resourceOf(object), object.metadata.namespace, object.metadata.name);
    return this.send<T>('PUT', `${path}/status`, { body: { ...object, status } });
  }

  /** Deletes this very object, and never a later one of its name. */
  async remove(object: KubeObject, options: V1DeleteOptions = {}): Promise<void> {
    const { namespace, name, uid } = object.metadata;
    const body = { propagationPolicy: 'Background', preconditions: { uid }, ...options };
    await this.send('DELETE', pathOf(await this.resourceOf(object), namespace, name), { body }).catch(tolerate(404, 409));
  }

  async ensureNamespace(name: string): Promise<void> {
    await this.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } }).catch(tolerate(409));
  }

  /** Drops every open connection. Later requests make new ones. */
  disconnect(): void {
    this.agent.destroy();
  }
}
