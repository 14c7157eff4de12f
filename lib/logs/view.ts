import type { IncomingMessage } from 'node:http';
import { LOG_LIMITS, type LogLine, type LogMessage, type LogProblem } from '../api/logs';
import { messageOf, TrainwatchError } from '../errors';
import { defaultContainer, hasLog, oddOnesFirst } from './choose';
import { LineSplitter } from './lines';
import { mergeByTime } from './merge';
import type { LogQuery } from './query';
import type { LogTarget, OpenLog } from './upstream';

/** How long a followed pod that says nothing may delay the others' lines. */
const PATIENCE_MS = 500;

const podCount = (count: number) => (count === 1 ? '1 pod' : `${count} pods`);

/** The logs that exist among those asked for, the most telling first. Never empty. */
export function viewTargets({ pods, container: name, previous }: LogQuery): LogTarget[] {
  const targets = oddOnesFirst(pods).flatMap((pod) => {
    const container = name === undefined ? defaultContainer(pod) : pod.containers.find((one) => one.name === name);
    // For one pod, the cluster knows best whether there is a log, and says why not.
    const worthAsking = pods.length === 1 ? pod.node !== undefined : container && hasLog(container, previous);
    return worthAsking ? [{ pod: pod.name, container: container?.name, previous }] : [];
  });
  if (targets.length > 0) return targets;
  const many = previous ? 'None of these pods has restarted' : 'None of these pods has started';
  const cause = pods.length === 1 ? 'This pod is on no node yet' : many;
  throw new TrainwatchError('no-log', `${cause}, so there is no ${previous ? 'previous ' : ''}log.`, 404);
}

function leftOut({ pods, unknownPods, previous }: LogQuery, withLog: number, read: number): string[] {
  const limit = read < LOG_LIMITS.podsPerRequest ? ', as the server is reading many logs just now' : '';
  return [
    read < withLog && `Showing ${read} of ${withLog} pods, the odd ones out first${limit}. The download has them all.`,
    withLog < pods.length && `Left out: ${podCount(pods.length - withLog)} with no ${previous ? 'previous' : 'such'} log yet.`,
    unknownPods.length > 0 && `Left out: ${podCount(unknownPods.length)} that this job does not have.`,
  ].filter((sentence) => sentence !== false);
}

async function* readLines(
  pod: string,
  opening: Promise<IncomingMessage>,
  follow: boolean,
): AsyncGenerator<(LogLine | LogProblem)[]> {
  const splitter = new LineSplitter(pod);
  let opened = false;
  try {
    const body = await opening;
    opened = true;
    for await (const chunk of body.setEncoding('utf8')) {
      yield [...splitter.push(chunk as string), ...(follow ? splitter.unfinished() : [])];
    }
    yield splitter.end();
  } catch (error) {
    // Node's own word for a broken reply is "aborted", which would read as the pod's fate.
    const message = opened ? 'The connection to the cluster broke, and cut this log off.' : messageOf(error);
    yield [...splitter.end(), { kind: 'problem', pod, message }];
  }
}

const encode = (messages: LogMessage[]) => Buffer.from(messages.map((message) => `${JSON.stringify(message)}\n`).join(''));

/** Opens the first `streams` targets. It throws if none opens, so that a refusal gets its own HTTP status. */
export async function openView(
  open: OpenLog,
  query: LogQuery,
  targets: LogTarget[],
  streams: number,
): Promise<AsyncGenerator<Uint8Array>> {
  const { follow, tail = LOG_LIMITS.defaultTail } = query;
  const logs = targets
    .slice(0, streams)
    .map((target) => ({ ...target, opening: open(target, { follow, tail, timestamps: true }) }));
  await Promise.any(logs.map(({ opening }) => opening)).catch((all: AggregateError) => Promise.reject(all.errors[0]));

  return (async function* () {
    yield encode([{ kind: 'start', pods: logs.map(({ pod }) => pod), leftOut: leftOut(query, targets.length, logs.length) }]);
    const sources = logs.map(({ pod, opening }) => readLines(pod, opening, follow));
    const timeOf = (message: LogLine | LogProblem) => (message.kind === 'line' ? message.at : '');
    for await (const batch of mergeByTime(sources, timeOf, follow ? PATIENCE_MS : Infinity)) yield encode(batch);
    yield encode([{ kind: 'end' }]);
  })();
}
