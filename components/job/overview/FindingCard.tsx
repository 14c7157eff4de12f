import type { ReactNode } from 'react';
import type { Finding } from '@/lib/api/jobs';
import { FindingLink } from '../../ui/FindingLink';
import { SeverityMark } from '../../ui/marks';
import { RelativeTime } from '../../ui/RelativeTime';
import { Fact, Facts } from './Facts';
import { NextStep } from './NextStep';

/** Evidence gives exact times, as a terminal and a ticket need them. Here they are relative like any other. */
function withTimes(sentence: string): ReactNode {
  return sentence
    .split(/(?:\b(?:at|by) )?(\d{4}-\d\d-\d\dT[\d:.]+Z)/)
    .map((part, position) => (position % 2 === 0 ? part : <RelativeTime key={position} time={part} ago />));
}

function Evidence({ lines }: { lines: string[] }): ReactNode {
  return (
    <ul className={lines.length > 1 ? 'list-disc pl-4 marker:text-faint' : undefined}>
      {lines.map((line, position) => (
        <li key={position}>{withTimes(line)}</li>
      ))}
    </ul>
  );
}

export function FindingCard({ finding, isPast, isCostly }: { finding: Finding; isPast: boolean; isCostly: boolean }): ReactNode {
  const { code, severity, message, since, unconfirmed, evidence, restatesEvidence, rule, nextStep, command, upstream } = finding;
  const tint = isCostly ? 'bg-danger-soft' : severity === 'info' ? 'bg-subtle' : 'bg-warn-soft';
  return (
    <article aria-label={code} className="rounded-md border">
      <div className={`flex gap-2 rounded-t-[5px] px-3 py-2 ${tint}`}>
        <SeverityMark severity={severity} isCostly={isCostly} className="mt-0.75" />
        <div className="flex min-w-0 flex-1 flex-wrap items-baseline justify-between gap-x-4">
          <h3 className="font-semibold wrap-anywhere">{message}</h3>
          <p className="flex flex-wrap items-baseline gap-x-3 text-xs text-muted">
            <span>
              {isPast ? 'began' : 'for'} <RelativeTime time={since} ago={isPast} />
            </span>
            <FindingLink code={code} />
          </p>
        </div>
      </div>
      <Facts>
        {unconfirmed && (
          <Fact name="Caution">Unconfirmed: it had not lasted long enough at the newest timestamp in the dump.</Fact>
        )}
        {finding.lastSeenAt && !isPast && (
          <Fact name="Last seen">
            <RelativeTime time={finding.lastSeenAt} ago />. Newer data is missing or unclear, so the problem may still be there.
          </Fact>
        )}
        {!isPast && <NextStep step={nextStep} command={command} />}
        {evidence.length > 0 && (
          <Fact name="Evidence">
            {restatesEvidence ? (
              <details>
                <summary className="text-accent">The scheduler’s original message</summary>
                <Evidence lines={evidence} />
              </details>
            ) : (
              <Evidence lines={evidence} />
            )}
          </Fact>
        )}
        <Fact name="Rule">{rule}</Fact>
        {upstream && (
          <Fact name="Upstream">
            <a href={upstream.url} target="_blank" rel="noreferrer" className="link">
              {upstream.title}
            </a>
            {upstream.fixedIn && `, fixed in ${upstream.fixedIn}`}
          </Fact>
        )}
      </Facts>
    </article>
  );
}
