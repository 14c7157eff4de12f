// Why a job of any kind waits for the Volcano scheduler.
import * as z from 'zod';
import type { Members, Observation } from '../job';
import { conditionList, readPart, sinceOf, trueCondition } from '../objects/schema';
import type { KubeObject } from '../objects/types';
import { eventsAbout } from '../pods';
import { restateSchedulerMessage } from './scheduler-message';
import { podGroupIn, queueBarOf, queueNameOf, type Queued } from './volcano-queue';

const podGroupStatus = z.object({ phase: z.string().default(''), conditions: conditionList });

export function podGroupOf(members: Members): (z.infer<typeof podGroupStatus> & { object: KubeObject }) | undefined {
  const object = podGroupIn(members);
  return object && { ...readPart(object, 'status', podGroupStatus), object };
}

function nextStepFor(refusal: string, isQueueKnown: boolean): string {
  if (/queue.{0,300}(clos(ed|ing)|not (open|found))/i.test(refusal))
    return 'The queue does not accept jobs. Open it, or use another queue.';
  if (/resource ?quota/i.test(refusal) && !/queue/i.test(refusal))
    return "The namespace's ResourceQuota is too small. Wait for other pods to end, or ask for more quota.";
  if (/cluster is overused/.test(refusal))
    return 'The cluster has too little free for it. It can start once other jobs end, if the cluster is large enough for it.';
  return isQueueKnown
    ? "Its queue is open, and its capability allows a job of this size. It waits for room: in the queue, and in what other jobs and other queues' guarantees leave of the cluster."
    : "Check that the queue is open, and that the job fits within the queue's capability and the cluster. If so, it waits for other jobs to end.";
}

export function waitingPodGroup(members: Queued): Observation | undefined {
  const group = podGroupOf(members);
  if (!group || (group.phase !== '' && group.phase !== 'Pending')) return undefined;
  const { object, conditions, phase } = group;
  const refusal =
    eventsAbout(object, members.events).findLast(({ reason, type }) => reason === 'Unschedulable' && type === 'Normal')
      ?.message ??
    eventsAbout(object, members.events).findLast(({ reason }) => reason === 'Unschedulable')?.message ??
    trueCondition(conditions, 'Unschedulable')?.message;
  const queue = `Volcano queue ${queueNameOf(object)}`;
  const evidence = refusal === undefined ? undefined : [`PodGroup ${object.name}: ${refusal}`];
  const since = object.createdAt;
  const bar = queueBarOf(members);
  if (bar) return { what: `In ${queue} (waiting will not help): ${bar.what}`, evidence, since, nextStep: bar.nextStep };
  const isUnseen = phase === '' && refusal === undefined;
  const plain = refusal && restateSchedulerMessage(refusal);
  return {
    what: `Waiting in ${queue}: ${plain ?? refusal ?? (isUnseen ? 'no scheduler has processed it' : 'not admitted yet')}`,
    ...(plain && { evidence, restatesEvidence: true }),
    since,
    nextStep: isUnseen
      ? 'If this lasts, check that the Volcano scheduler runs.'
      : nextStepFor(refusal ?? '', members.queues !== undefined),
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
