// One look at a cluster or a dump, for `check` and `mcp`.
import { missingJob, partNamed } from '@/lib/actions/missing-job';
import type { JobSummary } from '@/lib/api/jobs';
import type { Sync } from '@/lib/api/stream';
import { waitFields } from '@/lib/fleet/capacity/waits';
import type { ClusterFleet } from '@/lib/fleet/cluster-fleet';
import type { DumpFleet } from '@/lib/fleet/dump-fleet';
import type { Fleet } from '@/lib/fleet/fleet';
import type { ClusterScope } from '@/lib/fleet/store/cluster-source';
import { isTraining } from '@/lib/judge/diagnosis/live-logs';
import type { Signals } from '@/lib/judge/signals';
import { reportOf, type JobReport } from '@/lib/judge/views/detail';
import { summaryOf } from '@/lib/judge/views/summary';
import type { Subject } from '@/lib/model/subject';
import type { LabelTest } from '@/lib/util/label-selector';
import { counted } from '@/lib/util/words';
import { notesOnMissing, unreadIn } from './check-cluster';
import type { FailOn } from './fail-on';
import { lacksGroup, noSuchKind, withGroup } from './named-job';

const LOGS_LIMIT_MS = 10_000;

export type ListedFleet = ClusterFleet | DumpFleet;

export interface Question {
  scope: ClusterScope;
  graceMs: number;
  /** In place of the cluster's time. */
  now?: number;
  wanted?: { resource: string; name: string };
  /** In place of `wanted`, where the jobs have been found already. */
  subjects?: Subject[];
  hasLabels: LabelTest;
  /** The logs of a job that fails this are not read, which leaves the time to the others. */
  isSought?: (job: JobSummary) => boolean;
  readsAllLogs: boolean;
  failOn?: FailOn;
}

export interface Look {
  timeSource: string;
  now: number;
  sync: Sync;
  jobs: JobReport[];
  /** That the wanted job is not there. */
  missing?: string;
  /** The source of a finding that --fail-on names could not be read. */
  isIncomplete?: boolean;
}

function subjectsIn(fleet: Fleet, question: Question): { subjects: Subject[]; missing?: string } {
  const { wanted: typed, hasLabels, scope } = question;
  if (question.subjects) return { subjects: question.subjects };
  const all = fleet.subjects();
  if (!typed) return { subjects: all.filter(({ job }) => hasLabels(job?.allLabels ?? {})) };
  const wanted = withGroup(typed, fleet) ?? typed;
  const subjects = all.filter(({ kind, name }) => kind.resource === wanted.resource && name === wanted.name);
  if (subjects.length > 0 || fleet.sync().problem) return { subjects };
  if (lacksGroup(wanted)) return { subjects, missing: noSuchKind(wanted) };
  const part = partNamed(fleet, wanted);
  if (part) return { subjects, missing: missingJob({ ...wanted, namespace: part.namespace }, part).message };
  const where = scope.namespaces.length > 0 ? ` in ${scope.namespaces.join(', ')}` : '';
  return { subjects, missing: `There is no ${wanted.resource} called ${wanted.name}${where}.` };
}

const hasLines = ({ logs }: Signals = {}): boolean => Boolean(logs && logs.value.followed.length + logs.value.tails.length > 0);

/** A place and the waste in its way depend on all rows, so those are made only if something waits. */
async function withPlaces(fleet: Fleet, jobs: JobReport[]): Promise<JobReport[]> {
  const { surveyor } = fleet;
  if (!surveyor.isAnyWaiting) return jobs;
  fleet.update();
  await surveyor.askKueueOnce();
  return jobs.map((job) => ({ ...job, ...waitFields(surveyor.waitOf(job.id)) }));
}

async function lookAtDump(dump: DumpFleet, question: Question): Promise<Look> {
  const { subjects, missing } = subjectsIn(dump, question);
  const verdicts = subjects.map((subject) => dump.judge(subject));
  const sync = dump.sync();
  const unread = verdicts.filter(({ reading }) => reading && isTraining(reading) && !hasLines(reading.context.signals)).length;
  const note = `No log of ${counted(unread, 'running job')} was read, so a hang or a NaN loss there is not shown.`;
  return {
    timeSource: dump.timeSource,
    now: dump.now(),
    sync: { ...sync, notes: [...sync.notes, ...(unread > 0 ? [note] : [])] },
    jobs: await withPlaces(
      dump,
      verdicts.map((verdict) => reportOf(verdict)),
    ),
    missing,
  };
}

export const timeSourceOf = ({ now }: Question): string => (now === undefined ? 'the current time' : 'given by --now');

async function lookAtCluster(fleet: ClusterFleet, question: Question): Promise<Look> {
  const { scope, readsAllLogs, failOn, isSought } = question;
  const sync = fleet.sync();
  const { subjects, missing } = subjectsIn(fleet, question);
  const empty = scope.namespaces.filter((name) => !subjects.some(({ namespace }) => namespace === name));
  const absent = await notesOnMissing(fleet.connection, empty);
  const seen = { timeSource: timeSourceOf(question), now: fleet.now() };
  if (missing) return { ...seen, sync, jobs: [], missing: [missing, ...absent].join(' ') };
  const sought = isSought ? subjects.filter((subject) => isSought(summaryOf(fleet.judge(subject)))) : subjects;
  const samples = await fleet.readSamples(sought, readsAllLogs ? undefined : LOGS_LIMIT_MS);
  const { logsUnreadOf, notes, failed } = unreadIn(samples, !readsAllLogs);
  const jobs = subjects.map((subject) => ({ ...reportOf(fleet.judge(subject)), logsUnread: logsUnreadOf(subject) }));
  return {
    ...seen,
    sync: { ...sync, notes: [...sync.notes, ...absent, ...notes] },
    jobs: await withPlaces(fleet, jobs),
    isIncomplete: (failOn?.names.logs && failed.logs) || (failOn?.names.gpus && failed.gpus),
  };
}

export const lookAt = (fleet: ListedFleet, question: Question): Promise<Look> =>
  'connection' in fleet ? lookAtCluster(fleet, question) : lookAtDump(fleet, question);
