// `GET /api/capacity`: each cluster's survey, as one person may see it.
import type { Viewer } from '@/lib/access/viewer';
import type { CapacityReply, ClusterCapacity, GpuModel, Listing, Named, Queue, Tally } from '@/lib/api/capacity';
import { idAt, NOT_READ_YET, placedBlock, type NamedCluster } from '@/lib/api/clusters';
import type { Survey } from '@/lib/fleet/capacity/survey';
import { blockAsSeen } from '@/lib/fleet/capacity/waits';
import type { Fleet } from '@/lib/fleet/fleet';
import { countGpus, modelsIn, type ModelCount } from '@/lib/model/capacity/gpu-count';
import type { Party, Share } from '@/lib/model/capacity/holding';
import { describeOrder } from '@/lib/model/capacity/line';
import { CLUSTER_QUEUES, NODES, VOLCANO_QUEUES } from '@/lib/model/objects/resources';
import type { Right } from '@/lib/model/steps';
import { iso } from '@/lib/model/time';
import { sum } from '@/lib/util/collections';
import { perObject } from '@/lib/util/per-object';
import { within } from '@/lib/util/within';
import { notesOnNodes, notesOnQueues, noteOnUnsorted } from './notes';
import { holdersIn, quotasIn, waitersIn } from './queue-figures';
import { sightOf, type Sight } from '../seen/sight';

const MAX_HOLDERS = 100;
const MAX_WAITERS = 200;

const WHOLE_CLUSTER = {
  nodes: { verb: 'list', resource: NODES.resource },
  Kueue: { verb: 'get', resource: CLUSTER_QUEUES.resource },
  Volcano: { verb: 'list', resource: VOLCANO_QUEUES.resource },
} satisfies Record<string, Right>;

export interface CapacityAsker {
  cluster: { fleet: Fleet };
  viewer: Viewer;
  /** How long this cluster's reviews may keep the others waiting. */
  withinMs?: number;
}

/** All that is the same for everyone. */
const figuresOf = perObject((survey: Survey) => {
  const queues = survey.queues.all
    .map((state) => ({
      state,
      quotas: quotasIn(survey, state),
      holders: holdersIn(survey, state),
      waiters: waitersIn(survey, state),
    }))
    .filter(({ quotas, holders, waiters }) => quotas.length + holders.length + waiters.length > 0);
  const all = [...survey.holdings, ...queues.flatMap(({ holders, waiters }) => [...holders, ...waiters])];
  const parties = [...new Set([...all.map(({ party }) => party), ...survey.queues.unsorted.map(survey.partyOf)])];
  return { models: modelsIn(survey.gpus), queues, parties, nodeNotes: notesOnNodes(survey), queueNotes: notesOnQueues(survey) };
});

const tallyOf = (shares: readonly { gpus: number }[]): Tally | undefined =>
  shares.length > 0 ? { count: shares.length, gpus: sum(shares.map(({ gpus }) => gpus)) } : undefined;

function listing<From extends Share, Item>(
  all: readonly From[],
  isSeen: (party: Party) => boolean,
  limit: number,
  itemOf: (one: From) => Item,
): Listing<Item> {
  const [seen, hidden]: [From[], From[]] = [[], []];
  for (const one of all) (isSeen(one.party) ? seen : hidden).push(one);
  return {
    items: seen.slice(0, limit).map(itemOf),
    hidden: tallyOf(hidden),
    more: tallyOf(seen.slice(limit)),
  };
}

function named<From extends Share>(place: NamedCluster, { party, ...rest }: From): Omit<From, 'party'> & Omit<Named, 'gpus'> {
  const { namespace, kind, name, job } = party;
  return { namespace, kind, name, job: job && idAt(place, job), ...rest };
}

function modelAsSeen({ holders, wasters, ...figures }: ModelCount, place: NamedCluster, { seesPodsOf }: Sight): GpuModel {
  const listed = (shares: Share[]): GpuModel['holders'] =>
    listing(shares, seesPodsOf, MAX_HOLDERS, (share) => named(place, share));
  return { ...figures, holders: listed(holders), wasters: listed(wasters) };
}

