import type { ReactNode } from 'react';
import { WasteLink } from '@/components/capacity/links';
import { cx } from '@/components/ui/cx';
import { LastAdvance, ProgressMeter, ProgressWords, RestartWords } from '@/components/ui/progress';
import { RelativeTime } from '@/components/ui/RelativeTime';
import type { JobSummary } from '@/lib/api/jobs';
import { MAY_BE_PASSED } from '@/lib/judge/triage/capacity-words';
import { placeInWords } from '@/lib/judge/triage/line';
import { problemOf, wordFor } from '@/lib/judge/triage/problem';
import { describePendingLogs, troubleLines } from '@/lib/judge/triage/trouble';
import { hasReclaimLine } from './ReclaimLine';

const LINES = 'min-w-0 leading-4.25 max-sm:text-xs max-sm:leading-4';

/** Two lines: what is wrong and why, or how far a healthy job has come. */
export function TroubleCell({ job, reclaim, tabIndex }: { job: JobSummary; reclaim: ReactNode; tabIndex: number }): ReactNode {
  const lines = troubleLines(job);
  const waits = job.line ?? job.blockedByWaste;
  const [first = waits && { source: 'finding', text: job.note ?? '', quiet: true }, next] = lines;
  // Until the new pods show a step, the last one is the old run's.
  const awaitsSteps = job.restarted !== undefined && job.restarted.steps !== 'advancing';
  const progress = job.state === 'Running' && job.restarted?.steps !== 'none' ? job.progress : undefined;
  if (!first && awaitsSteps && !progress) {
    return (
      <span title={job.note} className={cx(LINES, 'text-muted tabular-nums')}>
        <span className="block truncate">
          <RestartWords job={job} />
        </span>
        <span className="block truncate text-xs">{job.progress?.cannotTell ?? job.note}</span>
      </span>
    );
  }
  if (!first && progress) {
    return (
      <span
        title={[progress.cannotTell, job.note].filter(Boolean).join('\n') || undefined}
        className={cx(LINES, 'text-muted tabular-nums')}
      >
        <span className="block truncate">
          <ProgressWords job={job} />
        </span>
        <span className="block truncate text-xs">
          <ProgressMeter progress={progress} />
          <RestartWords job={job}>
            {progress.cannotTell && !progress.pause ? progress.cannotTell : <LastAdvance progress={progress} />}
          </RestartWords>
        </span>
      </span>
    );
  }
  if (!first) {
    // Running pods do not show that a job advances, so an empty cell must not suggest it.
    const unknown = job.state === 'Running' && <span className="block text-xs">Progress not known</span>;
    return (
      <span title={job.note} className={cx(LINES, 'text-muted')}>
        <span className={unknown ? 'block truncate' : 'line-clamp-2 wrap-anywhere'}>{job.note}</span> {unknown}
      </span>
    );
  }

  const problem = problemOf(job);
  const isDiagnosed = first.source === 'diagnosis' || next?.source === 'diagnosis';
  const lastSeenAt = job.findings.find((finding) => finding.lastSeenAt)?.lastSeenAt;
  const showsReclaim = hasReclaimLine(job);
  const paired = isDiagnosed && !showsReclaim && !lastSeenAt && !job.blockedByWaste ? next : undefined;
  const unchecked = lastSeenAt && (
    <>
      Last seen <RelativeTime time={lastSeenAt} ago />. The problem may still be there.
    </>
  );
  const pending = job.diagnosis && describePendingLogs(job.diagnosis);
  // It comes first, as the line may be cut short.
  const explanation = [pending, paired?.text].filter(Boolean).join(' ');
  const showsProgress = (progress?.at ?? progress?.step ?? progress?.percent) !== undefined;
  const blocked = job.blockedByWaste && <WasteLink waiter={job.id} blocked={job.blockedByWaste} tabIndex={tabIndex} />;
  const second =
    unchecked ??
    blocked ??
    (explanation || (awaitsSteps && <RestartWords job={job} />) || (showsProgress && <ProgressWords job={job} />));
  const more = lines.length - (paired ? 2 : 1);
  return (
    <>
      <span
        title={[...lines.map(({ text }) => text), job.line?.mayBePassed && MAY_BE_PASSED, pending, job.note]
          .filter(Boolean)
          .join('\n')}
        className={LINES}
      >
        <span
          className={cx(
            second || showsReclaim ? 'block truncate' : 'line-clamp-2 wrap-anywhere',
            first.source === 'error' ? 'text-warn' : first.quiet && 'text-muted',
          )}
        >
          {problem?.count === 'hung' && <span className="font-medium text-danger">{wordFor(problem)}. </span>}
          {job.line && <span className="font-medium text-ink">{placeInWords(job.line)}. </span>}
          {first.text}
        </span>{' '}
        {showsReclaim ? reclaim : second && <span className="block truncate text-xs text-muted">{second}</span>}
      </span>
      <span className="ml-auto flex min-w-13 shrink-0 flex-col items-end text-xs text-muted @max-6xl:hidden">
        <RelativeTime time={job.findings[0]?.since ?? job.diagnosis?.at} />
        {more > 0 && <span title={job.findings.map(({ code }) => code).join('\n')}>+{more} more</span>}
      </span>
    </>
  );
}
