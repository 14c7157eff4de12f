import * as z from 'zod';
import type { JobCondition } from '@/lib/api/jobs';
import { iso } from '../time';
import { time } from './loose';
import type { KubeObject, Ms } from './types';

export const timeField = z.string().transform(time).optional();

/** What trimming leaves of a pod template. */
export const podTemplate = z
  .object({
    containerNames: z.array(z.string()).default([]),
    restartPolicy: z.string().optional(),
    terminationGracePeriodSeconds: z.number().optional(),
    gpus: z.number().default(0),
  })
  .prefault({});

/** Loose, because a status write sends the whole list back. */
const condition = z.looseObject({
  type: z.string(),
  status: z.string(),
  reason: z.string().optional(),
  message: z.string().optional(),
  lastTransitionTime: z.string().optional(),
});

export const conditionList = z.array(condition).default([]);

export type Condition = z.infer<typeof condition>;

export function trueCondition(conditions: readonly Condition[], ...types: string[]): Condition | undefined {
  return conditions.find(({ type, status }) => status === 'True' && types.includes(type));
}

export function sinceOf(found: Condition | undefined): Ms | undefined {
  return time(found?.lastTransitionTime);
}

export function conditionViews(conditions: readonly Condition[]): JobCondition[] {
  return conditions.map((one) => ({
    type: one.type,
    status: one.status,
    reason: one.reason,
    message: one.message,
    since: iso(sinceOf(one)),
  }));
}

/** A field of the wrong type throws, with its path: a guess could offer an action that harms the job. */
export function readPart<T>(object: KubeObject, part: 'spec' | 'status', schema: z.ZodType<T>): T {
  const result = schema.safeParse(object[part] ?? {});
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  const path = [part, ...(issue?.path ?? [])].map(String).join('.');
  throw new Error(`${object.kind} ${object.name} is malformed at ${path}: ${issue?.message ?? 'invalid'}`);
}
