import type { ReactNode } from 'react';
import type { JobDetail } from '@/lib/api/jobs';
import type { OnAction } from '@/lib/browser/actions';
import { useShortcuts } from '@/lib/browser/shortcuts';
import { fittingAction } from '@/lib/judge/triage/offers';
import { problemOf, wordFor } from '@/lib/judge/triage/problem';
import { Button } from '../ui/Button';
import { Icon } from '../ui/Icon';
import { ActionsMenu } from './ActionsMenu';

/** The cause and the one action that fits, in view from every tab. What is out of date justifies no action. */
export function JobActions({ job, outdated, onAction }: { job: JobDetail; outdated: boolean; onAction: OnAction }): ReactNode {
  const problem = problemOf(job);
  const fits = outdated ? undefined : fittingAction(job);
  const denied = fits && job.actions[fits.action]?.denied;
  const plan = fits && ((): void => onAction(job.id, fits.action, fits.override));
  useShortcuts({ a: plan });
  return (
    <div className="flex flex-wrap items-center gap-x-4 gap-y-1.5 px-4 pb-2">
      {problem && (
        <p data-testid="problem" className="min-w-0 @md:text-base">
          <b className="font-semibold">{wordFor(problem)}</b>
          {problem.why && `: ${problem.why}`}
        </p>
      )}
      {job.knownByPods ? (
        <p className="w-full text-xs text-muted">{job.actions.complete.reason}</p>
      ) : (
        <div role="group" aria-label="Actions" className="flex gap-2">
          {fits && (
            <Button variant={fits.isAdvised && !denied ? 'primary' : 'default'} title={denied} onClick={plan}>
              {denied && <Icon name="lock" />}
              {fits.label}
            </Button>
          )}
          <ActionsMenu job={job} except={fits?.action} onAction={onAction} />
        </div>
      )}
    </div>
  );
}
