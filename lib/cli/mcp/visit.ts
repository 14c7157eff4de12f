// What one call reads. Nothing is kept for the next: a server that idles for days then holds no watch, no login and no old data.
import { delimiter, resolve } from 'node:path';
import { startReviewer } from '@/lib/access/reviewer';
import { Viewer } from '@/lib/access/viewer';
import { sentencesOf } from '@/lib/api/clusters';
import { parseJobId } from '@/lib/api/paths';
import { namespaceUids } from '@/lib/history/namespace-uids';
import { folderFor, OFF } from '@/lib/history/settings';
import { keeperOf } from '@/lib/history/shared-folder';
import { iso } from '@/lib/model/time';
import { kubeconfigPaths } from '@/lib/sources/cluster/config/files';
import type { JobName } from '@/lib/sources/dumps/record';
import { badRequest, TrainwatchError } from '@/lib/util/errors';
import { perObject } from '@/lib/util/per-object';
import { joined, shellWord } from '@/lib/util/words';
import { flagsLeadingTo } from '../clusters';
import { graceOf, isNamespace, nowOf, scopeForOneJob, scopeOf } from '../common';
import { lookAt, timeSourceOf, type ListedFleet, type Question } from '../look';
import { readRecords, type Records } from '../records';
import { attemptOn, choicesOf, openSources, partOf, type Part, type Source } from '../sources';
import type { McpFlags } from './command';
import type { Reply, Section } from './reply';

/** The arguments that narrow what is read. */
export interface Where {
  cluster?: string;
  namespace?: string;
  job?: string;
  /** Of `plan_action`. An action waits for no grace period. */
  action?: string;
}

/** A source as it was listed, or why it could not be. */
export type Listed = { source: Source; fleet: ListedFleet } | { source: Source; fleet?: undefined; error: TrainwatchError };

export type Standing = Pick<Part, 'name' | 'sync' | 'now' | 'timeSource'>;

const INCOMPLETE =
  'This answer is incomplete: see "Problems". What could not be read is not known to be healthy, or to be absent.';

function questionOf(flags: McpFlags, { namespace, job, action }: Where): Question {
  const scope = job === undefined ? scopeOf(flags) : scopeForOneJob(flags);
  if (namespace && !isNamespace(namespace)) throw badRequest(`"${namespace}" is not the name of a namespace.`);
  if (namespace && scope.namespaces.length > 0 && !scope.namespaces.includes(namespace))
    throw badRequest(`This server was started with -n, and reads only ${joined(scope.namespaces)}.`);
  return {
    scope: namespace ? { ...scope, namespaces: [namespace] } : scope,
    graceMs: action ? 0 : graceOf(flags),
    now: nowOf(flags),
    hasLabels: () => true,
    readsAllLogs: job !== undefined,
  };
}

/** An id says where its job is. */
function narrowed(where: Where): Where {
  const ref = parseJobId(where.job?.trim() ?? '');
  for (const key of ['cluster', 'namespace'] as const)
    if (ref?.[key] && where[key] && ref[key] !== where[key])
      throw badRequest(`The job's id has another ${key} than ${where[key]}.`);
  return { ...where, cluster: where.cluster || ref?.cluster, namespace: where.namespace || ref?.namespace };
}

/** Also the default one: many files have a context of the same name, such as `kubernetes-admin@kubernetes`. */
function kubeconfigsOf({ choice: { kubeconfig }, connection }: Source): string[] {
  if (kubeconfig) return [resolve(kubeconfig)];
  return connection?.config.context === undefined ? [] : kubeconfigPaths(undefined);
}

/** To put before a printed command, as --kubeconfig takes only one file. */
export function variablesLeadingTo(source: Source): string[] {
  const files = kubeconfigsOf(source);
  return files.length > 1 ? [`KUBECONFIG=${shellWord(files.join(delimiter))}`] : [];
}

export class Visit {
  private constructor(
    private readonly flags: McpFlags,
    readonly question: Question,
    readonly sources: readonly Source[],
    /** The call has been answered or cancelled. */
    readonly signal: AbortSignal,
  ) {}

