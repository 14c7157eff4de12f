// The records of jobs that are no longer in their cluster.
import { placed } from '@/lib/api/clusters';
import type { PastSummary } from '@/lib/api/history';
import type { SeenRecord } from '@/lib/history/open-record';
import type { Subject } from '@/lib/model/subject';
import type { JobName } from '@/lib/sources/dumps/record';
import { TrainwatchError } from '@/lib/util/errors';
import type { Source } from '../sources';
import type { Listed, Visit } from './visit';

export interface Deleted {
  source: Source;
  row: PastSummary;
  open(): Promise<SeenRecord>;
}

export interface DeletedJobs {
  /** The last to be deleted comes first. */
  jobs: Deleted[];
  /** Why some may be missing. */
  notes: string[];
}

interface Sought {
  needsPodNames?: boolean;
  only?: JobName;
}

async function deletedIn(visit: Visit, { source, fleet }: Listed, { needsPodNames = false, only }: Sought): Promise<DeletedJobs> {
  // A cluster that cannot be read cannot say who may see its records either.
  if (!fleet) return { jobs: [], notes: [] };
  const records = await visit.recordsOf(source, only);
  if (records instanceof TrainwatchError) return { jobs: [], notes: [`Deleted jobs are not known. ${records.message}`] };
  const viewer = visit.viewerOf(source);
  const found = await records.history.find(viewer, {
    namespaces: visit.question.scope.namespaces,
    needsPodNames,
    isGone: ({ uid, job }) => fleet.isDeleted(uid, job),
  });
  const jobs = found.records.map(({ head: { uid, asOf, goneAt }, row }) => ({
    source,
    row: { ...placed(source.place, row()), uid, asOf, goneAt },
    open: () => records.history.open(viewer, uid),
  }));
  return { jobs, notes: found.notes };
}

export async function deletedJobs(visit: Visit, all: readonly Listed[], sought: Sought): Promise<DeletedJobs> {
  const parts = await Promise.all(all.map((listed) => deletedIn(visit, listed, sought)));
  const timeOf = ({ row }: Deleted): number => Date.parse(row.goneAt ?? row.asOf);
  return {
    jobs: parts.flatMap(({ jobs }) => jobs).sort((a, b) => timeOf(b) - timeOf(a)),
    notes: parts.flatMap(({ notes }) => notes),
  };
}

/** Of a job that is still in the cluster. It may have the logs of pods that have gone. */
export async function recordOf(visit: Visit, source: Source, subject: Subject): Promise<SeenRecord | undefined> {
  const uid = subject.job?.uid;
  const records = await visit.recordsOf(source, subject);
  if (uid === undefined || records instanceof TrainwatchError) return undefined;
  return records.history
    .open(visit.viewerOf(source), uid)
    .catch((error: unknown) => (error instanceof TrainwatchError ? undefined : Promise.reject(error)));
}

export const goneInWords = ({ goneAt, asOf }: Pick<PastSummary, 'goneAt' | 'asOf'>): string =>
  goneAt ? `gone since ${goneAt}` : `no longer in the cluster, last recorded at ${asOf}`;
