import type { Binaries } from '../../lib/sandbox/binaries';
import { type ControlPlane, writeJointKubeconfig } from '../../lib/sandbox/control-plane';
import { FURTHER_CRDS, installCrds } from '../../lib/sandbox/crds';
import { inParallel } from '../../lib/sandbox/waiting';
import { BenchCluster, STUCK_EVERY } from './cluster';
import type { Served } from './server';

/** Clusters of one size, each with a control plane of its own, Kueue's CRDs, and a Node for each job. */
export class ClusterGroup implements Served {
  readonly contexts: string[];
  readonly kubeconfig: string;
  readonly plane: ControlPlane;

  private constructor(readonly members: BenchCluster[]) {
    const planes = members.map(({ plane }, index) => ({ context: `cluster-${index}`, plane }));
    this.contexts = planes.map(({ context }) => context);
    this.kubeconfig = writeJointKubeconfig(planes);
    this.plane = (members[0] as BenchCluster).plane;
  }

  static async start(binaries: Binaries, count: number): Promise<ClusterGroup> {
    const members: BenchCluster[] = [];
    try {
      await inParallel(Array.from({ length: count }), async () => {
        const member = await BenchCluster.start(binaries, { audit: false });
        members.push(member);
        await installCrds(member.plane.admin, FURTHER_CRDS);
      });
      return new ClusterGroup(members);
    } catch (error) {
      await Promise.all(members.map(({ plane }) => plane.stop()));
      throw error;
    }
  }

  get jobs(): number {
    return this.members.reduce((sum, { jobs }) => sum + jobs, 0);
  }

  get pods(): number {
    return this.members.reduce((sum, { pods }) => sum + pods, 0);
  }

  get stuckJobs(): number {
    return this.jobs / STUCK_EVERY;
  }

  /** The flags that name them all. */
  get flags(): string[] {
    return this.contexts.flatMap((context) => ['--context', context]);
  }

  /** Each gets its share, rounded so that the same part of every cluster's jobs is stuck. */
  async growTo(jobs: number): Promise<void> {
    const each = Math.max(1, Math.round(jobs / this.members.length / STUCK_EVERY)) * STUCK_EVERY;
    for (const member of this.members) {
      await member.addNodes(member.jobs, each);
      await member.growTo(each);
    }
  }

  async stop(): Promise<void> {
    await Promise.all(this.members.map(({ plane }) => plane.stop()));
  }
}

export async function withClusters<T>(binaries: Binaries, count: number, work: (group: ClusterGroup) => Promise<T>): Promise<T> {
  const group = await ClusterGroup.start(binaries, count);
  return work(group).finally(() => group.stop());
}
