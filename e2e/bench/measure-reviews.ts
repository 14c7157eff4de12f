// What an idle person costs the API server, by its own audit log, and how soon a change of rights shows.
import { setTimeout as sleep } from 'node:timers/promises';
import { ACTION_RIGHTS, VIEW_RIGHTS } from '../../lib/access/needs';
import { splitResource } from '../../lib/model/objects/resources';
import { rightName, type Right } from '../../lib/model/steps';
import { inParallel, waitFor } from '../../lib/sandbox/waiting';
import { AuditLog } from '../support/audit';
import type { BenchCluster } from './cluster';
import { Viewer } from './listeners';
import type { Options } from './options';
import { figure, limitRow, type Result, say } from './report';
import { addAdmins, addMember, addRole, ADMIN, bind, limitedKubeconfig, peopleCalled } from './rights';
import { Server } from './server';

const SETTLE_MS = 10_000;
const CROWD = peopleCalled('idle', 50);

const PEOPLE = [
  { name: 'few', namespaces: 3, watchesRbac: true },
  { name: 'many', namespaces: 150, watchesRbac: true },
  { name: 'few-unwatched', namespaces: 3, watchesRbac: false },
];

function ruleFor({ verb, resource, subresource }: Right): object {
  const { plural, group } = splitResource(resource);
  return { apiGroups: [group], resources: [subresource ? `${plural}/${subresource}` : plural], verbs: [verb] };
}

const RULES_WITHOUT_RBAC = [
  { verb: 'create', resource: 'subjectaccessreviews.authorization.k8s.io' } as const,
  ...VIEW_RIGHTS,
].map(ruleFor);

/** Like real roles, these have no wildcard, and lack some of the installed kinds. */
const CROWD_ROLES = { editor: [...VIEW_RIGHTS, ...ACTION_RIGHTS], reader: VIEW_RIGHTS };
const isOfCommonKind = ({ resource }: Right): boolean => !/ray\.io|volcano\.sh/.test(resource);

interface Review {
  user?: string;
  resourceAttributes: Right;
}

/** The SubjectAccessReviews that reach the API server from now on, for this long. */
async function reviewsInNext(fleet: BenchCluster, seconds: number): Promise<Review[]> {
  const audit = new AuditLog(fleet.plane.auditLog);
  audit.clear();
  await sleep(seconds * 1000);
  return audit
    .requests()
    .flatMap(({ resource, body }) => (resource.startsWith('subjectaccessreviews') ? (body?.spec as Review) : []));
}

/** Each person is bound in two namespaces, and has one stream open on all namespaces. The costliest person counts. */
async function measureCrowd(fleet: BenchCluster, server: Server, idleSeconds: number): Promise<Result[]> {
  for (const [role, rights] of Object.entries(CROWD_ROLES))
    await addRole(fleet, role, rights.filter(isOfCommonKind).map(ruleFor));
  const people = CROWD.map((name, turn) => ({
    name,
    role: turn % 2 ? 'reader' : 'editor',
    own: fleet.namespaces.slice(turn * 4, turn * 4 + 2),
  }));
  await inParallel(people, ({ name, role, own }) => Promise.all(own.map((namespace) => bind(fleet, role, name, namespace))));
  await sleep(SETTLE_MS);

  const [first, viewers] = await Promise.all([
    reviewsInNext(fleet, 60),
    Promise.all(CROWD.map((name) => Viewer.open(server.url, name))),
  ]);
  const later = await reviewsInNext(fleet, idleSeconds);
  for (const [turn, { name, own }] of people.entries()) {
    const seen = new Set([...(viewers[turn]?.ids ?? [])].map((id) => id.split('/')[0]));
    if ([...seen].sort().join() !== own.toSorted().join()) throw new Error(`${name} saw jobs in ${[...seen].join()}.`);
    viewers[turn]?.close();
  }

  const rowFor = (when: string, reviews: Review[], seconds: number): Result => {
    const [most = []] = CROWD.map((name) => reviews.filter(({ user }) => user === name)).sort((a, b) => b.length - a.length);
    say(
      `${when}, the costliest person was asked about: ${most.map(({ resourceAttributes }) => rightName(resourceAttributes)).join(', ')}`,
    );
    const who = `each of ${CROWD.length} idle people on ${fleet.namespaces.length} namespaces`;
    return limitRow(`Access reviews a second for ${who}, ${when}`, '', most.length / seconds, 0.2);
  };
  return [rowFor('in their first minute', first, 60), rowFor('after it', later, idleSeconds)];
}

export async function measureReviews(fleet: BenchCluster, { idleSeconds }: Options): Promise<Result[]> {
  await fleet.growTo(2 * fleet.namespaces.length);
  await addAdmins(fleet);
  for (const { name, namespaces } of PEOPLE)
    await inParallel(fleet.namespaces.slice(0, namespaces), (namespace) => addMember(fleet, name, namespace));
  const watching = await Server.start(fleet, { admin: ADMIN });
  const notWatching = await Server.start(fleet, { admin: ADMIN, kubeconfig: await limitedKubeconfig(fleet, RULES_WITHOUT_RBAC) });
  try {
    const crowdRows = await measureCrowd(fleet, watching, idleSeconds);
    const people = await Promise.all(
      PEOPLE.map(async (person) => ({
        ...person,
        viewer: await Viewer.open((person.watchesRbac ? watching : notWatching).url, person.name),
      })),
    );
    await sleep(SETTLE_MS);
    const reviews = await reviewsInNext(fleet, idleSeconds);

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
        const perSecond = reviews.filter(({ user }) => user === name).length / idleSeconds;
        return [
          limitRow(`Access reviews a second for an idle person ${who}`, '', perSecond, 1),
          limitRow(`The end of a right, for a person ${who}`, 's', endSeconds, 30),
        ];
      }),
    );
    return [...crowdRows, ...rows.flat()];
  } finally {
    await Promise.all([watching.stop(), notWatching.stop()]);
  }
}
