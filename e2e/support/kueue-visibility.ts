// A stand-in for Kueue's visibility server, behind a real APIService. It answers with the order that a test gives it.
import { once } from 'node:events';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { contentsOf, makeCertificates } from './certificates';
import { type Cluster, waitFor } from './cluster';

const GROUP = 'visibility.kueue.x-k8s.io';
const PENDING = /(?:\/namespaces\/([^/]+))?\/(?:cluster|local)queues\/[^/]+\/pendingworkloads/;

export interface VisibilityStandIn {
  /** `NAMESPACE/NAME` of each pending Workload, first to last. */
  order: string[];
  stop(): void;
}

export async function startVisibility(cluster: Cluster, version: string): Promise<VisibilityStandIn> {
  const groupVersion = `${GROUP}/${version}`;
  const resources = ['clusterqueues', 'localqueues'].flatMap((name) => {
    const common = { singularName: '', namespaced: name === 'localqueues', kind: 'PendingWorkloadsSummary' };
    return [
      { ...common, name, verbs: [] },
      { ...common, name: `${name}/pendingworkloads`, verbs: ['get'] },
    ];
  });
  const pendingIn = (wanted: string | undefined): object[] =>
    standIn.order.flatMap((key, positionInClusterQueue) => {
      const [namespace, name] = key.split('/');
      return wanted && wanted !== namespace ? [] : { metadata: { namespace, name }, positionInClusterQueue };
    });
  const server = createServer(contentsOf(makeCertificates(cluster.plane.folder).server), ({ url = '' }, response) => {
    const asked = PENDING.exec(url);
    const discovery = url.split('?')[0] === `/apis/${groupVersion}` && {
      kind: 'APIResourceList',
      apiVersion: 'v1',
      groupVersion,
      resources,
    };
    const body = asked ? { items: pendingIn(asked[1]) } : discovery;
    response.writeHead(body ? 200 : 404, { 'Content-Type': 'application/json' }).end(JSON.stringify(body || {}));
  });
  const standIn: VisibilityStandIn = { order: [], stop: () => server.close().closeAllConnections() };
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const service = { namespace: 'default', name: 'kueue-visibility' };
  await cluster.create({
    apiVersion: 'v1',
    kind: 'Service',
    metadata: service,
    spec: { type: 'ExternalName', externalName: 'localhost' },
  });
  await cluster.create({
    apiVersion: 'apiregistration.k8s.io/v1',
    kind: 'APIService',
    metadata: { name: `${version}.${GROUP}` },
    spec: {
      group: GROUP,
      version,
      service: { ...service, port: (server.address() as AddressInfo).port },
      insecureSkipTLSVerify: true,
      groupPriorityMinimum: 100,
      versionPriority: 100,
    },
  });
  const headers = { Accept: 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList' };
  await waitFor('the visibility API to be served', async () => {
    const groups = await cluster.admin.send('GET', '/apis', { headers });
    const answer = await cluster.admin.send('GET', `/apis/${groupVersion}`).catch(() => undefined);
    return answer && JSON.stringify(groups).includes('pendingworkloads');
  });
  return standIn;
}
