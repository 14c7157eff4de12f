// A Node under the job reports trouble that its pods do not show.
import { groupBy } from '@/lib/util/collections';
import type { GpuShortage, NodeProblem, Pod, UnhealthyNode } from '@/lib/model/objects/types';
import { occupiesNode } from '@/lib/model/pods';
import { earliest, latest } from '@/lib/model/time';
import { counted, kubectl, lineEach, named } from '@/lib/util/words';
import type { Rule } from './candidate';

function describeProblem({ type, status, reason, message }: NodeProblem): string {
  return `${type} is ${status}${reason ? ` (${reason})` : ''}${message ? `: ${message.replace(/\.$/, '')}` : ''}`;
}

function describeShortage({ resource, held, allocatable, capacity }: GpuShortage): string {
  return `${allocatable}${capacity > allocatable ? ` of its ${capacity}` : ''} ${resource} are allocatable, and its pods hold ${held}`;
}

interface Trouble {
  node: UnhealthyNode;
  pods: Pod[];
  lines: string[];
}

function troubleOn(node: UnhealthyNode, podsOnNode: Pod[] = []): Trouble | undefined {
  const pods = podsOnNode.filter(occupiesNode);
  // A bad GPU does not affect a job that uses no GPU of that kind on the node.
  const shortages = node.shortages.filter(({ resource }) => pods.some((pod) => pod.gpuResource === resource));
  const lines = [...node.problems.map(describeProblem), ...shortages.map(describeShortage)];
  return pods.length > 0 && lines.length > 0 ? { node, pods, lines } : undefined;
}

function nextStepFor({ problems, isCordoned }: UnhealthyNode): string {
  const [problem] = problems;
  if (problem?.type === 'Ready') return 'Check the node and its kubelet. If it stays not Ready, its pods will be evicted.';
  if (problem?.type.endsWith('Pressure'))
    return "Its kubelet may evict this job's pods. Save a checkpoint if you can, and find what fills the node.";
  const cause = problem ? 'The node reports a fault' : 'A GPU in use is unhealthy, or the device plugin is down';
  return `${cause}. Check that the training still advances. If not, ${isCordoned ? '' : 'cordon the node and '}restart the job from its last checkpoint.`;
}

export const nodeUnhealthy: Rule = ({ subject }) => {
  if (!subject.unhealthyNodes?.length) return undefined;
  const byNode = groupBy(subject.pods, ({ node = '' }) => node);
  const troubles = subject.unhealthyNodes.flatMap((node) => troubleOn(node, byNode.get(node.name)) ?? []);
  const [first] = troubles;
  if (!first) return undefined;
  const others =
    troubles.length > 1 ? ` So ${troubles.length === 2 ? 'is' : 'are'} ${counted(troubles.length - 1, 'other node')}.` : '';
  // A shortage has no timestamp. A finding is never dated before the job's pod came to the node.
  const sinceFor = ({ node, pods }: Trouble): number | undefined => {
    const reported = earliest(node.problems.map(({ since }) => since));
    return reported && latest([reported, earliest(pods.map((pod) => pod.startedAt ?? pod.createdAt))]);
  };
  return {
    code: 'node-unhealthy',
    message: `Node ${first.node.name} is unhealthy: ${first.lines[0]}.${others}`,
    since: earliest(troubles.map(sinceFor)),
    pods: troubles.flatMap(({ pods }) => pods),
    nodes: troubles.map(({ node }) => node.name).sort(),
    evidence: lineEach(troubles, ({ node, pods, lines }) => `On ${node.name}, under ${named(pods)}: ${lines.join('; ')}.`),
    rule: 'A pod stays Running when its node or one of its GPUs fails, though the training may hang or slow down.',
    nextStep: nextStepFor(first.node),
    command: kubectl(undefined, 'describe', 'node', first.node.name),
  };
};
