// What an idle person costs the API server, by its own audit log, and how soon a change of rights shows.
import { setTimeout as sleep } from 'node:timers/promises';
import { VIEW_RIGHTS } from '../../lib/access/needs';
import { splitResource } from '../../lib/model/objects/resources';
import { inParallel, waitFor } from '../../lib/sandbox/waiting';
import { AuditLog } from '../support/audit';
import type { Fleet } from './fleet';
import { Viewer } from './listeners';
import type { Options } from './options';
import { figure, limitRow, type Result, say } from './report';
import { addAdmins, addMember, ADMIN, limitedKubeconfig } from './rights';
import { Server } from './server';

const SETTLE_MS = 10_000;

const PEOPLE = [
  { name: 'few', namespaces: 3, watchesRbac: true },
  { name: 'many', namespaces: 150, watchesRbac: true },
  { name: 'few-unwatched', namespaces: 3, watchesRbac: false },
];

const RULES_WITHOUT_RBAC = [
  { apiGroups: ['authorization.k8s.io'], resources: ['subjectaccessreviews'], verbs: ['create'] },
  ...VIEW_RIGHTS.map(({ verb, resource }) => {
    const { plural, group } = splitResource(resource);
    return { apiGroups: [group], resources: [plural], verbs: [verb] };
  }),
];

export async function measureReviews(fleet: Fleet, { idleSeconds }: Options): Promise<Result[]> {
  await fleet.growTo(2 * fleet.namespaces.length);
  await addAdmins(fleet);
  for (const { name, namespaces } of PEOPLE)
    await inParallel(fleet.namespaces.slice(0, namespaces), (namespace) => addMember(fleet, name, namespace));
  const watching = await Server.start(fleet, { admin: ADMIN });
  const notWatching = await Server.start(fleet, { admin: ADMIN, kubeconfig: await limitedKubeconfig(fleet, RULES_WITHOUT_RBAC) });
  try {
    const people = await Promise.all(
      PEOPLE.map(async (person) => ({
        ...person,
        viewer: await Viewer.open((person.watchesRbac ? watching : notWatching).url, person.name),
      })),
    );
    await sleep(SETTLE_MS);
    const audit = new AuditLog(fleet.plane.auditLog);
    audit.clear();
    await sleep(idleSeconds * 1000);
    const reviewed = audit.requests().map(({ body }) => (body?.spec as { user?: string } | undefined)?.user);

    const [namespace = ''] = fleet.namespaces;
    const rows = await Promise.all(
      people.map(async ({ name, namespaces, watchesRbac, viewer }) => {
        const secondsUntil = async (isShown: boolean): Promise<number> => {
          const from = performance.now();
          await waitFor('a change of rights', () => [...viewer.ids].some((id) => id.startsWith(`${namespace}/`)) === isShown);
          return (performance.now() - from) / 1000;
        };
        await secondsUntil(true);
        await fleet.plane.admin.delete('rolebindings', namespace, `cluster-admin-${name}`);
        const endSeconds = await secondsUntil(false);
        if (watchesRbac) {
          await addMember(fleet, name, namespace);
          say(`a new right showed to "${name}" after ${figure(await secondsUntil(true), 's')}`);
        }
        const who = `in ${namespaces} of ${fleet.namespaces.length} namespaces${watchesRbac ? '' : ', with no watch on RBAC'}`;
        const perSecond = reviewed.filter((user) => user === name).length / idleSeconds;
        return [
          limitRow(`Access reviews a second for an idle person ${who}`, '', perSecond, 1),
          limitRow(`The end of a right, for a person ${who}`, 's', endSeconds, 30),
        ];
      }),
    );
    return rows.flat();
  } finally {
    await Promise.all([watching.stop(), notWatching.stop()]);
  }
}
