// One read of a cluster for `check`: its objects, and then the logs and the GPU use that were asked for.
import type { Fleet } from '@/lib/fleet/fleet';
import type { ClusterConnection } from '@/lib/sources/cluster/connection';
import { isStatus } from '@/lib/sources/cluster/errors';
import { pathOf } from '@/lib/sources/cluster/paths';
import { messageOf, TrainwatchError } from '@/lib/util/errors';
import type { Signals } from '@/lib/judge/signals';
import type { Subject } from '@/lib/model/subject';
import { counted } from '@/lib/util/words';
import { gpuSignalOf, whyNoUseIsKnown, type GpuReading } from '@/lib/fleet/samples/gpu-sampler';
import { readGpuUse } from '@/lib/sources/prometheus';
import { logReader } from '@/lib/sources/logs/read-log';
import { PODS_IN_A_HURRY, readLogsOnce, type LogsRead } from '@/lib/fleet/samples/read-once';
import type { SignalSettings } from '@/lib/fleet/samples/settings';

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
  /** Why this job's logs were not read, or not all that it needed. */
  logsUnreadOf(subject: Subject): string | undefined;
}

const READ_ALL = 'To read more, name one job or add --logs on.';

/** What the limit on time has left out. */
function notesOnHurry({ signals, unreached }: LogsRead): string[] {
  const large = [...signals].filter(([{ pods }, { value }]) => value.tails.length > 0 && pods.length > PODS_IN_A_HURRY);
  return [
    ...(unreached.size > 0
      ? [
          `The logs of ${counted(unreached.size, 'job')} were not reached in time, so a hang or a NaN loss there is not shown. ${READ_ALL}`,
        ]
      : []),
    ...(large.length > 0
      ? [`Of ${counted(large.length, 'large job')}, only the ${PODS_IN_A_HURRY} most relevant logs were read. ${READ_ALL}`]
      : []),
  ];
}

export async function sampleCluster(
  { client }: ClusterConnection,
  { logRequestsPerSecond: requestsPerSecond, prometheus }: SignalSettings,
  subjects: readonly Subject[],
  fleet: Fleet,
  limitMs?: number,
): Promise<Sampled> {
  const now = (): number => fleet.source.now();
  let gpus: GpuReading | undefined;
  let gpuProblem: string | undefined;
  try {
    gpus = prometheus && { checkedAt: now(), fleet: await readGpuUse(prometheus) };
    gpuProblem =
      gpus &&
      whyNoUseIsKnown(
        gpus,
        subjects.flatMap(({ pods }) => pods),
      );
  } catch (error) {
    gpuProblem = messageOf(error);
  }
  const logs = requestsPerSecond
    ? await readLogsOnce(subjects, {
        readLog: logReader(client),
        requestsPerSecond,
        limitMs,
        now,
        judge: (subject, signal) => fleet.judge(subject, { signals: { ...gpuSignalOf(gpus, subject), logs: signal } }),
      })
    : undefined;
  const problems = [...(logs?.signals.values() ?? [])].flatMap(({ value }) => value.problem ?? []);
  const logNotes = logs
    ? limitMs
      ? notesOnHurry(logs)
      : []
    : ['No log was read (--logs off), so a hang or a NaN loss is not shown.'];
  return {
    signalsOf: (subject) => ({ ...gpuSignalOf(gpus, subject), logs: logs?.signals.get(subject) }),
    logsUnreadOf: (subject) =>
      logs?.unreached.has(subject) ? 'Its logs were not reached in time.' : logs?.signals.get(subject)?.value.problem,
    notes: [...new Set([...(gpuProblem ? [gpuProblem] : []), ...logNotes, ...problems])],
    failed: { gpus: gpuProblem !== undefined, logs: problems.length > 0 },
  };
}
