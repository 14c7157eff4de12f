// Follows one job for `wait`, until it has an outcome.
import { FINDINGS } from '@/lib/api/findings';
import { missingJob, partNamed } from '@/lib/actions/missing-job';
import type { JobRef } from '@/lib/api/jobs';
import { TrainwatchError } from '@/lib/util/errors';
import type { Verdict } from '@/lib/judge/judge';
import { isSuccessPremature } from '@/lib/judge/plans/useful-work';
import { SECOND } from '@/lib/model/time';
import { reportOf, type JobReport } from '@/lib/judge/views/detail';
import type { ClusterFleet } from '@/lib/fleet/cluster-fleet';
import { tell } from '@/lib/util/terminal';
import { listedAs } from '@/lib/model/kinds/catalog';
import { unreadIn } from './check-cluster';
import type { JobTest } from './fail-on';

const SAMPLE_EVERY_MS = 30 * SECOND;

export const EXIT_CODES = { succeeded: 0, failed: 1, finding: 1, timeout: 2, unknown: 2 };

export interface Ending {
  outcome: keyof typeof EXIT_CODES;
  message: string;
}

const DELETED: Ending = { outcome: 'unknown', message: 'The job was deleted before it was seen to finish.' };
const PODS_GONE: Ending = { outcome: 'unknown', message: 'Its pods have gone, and did not show how it ended.' };

function endingOf({ reading }: Verdict, job: JobReport, failsOn: JobTest): Ending | undefined {
  if (!reading) return { outcome: 'unknown', message: `The job could not be judged. ${job.error}` };
  const { state } = reading.model;
  if (state === 'Failed') return { outcome: 'failed', message: 'The job failed.' };
  if (failsOn(job)) return { outcome: 'finding', message: 'The job has a finding that --fail-on names.' };
  if (reading.model.isDormant) return { outcome: 'unknown', message: reading.model.note ?? '' };
  if (state !== 'Succeeded') return undefined;
  if (job.findings.some(({ code }) => FINDINGS[code].doubtsOutcome))
    return { outcome: 'unknown', message: 'The job says Succeeded, but its pods or its other conditions say otherwise.' };
  // The watch on pods may only be behind. If it is not, the finding follows.
  return isSuccessPremature(reading) ? undefined : { outcome: 'succeeded', message: 'The job succeeded.' };
}

/** A later job of the same name is another run. */
export class JobWatcher {
  job?: JobReport;
  /** It is known before the logs that explain it have been read. */
  ending?: Ending;
  private uid?: string;
  /** With a TTL of 0, the job's last status and its deletion come together. */
  private whenDeleted?: Verdict;
  private sampledAt = -Infinity;
  private readonly told = new Set<string>();

  constructor(
    private readonly ref: JobRef,
    private readonly fleet: ClusterFleet,
    private readonly options: { failsOn: JobTest; needsSamples: boolean },
  ) {
    fleet.store.onDeleted = (uid) => {
      if (uid === this.uid) this.whenDeleted = fleet.verdictOf(ref);
    };
  }

  async look(): Promise<Ending | undefined> {
    const { fleet, ref, options } = this;
    const sync = fleet.sync();
    if (sync.problem) this.tellOnce(`Note: ${sync.problem}`);
    const verdict = this.whenDeleted ?? fleet.verdictOf(ref);
    const uid = verdict?.subject.job?.uid;
    this.uid ??= uid;
    if (!this.uid && sync.problem) throw new TrainwatchError('no-answer', sync.problem);
    if (!this.uid) throw missingJob(ref, partNamed(fleet, ref));
    if (!verdict && !fleet.isDeleted(this.uid, ref)) return this.whyUnseen();
    if (!verdict || uid !== this.uid) return this.job?.knownByPods ? PODS_GONE : DELETED;

    this.job = reportOf(verdict);
    for (const { code, message } of this.job.findings) this.tellOnce(`${code}: ${message}`, code);
    const ending = endingOf(verdict, this.job, sync.state === 'live' ? options.failsOn : () => false);
    const isSampleDue = options.needsSamples && performance.now() - this.sampledAt > SAMPLE_EVERY_MS;
    this.ending = ending;
    if (ending ? EXIT_CODES[ending.outcome] === 1 : isSampleDue) await this.sample(verdict);
    return ending ?? (verdict === this.whenDeleted ? DELETED : undefined);
  }

  private whyUnseen(): Ending {
    const { resource, namespace } = this.ref;
    return {
      outcome: 'unknown',
      message: `You may no longer list ${listedAs(resource)} in ${namespace}, so the job cannot be followed. It may still run.`,
    };
  }

  private async sample({ subject }: Verdict): Promise<void> {
    for (const note of unreadIn(await this.fleet.readSamples([subject])).notes) this.tellOnce(`Note: ${note}`);
    this.sampledAt = performance.now();
    this.job = reportOf(this.fleet.judge(subject));
  }

  private tellOnce(line: string, key = line): void {
    if (!this.told.has(key)) tell(line);
    this.told.add(key);
  }
}
