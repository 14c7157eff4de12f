// What a cluster's figures leave out, and why. No note names a namespace or a job.
import type { Survey } from '@/lib/fleet/capacity/survey';
import { seesAll } from '@/lib/fleet/capacity/surveyed';
import { CLUSTER_QUEUES, LOCAL_QUEUES, NODES, POD_GROUPS, PODS, PRIORITY_CLASSES } from '@/lib/model/objects/resources';
import { RESOURCE_CLAIMS, VOLCANO_QUEUES, WORKLOADS } from '@/lib/model/objects/resources';
import { counted, joined } from '@/lib/util/words';

const present = (notes: (string | false | undefined)[]): string[] => notes.filter((note) => typeof note === 'string');

export function notesOnNodes({ fleet, gpus }: Survey): string[] {
  const { source, store } = fleet;
  const hasNodes = source.isListed(NODES.resource, '');
  const usesClaims = (): boolean =>
    [...store.graph.all()].some(
      (one) => one.is === 'pod' && one.claimNames && !source.isListed(RESOURCE_CLAIMS.resource, one.namespace),
    );
  return present([
    !hasNodes &&
      (source.isSnapshot
        ? 'The snapshot has no nodes, so only what is held is known.'
        : "Trainwatch's credentials may not list nodes, so only what is held is known."),
    hasNodes &&
      !seesAll(fleet, PODS.resource) &&
      (source.isSnapshot
        ? 'A snapshot may lack pods, so it does not show what is free.'
        : 'Trainwatch does not watch the pods of every namespace, so what is free is not known.'),
    hasNodes &&
      gpus.beyond.some(({ isFromNode }) => !isFromNode) &&
      'Some pods hold GPUs through Dynamic Resource Allocation, by a part of their memory, or under several resources at once. Nodes do not count those, so they have no total, and what else is free on their nodes is not known.',
    hasNodes &&
      gpus.beyond.some(({ isFromNode }) => isFromNode) &&
      'Some pods hold GPUs that their node no longer counts, or are on a node that is not listed. Those are shown without a total.',
    !seesAll(fleet, RESOURCE_CLAIMS.resource) &&
      usesClaims() &&
      'ResourceClaims cannot be listed, so GPUs that pods get through them are not counted.',
  ]);
}

export function notesOnQueues({ fleet, queues, visibility }: Survey): string[] {
  const { source } = fleet;
  const inUse = [
    ...(queues.unsorted.length > 0 || queues.all.some(({ system }) => system === 'Kueue') ? [CLUSTER_QUEUES] : []),
    ...(queues.unsorted.some(({ namespace }) => !source.isListed(LOCAL_QUEUES.resource, namespace)) ? [LOCAL_QUEUES] : []),
    ...(queues.all.some(({ system }) => system === 'Volcano') ? [VOLCANO_QUEUES] : []),
    ...(queues.all.some(({ system, waiting }) => system === 'Volcano' && waiting.some((one) => one.priorityClass))
      ? [PRIORITY_CLASSES]
      : []),
  ];
  const unread = joined(inUse.map(({ resource }) => resource).filter((resource) => !source.isListed(resource, '')));
  const isPartial = queues.all.some(({ system }) => !seesAll(fleet, (system === 'Kueue' ? WORKLOADS : POD_GROUPS).resource));
  return present([
    unread !== '' &&
      `${source.isSnapshot ? 'The snapshot lacks' : 'Trainwatch cannot list'} ${unread}, so quotas or the order of those who wait may be missing.`,
    isPartial && 'A queue may also have jobs from namespaces that Trainwatch does not see.',
    visibility?.note,
  ]);
}

export function noteOnUnsorted(count: number): string[] {
  return count > 0
    ? [`Not shown: ${counted(count, 'waiting Workload')} whose LocalQueue does not exist or cannot be listed.`]
    : [];
}
