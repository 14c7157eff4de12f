// What is sure to be free on a node besides its GPUs. Pods with no accelerator are not kept, so it cannot be counted.
// Two things bound it from below: what the wasting pods would give back, and what the scheduler does not say is short.
import type { Pod } from '../objects/types';
import { podCondition } from '../pods';
import { nodeOfferedIn } from '../queues/scheduler-message';
import type { Amounts } from './entries';

const INSUFFICIENT = /Insufficient ([\w./-]*\w)/g;
const NO_POD_SLOT = /Too many pods|pod number exceeded/;
const OTHER_OBSTACLE = /free ports|volume/i;
/** Volcano names only the first resource that each node lacks: CPU, then memory, then the others in any order. */
const NAMES_ONLY_FIRST = /nodes are unavailable/;
/** Sums of millicores are not exact. */
const SLACK = 1e-6;

/** What the scheduler says of pods that are alike. */
export interface Refusal {
  lacksRoom: boolean;
  /** No freed resource would overcome it. */
  hasOtherObstacle: boolean;
  mayLackSlots: boolean;
  /** How many of these pods this resource is known to suffice for on this node, as things are. */
  podsWith(resource: string, node: string): number;
}

export function refusalOf(pods: readonly Pod[]): Refusal {
  const messages = pods.map((pod) => podCondition(pod, 'PodScheduled')?.message ?? '');
  const offered = new Map<string | undefined, number>();
  for (const node of messages.map(nodeOfferedIn)) offered.set(node, (offered.get(node) ?? 0) + 1);
  const said = [...new Set(messages)].join('\n');
  const short = new Set([...said.matchAll(INSUFFICIENT)].map(([, resource]) => resource));
  const isAnyShort = short.size > 0;
  const lacksGpus = short.delete(pods[0]?.gpuResource);
  if (NO_POD_SLOT.test(said)) short.add('pods');
  const namesOnlyFirst = NAMES_ONLY_FIRST.test(said);
  const isEnough = (resource: string): boolean =>
    lacksGpus && !short.has(resource) && (!namesOnlyFirst || (short.size === 0 && /^(cpu|memory)$/.test(resource)));
  return {
    lacksRoom: lacksGpus || (namesOnlyFirst && isAnyShort),
    hasOtherObstacle: OTHER_OBSTACLE.test(said),
    mayLackSlots: short.has('pods'),
    podsWith: (resource, node) => offered.get(node) ?? Number(isEnough(resource)),
  };
}

/** Each of them takes one of the node's pod slots too. */
const amountIn = (pods: readonly { requests?: Amounts }[], resource: string): number =>
  resource === 'pods' ? pods.length : pods.reduce((total, { requests }) => total + (requests?.[resource] ?? 0), 0);

/** How many pods like this one are sure to fit on a node, GPUs aside, once some pods have gone and others have come. */
export function podsSureToFit(
  pod: Pod,
  refusal: Refusal,
  node: string,
  gone: readonly { requests?: Amounts }[],
  come: readonly Pod[],
): number {
  const fitBy = (resource: string): number =>
    refusal.podsWith(resource, node) + (amountIn(gone, resource) - amountIn(come, resource)) / amountIn([pod], resource);
  const others = Object.keys(pod.requests ?? {}).filter((resource) => resource !== pod.gpuResource && pod.requests?.[resource]);
  // A node has room for a hundred pods or so, so its slots count only where some node has run out.
  const slots = refusal.mayLackSlots ? ['pods'] : [];
  return Math.floor(Math.min(...[...others, ...slots].map(fitBy)) + SLACK);
}
