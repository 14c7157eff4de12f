import { existsSync } from 'node:fs';
import { combinedSync, placed, sentencesOf } from '@/lib/api/clusters';
import { withoutManagers } from '@/lib/api/multikueue';
import { rankJobs } from '@/lib/judge/triage/rank';
import type { JobReport } from '@/lib/judge/views/detail';
import { CATALOG } from '@/lib/model/kinds/catalog';
import { iso } from '@/lib/model/time';
import { areOfOneKubeconfig, openCluster } from '@/lib/server/origin';
import type { ClusterChoice } from '@/lib/server/settings';
import { notFound, TrainwatchError } from '@/lib/util/errors';
import { asJson, plain, print, tell } from '@/lib/util/terminal';
import { joined } from '@/lib/util/words';
import { clustersOf, flagsLeadingTo, oneClusterOf } from './clusters';
import {
  COMMON_FLAGS,
  graceOf,
  jobNamedIn,
  namespacesOrOwn,
  nowOf,
  openDump,
  refuseArguments,
  scopeForOneJob,
  scopeOf,
  selectorOf,
  SEVERAL_CLUSTERS_FLAGS,
} from './common';
import { failOnFlag, failOnOf } from './fail-on';
import { usageError, type Flags } from './flags';
import { lookAtCluster, lookAtDump, timeSourceOf, type Look, type Question } from './look';
import { whileItAnswers } from './patience';
import type { Command } from './program';
import { withPrometheus } from './prometheus-flags';
import { logRateOf, SIGNAL_FLAGS } from './signal-flags';
import { tableOf, type TablePart } from './table';

const FLAGS = {
  output: { value: 'FORMAT', short: 'o', help: 'table or json. Default: table.' },
  selector: {
    value: 'SELECTOR',
    short: 'l',
    repeats: true,
    help: 'Only jobs with these labels, as for kubectl.',
    noVariable: true,
  },
  'fail-on': failOnFlag('disagreement'),
  ...COMMON_FLAGS,
  ...SEVERAL_CLUSTERS_FLAGS,
  ...SIGNAL_FLAGS,
};

type CheckFlags = Flags<keyof typeof FLAGS>;
type Part = Look & TablePart;

function wantedJob(flags: CheckFlags): Question['wanted'] {
  const [word] = flags.positionals;
  if (word === undefined) return undefined;
  const isMeantAsJob = /^[a-z][\w.]*\/[a-z0-9-]+$/i.test(word) && !existsSync(word);
  if (!isMeantAsJob && !CATALOG.kindByAnyName(word.split('/')[0] ?? '')) refuseArguments(flags);
  if (flags.list('selector').length > 0) throw usageError('Name one job, or select jobs with -l, but not both.');
  return jobNamedIn(flags);
}

/** It is not read, but printed commands go there. */
const clusterOfDump = (flags: CheckFlags): ClusterChoice =>
  flags.isGiven('context') || flags.isGiven('kubeconfig') ? oneClusterOf(flags) : { name: flags.text('cluster-name') };

function questionOf(flags: CheckFlags, clusters: readonly ClusterChoice[]): Question {
  const wanted = wantedJob(flags);
  const failOn = failOnOf(flags, 'disagreement', logRateOf(flags), clusters);
  return {
    wanted,
    failOn,
    scope: wanted ? scopeForOneJob(flags) : scopeOf(flags),
    graceMs: graceOf(flags),
    now: nowOf(flags),
    hasLabels: selectorOf(flags),
    readsAllLogs: wanted !== undefined || flags.text('logs') === 'on' || failOn.names.logs || failOn.values.includes('notice'),
  };
}

/** All at once. Of several, one that cannot be read is a part with a problem and no jobs. */
async function partsOf(flags: CheckFlags, clusters: readonly ClusterChoice[], question: Question): Promise<Part[]> {
  const logRequestsPerSecond = logRateOf(flags);
  const dump = await openDump(flags, question.scope);
  if (dump) {
    const look = await lookAtDump(dump, question, Boolean(logRequestsPerSecond));
    return clusters.map((choice) => ({ ...look, name: choice.name ?? dump.name, clusterFlags: flagsLeadingTo(choice, flags) }));
  }
  const areSeveral = clusters.length > 1;
  const opened = await Promise.all(clusters.map(async (choice) => ({ choice, connection: await openCluster(choice) })));
  return Promise.all(
    opened.map(async ({ choice, connection }) => {
      const { config, client } = connection;
      const place = { name: choice.name ?? config.name, clusterFlags: flagsLeadingTo(choice, flags) };
      const namespaces = question.wanted ? namespacesOrOwn(flags, connection) : question.scope.namespaces;
      const signals = { logRequestsPerSecond, prometheus: choice.prometheus };
      const look = lookAtCluster(connection, { ...question, scope: { ...question.scope, namespaces } }, signals);
      try {
        return { ...place, ...(await (areSeveral ? whileItAnswers(connection, look) : look)) };
      } catch (error) {
        if (!areSeveral || !(error instanceof TrainwatchError)) throw error;
        const sync = { state: 'stale' as const, problem: error.message, notes: [] };
        return { ...place, sync, jobs: [], now: question.now ?? client.clock.now(), timeSource: timeSourceOf(question) };
      } finally {
        client.close();
      }
    }),
  );
}

