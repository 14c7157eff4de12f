import type { Fleet } from '@/lib/fleet/fleet';
import { listCluster } from '@/lib/fleet/listed-fleet';
import { existsSync } from 'node:fs';
import { missingJob, partNamed } from '@/lib/actions/missing-job';
import type { Sync } from '@/lib/api/stream';
import type { SignalSettings } from '@/lib/fleet/samples/settings';
import { isTraining } from '@/lib/judge/diagnosis/live-logs';
import { notFound } from '@/lib/util/errors';
import { CATALOG } from '@/lib/model/kinds/catalog';
import type { Verdict } from '@/lib/judge/judge';
import type { Signals } from '@/lib/judge/signals';
import type { Subject } from '@/lib/model/subject';
import { iso } from '@/lib/model/time';
import { reportOf } from '@/lib/judge/views/detail';
import { counted } from '@/lib/util/words';
import { asJson, plain, print, tell } from '@/lib/util/terminal';
import { rankJobs } from '@/lib/judge/triage/rank';
import { notesOnMissing, unreadIn, withNamespaceNotes, type Unread } from './check-cluster';
import {
  clusterFlagsOf,
  COMMON_FLAGS,
  connectTo,
  graceOf,
  jobNamedIn,
  namespacesOrOwn,
  nowOf,
  openDump,
  refuseArguments,
  scopeForOneJob,
  scopeOf,
  selectorOf,
} from './common';
import { oneClusterOf } from './clusters';
import { failOnFlag, failOnOf, type FailOn } from './fail-on';
import { usageError, type Flags } from './flags';
import type { Command } from './program';
import { withPrometheus } from './prometheus-flags';
import { logRateOf, SIGNAL_FLAGS } from './signal-flags';
import { tableOf } from './table';

const LOGS_LIMIT_MS = 10_000;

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
  ...SIGNAL_FLAGS,
};

type CheckFlags = Flags<keyof typeof FLAGS>;
type JobName = ReturnType<typeof jobNamedIn>;

interface Look {
  name: string;
  timeSource: string;
  now: number;
  sync: Sync;
  verdicts: Verdict[];
  logsUnreadOf?: Unread['logsUnreadOf'];
  /** The source of a finding that --fail-on names could not be read. */
  isIncomplete?: boolean;
}

function wantedJob(flags: CheckFlags): JobName | undefined {
  const [word] = flags.positionals;
  if (word === undefined) return undefined;
  const isMeantAsJob = /^[a-z][\w.]*\/[a-z0-9-]+$/i.test(word) && !existsSync(word);
  if (!isMeantAsJob && !CATALOG.kindByAnyName(word.split('/')[0] ?? '')) refuseArguments(flags);
  if (flags.list('selector').length > 0) throw usageError('Name one job, or select jobs with -l, but not both.');
  return jobNamedIn(flags);
}

function subjectsIn(fleet: Fleet, wanted: JobName | undefined, namespaces: readonly string[]): Subject[] {
  const all = fleet.subjects();
  if (!wanted) return all;
  const found = all.filter(({ kind, name }) => kind.resource === wanted.resource && name === wanted.name);
  if (found.length > 0 || fleet.sync().problem) return found;
  const part = partNamed(fleet, wanted);
  if (part) throw missingJob({ ...wanted, namespace: part.namespace }, part);
  const where = namespaces.length > 0 ? ` in ${namespaces.join(', ')}` : '';
  throw notFound(`There is no ${wanted.resource} called ${wanted.name}${where}.`);
}

const hasLines = ({ logs }: Signals = {}): boolean => Boolean(logs && logs.value.followed.length + logs.value.tails.length > 0);

