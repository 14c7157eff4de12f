// Finds the one job that an assistant means, from whatever name the person gave it.
import { placed } from '@/lib/api/clusters';
import type { JobSummary } from '@/lib/api/jobs';
import { managersOf } from '@/lib/api/multikueue';
import { parseJobId, splitId } from '@/lib/api/paths';
import { unpackNames } from '@/lib/api/pod-names';
import type { SeenRecord } from '@/lib/history/open-record';
import { summaryOf } from '@/lib/judge/views/summary';
import { CATALOG } from '@/lib/model/kinds/catalog';
import type { Subject } from '@/lib/model/subject';
import { groupBy } from '@/lib/util/collections';
import { badRequest, notFound, TrainwatchError } from '@/lib/util/errors';
import { joined } from '@/lib/util/words';
import type { ListedFleet } from '../look';
import type { Source } from '../sources';
import { deletedJobs, goneInWords, type Deleted } from './deleted';
import { notesIn, problemsIn, type Standing, type Visit } from './visit';

const MOST_NAMED = 20;

interface Live {
  source: Source;
  fleet: ListedFleet;
  subject: Subject;
  row: JobSummary;
}

export type Located = (({ is: 'live' } & Live) | ({ is: 'deleted'; record: SeenRecord } & Deleted)) & {
  /** Where the job was named by a pod. */
  pod?: string;
  /** Of every source that was searched. */
  standings: Standing[];
  /** Deleted jobs of the same id. */
  namesakes: Deleted[];
};

interface Name {
  /** Names the job itself. */
  isOf(job: Pick<JobSummary, 'namespace' | 'resource' | 'kind' | 'name'> & { uid?: string }): boolean;
  /** The pod that it may name in this namespace. */
  podIn(namespace: string): string | undefined;
  wantsOrphans?: boolean;
}

/** `A/B` is `KIND/NAME` or `NAMESPACE/NAME`. */
function nameIn(typed: string): Name {
  const ref = parseJobId(typed);
  const [name = '', before] = ref ? [ref.name, ref.resource] : typed.split('/').reverse();
  const first = before?.toLowerCase();
  const isKind = (resource: string, kind: string): boolean =>
    [resource, resource.split('.')[0], kind.toLowerCase()].includes(first) ||
    CATALOG.kindByAnyName(first ?? '')?.resource === resource;
  const fits = (namespace: string): boolean => first === undefined || (!ref && first === namespace);
  return {
    isOf: (job) =>
      (job.uid !== undefined && job.uid === splitId(typed).id) ||
      (job.name === name && (fits(job.namespace) || isKind(job.resource, job.kind))),
    podIn: (namespace) => (fits(namespace) || ['pod', 'pods', 'po'].includes(first ?? '') ? name : undefined),
    wantsOrphans: ref?.orphans,
  };
}

function liveIn(source: Source, fleet: ListedFleet, { isOf, podIn, wantsOrphans }: Name): (Live & { pod?: string })[] {
  const subjects = fleet.subjects();
  const isNamed = ({ namespace, kind: { resource, kind }, name, job }: Subject): boolean =>
    isOf({ namespace, resource, kind, name, uid: job?.uid });
  // A job comes before the pods that an earlier one of its name left.
  const own = subjects.filter(
    (subject) => isNamed(subject) && (wantsOrphans ? !subject.job : subject.job || !hasLiveNamesake(fleet, subject)),
  );
  const live = (subject: Subject): Live => ({
    source,
    fleet,
    subject,
    row: placed(source.place, summaryOf(fleet.judge(subject))),
  });
  if (own.length > 0) return own.map(live);
  return subjects.flatMap((subject) => {
    const pod = podIn(subject.namespace);
    // A part, such as the JobSet of a TrainJob, is shown under its owner.
    if (subject.children.some((child) => isOf({ ...child, uid: undefined }))) return live(subject);
    return subject.pods.some(({ name }) => name === pod) ? { ...live(subject), pod } : [];
  });
}

const hasLiveNamesake = (fleet: ListedFleet, { namespace, kind: { resource }, name }: Subject): boolean =>
  fleet.subjectOf({ namespace, resource, name })?.job !== undefined;

function ambiguous(typed: string, lines: readonly string[]): TrainwatchError {
  const more = lines.length > MOST_NAMED ? [`and ${lines.length - MOST_NAMED} more. Give the namespace.`] : [];
  return badRequest(
    [`${typed} can mean ${lines.length} jobs. Call again with one of these ids:`, ...lines.slice(0, MOST_NAMED), ...more].join(
      '\n',
    ),
  );
}

/** A MultiKueue job's two parts are one job, and the worker's has the pods. */
function onlyLive<One extends Live>(typed: string, found: readonly One[]): One | undefined {
  const managers = new Set(managersOf(found.map(({ row }) => row)).values());
  const jobs = found.filter(({ row }) => !managers.has(row));
  if (jobs.length > 1)
    throw ambiguous(
      typed,
      jobs.map(({ row }) => `${row.id} (${row.state})`),
    );
  return jobs[0];
}

/** Of several runs of one id, the last. */
function onlyDeleted<One extends Deleted>(typed: string, found: readonly One[]): One | undefined {
  const last = [...groupBy(found, ({ row }) => row.id.replace(/\/orphans$/, '')).values()].flatMap((runs) => runs.slice(0, 1));
  if (last.length > 1)
    throw ambiguous(
      typed,
      last.map(({ row }) => `${row.id} (${goneInWords(row)})`),
    );
  return last[0];
}

function withPod(deleted: readonly Deleted[], { podIn }: Name): (Deleted & { pod?: string })[] {
  return deleted.flatMap((one) => {
    const pod = podIn(one.row.namespace);
    return pod !== undefined && unpackNames(one.row.podNames ?? []).includes(pod) ? { ...one, pod } : [];
  });
}

function missing(typed: string, visit: Visit, standings: readonly Standing[], notes: readonly string[]): TrainwatchError {
  const problems = problemsIn(standings);
  const { namespaces } = visit.question.scope;
  const where = `${namespaces.length > 0 ? `in ${joined(namespaces)} ` : ''}on ${joined(standings.map(({ name }) => name))}`;
  const head =
    problems.length > 0
      ? `It is not known whether ${typed} exists, as not everything could be read.`
      : `No training job that could be read ${where} is called ${typed}, or has a pod of that name. find_jobs also finds a part of a name.`;
  return notFound([head, ...problems, ...notesIn(standings), ...new Set(notes)].join('\n'));
}

export async function locate(visit: Visit, job: string): Promise<Located> {
  const typed = job.trim();
  const name = nameIn(typed);
  const all = await visit.list();
  const standings = all.map((listed) => visit.standingOf(listed));
  const live = onlyLive(
    typed,
    all.flatMap(({ source, fleet }) => (fleet ? liveIn(source, fleet, name) : [])),
  );
  const { jobs: deleted, notes } = await deletedJobs(visit, all, { needsPodNames: !live, only: live?.row });
  const namesakesOf = ({ id }: JobSummary, uid?: string): Deleted[] =>
    deleted.filter(({ row }) => row.id === id && row.uid !== uid);
  if (live) return { is: 'live', ...live, standings, namesakes: namesakesOf(live.row) };

  const named = deleted.filter(({ row }) => name.isOf(row));
  const past = onlyDeleted(typed, named.length > 0 ? named : withPod(deleted, name));
  if (!past) throw missing(typed, visit, standings, notes);
  return { is: 'deleted', ...past, record: await past.open(), standings, namesakes: namesakesOf(past.row, past.row.uid) };
}