  static async during(
    flags: McpFlags,
    given: Where,
    cancel: AbortSignal,
    work: (visit: Visit) => Promise<Reply>,
  ): Promise<Reply> {
    cancel.throwIfAborted();
    const where = narrowed(given);
    const question = questionOf(flags, where);
    const all = await openSources(flags, choicesOf(flags), question.scope, question.graceMs);
    const sources = all.filter(({ place }) => !where.cluster || place.cluster === where.cluster);
    if (sources.length === 0)
      throw badRequest(
        `There is no cluster ${where.cluster} here. This server reads ${joined(all.map(({ place }) => place.cluster))}.`,
      );
    const end = new AbortController();
    try {
      return await work(new Visit(flags, question, sources, AbortSignal.any([cancel, end.signal])));
    } finally {
      end.abort();
      for (const { connection } of sources) connection?.client.close();
    }
  }

  /** Throws if no cluster can be read. */
  async list(): Promise<Listed[]> {
    const all = await Promise.all(
      this.sources.map(async (source): Promise<Listed> => {
        const fleet = await attemptOn(source, source.list(this.question));
        return fleet instanceof TrainwatchError ? { source, error: fleet } : { source, fleet };
      }),
    );
    this.signal.throwIfAborted();
    if (all.some(({ fleet }) => fleet)) return all;
    throw new TrainwatchError('no-answer', problemsIn(all.map((one) => this.standingOf(one))).join('\n'));
  }

  /** With logs and GPU use, as `check` reads them. */
  async look(listed: Listed, more: Partial<Question> = {}): Promise<Part> {
    const question = { ...this.question, ...more };
    const look = listed.fleet ? await attemptOn(listed.source, lookAt(listed.fleet, question)) : listed.error;
    return partOf(listed.source, question, look);
  }

  /** From the list alone. */
  standingOf(listed: Listed): Standing {
    const { source, fleet } = listed;
    if (!fleet) return partOf(source, this.question, listed.error);
    const timeSource = 'timeSource' in fleet ? fleet.timeSource : timeSourceOf(this.question);
    return { name: source.place.cluster, sync: fleet.sync(), now: fleet.now(), timeSource };
  }

  /** The kubeconfig's owner. Records may have been written under other credentials, so they are shown by these rights. */
  readonly viewerOf = perObject(
    ({ connection }: Source): Viewer =>
      new Viewer({ reviewer: connection && startReviewer(connection.client, undefined, this.signal), isInstalled: () => true }),
  );

  /** Or why there are none. */
  async recordsOf({ connection, place }: Source, only?: JobName): Promise<Records | TrainwatchError> {
    const none = (why: string): TrainwatchError => new TrainwatchError('no-history', why);
    if (!connection) return none("A dump comes with no server's records.");
    const given = this.flags.text('history');
    const path = folderFor(given, connection.config, place.cluster);
    if (path === undefined) return none('No records are read (--history off).');
    if (given !== undefined && place.isOneOfSeveral && keeperOf(given) === undefined)
      return none(`${given} has the records of one cluster only, and this server reads several.`);
    return readRecords(resolve(path), this.question.scope, namespaceUids(connection.client), only).catch((error: unknown) =>
      error instanceof TrainwatchError ? error : Promise.reject(error),
    );
  }

  /** The person's terminal may have another folder, KUBECONFIG and current context than this process. */
  flagsLeadingTo(source: Source): string[] {
    const { choice, connection } = source;
    const files = kubeconfigsOf(source);
    const kubeconfig = files.length === 1 ? files[0] : undefined;
    const exact = { ...choice, kubeconfig, context: choice.context ?? connection?.config.context };
    const history = this.flags.text('history');
    return [
      ...flagsLeadingTo(exact, this.flags.variables),
      ...(history && history !== OFF ? [`--history=${resolve(history)}`] : []),
    ];
  }
}

export const problemsIn = (all: readonly Standing[]): string[] =>
  sentencesOf(all, ({ sync }) => [sync.problem ?? []].flat(), true);

export const notesIn = (all: readonly Standing[]): string[] => sentencesOf(all, ({ sync }) => sync.notes);

/** Every reply says what was read and when, and what could not be. */
export function replyFrom(all: readonly Standing[], sections: readonly Section[], notes: readonly string[] = []): Reply {
  const problems = problemsIn(all);
  const read = all.map(({ name, now, timeSource, sync }) => {
    return `${sync.state === 'snapshot' ? 'The snapshot' : 'The cluster'} ${name} at ${iso(now)} (${timeSource})`;
  });
  return {
    remarks: problems.length > 0 ? [INCOMPLETE] : [],
    sections: [
      { title: 'Source', items: read },
      { title: 'Problems', items: problems },
      ...sections,
      { title: 'Notes', items: [...new Set([...notesIn(all), ...notes])] },
    ],
  };
}
