import type { JobSummary } from '@/lib/api/jobs';
import type { OnAction } from '@/lib/browser/actions';
import { clearFilters } from '@/lib/browser/filters';
import type { JobsById } from '@/lib/browser/jobs-cache';
import { useShortcuts } from '@/lib/browser/shortcuts';
import { closeJob } from '@/lib/browser/view';
import { type BulkAction, rowAction } from '@/lib/judge/triage/offers';
import { isSweep, sweepInId } from '@/lib/judge/triage/sweeps';
import { openRow } from './open-row';
import type { Cursor } from './useCursor';
import type { Selection } from './useSelection';

export interface ListActions {
  onAction: OnAction;
  onBulkAction(jobs: JobSummary[], action: BulkAction): void;
}

interface Input extends ListActions {
  /** With the rows of sweeps. */
  jobs: JobsById;
  openJob: string | undefined;
  cursor: Cursor;
  selection: Selection;
  keepStill(): void;
}

function isWithin(event: KeyboardEvent, selector: string): boolean {
  return event.target instanceof Element && event.target.closest(selector) !== null;
}

export function useListKeys({ jobs, openJob, cursor, selection, keepStill, onAction, onBulkAction }: Input): void {
  const target = openJob ?? cursor.id;
  const job = target === undefined ? undefined : jobs.get(target);

  function step(move: () => void): void {
    keepStill();
    move();
  }

  /** Arrows, Home and End scroll whatever else has the focus. */
  function inList(move: () => void): (event: KeyboardEvent) => boolean {
    return (event) => {
      const ours =
        isWithin(event, '[data-job]') || (!openJob && event.target instanceof Element && event.target.matches('body, main'));
      if (ours) step(move);
      return ours;
    };
  }

  function plan(action: BulkAction): void {
    if (selection.jobs.length > 0 && !openJob) onBulkAction(selection.jobs, action);
    else if (job && isSweep(job)) onBulkAction(job.trials, action);
    else if (target && !sweepInId(target)) onAction(target, action);
  }

  useShortcuts({
    j: () => step(() => cursor.moveBy(1)),
    k: () => step(() => cursor.moveBy(-1)),
    ArrowDown: inList(() => cursor.moveBy(1)),
    ArrowUp: inList(() => cursor.moveBy(-1)),
    Home: inList(() => cursor.moveTo(0)),
    End: inList(() => cursor.moveTo(Infinity)),
    Enter: (event) => {
      if (!cursor.id || isWithin(event, 'a, button, summary, [data-side-panel]')) return false;
      openRow(cursor.id);
    },
    Escape: () => {
      if (openJob) closeJob();
      else if (selection.jobs.length > 0) selection.clear();
      else clearFilters();
    },
    x: () => void (cursor.id && selection.toggle(cursor.id)),
    '*': selection.toggleAll,
    c: () => plan('complete'),
    d: () => plan('cleanUp'),
    s: () => plan('suspend'),
    a: () => {
      // An open job has its own, which its row may not know.
      if (openJob) return false;
      const shown = job && rowAction(job);
      if (job && shown) onAction(job.id, shown.action, shown.override);
    },
  });
}
