// Carries out one step.
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import type { StepOutcome } from '@/lib/api/actions';
import type { KubeClient } from '@/lib/cluster/client';
import { isStatus, unless } from '@/lib/cluster/errors';
import { pathOf } from '@/lib/cluster/paths';
import { messageOf } from '@/lib/errors';
import { fields, isFields } from '@/lib/jobs/objects/loose';
import type { DeleteStep, PatchStep, RequestStep, Step } from '@/lib/jobs/plans/steps';

const POLL_MS = 200;
export const CONTROLLER_PATIENCE_MS = 10_000;

export interface Attempt extends StepOutcome {
  /** A precondition failed: the object is no longer the one that the plan was made for. */
  isConflict?: boolean;
}

type Result = Omit<Attempt, 'description'>;

/** Asks until the answer is yes or the time is up. A failed read is not a yes. */
export async function eventually(patienceMs: number, signal: AbortSignal, ask: () => Promise<boolean>): Promise<boolean> {
  const deadline = Date.now() + patienceMs;
  for (let pause = POLL_MS / 4; ; pause = Math.min(pause * 2, POLL_MS * 5)) {
    if (await ask().catch(() => false)) return true;
    if (Date.now() >= deadline || signal.aborted) return false;
    await sleep(pause, undefined, { signal }).catch(() => {});
  }
}

/** The API server answers 200 to a patch whose fields it drops. It also leaves out zeros, and may rewrite a condition's times. */
function holds(stored: unknown, wanted: unknown): boolean {
  if (Array.isArray(wanted)) {
    const essence = (items: unknown[]): string => JSON.stringify(items.map((item) => [fields(item).type, fields(item).status]));
    return essence(Array.isArray(stored) ? stored : []) === essence(wanted);
  }
  if (isFields(wanted))
    return Object.entries(wanted).every(([key, value]) => key === 'metadata' || holds(fields(stored)[key], value));
  return wanted ? stored === wanted : !stored;
}

async function patch(client: KubeClient, { target, subresource, patch: body }: PatchStep): Promise<Result> {
  const headers = { 'Content-Type': `application/${Array.isArray(body) ? 'json' : 'merge'}-patch+json` };
  const reply = await client.json({ method: 'PATCH', path: pathOf(target, target.name, subresource), headers, body });
  const isStored = Array.isArray(body)
    ? body.every(
        ({ op, path, value }) =>
          op === 'test' ||
          holds(
            String(path)
              .split('/')
              .slice(1)
              .reduce((part: unknown, key) => (Array.isArray(part) ? part[Number(key)] : fields(part)[key]), reply),
            value,
          ),
      )
    : holds(reply, body);
  return isStored
    ? { outcome: 'done' }
    : { outcome: 'failed', detail: 'The API server accepted the write and did not store it. The CRD may lack the field.' };
}

async function remove(client: KubeClient, { target, resourceVersion, force }: DeleteStep): Promise<Result> {
  // Without a propagation policy, a Job's pods are orphaned and run on.
  const body = {
    preconditions: { uid: target.uid, resourceVersion },
    propagationPolicy: 'Background',
    gracePeriodSeconds: force ? 0 : undefined,
  };
  const reply = await client.json({ method: 'DELETE', path: pathOf(target, target.name), body }).catch(unless(404));
  return reply ? { outcome: 'done' } : { outcome: 'skipped', detail: 'It had already gone.' };
}

const identified = z.object({ metadata: z.object({ uid: z.string() }) });

async function request(client: KubeClient, { target, body }: RequestStep, signal: AbortSignal): Promise<Result> {
  const path = pathOf(target, target.name);
  // The same request may be there already, from someone else or from a run that was cut short.
  const created = await client.json({ method: 'POST', path: pathOf(target), body }).catch(unless(409));
  const isTaken = await eventually(
    CONTROLLER_PATIENCE_MS,
    signal,
    async () => (await client.json({ path }).catch(unless(404))) === undefined,
  );
  const preconditions = created ? identified.parse(created).metadata : undefined;
  const withdrawn = !isTaken && (await client.json({ method: 'DELETE', path, body: { preconditions } }).catch(unless(404)));
  if (withdrawn)
    return {
      outcome: 'failed',
      detail: 'The controller is not answering. The command was withdrawn, so that it cannot run later.',
    };
  return created ? { outcome: 'done' } : { outcome: 'skipped', detail: 'The same command had already been sent.' };
}

export async function write(client: KubeClient, step: Step, signal: AbortSignal): Promise<Attempt> {
  const { description } = step;
  try {
    const result = await (step.op === 'patch'
      ? patch(client, step)
      : step.op === 'delete'
        ? remove(client, step)
        : request(client, step, signal));
    return { description, ...result };
  } catch (error) {
    const isConflict = isStatus(error, 409);
    const leftover =
      step.op === 'request' && !isStatus(error, 403, 404, 422)
        ? ` If ${step.target.kind} ${step.target.name} exists, delete it: it would run later.`
        : '';
    const detail = isConflict
      ? 'It has changed or been replaced since it was read, so it was left alone.'
      : messageOf(error) + leftover;
    return { description, outcome: 'failed', detail, isConflict };
  }
}
