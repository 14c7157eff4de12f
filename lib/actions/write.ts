// Carries out one step.
import type { V1DeleteOptions } from '@kubernetes/client-node';
import type { StepOutcome } from '@/lib/api/actions';
import { isStatus, mayHaveBeenApplied, unless } from '@/lib/sources/cluster/errors';
import { pathOf } from '@/lib/sources/cluster/paths';
import { messageOf } from '@/lib/util/errors';
import { fields, list } from '@/lib/model/objects/loose';
import type { CreateStep, DeleteStep, PatchStep, RequestStep, Step } from '@/lib/model/steps';
import type { HttpsClient } from '@/lib/sources/cluster/https-client';
import { hasPatchedFields, showsStep } from './stored';
import { CONTROLLER_WAIT_MS, type Waiter } from './waiter';

/** How long to look for a write whose reply was lost. */
const LOST_REPLY_WAIT_MS = 5000;

export const WITHDRAWN = 'The controller is not answering. The command was withdrawn, so that it cannot run later.';

export interface StepResult extends StepOutcome {
  /** A precondition failed: the object is no longer the one that the plan was made for. */
  isConflict?: boolean;
}

type Result = Omit<StepResult, 'description'>;

const FOUND_ON_READING: Result = { outcome: 'done', detail: 'The reply was lost, but reading back shows the change.' };

const noReply = (error: unknown): string =>
  `No clear reply came, so it is not known whether this was written. ${messageOf(error)}`;

const validation = ({ isStrict }: PatchStep | CreateStep): Record<string, string> =>
  isStrict ? { fieldValidation: 'Strict' } : {};

async function patch(client: HttpsClient, step: PatchStep): Promise<Result> {
  const { target, subresource, patch: body } = step;
  const headers = { 'Content-Type': `application/${Array.isArray(body) ? 'json' : 'merge'}-patch+json` };
  const reply = await client.json({
    method: 'PATCH',
    path: pathOf(target, target.name, subresource),
    query: validation(step),
    headers,
    body,
  });
  // The API server answers 200 to a patch whose fields it drops.
  return hasPatchedFields(reply, step)
    ? { outcome: 'done' }
    : { outcome: 'failed', detail: 'The API server accepted the write and did not store it. The CRD may lack the field.' };
}

async function remove(client: HttpsClient, { target, resourceVersion, force }: DeleteStep): Promise<Result> {
  // Without a propagation policy, a Job's pods are orphaned and run on.
  const body = {
    preconditions: { uid: target.uid, resourceVersion },
    propagationPolicy: 'Background',
    gracePeriodSeconds: force ? 0 : undefined,
  } satisfies V1DeleteOptions;
  const reply = await client.json({ method: 'DELETE', path: pathOf(target, target.name), body }).catch(unless(404));
  return reply ? { outcome: 'done' } : { outcome: 'skipped', detail: 'It was already deleted.' };
}

async function create(client: HttpsClient, step: CreateStep): Promise<Result> {
  const { target, body, isDryRun } = step;
  await client.json({
    method: 'POST',
    path: pathOf(target),
    query: { ...validation(step), ...(isDryRun && { dryRun: 'All' }) },
    body,
  });
  return { outcome: 'done' };
}

async function lookForWrite(
  client: HttpsClient,
  step: Exclude<Step, RequestStep>,
  waiter: Waiter,
  error: unknown,
): Promise<Result> {
  // A list, as every plan needs that right already.
  const query = { fieldSelector: `metadata.name=${step.target.name}` };
  const problem = await waiter.until(LOST_REPLY_WAIT_MS, async () => {
    const reply = await client.json({ path: pathOf(step.target), query, idleMs: LOST_REPLY_WAIT_MS });
    return showsStep(list(fields(reply).items)[0], step) ? undefined : 'not shown';
  });
  return problem ? { outcome: 'unconfirmed', detail: noReply(error) } : FOUND_ON_READING;
}

async function request(client: HttpsClient, { target, body }: RequestStep, waiter: Waiter): Promise<Result> {
  const path = pathOf(target, target.name);
  const mayRunLater = `If ${target.kind} ${target.name} exists, delete it: it would run later.`;
  let uid: unknown;
  let ifTaken: Result = { outcome: 'done' };
  try {
    uid = fields(fields(await client.json({ method: 'POST', path: pathOf(target), body })).metadata).uid;
  } catch (error) {
    // The same request may be there already, from someone else or from a run that was cut short.
    if (isStatus(error, 409)) ifTaken = { outcome: 'skipped', detail: 'The same command had already been sent.' };
    // A command that is not there may have been taken, or never made. Only the job can tell.
    else if (mayHaveBeenApplied(error)) ifTaken = { outcome: 'unconfirmed', detail: `${noReply(error)} ${mayRunLater}` };
    else throw error;
  }
  const isWaiting = await waiter.until(CONTROLLER_WAIT_MS, async () =>
    (await client.json({ path }).catch(unless(404))) ? 'not taken' : undefined,
  );
  try {
    const isWithdrawn =
      isWaiting && (await client.json({ method: 'DELETE', path, body: { preconditions: { uid } } }).catch(unless(404)));
    return isWithdrawn ? { outcome: 'failed', detail: WITHDRAWN } : ifTaken;
  } catch (error) {
    return { outcome: 'unconfirmed', detail: `It is not known whether the command ran. ${messageOf(error)} ${mayRunLater}` };
  }
}

async function send(client: HttpsClient, step: Step, waiter: Waiter): Promise<Result> {
  if (step.op === 'request') return request(client, step, waiter);
  try {
    if (step.op === 'create') return await create(client, step);
    return await (step.op === 'patch' ? patch(client, step) : remove(client, step));
  } catch (error) {
    const isDryRun = step.op === 'create' && step.isDryRun;
    if (mayHaveBeenApplied(error) && !isDryRun) return lookForWrite(client, step, waiter, error);
    throw error;
  }
}

function whyRefused(step: Step, error: unknown): string {
  if (isStatus(error, 409)) return 'It has changed or been replaced since it was read, so it was left alone.';
  // For an unknown field, the API server quotes the whole object, whose variables may hold secrets.
  const lacksField = step.op === 'patch' && step.isStrict && messageOf(error).includes('patch: Invalid value');
  return lacksField
    ? 'Its CRD lacks that field, so its operator is too old to be restarted. Nothing was stored.'
    : messageOf(error);
}

/** Never throws, and never sends a write twice. `failed` means that it is known not to be in effect. */
export async function write(client: HttpsClient, step: Step, waiter: Waiter): Promise<StepResult> {
  const { description } = step;
  try {
    return { description, ...(await send(client, step, waiter)) };
  } catch (error) {
    return { description, outcome: 'failed', detail: whyRefused(step, error), isConflict: isStatus(error, 409) };
  }
}
