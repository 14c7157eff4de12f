// How a cluster's rows and state go into a reply that may have other clusters' too.
import { groupBy } from '@/lib/util/collections';
import { joined, kubectl } from '@/lib/util/words';
import type { BlockedByWaste, JobSummary } from './jobs';
import { idIn } from './paths';
import type { RunLink, RunView } from './runs';
import type { ClusterSync, Sync } from './stream';

export interface NamedCluster {
  cluster: string;
  /** Its ids then begin with its name. */
  isOneOfSeveral?: boolean;
  /** Absent where the server's own would mean nothing in the reader's kubeconfig. */
  kubeContext?: string;
}

/** For a command to paste. Among several clusters a context that does not exist is better than none, which means the current one. */
export function contextOf({ cluster, isOneOfSeveral, kubeContext }: NamedCluster): string | undefined {
  return kubeContext ?? (isOneOfSeveral ? cluster : undefined);
}

function withContext<Advice extends object>(place: NamedCluster, advice: Advice): Advice {
  if (!('command' in advice) || typeof advice.command !== 'string') return advice;
  const start = kubectl(undefined, `--context=${contextOf(place)}`);
  return { ...advice, command: advice.command.replace(/^kubectl/, () => start) };
}

export function idAt({ cluster, isOneOfSeveral }: NamedCluster, id: string): string {
  return isOneOfSeveral ? idIn(cluster, id) : id;
}

export function placedBlock(place: NamedCluster, block: BlockedByWaste): BlockedByWaste {
  return { ...block, jobs: block.jobs.map((id) => idAt(place, id)) };
}

/** A Fleet's or a record's job as it goes out. */
export function placed<Job extends JobSummary & RunView>(place: NamedCluster, job: Job): Job {
  const shown = { ...job, id: idAt(place, job.id), cluster: place.cluster };
  const link = (to: RunLink): RunLink => ({ ...to, id: idAt(place, to.id) });
  if (job.copyOf) shown.copyOf = link(job.copyOf);
  if (job.copies) shown.copies = job.copies.map(link);
  if (job.blockedByWaste) shown.blockedByWaste = placedBlock(place, job.blockedByWaste);
  if (!place.isOneOfSeveral) return shown;
  shown.findings = job.findings.map((finding) => withContext(place, finding));
  if (job.diagnosis) shown.diagnosis = withContext(place, job.diagnosis);
  return shown;
}

/** A sentence is given once, after the names of the clusters that it is about. One that is about all of several needs none. */
export function sentencesOf<Part extends { name: string }>(
  parts: readonly Part[],
  sentencesIn: (part: Part) => readonly string[],
  namesAll = false,
): string[] {
  const all = parts.flatMap((part) => [...new Set(sentencesIn(part))].map((sentence) => ({ name: part.name, sentence })));
  return Array.from(
    groupBy(all, ({ sentence }) => sentence),
    ([sentence, own]) =>
      !namesAll && own.length === parts.length ? sentence : `${joined(own.map(({ name }) => name))}: ${sentence}`,
  );
}

export const NOT_READ_YET = 'Trainwatch has not read the cluster yet.';

/** For several clusters. It is live only if all of them are. */
export function combinedSync(clusters: ClusterSync[]): Sync {
  const named = (sentencesIn: (sync: Sync) => string | string[] | undefined): string[] =>
    sentencesOf(clusters, (sync) => [sentencesIn(sync) ?? []].flat(), true);
  const worst = (['stale', 'syncing'] as const).find((state) => clusters.some((sync) => sync.state === state));
  const isStarting = clusters.every(({ state }) => state === 'syncing');
  const problems = named(({ state, problem }) => problem ?? (state === 'syncing' && !isStarting ? NOT_READ_YET : undefined));
  const notifyProblems = sentencesOf(clusters, (sync) => sync.notifyProblems ?? []);
  return {
    state: worst ?? 'live',
    since: clusters.flatMap(({ since }) => since ?? []).sort()[0],
    problem: problems.join(' ') || undefined,
    notes: sentencesOf(clusters, ({ notes }) => notes),
    forbidden: clusters.every(({ forbidden }) => forbidden) || undefined,
    reclaimStopped: named(({ reclaimStopped }) => reclaimStopped).join(' ') || undefined,
    notifyProblems: notifyProblems.length > 0 ? notifyProblems : undefined,
    clusters,
  };
}
