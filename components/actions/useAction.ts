import { useQuery, useQueryClient } from '@tanstack/react-query';
import { useId, useState } from 'react';
import type { ActionName, ActionResult, Plan } from '@/lib/api/actions';
import { fetchPlan, runPlan, type RunReply } from '@/lib/browser/actions';
import { refreshJob } from '@/lib/browser/feed';
import { useWrite } from '@/lib/browser/write';

export interface PlanRequest {
  action: ActionName;
  override: boolean;
  avoidNode?: string;
}

type Stage =
  | { name: 'planning' }
  | { name: 'no-plan'; error: unknown }
  /** `setback`: why the last confirmation gave no result. `mayHaveRun`: one of them got no answer. */
  | { name: 'review'; plan: Plan; running?: boolean; mayHaveRun?: boolean; setback?: Exclude<RunReply, { kind: 'ran' }> }
  | { name: 'result'; result: ActionResult };

export interface Action {
  request: PlanRequest;
  stage: Stage;
  plan(request: PlanRequest): void;
  confirm(): void;
}

type Confirmed = { plan: Plan; mayHaveRun?: boolean };

function stageAfter({ plan, mayHaveRun }: Confirmed, reply: RunReply | undefined): Stage {
  if (reply?.kind === 'ran') return { name: 'result', result: reply.result };
  return {
    name: 'review',
    plan: reply?.kind === 'replanned' ? reply.plan : plan,
    running: !reply,
    mayHaveRun: mayHaveRun || reply?.kind === 'unknown',
    setback: reply,
  };
}

/** A plan is read once and not kept fresh: what the person confirms is what they read. */
export function useAction(id: string, first: PlanRequest): Action {
  const client = useQueryClient();
  const [{ request, round }, setAsked] = useState({ request: first, round: 0 });
  const { data, error } = useQuery({
    queryKey: ['plan', useId(), id, request, round],
    queryFn: ({ signal }) => fetchPlan(id, request.action, request.override, signal, request.avoidNode),
    staleTime: 'static',
    gcTime: 0,
  });
  const run = useWrite(({ plan }: Confirmed) => runPlan(plan).finally(() => refreshJob(client, id)));
  const preview: Stage = data ? { name: 'review', plan: data } : error ? { name: 'no-plan', error } : { name: 'planning' };
  const stage = run.isIdle ? preview : stageAfter(run.variables, run.data);

  function plan(next: PlanRequest): void {
    run.reset();
    setAsked({ request: next, round: round + 1 });
  }

  return { request, stage, plan, confirm: () => stage.name === 'review' && run.start(stage) };
}
