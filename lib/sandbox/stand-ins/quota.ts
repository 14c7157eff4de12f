import { type ClusterQueue, gpusAskedBy, type LocalQueue, type Workload } from '../kueue-objects';
import { GPU, isTrue, type KubeObject } from '../objects';

const sum = (numbers: number[]): number => numbers.reduce((total, one) => total + one, 0);

export const flavorOf = ({ spec }: ClusterQueue): string => spec.resourceGroups[0]?.flavors[0]?.name ?? '';

const nominalOf = ({ spec }: ClusterQueue): number => Number(spec.resourceGroups[0]?.flavors[0]?.resources[0]?.nominalQuota);

const createdAt = ({ metadata }: KubeObject): number => Date.parse(metadata.creationTimestamp ?? '');

/** Who holds each ClusterQueue's GPUs and who waits for them, at one moment. */
export class Quota {
  private readonly unfinished: Workload[];

  constructor(
    private readonly clusterQueues: ClusterQueue[],
    private readonly localQueues: LocalQueue[],
    workloads: Workload[],
  ) {
    this.unfinished = workloads.filter(({ status }) => !isTrue(status?.conditions, 'Finished'));
  }

  /** What it and the rest of its cohort leave unused. */
  available(queue: ClusterQueue): number {
    const { cohortName } = queue.spec;
    const lenders = cohortName ? this.clusterQueues.filter(({ spec }) => spec.cohortName === cohortName) : [queue];
    return sum(lenders.map((one) => nominalOf(one) - sum(this.holders(one).map(gpusAskedBy))));
  }

  /** By priority, then by age. */
  line(queue: ClusterQueue): Workload[] {
    const own = this.localQueues.filter(({ spec }) => spec.clusterQueue === queue.metadata.name);
    return this.unfinished
      .filter((one) => !one.status?.admission && one.spec.active !== false && own.some((local) => isIn(local, one)))
      .sort((a, b) => b.spec.priority - a.spec.priority || createdAt(a) - createdAt(b));
  }

  clusterQueueStatus(queue: ClusterQueue): object {
    const holders = this.holders(queue);
    const borrowed = String(Math.max(0, sum(holders.map(gpusAskedBy)) - nominalOf(queue)));
    return statusOf(queue, queue, holders, this.line(queue), 'Can admit new workloads', { borrowed });
  }

  /** Undefined if its ClusterQueue is missing. */
  localQueueStatus(local: LocalQueue): object | undefined {
    const queue = this.clusterQueues.find(({ metadata }) => metadata.name === local.spec.clusterQueue);
    const own = (workloads: Workload[]): Workload[] => workloads.filter((one) => isIn(local, one));
    return (
      queue && statusOf(local, queue, own(this.holders(queue)), own(this.line(queue)), 'Can submit new workloads to localQueue')
    );
  }

  private holders({ metadata }: ClusterQueue): Workload[] {
    return this.unfinished.filter(({ status }) => status?.admission?.clusterQueue === metadata.name);
  }
}

function isIn({ metadata }: LocalQueue, workload: Workload): boolean {
  return metadata.namespace === workload.metadata.namespace && metadata.name === workload.spec.queueName;
}

function statusOf(
  object: KubeObject,
  queue: ClusterQueue,
  holders: Workload[],
  line: Workload[],
  message: string,
  more = {},
): object {
  const flavors = [{ name: flavorOf(queue), resources: [{ name: GPU, total: String(sum(holders.map(gpusAskedBy))), ...more }] }];
  return {
    conditions: [
      { type: 'Active', status: 'True', reason: 'Ready', message, lastTransitionTime: object.metadata.creationTimestamp },
    ],
    flavorsReservation: flavors,
    flavorsUsage: flavors,
    pendingWorkloads: line.length,
    reservingWorkloads: holders.length,
    admittedWorkloads: holders.length,
  };
}
