// What `check` and `wait` say of a cluster's namespaces, and of the logs and GPU use that they could not read.
import type { SamplesRead } from '@/lib/fleet/cluster-fleet';
import { PODS_IN_A_HURRY, type LogsRead } from '@/lib/fleet/samples/log-sampler';
import type { ClusterConnection } from '@/lib/sources/cluster/connection';
import { isStatus } from '@/lib/sources/cluster/errors';
import { pathOf } from '@/lib/sources/cluster/paths';
import { TrainwatchError } from '@/lib/util/errors';
import type { Subject } from '@/lib/model/subject';
import { counted } from '@/lib/util/words';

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

export interface Unread {
  /** What could not be read. */
  notes: string[];
  failed: { gpus: boolean; logs: boolean };
  /** Why this job's logs were not read, or not all that it needed. */
  logsUnreadOf(subject: Subject): string | undefined;
}

const READ_ALL = 'To read more, name one job or add --logs on.';

/** What the limit on time has left out. */
function notesOnHurry({ logs, unreached }: LogsRead): string[] {
  const large = [...logs].filter(([{ pods }, { tails }]) => tails.length > 0 && pods.length > PODS_IN_A_HURRY);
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

const LOGS_OFF = 'No log was read (--logs off), so a hang or a NaN loss is not shown.';

export function unreadIn({ logs: read, gpuProblem }: SamplesRead, hadLimit = false): Unread {
  const problems = [...(read?.logs.values() ?? [])].flatMap(({ problem }) => problem ?? []);
  const logNotes = read ? (hadLimit ? notesOnHurry(read) : []) : [LOGS_OFF];
  return {
    logsUnreadOf: (subject) =>
      read?.unreached.has(subject) ? 'Its logs were not reached in time.' : read?.logs.get(subject)?.problem,
    notes: [...new Set([...(gpuProblem ? [gpuProblem] : []), ...logNotes, ...problems])],
    failed: { gpus: gpuProblem !== undefined, logs: problems.length > 0 },
  };
}
