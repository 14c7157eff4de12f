import { LOG_IS_MISSING } from '@/lib/api/logs';
import { messageOf, TrainwatchError } from '@/lib/util/errors';
import { byIndex, hasLog } from '@/lib/api/log-choice';
import type { LogQuery } from './query';
import type { LogName, OpenLog } from './log-source';

/** Safe in a header and on any file system, whatever the cluster calls things. */
export function downloadName(jobName: string, { pods, type, container, previous }: LogQuery): string {
  const subject = pods.length === 1 && type === undefined ? [pods[0]?.name] : [jobName, type];
  const name = [...subject, container, previous && 'previous'].filter(Boolean).join('-');
  return `${
    name
      .replace(/[^\w.-]+/g, '_')
      .replace(/^[.-]+/, '')
      .slice(0, 200) || 'job'
  }.log`;
}

/** Without a container named, all that deleting the pods would destroy: every container, and its run before a restart. */
function downloadTargets({ pods, container, previous }: LogQuery): LogName[] {
  const runs = previous || container !== undefined ? [previous] : [true, false];
  return pods
    .toSorted((a, b) => a.type.localeCompare(b.type, 'en') || byIndex(a, b))
    .flatMap((pod) =>
      pod.containers
        .filter(({ name }) => container === undefined || name === container)
        .flatMap((one) =>
          runs.filter((run) => hasLog(one, run)).map((run) => ({ pod: pod.name, container: one.name, previous: run })),
        ),
    );
}

const remark = (text: string) => Buffer.from(`[trainwatch] ${text.replace(/\s+/g, ' ')}\n`);

/** One log after another, over one stream at a time. A single log comes byte for byte; several get headings and timestamps. */
export async function openDownload(open: OpenLog, query: LogQuery): Promise<AsyncGenerator<Uint8Array>> {
  const targets = downloadTargets(query);
  const [first] = targets;
  if (!first) {
    const cause = query.previous ? 'No container here has restarted' : 'No container here has started';
    throw new TrainwatchError('no-log', `${cause}, so there is no log to download.`, 404);
  }
  const withLog = new Set(targets.map(({ pod }) => pod));
  const without = [...query.pods.map(({ name }) => name).filter((name) => !withLog.has(name)), ...query.unknownPods];
  const single = targets.length === 1 && without.length === 0;
  const options = { tail: query.tail, timestamps: !single };
  const firstOpening = open(first, options);
  // One unreadable pod must not cost the others' logs, but a file of nothing except refusals helps nobody.
  await firstOpening.catch((error: unknown) => {
    if (single || (error instanceof TrainwatchError && [401, 403].includes(error.status))) throw error;
  });

  return (async function* () {
    if (without.length > 0) yield remark(`No log: ${without.join(', ')}`);
    for (const target of targets) {
      if (!single) yield Buffer.from(`==> ${target.pod}/${target.container}${target.previous ? ' (previous)' : ''} <==\n`);
      try {
        yield* await (target === first ? firstOpening : open(target, options));
      } catch (error) {
        yield Buffer.concat([Buffer.from('\n'), remark(`${LOG_IS_MISSING} ${messageOf(error)}`)]);
      }
      if (!single) yield Buffer.from('\n');
    }
  })();
}
