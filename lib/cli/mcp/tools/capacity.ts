import type { ClusterCapacity, GpuModel, Listing, Named, Queue, Waiter } from '@/lib/api/capacity';
import { sentencesOf } from '@/lib/api/clusters';
import { countOf, describeGangs, describeQuota, headlineOf, PARTS, partsOf } from '@/lib/judge/triage/capacity-words';
import { blockInWords } from '@/lib/judge/triage/line';
import { capacityReply } from '@/lib/server/capacity/reply';
import { plural } from '@/lib/util/format';
import { sentence } from '../job-words';
import type { Section } from '../reply';
import { CLUSTER, tool } from '../tool';
import { replyFrom } from '../visit';

const LARGEST = 5;
const FIRST_IN_LINE = 20;

const nameOf = ({ job, namespace, kind, name }: Named): string => job ?? `${kind} ${namespace}/${name}`;

function largest(label: string, listing: Listing<Named>): string[] {
  const named = listing.items.slice(0, LARGEST).map((one) => `${nameOf(one)} (${one.gpus})`);
  const more = countOf(listing) - named.length;
  return countOf(listing) > 0 ? [`  ${label}: ${sentence([...named, more > 0 && `${more} more`])}`] : [];
}

function modelLines(model: GpuModel, isCurrent: boolean): string[] {
  const name = sentence([model.model, model.resource, model.isShare && 'each is a part of a GPU']) || 'Other devices';
  const { tainted } = model;
  return [
    `${name}: ${headlineOf(model, isCurrent).join(' ')}`,
    `  ${sentence(partsOf(model).map(([part, gpus]) => `${PARTS[part]}: ${gpus}`))}`,
    ...(isCurrent && model.largestGangs ? [`  ${describeGangs(model).join(' ')}`] : []),
    ...(tainted ? [`  ${tainted.gpus} of the free ones are behind the taints ${tainted.taints.join(', ')}`] : []),
    ...largest('wasted by', model.wasters),
    ...largest('others', model.holders),
  ];
}

const waiterLine = (waiter: Waiter): string =>
  sentence([
    `  waits: ${nameOf(waiter)} for ${plural(waiter.gpus, 'GPU')}`,
    waiter.position !== undefined && `place ${waiter.position}`,
    waiter.since && `since ${waiter.since}`,
    waiter.notInLine,
    waiter.blockedByWaste && blockInWords(waiter.blockedByWaste),
  ]);

function queueLines({ system, name, cohort, stopped, quotas = [], holders, waiting, order }: Queue): string[] {
  const first = waiting.items.slice(0, FIRST_IN_LINE);
  const more = countOf(waiting) - first.length;
  return [
    sentence([`${system} queue ${name}`, cohort && `in ${cohort}`, `${countOf(waiting)} waiting`], stopped),
    ...quotas.map((quota) => `  ${sentence([quota.flavor, quota.resource], describeQuota(quota))}`),
    ...largest('held by', holders),
    ...first.map(waiterLine),
    ...(more > 0 ? [`  and ${more} more`] : []),
    ...(first.length > 1 ? [`  ${order}`] : []),
  ];
}

function sectionsOf(clusters: readonly ClusterCapacity[]): Section[] {
  const each = (linesOf: (cluster: ClusterCapacity) => string[]): string[] =>
    clusters.flatMap((cluster) =>
      linesOf(cluster).map((line) => (clusters.length > 1 && !line.startsWith(' ') ? `${cluster.name}: ${line}` : line)),
    );
  const gpus = each(({ models, sync }) =>
    models.length > 0 ? models.flatMap((model) => modelLines(model, sync.state !== 'stale')) : ['No GPU was seen.'],
  );
  const rest = (): string => (clusters.length > 1 ? 'Ask for one cluster.' : '');
  return [
    { title: 'GPUs', items: gpus, rest },
    { title: 'Queues', items: each(({ queues }) => queues.flatMap(queueLines)), rest },
  ];
}

export const getCapacity = tool({
  name: 'get_capacity',
  title: 'Show GPUs and queues',
  description:
    'Shows how many GPUs of each model are free, training or wasted, the largest gang that would fit now, and the quotas and waiting jobs of Kueue and Volcano queues.',
  input: CLUSTER,
  async answer(_, visit) {
    const all = await visit.list();
    // A job that hangs wastes its GPUs, and only its logs show that.
    const parts = await Promise.all(all.map((listed) => visit.look(listed)));
    const read = all.flatMap(({ source, fleet }) => (fleet ? { source, fleet } : []));
    for (const { fleet } of read) fleet.update();
    const reply = await capacityReply(read.map(({ source, fleet }) => ({ cluster: { fleet }, viewer: visit.viewerOf(source) })));
    const clusters = reply.clusters.map((one, index) => ({ ...one, name: read[index]?.source.place.cluster ?? one.name }));
    const notes = sentencesOf(clusters, (one) => one.notes);
    return replyFrom(parts, sectionsOf(clusters), notes);
  },
});
