import { useQueryClient } from '@tanstack/react-query';
import { useEffect, useRef, useState } from 'react';
import type { ActionName, ActionResult, Plan } from '@/lib/api/actions';
import { type Attempt, fetchPlan, runPlan } from '@/lib/browser/actions';
import { refreshJob } from '@/lib/browser/feed';

export interface Request {
  action: ActionName;
  override: boolean;
}

export type Stage =
  | { name: 'planning' }
  | { name: 'no-plan'; error: unknown }
  /** `setback`: why the last confirmation did not run. */
  | { name: 'review'; plan: Plan; running?: boolean; setback?: Exclude<Attempt, { kind: 'ran' }> }
  | { name: 'result'; result: ActionResult };

export interface Action {
  request: Request;
  stage: Stage;
  plan(request: Request): void;
  confirm(): Promise<void>;
}

/** A plan is read once and not kept fresh: what the person confirms is what they read. */
export function useAction(id: string, first: Request): Action {
  const client = useQueryClient();
  const [request, setRequest] = useState(first);
  const [stage, setStage] = useState<Stage>({ name: 'planning' });
  const running = useRef(false);

  useEffect(() => {
    const controller = new AbortController();
    fetchPlan(id, request.action, request.override, controller.signal).then(
      (plan) => controller.signal.aborted || setStage({ name: 'review', plan }),
      (error: unknown) => controller.signal.aborted || setStage({ name: 'no-plan', error }),
    );
    return () => controller.abort();
  }, [id, request]);

  function plan(next: Request): void {
    setStage({ name: 'planning' });
    setRequest({ ...next });
  }

  async function confirm(): Promise<void> {
    if (stage.name !== 'review' || running.current) return;
    running.current = true;
    setStage({ name: 'review', plan: stage.plan, running: true });
    const attempt = await runPlan(stage.plan);
    running.current = false;
    refreshJob(client, id);
    if (attempt.kind === 'ran') setStage({ name: 'result', result: attempt.result });
    else setStage({ name: 'review', plan: attempt.kind === 'replanned' ? attempt.plan : stage.plan, setback: attempt });
  }

  return { request, stage, plan, confirm };
}
