// One read of a cluster for `check`: its objects, and then the logs and the GPU use that were asked for.
import type { ClusterConnection } from '@/lib/cluster/connection';
import { isStatus } from '@/lib/cluster/errors';
import { pathOf } from '@/lib/cluster/paths';
import { messageOf, TrainwatchError } from '@/lib/errors';
import { CATALOG } from '@/lib/jobs/kinds/catalog';
import type { Signals } from '@/lib/jobs/signals';
import type { Subject } from '@/lib/jobs/subject';
import { gpuSignalOf, type GpuReading } from '@/lib/signals/gpu-sampler';
import { readGpuUse } from '@/lib/signals/prometheus';
import { logReader } from '@/lib/signals/read-log';
import { readLogsOnce } from '@/lib/signals/read-once';
import type { SignalSettings } from '@/lib/signals/settings';
import { ClusterSource, type ClusterScope } from '@/lib/store/cluster-source';
import type { Verdict } from '@/lib/jobs/judge';

export async function listCluster(connection: ClusterConnection, scope: ClusterScope): Promise<ClusterSource> {
  const source = new ClusterSource(connection, { ...scope, listsOnce: true }, CATALOG);
  await source.firstAnswer();
  source.stop();
  const problem = source.isSettled ? undefined : source.discoveryProblem;
  if (problem) throw new TrainwatchError('no-answer', problem);
  return source;
}

/** A list in a namespace that does not exist succeeds, and is empty. */
export async function notesOnMissing({ client }: ClusterConnection, namespaces: readonly string[]): Promise<string[]> {
  const noteOn = (name: string): Promise<string[]> =>
    client.json({ path: pathOf({ apiVersion: 'v1', resource: 'namespaces' }, name) }).then(
      () => [],
      (error: unknown) => (isStatus(error, 404) ? [`The namespace ${name} does not exist.`] : []),
    );
  return (await Promise.all(namespaces.map(noteOn))).flat();
}

/** If no job is found, the error also says which of the namespaces do not exist. */
export async function withNamespaceNotes<T>(
  connection: ClusterConnection,
  namespaces: readonly string[],
  find: () => T | Promise<T>,
): Promise<T> {
  try {
    return await find();
  } catch (error) {
    if (!(error instanceof TrainwatchError) || error.code !== 'not-found') throw error;
    throw new TrainwatchError(
      error.code,
      [error.message, ...(await notesOnMissing(connection, namespaces))].join(' '),
      error.status,
    );
  }
}

export interface Sampled {
  signalsOf(subject: Subject): Signals | undefined;
  /** What could not be read. */
  notes: string[];
  failed: { gpus: boolean; logs: boolean };
}

export async function sampleCluster(
  { client }: ClusterConnection,
  { logRequestsPerSecond: requestsPerSecond, prometheus }: SignalSettings,
  subjects: readonly Subject[],
  { now, judge }: { now(): number; judge(subject: Subject, signals: Signals): Verdict },
): Promise<Sampled> {
  const notes = new Set<string>();
  let gpus: GpuReading | undefined;
  try {
    gpus = prometheus && { checkedAt: now(), fleet: await readGpuUse(prometheus) };
  } catch (error) {
    notes.add(messageOf(error));
  }
  const logs = requestsPerSecond
    ? await readLogsOnce(subjects, {
        readLog: logReader(client),
        requestsPerSecond,
        now,
        judge: (subject, signal) => judge(subject, { ...gpuSignalOf(gpus, subject), logs: signal }),
      })
    : undefined;
  for (const { value } of logs?.values() ?? []) if (value.problem) notes.add(value.problem);
  return {
    signalsOf: (subject) => ({ ...gpuSignalOf(gpus, subject), logs: logs?.get(subject) }),
    notes: [...notes],
    failed: { gpus: prometheus !== undefined && !gpus, logs: [...(logs?.values() ?? [])].some(({ value }) => value.problem) },
  };
}
