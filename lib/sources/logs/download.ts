import { LOG_IS_MISSING, LOG_MAY_LACK_START } from '@/lib/api/logs';
import type { Ms } from '@/lib/model/objects/types';
import { formatDuration } from '@/lib/util/format';
import { messageOf, TrainwatchError } from '@/lib/util/errors';
import { byIndex, hasLog } from '@/lib/api/log-choice';
import type { LogQuery } from './query';
import type { LogName, OpenLog } from './log-source';

/** A container's start is known to the second. After that, a first line may be the first after a rotation. */
const PROMPT_MS = 2000;
const STAMP = /^\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d)(?= )/;
const STAMP_BYTES = 64;
const ONLY_NEWEST = 'a node serves only the lines since it last rotated a log.';
const IS_EMPTY = 'it is empty. Its container has printed nothing, or nothing since its node rotated the log.';

/** When the run that wrote this log began. */
export type StartOf = (log: LogName) => Ms | undefined;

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

/** Waits for a log's first chunk, which is undefined if it is empty. The kubelet's error comes no sooner. */
async function begin(opening: Promise<AsyncIterable<Buffer>>): Promise<{ head?: Buffer; rest: AsyncIterableIterator<Buffer> }> {
  const rest = (async function* () {
    yield* await opening;
  })();
  return { head: (await rest.next()).value ?? undefined, rest };
}

/** Nothing marks a rotation, so a log can only be doubted. One from a dump may have no timestamps. */
function doubtAbout(stampedHead: Buffer | undefined, startedAt: Ms | undefined): string | undefined {
  const firstAt = Date.parse(STAMP.exec(stampedHead?.toString('latin1', 0, STAMP_BYTES) ?? '')?.[0] ?? '');
  if (stampedHead && Number.isNaN(firstAt)) return undefined;
  if (!stampedHead || startedAt === undefined) return ONLY_NEWEST;
  const lateMs = firstAt - startedAt;
  return lateMs < PROMPT_MS ? undefined : `it begins ${formatDuration(lateMs)} after its container started, and ${ONLY_NEWEST}`;
}

/** One log after another. A single log comes byte for byte, after any remark; several get headings and timestamps. */
export async function openDownload(open: OpenLog, query: LogQuery, startOf: StartOf): Promise<AsyncGenerator<Uint8Array>> {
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
  const firstOpening = begin(open(first, options));
  // One unreadable pod must not cost the others' logs, but a file of nothing except refusals helps nobody.
  await firstOpening.catch((error: unknown) => {
    if (single || (error instanceof TrainwatchError && [401, 403].includes(error.status))) throw error;
  });

  /** Asked after the download has begun, so that a rotation in between can only add a doubt. */
  async function stampedHeadOf(target: LogName): Promise<Buffer | undefined> {
    const { head, rest } = await begin(open(target, { timestamps: true, bytes: STAMP_BYTES }));
    await rest.return?.();
    return head;
  }

  return (async function* () {
    if (without.length > 0) yield remark(`No log: ${without.join(', ')}`);
    for (const target of targets) {
      if (!single) yield Buffer.from(`==> ${target.pod}/${target.container}${target.previous ? ' (previous)' : ''} <==\n`);
      try {
        const { head, rest } = await (target === first ? firstOpening : begin(open(target, options)));
        if (query.tail === undefined) {
          const stamped = head && single ? await stampedHeadOf(target).catch(() => undefined) : head;
          const doubt = head ? doubtAbout(stamped, startOf(target)) : IS_EMPTY;
          if (doubt) yield remark(`${LOG_MAY_LACK_START} ${doubt}`);
        }
        if (head) yield head;
        yield* rest;
      } catch (error) {
        yield Buffer.concat([Buffer.from('\n'), remark(`${LOG_IS_MISSING} ${messageOf(error)}`)]);
      }
      if (!single) yield Buffer.from('\n');
    }
  })();
}
