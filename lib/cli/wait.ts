// `trainwatch wait KIND/NAME`
import { WatchedFleet } from '@/lib/fleet/watched-fleet';
import { setTimeout as sleep } from 'node:timers/promises';
import { placed } from '@/lib/api/clusters';
import { TrainwatchError } from '@/lib/util/errors';
import { iso } from '@/lib/model/time';
import { asJson, plain, print } from '@/lib/util/terminal';
import { withNamespaceNotes } from './check-cluster';
import { clusterFlagsOf, connectTo, graceOf, jobRefIn, nameOf, ONE_JOB_FLAGS, scopeForOneJob } from './common';
import { oneClusterOf } from './clusters';
import { failOnFlag, failOnOf } from './fail-on';
import { usageError, type Flags } from './flags';
import { EXIT_CODES, JobWatcher, type Ending } from './job-watcher';
import { jobRefOn } from './named-job';
import type { Command } from './program';
import { withPrometheus } from './prometheus-flags';
import { logRateOf, SIGNAL_FLAGS } from './signal-flags';
import { explain } from './table';

const TICK_MS = 200;

const FLAGS = {
  timeout: { value: 'DURATION', help: 'Stop waiting after this long. Default: no limit.' },
  'fail-on': failOnFlag('failed'),
  output: { value: 'FORMAT', short: 'o', help: 'text or json. Default: text.', noVariable: true },
  ...ONE_JOB_FLAGS,
  ...SIGNAL_FLAGS,
};

/** In steps, as one timer cannot last a month. */
async function sleepUntil(deadline: number): Promise<undefined> {
  while (performance.now() < deadline) await sleep(TICK_MS);
  return undefined;
}

async function run(flags: Flags<keyof typeof FLAGS>): Promise<number> {
  if (flags.list('file').length > 0 || flags.text('now') !== undefined)
    throw usageError('wait follows a live cluster, so it cannot be used with --file or --now.');
  jobRefIn(flags);
  const asText = flags.choice('output', ['text', 'json']) === 'text';
  const clusters = withPrometheus(flags, [oneClusterOf(flags)]);
  const logRequestsPerSecond = logRateOf(flags);
  const { matches: failsOn, values } = failOnOf(flags, 'failed', logRequestsPerSecond, clusters);
  const needsSamples = values.some((value) => value !== 'failed' && value !== 'disagreement');
  const timeoutMs = flags.text('timeout') === undefined ? Infinity : flags.durationMs('timeout', '0');
  // As with kubectl, 0 means to look once.
  const deadline = timeoutMs > 0 ? performance.now() + timeoutMs : Infinity;

  const connection = await connectTo(flags);
  const ref = await jobRefOn(connection, flags);
  const fleet = new WatchedFleet(connection, {
    ...scopeForOneJob(flags),
    namespaces: [ref.namespace],
    graceMs: graceOf(flags),
    logRequestsPerSecond,
    prometheus: clusters[0]?.prometheus,
    samplesOnRequest: true,
  });
  const { source } = fleet;
  const watcher = new JobWatcher(ref, fleet, { failsOn, needsSamples });
  const firstLook = (): ReturnType<JobWatcher['look']> => {
    if (!source.isSettled) throw new TrainwatchError('no-answer', source.discoveryProblem ?? 'The cluster does not answer.');
    return watcher.look();
  };
  const follow = async (): Promise<Ending | undefined> => {
    await fleet.firstAnswer();
    let found = await withNamespaceNotes(connection, [ref.namespace], firstLook).catch((error: unknown): Ending => {
      // A script that asked for JSON gets JSON.
      if (asText || !(error instanceof TrainwatchError)) throw error;
      return { outcome: 'unknown', message: error.message };
    });
    while (!found && timeoutMs > 0) found = await sleep(TICK_MS).then(() => watcher.look());
    return found;
  };
  const ending = (await Promise.race([follow(), sleepUntil(deadline)])) ?? watcher.ending;

  const job = watcher.job && placed({ cluster: nameOf(flags, connection) }, watcher.job);
  const sync = source.sync();
  const says =
    sync.state === 'live' && job
      ? `The job says ${job.phase ?? job.state}.`
      : `Its state is not known. ${sync.problem ?? 'The cluster has not answered yet.'}`;
  const { outcome, message } = ending ?? { outcome: 'timeout', message: `Timed out. ${says}` };
  const details = job && outcome !== 'succeeded' ? explain(job, source.now(), clusterFlagsOf(flags)) : [];
  await print(asText ? [plain(message), ...details].join('\n') : asJson({ outcome, message, now: iso(source.now()), sync, job }));
  return EXIT_CODES[outcome];
}

export const wait: Command<keyof typeof FLAGS> = {
  summary: 'Wait until a job finishes, and say why if it failed.',
  usage: 'KIND/NAME [flags]',
  details: `Exit code 0: it succeeded. 1: it failed, or has a finding that --fail-on names. 2: timed out, or could not tell.

Examples:
  trainwatch wait pytorchjob/sft -n llm --timeout 2h
  trainwatch wait pytorchjob/sft -n llm --fail-on training-stalled,disagreement`,
  flags: FLAGS,
  run,
};
