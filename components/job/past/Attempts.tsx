import { type ReactNode, useState } from 'react';
import { lossCauseOf, titleOfLoss } from '@/lib/api/report';
import type { Attempt, Starter } from '@/lib/api/runs';
import { formatCount, formatDuration, formatExact } from '@/lib/util/format';

const SHOWN_AT_FIRST = 5;

const STARTERS: Record<Starter, string> = {
  kubelet: 'the kubelet',
  operator: 'its operator',
  queue: 'its queue',
  person: 'a person',
};

function stepsOf({ firstStep, lastStep, firstEpoch, lastEpoch }: Attempt): string {
  if (firstEpoch !== undefined) return firstEpoch === lastEpoch ? `epoch ${firstEpoch}` : `epochs ${firstEpoch} to ${lastEpoch}`;
  return firstStep === undefined ? 'no step read' : `steps ${formatCount(firstStep)} to ${formatCount(lastStep ?? firstStep)}`;
}

function Row({ attempt, number }: { attempt: Attempt; number: number }): ReactNode {
  const { startedAt, endedAt, startedBy, cause, finding, node, message, count } = attempt;
  const lasted = endedAt ? `for ${formatDuration(Date.parse(endedAt) - Date.parse(startedAt))}` : 'not ended';
  const started = `${formatExact(startedAt)}${startedBy ? `, started by ${STARTERS[startedBy]}` : ''}`;
  return (
    <li className="grid grid-cols-[1.5rem_minmax(0,1fr)]">
      <span className="text-muted tabular-nums">{number}</span>
      <div className="wrap-anywhere">
        <p className="tabular-nums">
          {[started, count && `${formatCount(count)} attempts in a row`, lasted, stepsOf(attempt)].filter(Boolean).join(', ')}
        </p>
        {(cause ?? finding) && (
          <p className="text-muted">
            <b className="font-medium text-ink">
              {titleOfLoss(lossCauseOf(attempt))}
              {node && `, on ${node}`}.
            </b>{' '}
            {message}
          </p>
        )}
      </div>
    </li>
  );
}

export function Attempts({ attempts }: { attempts: Attempt[] }): ReactNode {
  const [showsAll, setShowsAll] = useState(false);
  const earlier = showsAll ? 0 : Math.max(0, attempts.length - SHOWN_AT_FIRST);
  return (
    <div>
      {earlier > 0 && (
        <button type="button" className="link mb-1.5 text-xs" onClick={() => setShowsAll(true)}>
          Show {earlier} earlier
        </button>
      )}
      <ol aria-label="Attempts" className="grid gap-1.5">
        {attempts.slice(earlier).map((attempt, place) => (
          <Row key={earlier + place} attempt={attempt} number={earlier + place + 1} />
        ))}
      </ol>
    </div>
  );
}
