// The clusters that a request is about. Where it could mean two jobs, it is refused.
import type { Outcome } from '@/lib/access/review-memory';
import type { Viewer } from '@/lib/access/viewer';
import type { JobRef } from '@/lib/api/jobs';
import { TrainwatchError } from '@/lib/util/errors';
import { within } from '@/lib/util/within';
import { joined } from '@/lib/util/words';
import { listedAs } from '@/lib/model/kinds/catalog';
import { PODS } from '@/lib/model/objects/resources';
import type { ClusterRuntime } from './cluster-runtime';
import { queryOf } from './requests';

const WAIT_FOR_LIVE_MS = 2000;
/** Enough for the rights that are remembered. */
const WAIT_FOR_STALE_MS = 100;

export interface Asked {
  cluster: ClusterRuntime;
  /** The person, as this cluster reviews them. */
  viewer: Viewer;
  /** Set where other clusters are asked too: how long this one may keep them waiting. */
  withinMs?: number;
}

export type AllAsked = readonly [Asked, ...Asked[]];

const isLive = ({ fleet }: ClusterRuntime): boolean => fleet.sync().state === 'live';

/** Those that `?cluster=` names, or all. `isOpen`: the route answers anyone, so its refusal must not name them. */
export function clustersIn(request: Request, all: readonly ClusterRuntime[], { isOpen = false } = {}): readonly ClusterRuntime[] {
  const named = queryOf(request).getAll('cluster').filter(Boolean);
  const known = all.map(({ place }) => place.cluster);
  if (named.every((name) => known.includes(name)))
    return named.length === 0 ? all : all.filter(({ place }) => named.includes(place.cluster));
  const shown = isOpen ? '' : ` This server shows ${joined(known)}.`;
  throw new TrainwatchError('no-such-cluster', `There is no such cluster here.${shown}`, 404);
}

export function askedBy({ headers }: Request, clusters: readonly ClusterRuntime[]): AllAsked {
  const [first, ...others] = clusters.map((cluster) => ({
    cluster,
    viewer: cluster.viewerOf(headers),
    withinMs: clusters.length === 1 ? undefined : isLive(cluster) ? WAIT_FOR_LIVE_MS : WAIT_FOR_STALE_MS,
  }));
  if (!first) throw new Error('A server has at least one cluster.');
  return [first, ...others];
}

/** Undefined if the answer takes longer than this cluster may keep the others waiting. */
export const mayList = ({ viewer, withinMs }: Asked, resource: string, namespace: string): Promise<Outcome | undefined> =>
  within(withinMs, viewer.mayRead({ verb: 'list', resource: listedAs(resource) }, namespace));

const namesOf = (asked: readonly Asked[]): string => joined(asked.map(({ cluster }) => cluster.place.cluster));

export function ambiguous(cause: string): TrainwatchError {
  return new TrainwatchError('ambiguous', `${cause} Name the cluster with ?cluster=.`, 409);
}

/** Whether the cluster has the job, as far as this person may know. */
async function lookFor(ref: JobRef, one: Asked): Promise<'here' | 'absent' | 'closed' | 'unknown'> {
  const outcome = await mayList(one, ref.resource, ref.namespace);
  if (outcome === 'denied') return 'closed';
  if (outcome !== 'allowed' || !isLive(one.cluster)) return 'unknown';
  const subject = one.cluster.fleet.subjectOf(ref);
  // Orphans are nothing but pods.
  const isSeen = subject && (subject.job || (await mayList(one, PODS.resource, ref.namespace)) !== 'denied');
  return isSeen ? 'here' : 'absent';
}

/** The answer depends only on what the person may list, so it tells nothing of the rest. */
export async function clusterWithJob(asked: AllAsked, ref: JobRef): Promise<Asked> {
  if (asked.length === 1) return asked[0];
  const found = await Promise.all(asked.map((one) => lookFor(ref, one)));
  const open = asked.filter((_, index) => found[index] !== 'closed');
  const unknown = asked.filter((_, index) => found[index] === 'unknown');
  const having = asked.filter((_, index) => found[index] === 'here');
  if (having.length > 1) throw ambiguous(`${namesOf(having)} each have a job of this name.`);
  if (unknown.length > 0 && open.length > 1)
    throw ambiguous(`It is not known whether ${namesOf(unknown)} has a job of this name.`);
  return having[0] ?? open[0] ?? asked[0];
}

/** Two clusters have the same uids if one was restored from the other's backup. */
export async function clusterWithRecord(asked: AllAsked, uid: string): Promise<Asked> {
  if (asked.length === 1) return asked[0];
  const kept = await Promise.all(asked.map(({ cluster, withinMs }) => cluster.history.has(uid, withinMs)));
  const keeping = asked.filter((_, index) => kept[index]);
  if (keeping.length < 2) return keeping[0] ?? asked[0];
  const opened = await Promise.allSettled(keeping.map(({ cluster, viewer }) => cluster.history.open(viewer, uid)));
  const readable = keeping.filter((_, index) => opened[index]?.status === 'fulfilled');
  if (readable.length > 1) throw ambiguous(`${namesOf(readable)} each have a record with this uid.`);
  return readable[0] ?? asked[0];
}
