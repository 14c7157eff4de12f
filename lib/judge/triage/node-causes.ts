import type { JobState, JobSummary } from '@/lib/api/jobs';
import { idIn } from '@/lib/api/paths';
import { plural } from '@/lib/util/format';
import { groupBy } from '@/lib/util/collections';
import { kubectl } from '@/lib/util/words';
import type { Cause, JobSet } from './cause';
import { clusterOf, type Now, onCluster, timeIn } from './clusters';

interface Complaint {
  node: string;
  job: string;
  since: number;
  kind: 'stuck' | 'blamed' | 'unhealthy';
}

const JOBS_TO_BLAME_A_NODE = 2;
const BLAME_LASTS_MS = 24 * 3_600_000;
/** What Kubernetes accepts. A name from a dump may be anything, and must not reach a shell. */
const NODE_NAME = /^[a-z0-9][a-z0-9.-]*$/;
const ACTIVE: ReadonlySet<JobState> = new Set(['Running', 'Restarting']);

/** At most one for each node. */
function complaintsOf({ id: job, findings, diagnosis, stateSince }: JobSummary, now: number): Complaint[] {
  const complaints = findings.flatMap(({ code, nodes = [], since }) =>
    nodes.map((node): Complaint => ({
      node,
      job,
      since: Date.parse(since),
      kind: code === 'node-unhealthy' ? 'unhealthy' : 'stuck',
    })),
  );
  const since = Date.parse(diagnosis?.at ?? stateSince ?? '');
  if (diagnosis?.blamesNode && diagnosis.node && now - since <= BLAME_LASTS_MS) {
    complaints.push({ node: diagnosis.node, job, since, kind: 'blamed' });
  }
  return complaints.filter((one, position) => complaints.findIndex(({ node }) => node === one.node) === position);
}

const ADVICE: Record<Complaint['kind'], (jobs: string) => string> = {
  stuck: (jobs) => `Pods of ${jobs} are stuck on it.`,
  blamed: (jobs) => `It is the likely cause of faults in ${jobs} within a day.`,
  unhealthy: (jobs) => `It reports a fault, and runs pods of ${jobs}.`,
};

function describe(complaints: Complaint[]): string {
  return Object.entries(ADVICE)
    .flatMap(([kind, sentence]) => {
      const jobs = complaints.filter((one) => one.kind === kind).length;
      return jobs > 0 ? sentence(plural(jobs, 'job')) : [];
    })
    .join(' ');
}

function runsOn({ state, nodes, nodesLeft }: JobSummary, node: string): boolean {
  return ACTIVE.has(state) && Boolean(nodes?.includes(node)) && !nodesLeft?.includes(node);
}

function setOf(node: string, complaints: Complaint[], jobs: readonly JobSummary[]): JobSet {
  const stuck = new Set(complaints.filter(({ kind }) => kind === 'stuck').map(({ job }) => job));
  return {
    id: `node:${node}`,
    jobs: complaints.map(({ job }) => job),
    stillRunning: jobs.filter((job) => runsOn(job, node) && !stuck.has(job.id)).map(({ id }) => id),
  };
}

/**
 * The jobs of the node that the filter `cause` names, even if they are too few to blame it: the others may have been dealt with, or
 * be in namespaces that the page does not have.
 */
export function jobsOfNode(filter: string | undefined, jobs: readonly JobSummary[], now: Now): JobSet[] {
  const node = /(?:^|:)node:([^/]+)/.exec(filter ?? '')?.[1];
  if (!node) return [];
  return [...groupBy(jobs, clusterOf)].map(([cluster, own]) => {
    const complaints = own.flatMap((job) => complaintsOf(job, timeIn(cluster, now))).filter((one) => one.node === node);
    const set = setOf(node, complaints, own);
    return { ...set, id: idIn(cluster, set.id) };
  });
}

/** The nodes that two or more jobs of one cluster have trouble with. */
export function nodeCauses(jobs: readonly JobSummary[], now: number, cluster: string | undefined, context = cluster): Cause[] {
  const flags = context ? [`--context=${context}`] : [];
  const byNode = groupBy(
    jobs.flatMap((job) => complaintsOf(job, now)),
    ({ node }) => node,
  );
  return [...byNode]
    .filter(([, complaints]) => complaints.length >= JOBS_TO_BLAME_A_NODE)
    .map(([node, complaints]) => ({
      ...setOf(node, complaints, jobs),
      headline: `Node ${onCluster(node, cluster)} is probably at fault`,
      advice: describe(complaints),
      since: new Date(Math.min(...complaints.map(({ since }) => since))).toISOString(),
      command: NODE_NAME.test(node) ? kubectl(undefined, ...flags, 'cordon', node) : undefined,
    }));
}
