import type { ReactNode } from 'react';
import { CopyButton } from '@/components/ui/CopyButton';
import { Icon } from '@/components/ui/Icon';
import type { Look } from '@/components/ui/marks';
import { Section } from '@/components/ui/Modal';
import { ShowMore } from '@/components/ui/ShowMore';
import { Callout } from '@/components/ui/states';
import { savedLogsInWords, type ActionResult, type StepOutcome } from '@/lib/api/actions';

export const OUTCOME_LOOKS: Record<StepOutcome['outcome'], Look & { word: string }> = {
  done: { word: 'Done', icon: 'check', tone: 'text-ok' },
  unconfirmed: { word: 'Unconfirmed', icon: 'question', tone: 'text-warn' },
  skipped: { word: 'Skipped', icon: 'minus', tone: 'text-muted' },
  failed: { word: 'Failed', icon: 'cross', tone: 'text-danger' },
};

const TONES = { done: 'ok', unconfirmed: 'warn', failed: 'danger' } as const;

export function OutcomeWord({ look: { icon, tone, word } }: { look: Look & { word: string } }): ReactNode {
  return (
    <span className={`flex h-5 shrink-0 items-center gap-1 text-xs font-medium ${tone}`}>
      <Icon name={icon} />
      {word}
    </span>
  );
}

export function StepOutcomes({ result }: { result: ActionResult }): ReactNode {
  // A step that went wrong is never left below the fold.
  const lastTrouble = result.steps.findLastIndex(({ outcome }) => outcome === 'failed' || outcome === 'unconfirmed');
  return (
    <Section title="Steps">
      <ShowMore items={[...result.steps.entries()]} first={Math.max(12, lastTrouble + 1)} className="divide-y border-y">
        {([index, step]) => (
          <li key={index} className="flex justify-between gap-4 py-1.5">
            <div className="min-w-0 wrap-anywhere">
              {step.description}
              {step.detail && <p className="text-xs text-muted">{step.detail}</p>}
            </div>
            <OutcomeWord look={OUTCOME_LOOKS[step.outcome]} />
          </li>
        )}
      </ShowMore>
      <p className="mt-2 text-xs text-muted wrap-anywhere">
        {result.audit.recorded
          ? 'An Event on the job says who did this.'
          : `No Event was recorded on the job. ${result.audit.detail ?? ''}`}
      </p>
    </Section>
  );
}

export function ResultView({ result }: { result: ActionResult }): ReactNode {
  return (
    <>
      <Callout tone={TONES[result.outcome]} role="status">
        {result.outcome !== 'done' && <b className="font-semibold">{OUTCOME_LOOKS[result.outcome].word}. </b>}
        <span data-outcome={result.outcome}>{result.message}</span>
      </Callout>
      {result.logs && <Callout tone={result.logs.detail ? 'warn' : 'info'}>{savedLogsInWords(result.logs)}</Callout>}
      <StepOutcomes result={result} />
      {result.manifest && <CopyButton label="Copy YAML of the copy" text={result.manifest} className="self-start" />}
    </>
  );
}
