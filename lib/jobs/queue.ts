// Why a job of any kind waits: its Kueue Workload, or its Volcano PodGroup.
import * as z from 'zod';
import type { Members, Observation } from './model';
import { POD_GROUPS, WORKLOADS } from './objects/resources';
import { conditionList, readPart, sinceOf, timeField, trueCondition } from './objects/schema';
import type { KubeObject } from './objects/types';
import { SECOND } from './time';
import { span } from './words';

const workloadSpec = z.object({ active: z.boolean().default(true), queueName: z.string().default('its queue') });

const workloadStatus = z.object({
  conditions: conditionList,
  admission: z.object({ clusterQueue: z.string().optional() }).optional(),
  clusterName: z.string().optional(),
  admissionChecks: z.array(z.object({ name: z.string(), state: z.string(), message: z.string().default('') })).default([]),
  requeueState: z.object({ requeueAt: timeField }).optional(),
});

const podGroupSpec = z.object({ queue: z.string().default('default') });
const podGroupStatus = z.object({ phase: z.string().default(''), conditions: conditionList });

export interface Workload {
  object: KubeObject;
  active: boolean;
  /** Set while it is neither admitted nor finished. */
  waiting?: Observation;
  /** What there is to say once it no longer waits. */
  note?: string;
}

/** Kueue's reasons are too coarse to tell these apart; its messages do. */
function outlookOf(message: string): { verdict: string; nextStep: string } | undefined {
  if (/insufficient unused quota/.test(message))
    return { verdict: 'waiting helps', nextStep: 'Wait: other jobs hold the quota.' };
  if (/maximum capacity/.test(message)) {
    return { verdict: 'waiting will not help', nextStep: 'The job is larger than its queue. Ask for less, or for more quota.' };
  }
  if (/Queue .*(doesn't|does not) exist/.test(message)) {
    return { verdict: 'waiting will not help', nextStep: 'The queue does not exist. Correct the queue-name label.' };
  }
  return undefined;
}

function waitingOf(object: KubeObject, now: number): Observation {
  const { active, queueName } = readPart(object, 'spec', workloadSpec);
  const { conditions, admissionChecks, requeueState } = readPart(object, 'status', workloadStatus);
  const evicted = trueCondition(conditions, 'Evicted');
  const quota = conditions.find(({ type }) => type === 'QuotaReserved');
  const since = sinceOf(evicted ?? quota) ?? object.createdAt;
  const refusal = quota?.status === 'False' ? quota.message : undefined;
  const outlook = outlookOf(refusal ?? '');
  const line = (lead: string, detail: string | undefined): string =>
    `${lead}${outlook ? ` (${outlook.verdict})` : ''}${detail ? `: ${detail}` : ''}`;
  if (!active) {
    return {
      what: `Deactivated, and will not start by itself${evicted?.message ? `: ${evicted.message}` : ''}`,
      since,
      nextStep: 'Resume queues it again.',
    };
  }
  if (evicted) {
    const requeueAt = requeueState?.requeueAt;
    const evidence = [
      evicted.message ?? [],
      requeueAt && requeueAt > now ? `It is queued again ${span((requeueAt - (since ?? now)) / SECOND)} after the eviction.` : [],
    ].flat();
    return {
      what: line(`Evicted for ${evicted.reason}`, refusal === evicted.message ? undefined : refusal),
      since,
      evidence,
      nextStep: outlook?.nextStep,
    };
  }
  const check = admissionChecks.find(({ state }) => state !== 'Ready');
  if (quota?.status === 'True')
    return { what: check ? line(`Quota reserved; waiting for check ${check.name}`, check.message) : 'Quota reserved', since };
  return { what: line(`In queue ${queueName}`, refusal ?? 'not looked at yet'), since, nextStep: outlook?.nextStep };
}

/** An elastic job can have several: the newest that has not finished counts. */
export function workloadOf({ children }: Members, now: number): Workload | undefined {
  const all = children
    .filter(({ resource }) => resource === WORKLOADS.resource)
    .map((object) => ({ object, status: readPart(object, 'status', workloadStatus) }))
    .sort((a, b) => (b.object.createdAt ?? 0) - (a.object.createdAt ?? 0));
  const current = all.find(({ status }) => !trueCondition(status.conditions, 'Finished')) ?? all[0];
  if (!current) return undefined;
  const { object, status } = current;
  const { active } = readPart(object, 'spec', workloadSpec);
  const finished = trueCondition(status.conditions, 'Finished');
  if (finished) return { object, active, note: `Kueue has finished with it (${finished.reason}): ${finished.message}` };
  if (!trueCondition(status.conditions, 'Admitted')) return { object, active, waiting: waitingOf(object, now) };
  // Admitted stays True until the pods of an evicted job have gone.
  if (!active || trueCondition(status.conditions, 'Evicted')) return { object, active, note: waitingOf(object, now).what };
  const place = status.clusterName ? `, runs on ${status.clusterName}` : '';
  return { object, active, note: `Admitted by ${status.admission?.clusterQueue ?? 'Kueue'}${place}` };
}

function podGroupOf({ children }: Members): (z.infer<typeof podGroupStatus> & { object: KubeObject }) | undefined {
  const object = children.find(({ resource }) => resource === POD_GROUPS.resource);
  return object && { ...readPart(object, 'status', podGroupStatus), object };
}

export function waitingPodGroup(members: Members): Observation | undefined {
  const group = podGroupOf(members);
  if (!group || (group.phase !== '' && group.phase !== 'Pending')) return undefined;
  const { object } = group;
  const refusal = members.events.findLast(({ about, reason }) => about.uid === object.uid && reason === 'Unschedulable')?.message;
  const detail = refusal ?? (group.phase === '' ? 'no scheduler has looked at it' : 'not admitted yet');
  const nextStep =
    group.phase === ''
      ? 'If this lasts, check that the Volcano scheduler runs.'
      : 'Waiting helps, if the queue is open and the job fits within its quota.';
  return {
    what: `Waiting in Volcano queue ${readPart(object, 'spec', podGroupSpec).queue}: ${detail}`,
    since: object.createdAt,
    nextStep,
  };
}

/** The scheduler's message, where the group is admitted and its gang does not fit. */
export function gangMisfit(members: Members): string | undefined {
  const group = podGroupOf(members);
  if (group?.phase !== 'Inqueue' && group?.phase !== 'Unknown') return undefined;
  const refused = trueCondition(group.conditions, 'Unschedulable');
  const isNewer = (sinceOf(refused) ?? 0) >= (sinceOf(trueCondition(group.conditions, 'Scheduled')) ?? 0);
  return refused && isNewer ? (refused.message ?? 'its gang does not fit') : undefined;
}
