import type { ReactNode } from 'react';
import type { Diagnosis } from '@/lib/api/diagnosis';
import { isPast } from '@/lib/api/history';
import type { JobDetail } from '@/lib/api/jobs';
import { describePendingLogs } from '@/lib/judge/triage/trouble';
import { plural } from '@/lib/util/format';
import { Button } from '../../ui/Button';
import { cx } from '../../ui/cx';
import { Icon } from '../../ui/Icon';
import { RelativeTime } from '../../ui/RelativeTime';
import { describeCause } from '../causes';
import { useLogAccess } from '../logs/access';
import { PodLink } from '../PodLink';
import { describeExit } from '../pods';
import { showPod } from '../tabs';
import { Fact, Facts } from './Facts';
import { LastLines } from './LastLines';
import { LogQuote } from './LogQuote';
import { NextStep } from './NextStep';

interface Props {
  job: JobDetail;
  diagnosis: Diagnosis;
}

function Replica({ job, diagnosis: { pod: name, node, cause, followers, blamesNode } }: Props): ReactNode {
  if (!name) return <span className="text-muted">{cause === 'unknown' ? 'Not known' : 'No single replica is at fault'}</span>;
  const pod = job.pods.find((one) => one.name === name);
  return (
    <div className="-my-0.5 flex flex-wrap items-center gap-x-1">
      {pod ? <PodLink job={job} pod={pod} className="font-medium" /> : `${name} (deleted)`}{' '}
      <span>
        {node && `on node ${node}`}
        {node && blamesNode && <span className="text-warn">, which may be at fault</span>}
        {followers > 0 && `; ${plural(followers, 'other replica')} followed`}
      </span>
    </div>
  );
}

/** With no line that shows the cause, the replica's last lines are the next best thing. */
function Log({ job, diagnosis }: Props): ReactNode {
  const access = useLogAccess(job);
  if (diagnosis.evidence.length > 0) return <LogQuote job={job} lines={diagnosis.evidence} label="Log lines that show it" />;
  const pod = job.pods.find(({ name }) => name === diagnosis.pod);
  if (access !== 'allowed' || !pod) {
    const reason = {
      hidden: 'The logs may show more. Reading them needs the right to get pods/log.',
      snapshot: 'This snapshot has no logs.',
      allowed: diagnosis.pod
        ? 'The pod is gone. If its last lines were saved, they are under Logs.'
        : (describePendingLogs(diagnosis) ?? job.logsUnread ?? 'No line shows the cause.'),
    };
    return <span className="text-muted">{reason[access]}</span>;
  }
  const failure = job.firstFailure?.pod === pod.name ? job.firstFailure : undefined;
  const log = { pod: pod.name, container: failure?.container, previous: failure?.log === 'previous' };
  return (
    <div className="grid grid-cols-1 justify-items-start gap-1.5">
      <LastLines job={job} log={log} revision={`${diagnosis.at} ${pod.restarts}`} />
      <Button
        size="sm"
        onClick={() => showPod('logs', pod.name, { logContainer: log.container, logPrevious: log.previous ? 'true' : null })}
      >
        Open the full log
        <Icon name="chevronRight" />
      </Button>
    </div>
  );
}

export function DiagnosisCard({ job, diagnosis }: Props): ReactNode {
  const { name, grounds } = describeCause(diagnosis);
  const isKnown = diagnosis.cause !== 'unknown';
  const exit = job.firstFailure?.pod === diagnosis.pod ? job.firstFailure : undefined;
  return (
    <article aria-label="Diagnosis" className="rounded-md border">
      <div className={cx('flex gap-2 rounded-t-[5px] px-3 py-2', isKnown ? 'bg-danger-soft' : 'border-b bg-subtle')}>
        <Icon name={isKnown ? 'cross' : 'question'} className={cx('mt-0.75', isKnown ? 'text-danger' : 'text-warn')} />
        <div className="flex min-w-0 flex-1 flex-wrap items-baseline justify-between gap-x-4">
          <h3 className="font-semibold wrap-anywhere">{diagnosis.message}</h3>
          <RelativeTime time={diagnosis.at} ago className="text-xs text-muted" />
        </div>
      </div>
      <Facts>
        <Fact name="Cause">
          {name}. <span className="text-muted">{grounds}</span>
        </Fact>
        <Fact name="Replica">
          <Replica job={job} diagnosis={diagnosis} />
        </Fact>
        {diagnosis.nextStep && <NextStep step={diagnosis.nextStep} command={isPast(job) ? undefined : diagnosis.command} />}
        {/* Beside a line that shows the cause, "exit code 1" adds nothing. */}
        {exit && diagnosis.evidence.length === 0 && <Fact name="Exit">{describeExit(exit.exitCode, exit.meaning)}</Fact>}
        {exit?.terminationMessage && (
          <Fact name="Message">
            <span className="line-clamp-6 font-mono text-xs leading-5 whitespace-pre-wrap">{exit.terminationMessage}</span>
          </Fact>
        )}
        <Fact name="Log">
          <Log job={job} diagnosis={diagnosis} />
        </Fact>
      </Facts>
    </article>
  );
}
