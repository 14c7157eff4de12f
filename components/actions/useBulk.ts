import { useQueryClient } from '@tanstack/react-query';
import { useEffect, useRef, useState } from 'react';
import type { Plan } from '@/lib/api/actions';
import { type Attempt, fetchPlan, runPlan } from '@/lib/browser/actions';
import { messageOf } from '@/lib/browser/api';
import { refreshJob } from '@/lib/browser/feed';
import { forEachLimited } from '@/lib/browser/pool';
import { type BulkAction, whyPlanNotInBulk } from '@/lib/triage/offers';

export interface BulkItem {
  id: string;
  /** Why it takes no part. */
  leftOut?: string;
  plan?: Plan;
  started?: boolean;
  attempt?: Attempt;
}

export interface Bulk {
  stage: 'planning' | 'review' | 'running' | 'stopping' | 'finished';
  items: BulkItem[];
  run(): Promise<void>;
  stop(): void;
}

/** With the stream, this leaves half of the browser's six connections free. */
const AT_ONCE = 2;

export function useBulk(action: BulkAction, candidates: BulkItem[]): Bulk {
  const client = useQueryClient();
  const [items, setItems] = useState(candidates);
  const [stage, setStage] = useState<Bulk['stage']>('planning');
  const running = useRef<AbortController>(undefined);

  function update(id: string, change: Partial<BulkItem>): void {
    setItems((before) => before.map((item) => (item.id === id ? { ...item, ...change } : item)));
  }

  useEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    const eligible = candidates.filter(({ leftOut }) => !leftOut);
    void forEachLimited(eligible, AT_ONCE, signal, async ({ id }) => {
      try {
        const plan = await fetchPlan(id, action, false, signal);
        const leftOut = whyPlanNotInBulk(plan);
        update(id, leftOut === undefined ? { plan } : { leftOut });
      } catch (error) {
        if (!signal.aborted) update(id, { leftOut: `No plan could be made. ${messageOf(error)}` });
      }
    }).then(() => signal.aborted || setStage('review'));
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
    setStage('stopping');
  }

  async function run(): Promise<void> {
    if (stage !== 'review' || running.current) return;
    const { signal } = (running.current = new AbortController());
    setStage('running');
    const plans = items.flatMap(({ plan }) => plan ?? []);
    await forEachLimited(plans, AT_ONCE, signal, async (plan) => {
      update(plan.job, { started: true });
      const attempt = await runPlan(plan);
      update(plan.job, { attempt });
      refreshJob(client, plan.job);
      // Without answers, going on would only add jobs whose fate is unknown.
      if (attempt.kind === 'unknown') stop();
    });
    setStage('finished');
  }

  return { stage, items, run, stop };
}
