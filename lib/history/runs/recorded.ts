// Puts a run into a record, with what the report needs of it in the first line.
import { ACTIONS } from '@/lib/api/actions';
import { POLICY_USER, type PastAction } from '@/lib/api/history';
import type { JobRecord } from '@/lib/sources/dumps/record';
import type { Freed, Run } from '@/lib/sources/dumps/recorded-run';
import { accountOf, usageOf } from './account';

const CLEAN_UPS: readonly string[] = [ACTIONS.cleanUp.slug, ACTIONS.completeAndCleanUp.slug];

function freedBy({ action, at, user, gpusFreed }: PastAction): Freed[] {
  if (!gpusFreed || !CLEAN_UPS.includes(action)) return [];
  return [{ at: Date.parse(at), gpus: gpusFreed, byPolicy: user === POLICY_USER || undefined }];
}

export function withRun({ trainwatch, evidence, items }: JobRecord, followed: Run | undefined): JobRecord {
  const run = structuredClone(followed);
  const freed = evidence.actions.flatMap(freedBy);
  return {
    trainwatch: { ...trainwatch, usage: run && usageOf(accountOf(run)), freed: freed.length > 0 ? freed : undefined },
    evidence: { ...evidence, run },
    items,
  };
}
