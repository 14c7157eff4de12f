// Accounts and rights in a test's cluster.
import { randomBytes } from 'node:crypto';
import { type Admin, type NewObject, tolerate } from '../../lib/sandbox/admin';
import type { KubeObject } from '../../lib/sandbox/objects';
import { waitFor } from '../../lib/sandbox/waiting';

interface Writer {
  admin: Admin;
  /** Creates the object's namespace too. */
  create(object: NewObject): Promise<KubeObject>;
}

export interface Rule {
  apiGroups: string[];
  resources: string[];
  verbs: string[];
  resourceNames?: string[];
}

/** Creates the ServiceAccount if it is missing. The user's name is `system:serviceaccount:NAMESPACE:NAME`. */
export async function serviceAccountToken(cluster: Writer, namespace: string, name: string): Promise<string> {
  await cluster.create({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { namespace, name } }).catch(tolerate(409));
  const path = `/api/v1/namespaces/${namespace}/serviceaccounts/${name}/token`;
  const reply = await cluster.admin.send<{ status: { token: string } }>('POST', path, {
    body: { spec: { expirationSeconds: 7200 } },
  });
  return reply.status.token;
}

/** Gives a user rights, in one namespace or everywhere, and waits until they are in effect. Returns a function that revokes them. */
export async function grant(cluster: Writer, user: string, rules: Rule[], namespace?: string): Promise<() => Promise<void>> {
  const apiGroup = 'rbac.authorization.k8s.io';
  const apiVersion = `${apiGroup}/v1`;
  const name = `test-${randomBytes(4).toString('hex')}`;
  // A right of its own shows when this grant has reached the authorizer, whatever else the user may do.
  const marker = { apiGroups: ['sandbox.invalid'], resources: [name], verbs: ['get'] };
  const holds = async (): Promise<boolean> => {
    const spec = { user, resourceAttributes: { namespace, group: 'sandbox.invalid', resource: name, verb: 'get' } };
    const path = '/apis/authorization.k8s.io/v1/subjectaccessreviews';
    return (await cluster.admin.send<{ status: { allowed: boolean } }>('POST', path, { body: { spec } })).status.allowed;
  };
  await cluster.create({ apiVersion, kind: 'ClusterRole', metadata: { name }, rules: [...rules, marker] });
  const binding = await cluster.create({
    apiVersion,
    kind: namespace ? 'RoleBinding' : 'ClusterRoleBinding',
    metadata: { name, namespace },
    roleRef: { apiGroup, kind: 'ClusterRole', name },
    subjects: [{ apiGroup, kind: 'User', name: user }],
  });
  await waitFor(`the rights of ${user}`, holds);
  return async () => {
    await cluster.admin.remove(binding);
    await waitFor(`the rights of ${user} to end`, async () => !(await holds()));
  };
}
