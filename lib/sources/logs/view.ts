import { LOG_LIMITS, type LogMessage } from '@/lib/api/logs';
import { TrainwatchError } from '@/lib/util/errors';
import { defaultContainer, hasLog, oddOnesFirst } from '@/lib/api/log-choice';
import { counted } from '@/lib/util/words';
import { mergeByTime } from './merge';
import { keepFollowing, type Opening, type PodMessage, readPodLog, type Reopener } from './pod-log';
import type { LogQuery } from './query';
import type { LogName, OpenLog } from './log-source';

/** How long a followed pod that says nothing may delay the others' lines. */
const PATIENCE_MS = 500;

/** The logs that exist among those asked for, the most relevant first. Never empty. */
export function viewTargets({ pods, container: name, previous }: LogQuery): LogName[] {
  const targets = oddOnesFirst(pods).flatMap((pod) => {
    const container = name === undefined ? defaultContainer(pod) : pod.containers.find((one) => one.name === name);
    // For one pod, the cluster knows best whether there is a log, and says why not.
    const worthAsking = pods.length === 1 ? pod.node !== undefined : container && hasLog(container, previous);
    return worthAsking ? [{ pod: pod.name, container: container?.name, previous }] : [];
  });
  if (targets.length > 0) return targets;
  const many = previous ? 'None of these pods has restarted' : 'None of these pods has started';
  const cause = pods.length === 1 ? 'This pod is not scheduled yet' : many;
  throw new TrainwatchError('no-log', `${cause}, so there is no ${previous ? 'previous ' : ''}log.`, 404);
}

function leftOut({ pods, unknownPods, previous }: LogQuery, withLog: number, read: number): string[] {
  const limit = read < LOG_LIMITS.podsPerRequest ? ', because the server is reading many logs now' : '';
  return [
    read < withLog && `Showing ${read} of ${withLog} pods, those that differ first${limit}. The download has them all.`,
    withLog < pods.length &&
      `Left out: ${counted(pods.length - withLog, 'pod')} with no ${previous ? 'previous' : 'such'} log yet.`,
    unknownPods.length > 0 && `Left out: ${counted(unknownPods.length, 'pod')} that this job does not have.`,
  ].filter((sentence) => sentence !== false);
}

const encode = (messages: LogMessage[]) => Buffer.from(messages.map((message) => `${JSON.stringify(message)}\n`).join(''));

/** Opens the first `streams` targets. It throws if none opens, so that a refusal gets its own HTTP status. */
export async function openView(
  open: OpenLog,
  query: LogQuery,
  targets: LogName[],
  { streams, ...live }: { streams: number } & Omit<Reopener, 'open'>,
): Promise<AsyncGenerator<Uint8Array>> {
  const { follow, runs, tail = LOG_LIMITS.defaultTail } = query;
  const openSince: Reopener['open'] = (target, since) =>
    open(target, { follow, timestamps: true, ...(since ? { since } : { tail }) });
  const openings = targets.slice(0, streams).flatMap((target): Opening[] => {
    const pod = query.pods.find(({ name }) => name === target.pod);
    return pod ? [{ target, pod, body: openSince(target, undefined) }] : [];
  });
  await Promise.any(openings.map(({ body }) => body)).catch((all: AggregateError) => Promise.reject(all.errors[0]));

  return (async function* () {
    const pods = openings.map(({ pod }) => pod.name);
    yield encode([{ kind: 'start', pods, leftOut: leftOut(query, targets.length, pods.length) }]);
    // The end of a single log ends the reply, and the reader can ask again. One of several would end unnoticed.
    const sources = openings.map((opening) =>
      follow && openings.length > 1 ? keepFollowing(opening, { open: openSince, ...live }) : readPodLog(opening, follow),
    );
    const timeOf = (message: PodMessage) => (message.kind === 'line' ? message.at : '');
    for await (const batch of mergeByTime(sources, timeOf, follow ? PATIENCE_MS : Infinity)) {
      const wanted = runs ? batch : batch.filter(({ kind }) => kind !== 'run');
      if (wanted.length > 0) yield encode(wanted);
    }
    yield encode([{ kind: 'end' }]);
  })();
}