/** Someone who may not read a queue sees it only if a job of theirs is in it, and without its own fields. */
function queuesAsSeen(survey: Survey, place: NamedCluster, sight: Sight, mayRead: (system: Queue['system']) => boolean): Queue[] {
  const { sees, seesPodsOf } = sight;
  return figuresOf(survey).queues.flatMap(({ state: { system, name, queue, line }, quotas, holders, waiters }) => {
    if (!mayRead(system) && ![...holders, ...waiters].some(({ party }) => sees(party))) return [];
    const own = mayRead(system) ? queue : undefined;
    return {
      system,
      name,
      cohort: own?.cohort,
      stopped: own?.stopped ?? (queue?.stopped && 'It admits nothing now.'),
      quotas: own && quotas,
      holders: listing(holders, sees, MAX_HOLDERS, (one) =>
        named(place, seesPodsOf(one.party) ? one : { ...one, wasted: undefined }),
      ),
      waiting: listing(waiters, sees, MAX_WAITERS, ({ block, ...waiter }) => ({
        ...named(place, waiter),
        blockedByWaste: block && placedBlock(place, blockAsSeen(block, seesPodsOf)),
      })),
      order: describeOrder(system, queue, line),
    };
  });
}

async function capacityOf(asker: CapacityAsker): Promise<ClusterCapacity> {
  const { cluster, viewer, withinMs } = asker;
  const { fleet } = cluster;
  const { place } = fleet;
  const { state, since, problem } = fleet.sync(viewer.person !== undefined);
  const head = { name: place.cluster, sync: { state, since, problem } };
  if (!fleet.isReady) return { ...head, at: iso(fleet.now()), models: [], queues: [], notes: problem ? [] : [NOT_READ_YET] };

  const { survey } = fleet.surveyor;
  const { parties, nodeNotes, queueNotes } = figuresOf(survey);
  const check = (right: Right): Promise<string | undefined> => within(asker.withinMs, viewer.mayRead(right, undefined));
  const has = (system: Queue['system']): boolean => survey.queues.all.some((one) => one.system === system);
  const [sight, nodes, Kueue, Volcano] = await Promise.all([
    sightOf(viewer, parties, withinMs),
    check(WHOLE_CLUSTER.nodes),
    has('Kueue') ? check(WHOLE_CLUSTER.Kueue) : 'allowed',
    has('Volcano') ? check(WHOLE_CLUSTER.Volcano) : 'allowed',
  ]);
  const theirs = (): ModelCount[] =>
    modelsIn(
      countGpus(
        [],
        survey.holdings.filter(({ party }) => sight.seesPodsOf(party)),
        false,
      ),
    );
  const models = (nodes === 'allowed' ? figuresOf(survey).models : theirs()).map((model) => modelAsSeen(model, place, sight));
  const queues = queuesAsSeen(survey, place, sight, (system) => ({ Kueue, Volcano })[system] === 'allowed');
  const unsorted = survey.queues.unsorted.filter((ticket) => Kueue === 'allowed' || sight.sees(survey.partyOf(ticket)));
  const isDoubtful = sight.isDoubtful || [nodes, Kueue, Volcano].some((outcome) => outcome !== 'allowed' && outcome !== 'denied');
  if (isDoubtful) viewer.retryDenials([]);
  const notes = [
    ...(isDoubtful ? ['Some of your rights could not be checked in time, so more may be hidden than you may see.'] : []),
    ...(nodes === 'allowed' ? nodeNotes : []),
    ...(nodes === 'denied' ? ['You lack the right to list nodes, so only the GPUs of what you may list are shown.'] : []),
    ...(Kueue === 'denied'
      ? ['You lack the right to get clusterqueues, so you see only those with your jobs, and no quota.']
      : []),
    ...(Volcano === 'denied'
      ? ["You lack the right to list Volcano's queues, so you see only those with your jobs, and no quota."]
      : []),
    ...queueNotes,
    ...noteOnUnsorted(unsorted.length),
  ];
  return { ...head, at: iso(survey.at), models, queues, notes };
}

export async function capacityReply(asked: readonly CapacityAsker[]): Promise<CapacityReply> {
  return { clusters: await Promise.all(asked.map(capacityOf)) };
}
