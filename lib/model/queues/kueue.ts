// Why a job of any kind waits for Kueue.
import * as z from 'zod';
import type { Members, Observation } from '../job';
import { WORKLOADS } from '../objects/resources';
import { conditionList, readPart, sinceOf, timeField, trueCondition } from '../objects/schema';
import type { KubeObject, Ms } from '../objects/types';
import { latest, SECOND } from '../time';
import { span } from '@/lib/util/words';
import { outlookOf } from './kueue-advice';

/** On a plain pod, until it is admitted. */
export const KUEUE_POD_GATE = 'kueue.x-k8s.io/admission';

const workloadSpec = z.object({
  active: z.boolean().default(true),
  queueName: z.string().default('its queue'),
  maximumExecutionTimeSeconds: z.number().optional(),
});

const admissionCheck = z.object({
  name: z.string(),
  state: z.string(),
  message: z.string().default(''),
  lastTransitionTime: timeField,
});

const workloadStatus = z.object({
  conditions: conditionList,
  admission: z.object({ clusterQueue: z.string().optional() }).optional(),
  clusterName: z.string().optional(),
  admissionChecks: z.array(admissionCheck).default([]),
  requeueState: z.object({ requeueAt: timeField }).optional(),
  accumulatedPastExecutionTimeSeconds: z.number().default(0),
  // As v1beta1 spells it.
  accumulatedPastExexcutionTimeSeconds: z.number().default(0),
});

type Spec = z.infer<typeof workloadSpec>;
type Status = z.infer<typeof workloadStatus>;

export interface Workload {
  object: KubeObject;
  active: boolean;
  isFinished?: boolean;
  /** The job is elastic, and has another unfinished Workload for its new size. */
  isScaling?: boolean;
  /** Why Kueue would deactivate it again at once. */
  whyStaysInactive?: string;
  /** Set while it is neither admitted nor finished. */
  waiting?: Observation;
  /** An admission check asked for a retry, whose time has come. */
  retryDue?: Observation;
  /** Set while it may run. */
  admitted?: { since: Ms | undefined; by: string };
  /** It is evicted or deactivated, and Kueue waits for the job to stop. */
  stopping?: Observation;
  /** What there is to say once it no longer waits. */
  note?: string;
}

function whyStaysInactive({ maximumExecutionTimeSeconds: limit }: Spec, status: Status): string | undefined {
  const spent = Math.max(status.accumulatedPastExecutionTimeSeconds, status.accumulatedPastExexcutionTimeSeconds);
  if (limit !== undefined && spent >= limit)
    return `It has used its maximum execution time of ${span(limit)}, so Kueue would deactivate it again. Submit it as a new job.`;
  const target = trueCondition(status.conditions, 'DeactivationTarget');
  return target && `Kueue would deactivate it again, for ${target.message ?? target.reason}. Submit it as a new job.`;
}

const failedCheckIn = ({ admissionChecks }: Status): Status['admissionChecks'][number] | undefined =>
  admissionChecks.find(({ state }) => state === 'Rejected') ?? admissionChecks.find(({ state }) => state === 'Retry');

