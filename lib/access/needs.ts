// Every right that Trainwatch can use. The roles under deploy/ are tested against these.
import { CATALOG } from '@/lib/model/kinds/catalog';
import {
  CLUSTER_QUEUES,
  EVENTS,
  LOCAL_QUEUES,
  PENDING_IN_CLUSTER_QUEUE,
  PENDING_IN_LOCAL_QUEUE,
  PODS,
  WORKLOADS,
} from '@/lib/model/objects/resources';
import { distinctRights, type Right } from '@/lib/model/steps';

export const READ_LOGS: Right = { verb: 'get', resource: PODS.resource, subresource: 'log' };

/** A person needs these to see a waiting job's Kueue quota. */
export const CAPACITY_RIGHTS: Right[] = [LOCAL_QUEUES, CLUSTER_QUEUES].map(({ resource }) => ({ verb: 'get', resource }));

/** To watch and to show. A plan's preview also lists what goes together with a pod. */
export const VIEW_RIGHTS: Right[] = distinctRights([
  ...CATALOG.watchedTypes.flatMap(({ resource }): Right[] => [
    { verb: 'list', resource },
    { verb: 'watch', resource },
  ]),
  ...[...CATALOG.kinds, PODS].map(({ resource }): Right => ({ verb: 'get', resource })),
  ...CATALOG.kinds.flatMap(({ companionTypes = [] }) =>
    companionTypes.map(({ resource }): Right => ({ verb: 'list', resource })),
  ),
  ...CAPACITY_RIGHTS,
  ...[PENDING_IN_CLUSTER_QUEUE, PENDING_IN_LOCAL_QUEUE].map((resource): Right => ({
    verb: 'get',
    resource,
    subresource: 'pendingworkloads',
  })),
  // To tie a record to its namespace.
  { verb: 'get', resource: 'namespaces' },
  READ_LOGS,
]);

/** What the steps of plans use. A person must hold those of the plan that they run. */
export const ACTION_RIGHTS: Right[] = distinctRights([
  ...CATALOG.kinds.flatMap(({ rights }) => rights),
  { verb: 'patch', resource: WORKLOADS.resource },
]);

export const RBAC_RESOURCES = ['roles', 'clusterroles', 'rolebindings', 'clusterrolebindings'].map(
  (plural) => `${plural}.rbac.authorization.k8s.io`,
);

/** With `--auth header`: to ask what a person may do, and to learn when to ask again. */
export const REVIEW_RIGHTS: Right[] = [
  { verb: 'create', resource: 'subjectaccessreviews.authorization.k8s.io' },
  ...RBAC_RESOURCES.flatMap((resource): Right[] => [
    { verb: 'list', resource },
    { verb: 'watch', resource },
  ]),
];

/** The one right of its own that Trainwatch uses on a person's behalf. */
export const AUDIT_RIGHT: Right = { verb: 'create', resource: EVENTS.resource };
