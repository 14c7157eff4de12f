// Gives people rights through the API server's own RBAC.
import type { KubeObject } from '../../lib/sandbox/objects';
import { inParallel } from '../../lib/sandbox/waiting';
import { type BenchCluster, LIMITED_USER } from './cluster';

const GROUP = 'rbac.authorization.k8s.io';
const apiVersion = `${GROUP}/v1`;

export const READ = ['get', 'list', 'watch'];
export const ADMIN = 'admin';

export async function addRole(fleet: BenchCluster, name: string, rules: object[]): Promise<void> {
  await fleet.plane.admin.create({ apiVersion, kind: 'ClusterRole', metadata: { name }, rules });
}

export function bind(fleet: BenchCluster, role: string, user: string, namespace?: string): Promise<KubeObject> {
  return fleet.plane.admin.create({
    apiVersion,
    kind: namespace ? 'RoleBinding' : 'ClusterRoleBinding',
    metadata: { name: `${role}-${user}`, namespace },
    roleRef: { apiGroup: GROUP, kind: 'ClusterRole', name: role },
    subjects: [{ apiGroup: GROUP, kind: 'User', name: user }],
  });
}

/** Binds `ADMIN` and these people across the cluster. The role, `cluster-admin`, is also what people get in their own namespaces. */
export async function addAdmins(fleet: BenchCluster, people: string[] = []): Promise<void> {
  await inParallel([ADMIN, ...people], (person) => bind(fleet, 'cluster-admin', person));
}

export function addMember(fleet: BenchCluster, person: string, namespace: string): Promise<KubeObject> {
  return bind(fleet, 'cluster-admin', person, namespace);
}

/** Gives `LIMITED_USER` these rights across the cluster, and returns its kubeconfig. */
export async function limitedKubeconfig(fleet: BenchCluster, rules: object[]): Promise<string> {
  await addRole(fleet, 'limited', rules);
  await bind(fleet, 'limited', LIMITED_USER);
  return fleet.plane.writeKubeconfig({ token: fleet.plane.tokenOf(LIMITED_USER) }, { user: LIMITED_USER });
}

export const peopleCalled = (name: string, count: number): string[] =>
  Array.from({ length: count }, (_, index) => `${name}-${index}`);
