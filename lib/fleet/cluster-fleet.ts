// A cluster's fleet: it has a log reader, and samples logs and GPU use as the settings ask.
import { PENDING_IN_CLUSTER_QUEUE } from '@/lib/model/objects/resources';
import { readPending } from '@/lib/sources/cluster/pending-workloads';
import type { Pod } from '@/lib/model/objects/types';
import type { Subject } from '@/lib/model/subject';
import type { ClusterConnection } from '@/lib/sources/cluster/connection';
import { LogReader } from '@/lib/sources/logs/log-reader';
import type { BoardOptions } from './board/board';
import { Visibility } from './capacity/visibility';
import { Fleet } from './fleet';
import { GpuSampler } from './samples/gpu-sampler';
import { LogSampler, type LogsRead } from './samples/log-sampler';
import type { SignalSettings } from './samples/settings';
import type { ClusterSource } from './store/cluster-source';

export interface SamplesRead {
  /** Undefined with `--logs off`. */
  logs?: LogsRead;
  /** Why GPU use is not known, although it was asked for. */
  gpuProblem?: string;
}

export class ClusterFleet extends Fleet {
  declare readonly source: ClusterSource;
  declare readonly logs: LogReader;
  protected readonly logSampler?: LogSampler;
  protected readonly gpuSampler?: GpuSampler;

  constructor(
    readonly connection: ClusterConnection,
    source: ClusterSource,
    options: BoardOptions,
    { logRequestsPerSecond: requestsPerSecond, prometheus }: SignalSettings,
  ) {
    const isNodeLost = (pod: Pod): boolean =>
      source.store.graph.hardware
        .unhealthyNodesUnder([pod])
        .some(({ problems }) => problems.some(({ type, status }) => type === 'Ready' && status === 'Unknown'));
    super(source, options, new LogReader(connection.client, { requestsPerSecond, isNodeLost }));
    if (requestsPerSecond) this.logSampler = new LogSampler(this, this.logs);
    if (prometheus) this.gpuSampler = new GpuSampler(this, prometheus);
    this.gpuUseOf = (pod) => this.gpuSampler?.useOf(pod);
    const version = (): string | undefined => source.discovery?.resources.get(PENDING_IN_CLUSTER_QUEUE)?.apiVersion;
    this.surveyor.visibility = new Visibility({
      isServed: () => version() !== undefined,
      read: ({ name, ...queues }, signal) =>
        readPending(connection.client, { ...queues, apiVersion: version() ?? '' }, name, signal),
    });
  }

  /** For a command. Its later verdicts have what was read. Without a limit, it waits for every log. */
  async readSamples(subjects: readonly Subject[], limitMs?: number): Promise<SamplesRead> {
    const gpuProblem = await this.gpuSampler?.readOnce(subjects.flatMap(({ pods }) => pods));
    return { gpuProblem, logs: await this.logSampler?.readOnce(subjects, limitMs) };
  }
}