function waitingOf(object: KubeObject, spec: Spec, status: Status, now: Ms): Observation {
  const { conditions, admissionChecks, requeueState } = status;
  const evicted = trueCondition(conditions, 'Evicted');
  const quota = conditions.find(({ type }) => type === 'QuotaReserved');
  const since = sinceOf(evicted ?? quota) ?? object.createdAt;
  const refusal = quota?.status === 'False' ? quota.message : undefined;
  const outlook = outlookOf(refusal ?? '');
  const failedCheck = failedCheckIn(status);
  const checkSays = failedCheck && `Admission check ${failedCheck.name} says ${failedCheck.state}: ${failedCheck.message}`;
  const verdict = outlook?.canEnd === undefined ? '' : ` (waiting ${outlook.canEnd ? 'for free quota' : 'will not help'})`;
  const line = (lead: string, detail: string | undefined): string => `${lead}${verdict}${detail ? `: ${detail}` : ''}`;
  if (!spec.active) {
    const cause = checkSays ?? evicted?.message;
    return {
      what: `Deactivated, and will not start by itself${cause ? `: ${cause}` : ''}`,
      since,
      nextStep: whyStaysInactive(spec, status) ?? 'Resume queues it again.',
    };
  }
  const requeueAt = requeueState?.requeueAt;
  const evidence = [
    evicted?.message ?? [],
    requeueAt && requeueAt > now ? `It is queued again ${span((requeueAt - (since ?? now)) / SECOND)} after the eviction.` : [],
  ].flat();
  if (checkSays) return { what: checkSays, since, evidence, nextStep: "Fix what the check's message names." };
  if (quota?.status === 'True' && !evicted) {
    const check = admissionChecks.find(({ state }) => state !== 'Ready');
    if (!check) return { what: 'Quota reserved', since };
    const nextStep = `It starts when check ${check.name} is Ready. If that takes too long, look at the check's controller.`;
    return { what: line(`Quota reserved; waiting for check ${check.name}`, check.message), since, nextStep };
  }
  const nextStep = outlook?.nextStep ?? (refusal && "Read Kueue's message for what the job lacks.");
  if (evicted) return { what: line(`Evicted for ${evicted.reason}`, refusal ?? evicted.message), since, evidence, nextStep };
  if (refusal) return { what: line(`In queue ${spec.queueName}`, refusal), since, nextStep };
  return {
    what: `In queue ${spec.queueName}: Kueue has not tried to admit it yet`,
    since,
    nextStep: 'Kueue tries a StrictFIFO queue only from its head. If no job is ahead of this one, check that Kueue runs.',
  };
}

function retryDueOf(status: Status): Observation | undefined {
  const check = failedCheckIn(status);
  const requeuedAt = status.requeueState?.requeueAt ?? sinceOf(trueCondition(status.conditions, 'Requeued'));
  if (check?.state !== 'Retry' || requeuedAt === undefined) return undefined;
  return {
    what: `Kueue's retry is overdue. Admission check ${check.name} says: ${check.message}`,
    since: latest([requeuedAt, check.lastTransitionTime]),
    nextStep: "Fix what the check's message names. Then Suspend and Resume the job, which resets its checks.",
  };
}

/** An elastic job can have several. The one that it runs under counts, else the newest that has not finished. */
export function workloadOf({ children }: Members, now: Ms): Workload | undefined {
  const all = children
    .filter(({ resource }) => resource === WORKLOADS.resource)
    .map((object) => ({ object, status: readPart(object, 'status', workloadStatus) }))
    .sort((a, b) => (b.object.createdAt ?? 0) - (a.object.createdAt ?? 0));
  const unfinished = all.filter(({ status }) => !trueCondition(status.conditions, 'Finished'));
  const current = unfinished.find(({ status }) => trueCondition(status.conditions, 'Admitted')) ?? unfinished[0] ?? all[0];
  if (!current) return undefined;
  const { object, status } = current;
  const spec = readPart(object, 'spec', workloadSpec);
  const workload = {
    object,
    active: spec.active,
    isScaling: unfinished.length > 1,
    whyStaysInactive: whyStaysInactive(spec, status),
  };
  const finished = trueCondition(status.conditions, 'Finished');
  if (finished)
    return { ...workload, isFinished: true, note: `Kueue has finished with it (${finished.reason}): ${finished.message}` };
  const admitted = trueCondition(status.conditions, 'Admitted');
  if (!admitted)
    return { ...workload, waiting: waitingOf(object, spec, status, now), retryDue: spec.active ? retryDueOf(status) : undefined };
  // Admitted stays True until the pods of an evicted job have gone.
  const evicted = trueCondition(status.conditions, 'Evicted');
  if (evicted || !spec.active) {
    const stopping = { what: `its Kueue Workload is ${spec.active ? 'evicted' : 'deactivated'}`, since: sinceOf(evicted) };
    return { ...workload, stopping, note: waitingOf(object, spec, status, now).what };
  }
  const by = status.admission?.clusterQueue ?? 'Kueue';
  const next = unfinished.find((one) => !trueCondition(one.status.conditions, 'Admitted'));
  const scaleUp = next && waitingOf(next.object, readPart(next.object, 'spec', workloadSpec), next.status, now).what;
  const note = `Admitted by ${by}${status.clusterName ? `, runs on ${status.clusterName}` : ''}${scaleUp ? `. A scale-up waits. ${scaleUp}` : ''}`;
  return { ...workload, admitted: { since: sinceOf(admitted), by }, note };
}
