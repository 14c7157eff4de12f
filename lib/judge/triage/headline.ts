// The one sentence above the list, and above the table of `check`.
import type { FindingCode } from '@/lib/api/findings';
import type { JobSummary } from '@/lib/api/jobs';
import type { Sync } from '@/lib/api/stream';
import { formatCount, formatDuration, plural } from '@/lib/util/format';
import { joined } from '@/lib/util/words';
import { clusterOf, type Now, onCluster, timeIn } from './clusters';
import { countsOf } from './counts';
import { problemOf } from './problem';
import { isOutdated } from './progress';
import { costOf, failedAt, urgencyOf } from './rank';

export interface Headline {
  /** `clear` only where all is current and whole, and a hang would show. `plain` claims nothing. */
  tone: 'high' | 'low' | 'plain' | 'clear';
  /** The job that the sentence starts with. `doubt` stands before its name. */
  lead?: { job: JobSummary; name: string; doubt: string };
  text: string;
}

const HANGS: Partial<Record<FindingCode, string>> = {
  'loss-not-finite': 'has a loss that is not finite',
  'training-not-started': 'has not started training',
};

/** `GPUs idle` keeps its capitals. */
const asClause = (why: string | undefined): string => (why ? `: ${why.replace(/^[A-Z](?![A-Z])/, (c) => c.toLowerCase())}` : '');

function whatIsWrong(job: JobSummary, now: number): string {
  const problem = problemOf(job);
  const wastes = job.gpusWasted > 0 ? `wastes ${plural(job.gpusWasted, 'GPU')}` : undefined;
  const why = asClause(problem?.why);
  if (problem?.count === 'hung') {
    const hangs = (problem.finding && HANGS[problem.finding.code]) ?? 'is hung';
    return wastes ? `${hangs} and ${wastes}` : hangs;
  }
  if (problem?.count === 'failed') {
    if (wastes) return `has failed and still ${wastes}`;
    const ago = now - Date.parse(failedAt(job) ?? '');
    return `${Number.isNaN(ago) ? 'has failed' : `failed ${formatDuration(ago)} ago`}${why}`;
  }
  if (wastes && job.state === 'Succeeded' && problem?.count !== 'disagree') return `has succeeded and still ${wastes}`;
  if (wastes) return `${wastes}${why}`;
  if (job.error) return 'could not be judged, so it is not known to be healthy';
  if (!problem) return 'has pods that are still terminating';
  return `${problem.count === 'disagree' ? 'has a wrong status' : 'needs attention'}${why}`;
}

const isCurrent = (sync: Sync | undefined): boolean => sync?.state === 'live' || sync?.state === 'snapshot';

function about(job: JobSummary, now: Now, sync: Sync | undefined): Headline {
  const { finding } = problemOf(job) ?? {};
  const own = sync?.clusters?.find(({ name }) => name === job.cluster) ?? sync;
  const isOld = job.stale || !isCurrent(own) || finding?.lastSeenAt !== undefined;
  const doubt = isOld ? 'Last seen: ' : finding?.unconfirmed ? 'Unconfirmed: ' : '';
  return {
    tone: urgencyOf(costOf(job, now)) ?? 'plain',
    lead: { job, name: onCluster(`${job.namespace}/${job.name}`, clusterOf(job)), doubt },
    text: `${whatIsWrong(job, timeIn(job.cluster, now))}.`,
  };
}

/** Running pods do not show that the training advances. */
function mayHangUnseen(job: JobSummary, now: Now): boolean {
  if (job.state !== 'Running' || countsOf(job).includes('waiting')) return false;
  const { progress } = job;
  return !progress || progress.cannotTell !== undefined || isOutdated(progress.checkedAt, timeIn(job.cluster, now));
}

function whatIsNotKnown(jobs: readonly JobSummary[], now: Now, sync: Sync): string | undefined {
  const lagging = (sync.clusters ?? []).flatMap((cluster) => (isCurrent(cluster) ? [] : cluster.name));
  if (lagging.length > 0) return `${joined(lagging)} ${lagging.length === 1 ? 'is' : 'are'} not live`;
  if (sync.problem !== undefined || sync.notes.length > 0) return 'some information is missing';
  const unseen = jobs.filter((job) => mayHangUnseen(job, now)).length;
  if (unseen === 0) return undefined;
  return `${jobs.length === 1 ? 'its progress' : `the progress of ${formatCount(unseen)}`} is not known`;
}

/** `ranked` are the jobs of `where`, such as ` in vision`. `sync` is undefined while the page has no link to its server. */
export function headlineOf(ranked: readonly JobSummary[], now: Now, sync: Sync | undefined, where = ''): Headline {
  const [first] = ranked;
  if (first && urgencyOf(costOf(first, now))) return about(first, now, sync);
  if (!sync || sync.forbidden || !(isCurrent(sync) || sync.clusters?.some(isCurrent)))
    return { tone: 'plain', text: `It is not known what needs attention${where}.` };
  const lastFailure = ranked.find((job) => costOf(job, now) === 'failedEarlier');
  if (lastFailure) return about(lastFailure, now, sync);
  const current = ranked.filter(({ stale }) => !stale);
  const gap = whatIsNotKnown(current, now, sync);
  const found =
    current.length === 0 ? `No job was found${where}` : `No problem was found in ${plural(current.length, 'job')}${where}`;
  return gap ? { tone: 'plain', text: `${found}, but ${gap}.` } : { tone: first ? 'clear' : 'plain', text: `${found}.` };
}

export const headlineText = ({ lead, text }: Headline): string => (lead ? `${lead.doubt}${lead.name} ${text}` : text);
