import { useQueryClient } from '@tanstack/react-query';
import pLimit from 'p-limit';
import { useEffect, useRef, useState } from 'react';
import type { ActionName, Plan } from '@/lib/api/actions';
import { type RunReply, fetchPlan, runPlan } from '@/lib/browser/actions';
import { useWrite } from '@/lib/browser/write';
import { messageOf } from '@/lib/util/errors';
import { refreshJob } from '@/lib/browser/feed';
import { whyPlanNotInBulk } from '@/lib/judge/triage/offers';

export interface BulkItem {
  id: string;
  kindLabel: string;
  /** Plan it with an override. */
  override?: boolean;
  /** Why it is left out. */
  leftOut?: string;
  /** It is left out because its plan could not be loaded. */
  hasNoPlan?: boolean;
  plan?: Plan;
  started?: boolean;
  reply?: RunReply;
  /** An earlier request got no answer. */
  mayHaveRun?: boolean;
}

interface Bulk {
  stage: 'planning' | 'review' | 'running' | 'stopping' | 'finished';
  items: BulkItem[];
  /** Runs the plans that have no answer yet: at first all, and later those that were stopped or got none. */
  run(): void;
  stop(): void;
}

/** With the stream, this leaves half of the browser's six connections free. */
const AT_ONCE = 2;

export function isUnanswered({ plan, reply }: BulkItem): boolean {
  return plan !== undefined && (!reply || reply.kind === 'unknown');
}

export function useBulk(action: ActionName, candidates: BulkItem[]): Bulk {
  const client = useQueryClient();
  const [items, setItems] = useState(candidates);
  const [isStopping, setIsStopping] = useState(false);
  const running = useRef<AbortController>(undefined);
  const batch = useWrite(runUnanswered);
  const isPlanned = items.every(({ plan, leftOut }) => plan !== undefined || leftOut !== undefined);
  const stages = {
    idle: isPlanned ? 'review' : 'planning',
    pending: isStopping ? 'stopping' : 'running',
    success: 'finished',
    error: 'finished',
  } as const;
  const stage = stages[batch.status];

  function update(id: string, change: Partial<BulkItem>): void {
    setItems((before) => before.map((item) => (item.id === id ? { ...item, ...change } : item)));
  }

  useEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    const eligible = candidates.filter(({ leftOut }) => !leftOut);
    void pLimit(AT_ONCE).map(eligible, async ({ id, override = false }) => {
      if (signal.aborted) return;
      try {
        const plan = await fetchPlan(id, action, override, signal);
        const leftOut = whyPlanNotInBulk(plan);
        update(id, leftOut === undefined ? { plan } : { leftOut });
      } catch (error) {
        if (!signal.aborted) update(id, { leftOut: `No plan could be made. ${messageOf(error)}`, hasNoPlan: true });
      }
    });
    return () => {
      controller.abort();
      running.current?.abort();
    };
  }, [action, candidates]);

  useEffect(() => {
    if (stage !== 'running') return;
    const warn = (event: Event): void => event.preventDefault();
    window.addEventListener('beforeunload', warn);
    return () => window.removeEventListener('beforeunload', warn);
  }, [stage]);

  function stop(): void {
    running.current?.abort();
    setIsStopping(true);
  }

  async function runUnanswered(): Promise<void> {
    const { signal } = (running.current = new AbortController());
    const due = items.filter(isUnanswered);
    setIsStopping(false);
    for (const { id, reply } of due) update(id, { started: false, reply: undefined, mayHaveRun: reply && true });
    await pLimit(AT_ONCE).map(due, async ({ id, plan, reply: earlier }) => {
      if (!plan || signal.aborted) return update(id, { reply: earlier });
      update(id, { started: true });
      const reply = await runPlan(plan);
      update(id, { reply });
      refreshJob(client, id);
      // Without answers, going on would only add jobs whose outcome is not known.
      if (reply.kind === 'unknown') stop();
    });
  }

  return { stage, items, run: () => batch.start(), stop };
}
