// `GET JOB/capacity`: what a waiting job asks for, beside what the nodes and its queue have.
import { CAPACITY_RIGHTS } from '@/lib/access/needs';
import type { Viewer } from '@/lib/access/viewer';
import type { Capacity, GpuDemand } from '@/lib/api/capacity';
import type { Fleet } from '@/lib/fleet/fleet';
import { seesAll } from '@/lib/fleet/capacity/surveyed';
import type { Wish } from '@/lib/model/capacity/entries';
import { demandOf, supplyOf } from '@/lib/model/capacity/supply';
import { fields } from '@/lib/model/objects/loose';
import { CLUSTER_QUEUES, LOCAL_QUEUES, NODES, PODS } from '@/lib/model/objects/resources';
import type { KubeObject } from '@/lib/model/objects/types';
import type { Reading, Subject } from '@/lib/model/subject';
import { iso } from '@/lib/model/time';
import { holdersIn, quotasIn } from './queue-figures';
import { sightOf } from '../seen/sight';

const MAX_HOLDERS = 10;

async function nodesFor(
  fleet: Fleet,
  viewer: Viewer,
  asks: GpuDemand[],
  { namespace, pods }: Subject,
): Promise<Capacity['nodes']> {
  if ((await viewer.mayRead({ verb: 'list', resource: NODES.resource }, namespace)) !== 'allowed')
    return { unknown: 'It needs the right to list nodes.' };
  if (!seesAll(fleet, NODES.resource) || !seesAll(fleet, PODS.resource))
    return {
      unknown: 'Trainwatch does not watch nodes and pods across the cluster: it lacks the right, or was started with -n.',
    };
  const { survey } = fleet.surveyor;
  const wishesFor = (resource: string): Wish[] =>
    pods.flatMap(({ uid, gpuResource }) => (gpuResource === resource && fleet.store.ledger.get('wish', uid)) || []);
  const supplies = asks.map(({ resource }) => supplyOf(resource, survey.gpus, wishesFor(resource)));
  return supplies.find((one) => 'unknown' in one) ?? { gpus: supplies.filter((one) => 'total' in one), readAt: iso(survey.at) };
}

async function queueOf(fleet: Fleet, viewer: Viewer, { spec, namespace }: KubeObject): Promise<Capacity['queue']> {
  const outcomes = await Promise.all(CAPACITY_RIGHTS.map((right) => viewer.mayRead(right, namespace)));
  if (outcomes.some((outcome) => outcome !== 'allowed'))
    return { unknown: 'It needs the right to get localqueues and clusterqueues.' };
  const { source, surveyor } = fleet;
  const { survey } = surveyor;
  const local = fleet.store.ledger
    .all('localQueue')
    .find((one) => one.namespace === namespace && one.name === fields(spec).queueName);
  const state = survey.queues.all.find(({ system, name }) => system === 'Kueue' && name === local?.clusterQueue);
  if (!state?.queue) {
    const isWithheld = [LOCAL_QUEUES, CLUSTER_QUEUES].some(({ resource }) => source.isWithheld(resource, namespace));
    if (isWithheld) return { unknown: "Trainwatch's credentials may not list localqueues and clusterqueues." };
    return { unknown: `Its LocalQueue or ClusterQueue ${source.isSnapshot ? 'is not in the snapshot' : 'does not exist'}.` };
  }
  const holders = holdersIn(survey, state);
  const sight = await sightOf(
    viewer,
    holders.map(({ party }) => party),
  );
  return {
    clusterQueue: state.name,
    cohort: state.queue.cohort,
    quotas: quotasIn(survey, state).map(({ flavor = '', resource, nominal = 0, used }) => ({
      flavor,
      resource,
      nominal,
      reserved: used,
    })),
    holders: holders
      .filter(({ party }) => sight.sees(party))
      .slice(0, MAX_HOLDERS)
      .map(({ party: { namespace, kind, name }, gpus }) => ({ namespace, kind, name, gpus })),
  };
}

export async function jobCapacity(fleet: Fleet, reading: Reading | undefined, viewer: Viewer): Promise<Capacity> {
  const asks = reading ? demandOf(reading, fleet.store.rules.accelerators) : [];
  if (!reading || asks.length === 0) return { asks };
  const { workload, subject } = reading;
  if (fleet.sync().state === 'stale') {
    const behind = { unknown: 'The watches of the cluster are behind.' };
    return { asks, nodes: behind, queue: workload?.waiting && behind };
  }
  const [nodes, queue] = await Promise.all([
    fleet.source.isSnapshot ? { unknown: 'A snapshot does not show what is free.' } : nodesFor(fleet, viewer, asks, subject),
    workload?.waiting && queueOf(fleet, viewer, workload.object),
  ]);
  return { asks, nodes, queue };
}
