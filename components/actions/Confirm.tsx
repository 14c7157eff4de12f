import { type ComponentProps, type FormEvent, type ReactNode, useState } from 'react';
import { Button } from '@/components/ui/Button';
import { Icon } from '@/components/ui/Icon';
import { ModalFooter } from '@/components/ui/Modal';
import type { Plan } from '@/lib/api/actions';
import { parseJobId } from '@/lib/api/paths';
import { waitsForPods } from '@/lib/browser/actions';
import type { JobsById } from '@/lib/browser/jobs-cache';
import { LogsFirst } from './LogsFirst';
import { PodProgress, ProgressStrip } from './Progress';
import { TypedConfirmation } from './TypedConfirmation';
import { confirmLabel, isDestructive } from './wording';

/** The button that Ctrl+Enter presses. */
export function MainButton(props: ComponentProps<typeof Button>): ReactNode {
  return <Button data-main size="lg" variant="primary" title="Ctrl+Enter" aria-keyshortcuts="Control+Enter" {...props} />;
}

interface Props {
  plan: Plan;
  rows: JobsById | undefined;
  running: boolean;
  /** It has been running for long enough that the person may leave. */
  isSlow: boolean;
  /** An earlier confirmation got no answer. */
  mayHaveRun: boolean;
  onConfirm(): void;
  onCancel(): void;
}

/** Give it the plan's id as its key: a name typed for one plan does not confirm another. */
export function Confirm({ plan, rows, running, isSlow, mayHaveRun, onConfirm, onCancel }: Props): ReactNode {
  const [typed, setTyped] = useState('');
  const [isDownloading, setIsDownloading] = useState(false);
  const name = parseJobId(plan.job)?.name;
  const ready = !plan.denied && !running && !isDownloading && (!plan.confirmByName || typed.trim() === name);
  const wait = waitsForPods(plan) ? 'Waiting for the old pods to stop.' : 'No result yet.';
  const progress = isSlow ? `${wait} Closing does not stop the action.` : 'Writing, then checking the result…';

  function submit(event: FormEvent): void {
    event.preventDefault();
    if (ready) onConfirm();
  }

  return (
    <form onSubmit={submit}>
      {!running && <LogsFirst plans={[plan]} onBusy={setIsDownloading} />}
      {plan.confirmByName && !plan.denied && (
        <TypedConfirmation text={name} value={typed} readOnly={running} onChange={setTyped} />
      )}
      <ProgressStrip>{running && <PodProgress plans={[plan]} rows={rows} />}</ProgressStrip>
      <ModalFooter>
        <p role="status" className="mr-auto flex min-w-0 items-center gap-1.5 text-xs text-muted max-sm:basis-full">
          {running && <Icon name="spinner" />}
          {running ? progress : `Nothing ${mayHaveRun ? 'more ' : ''}is written until you confirm.`}
        </p>
        <Button size="lg" disabled={running && !isSlow} onClick={onCancel}>
          {isSlow || mayHaveRun ? 'Close' : 'Cancel'}
        </Button>
        <MainButton type="submit" variant={isDestructive(plan) ? 'danger' : 'primary'} disabled={!ready}>
          {confirmLabel(plan)}
        </MainButton>
      </ModalFooter>
    </form>
  );
}
