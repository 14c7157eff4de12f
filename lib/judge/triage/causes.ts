import { FINDINGS } from '@/lib/api/findings';
import type { JobSummary } from '@/lib/api/jobs';
import { idIn, parseJobId } from '@/lib/api/paths';
import type { Session } from '@/lib/api/stream';
import { groupBy, mapDefined } from '@/lib/util/collections';
import type { Cause } from './cause';
import { clusterOf, isNamedBy, type Now, onCluster, timeIn } from './clusters';
import { type Filters, stillRunningFilter } from './filters';
import { nodeCauses } from './node-causes';

interface Symptom {
  job: string;
  since: number;
  /** A person has done the operator's work since. */
  isMended?: boolean;
}

const JOBS_TO_BLAME_AN_OPERATOR = 3;
const SAME_TIME_MS = 5 * 60_000;

function causeOf(id: string, symptoms: Symptom[], headline: string, advice: string): Cause {
  const since = new Date(symptoms.reduce((earliest, symptom) => Math.min(earliest, symptom.since), Infinity)).toISOString();
  return { id, headline, advice, since, jobs: symptoms.map(({ job }) => job) };
}

/** The most symptoms that began within moments of each other. */
function largestBurst(symptoms: Symptom[]): Symptom[] {
  const sorted = symptoms.toSorted((a, b) => a.since - b.since);
  let [bestStart, bestEnd, start] = [0, 0, 0];
  sorted.forEach(({ since }, index) => {
    while (since - (sorted[start]?.since ?? since) > SAME_TIME_MS) start++;
    if (index + 1 - start > bestEnd - bestStart) [bestStart, bestEnd] = [start, index + 1];
  });
  return sorted.slice(bestStart, bestEnd);
}

/**
 * When their operator last moved one of these jobs to a new state. A state that dates from the job's creation shows no write,
 * and neither does one that Trainwatch wrote.
 */
function lastWrite(jobs: readonly JobSummary[]): number {
  let last = '';
  for (const { state, stateSince, stateByTrainwatch, createdAt } of jobs) {
    const written = state !== 'Unknown' && state !== 'Deleted' && stateSince !== createdAt && !stateByTrainwatch;
    if (written && stateSince && stateSince > last) last = stateSince;
  }
  return Date.parse(last) || 0;
}

function symptomOf({ id, findings, stateByTrainwatch, stateSince }: JobSummary): Symptom | undefined {
  // An operator that waits for a pod on a bad node is doing its work.
  if (findings.some(({ nodes }) => nodes?.length)) return undefined;
  const finding = findings.find(({ code }) => FINDINGS[code].isOperatorsWork);
  if (finding) return { job: id, since: Date.parse(finding.since) };
  return stateByTrainwatch && stateSince ? { job: id, since: Date.parse(stateSince), isMended: true } : undefined;
}

const stillWaiting = (symptoms: Symptom[]): Symptom[] => symptoms.filter(({ isMended }) => !isMended);

function operatorCauses(jobs: readonly JobSummary[], cluster: string | undefined): Cause[] {
  return [...groupBy(jobs, ({ operator }) => operator)].flatMap(([operator, own]) => {
    const symptoms = mapDefined(own, symptomOf);
    if (symptoms.length < JOBS_TO_BLAME_AN_OPERATOR) return [];
    const id = `operator:${operator}`;
    // After an operator stops, jobs still finish at different times. What they share is that it writes nothing.
    const wroteAt = lastWrite(own);
    const unanswered = symptoms.filter(({ since }) => since >= wroteAt);
    const waiting = stillWaiting(unanswered);
    // A job that a person had to finish is still evidence, as fixing it did not bring the operator back.
    if (unanswered.length >= JOBS_TO_BLAME_AN_OPERATOR && waiting.length > 0) {
      const advice = `${waiting.length} of its jobs ${waiting.length === 1 ? 'waits' : 'wait'} for it, and it has updated no job here since then.`;
      return causeOf(id, waiting, `${onCluster(operator, cluster)} is probably down`, advice);
    }
    const burst = largestBurst(stillWaiting(symptoms));
    if (burst.length < JOBS_TO_BLAME_AN_OPERATOR) return [];
    const advice = `${burst.length} of its jobs got stuck at about the same time, though it has updated a job since. Read its log.`;
    return causeOf(id, burst, `${onCluster(operator, cluster)} probably missed some updates`, advice);
  });
}

/** What several jobs have in common, widest first. Two clusters share no operator and no node, whatever their names. */
export function commonCauses(jobs: readonly JobSummary[], now: Now, connected?: Session['connected']): Cause[] {
  const contextOf = (cluster?: string): string | undefined => connected?.find(({ name }) => name === cluster)?.context;
  return [...groupBy(jobs, clusterOf)]
    .flatMap(([cluster, own]) =>
      [...operatorCauses(own, cluster), ...nodeCauses(own, timeIn(cluster, now), cluster, contextOf(cluster))].map(
        (cause): Cause => ({
          ...cause,
          id: idIn(cluster, cause.id),
          cluster,
          ...(own[0]?.stale && { stale: true }),
        }),
      ),
    )
    .sort((a, b) => b.jobs.length - a.jobs.length || a.id.localeCompare(b.id));
}

/** Nodes and operators serve every namespace. So causes are found among all the jobs, and a namespace only narrows what they list. */
export function causesIn(causes: Cause[], { cluster, namespace, cause: chosen = '' }: Filters): Cause[] {
  const inCluster = causes.filter((cause) => !cluster || (cause.cluster ?? cluster) === cluster);
  if (!namespace) return inCluster;
  const own = (ids: string[]): string[] => ids.filter((id) => parseJobId(id)?.namespace === namespace);
  return inCluster.flatMap((cause) => {
    const [jobs, stillRunning] = [own(cause.jobs), own(cause.stillRunning ?? [])];
    const isChosen = isNamedBy(cause.id, chosen) || isNamedBy(stillRunningFilter(cause), chosen);
    const elsewhere = {
      jobs: cause.jobs.length - jobs.length,
      stillRunning: (cause.stillRunning?.length ?? 0) - stillRunning.length,
    };
    return isChosen || jobs.length + stillRunning.length > 0 ? { ...cause, jobs, stillRunning, elsewhere } : [];
  });
}