async function look(
  flags: CheckFlags,
  wanted: JobName | undefined,
  settings: SignalSettings,
  { names, values }: FailOn,
): Promise<Look> {
  const graceMs = graceOf(flags);
  const given = nowOf(flags);
  const scope = wanted ? scopeForOneJob(flags) : scopeOf(flags);
  const hasLabels = selectorOf(flags);
  const isSelected = ({ job }: Subject): boolean => hasLabels(job?.allLabels ?? {});
  const readsAllLogs = wanted !== undefined || flags.text('logs') === 'on' || names.logs || values.includes('notice');
  const dump = await openDump(flags, scope);
  if (dump) {
    const { name, timeSource } = dump;
    if (settings.logRequestsPerSecond) await dump.readLogs();
    const verdicts = subjectsIn(dump, wanted, scope.namespaces)
      .filter(isSelected)
      .map((subject) => dump.judge(subject));
    const sync = dump.sync();
    const unread = verdicts.filter(({ reading }) => reading && isTraining(reading) && !hasLines(reading.context.signals)).length;
    const note = `No log of ${counted(unread, 'running job')} was read, so a hang or a NaN loss there is not shown.`;
    return {
      name,
      timeSource,
      now: dump.now(),
      sync: { ...sync, notes: [...sync.notes, ...(unread > 0 ? [note] : [])] },
      verdicts,
    };
  }

  const connection = await connectTo(flags);
  try {
    const namespaces = wanted ? namespacesOrOwn(flags, connection) : scope.namespaces;
    const fleet = await listCluster(connection, { ...scope, namespaces, graceMs, now: given }, settings);
    const sync = fleet.sync();
    const subjects = await withNamespaceNotes(connection, namespaces, () =>
      subjectsIn(fleet, wanted, namespaces).filter(isSelected),
    );
    const empty = namespaces.filter((name) => !subjects.some(({ namespace }) => namespace === name));
    const limitMs = readsAllLogs ? undefined : LOGS_LIMIT_MS;
    const { logsUnreadOf, notes, failed } = unreadIn(await fleet.readSamples(subjects, limitMs), !readsAllLogs);
    return {
      name: connection.config.name,
      timeSource: given === undefined ? 'the current time' : 'given by --now',
      now: fleet.now(),
      sync: { ...sync, notes: [...sync.notes, ...(await notesOnMissing(connection, empty)), ...notes] },
      verdicts: subjects.map((subject) => fleet.judge(subject)),
      logsUnreadOf,
      isIncomplete: (names.logs && failed.logs) || (names.gpus && failed.gpus),
    };
  } finally {
    connection.client.close();
  }
}

async function run(flags: CheckFlags): Promise<number> {
  const wanted = wantedJob(flags);
  const output = flags.choice('output', ['table', 'json']);
  const settings = {
    logRequestsPerSecond: logRateOf(flags),
    prometheus: withPrometheus(flags, [oneClusterOf(flags)])[0]?.prometheus,
  };
  const failOn = failOnOf(flags, 'disagreement', settings);
  const { name, timeSource, now, sync, verdicts, logsUnreadOf, isIncomplete } = await look(flags, wanted, settings, failOn);
  const reports = verdicts.map((verdict) => ({ ...reportOf(verdict), logsUnread: logsUnreadOf?.(verdict.subject) }));
  const jobs = rankJobs(reports, now);
  const cluster = flags.text('cluster-name') ?? name;

  if (sync.problem) tell(`trainwatch: ${sync.problem}`);
  if (output === 'json') await print(asJson({ cluster, now: iso(now), timeSource, sync, jobs }));
  else if (jobs.length > 0 || !sync.problem) {
    const notes = sync.notes.map((note) => `Note: ${plain(note)}`);
    await print(
      [
        plain(`${cluster} at ${iso(now)} (${timeSource})`),
        ...tableOf(jobs, now, clusterFlagsOf(flags)),
        ...(notes.length > 0 ? ['', ...notes] : []),
      ].join('\n'),
    );
  }
  if (jobs.some(failOn.matches)) return 1;
  return sync.problem || isIncomplete || jobs.some(({ error }) => error) ? 2 : 0;
}

export const check: Command<keyof typeof FLAGS> = {
  summary: 'Judge every job or one job once, on a cluster or in a dump, and print the verdict.',
  usage: '[KIND/NAME] [flags]',
  details: `Exit code 0: no job disagrees. 1: some do, or match --fail-on. 2: could not tell.

Examples:
  trainwatch check -n vision
  trainwatch check pytorchjob/sft -n llm
  trainwatch check -l team=vision --fail-on notice,failed
  kubectl get pytorchjobs,pods,events -A -o json | trainwatch check --file -`,
  flags: FLAGS,
  run,
};