function jobsIn(parts: readonly Part[], clusters: readonly ClusterChoice[]): JobReport[] {
  const isOneOfSeveral = parts.length > 1;
  const contexts = areOfOneKubeconfig(clusters) ? clusters.map(({ context }) => context) : [];
  const jobs = parts.flatMap(({ name: cluster, jobs, sync }, index) =>
    jobs.map((job): JobReport => {
      const shown = placed({ cluster, isOneOfSeveral, kubeContext: contexts[index] }, job);
      return isOneOfSeveral && sync.state !== 'live' ? { ...shown, stale: true } : shown;
    }),
  );
  return rankJobs(withoutManagers(jobs), (cluster) => (parts.find(({ name }) => name === cluster) ?? parts[0])?.now ?? 0);
}

/** A MultiKueue job's two parts are one job. */
function requireOneCluster(parts: readonly Part[], jobs: readonly JobReport[]): void {
  if (parts.every(({ missing }) => missing))
    throw notFound(sentencesOf(parts, ({ missing = '' }) => [missing], parts.length > 1).join(' '));
  const isManager = ({ multiKueue }: JobReport): boolean => multiKueue?.role === 'manager' && multiKueue.other !== undefined;
  const clusters = [...new Set(jobs.flatMap((job) => (isManager(job) ? [] : (job.cluster ?? []))))].sort();
  if (clusters.length > 1)
    throw usageError(
      `${joined(clusters)} each have a job called ${jobs[0]?.name}. Give --context once, for the one that you mean.`,
    );
}

async function run(flags: CheckFlags): Promise<number> {
  const output = flags.choice('output', ['table', 'json']);
  const clusters = withPrometheus(flags, flags.list('file').length > 0 ? [clusterOfDump(flags)] : clustersOf(flags));
  const question = questionOf(flags, clusters);
  const parts = await partsOf(flags, clusters, question);
  const jobs = jobsIn(parts, clusters);
  if (question.wanted) requireOneCluster(parts, jobs);
  const [{ name: cluster, now, timeSource, sync: firstSync }] = parts as [Part];
  const areSeveral = parts.length > 1;
  const sync = areSeveral ? combinedSync(parts.map((part) => ({ name: part.name, ...part.sync }))) : firstSync;
  const connected = areSeveral ? parts.map((part) => ({ name: part.name, now: iso(part.now) })) : undefined;

  for (const problem of sentencesOf(parts, (part) => [part.sync.problem ?? []].flat(), areSeveral))
    tell(`trainwatch: ${problem}`);
  if (output === 'json') await print(asJson({ cluster, connected, now: iso(now), timeSource, sync, jobs }));
  else if (jobs.length > 0 || !sync.problem) {
    const notes = sync.notes.map((note) => `Note: ${plain(note)}`);
    await print(
      [
        plain(`${joined(parts.map(({ name }) => name))} at ${iso(now)} (${timeSource})`),
        ...tableOf(jobs, parts),
        ...(notes.length > 0 ? ['', ...notes] : []),
      ].join('\n'),
    );
  }
  if (jobs.some(question.failOn.matches)) return 1;
  return sync.problem || parts.some(({ isIncomplete }) => isIncomplete) || jobs.some(({ error }) => error) ? 2 : 0;
}

export const check: Command<keyof typeof FLAGS> = {
  summary: 'Judge every job or one job once, on clusters or in a dump, and print the verdict.',
  usage: '[KIND/NAME] [flags]',
  details: `Exit code 0: no job disagrees. 1: some do, or match --fail-on. 2: could not tell.

Examples:
  trainwatch check -n vision
  trainwatch check pytorchjob/sft -n llm
  trainwatch check --context east --context west
  trainwatch check -l team=vision --fail-on notice,failed
  kubectl get pytorchjobs,pods,events -A -o json | trainwatch check --file -`,
  flags: FLAGS,
  run,
};
