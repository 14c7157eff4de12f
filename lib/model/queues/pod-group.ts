// Why a job of any kind waits for the Volcano scheduler.
import * as z from 'zod';
import type { Members, Observation } from '../job';
import { POD_GROUPS } from '../objects/resources';
import { conditionList, readPart, sinceOf, trueCondition } from '../objects/schema';
import type { KubeObject } from '../objects/types';
import { eventsAbout } from '../pods';
import { restateSchedulerMessage } from './scheduler-message';

const podGroupSpec = z.object({ queue: z.string().default('default') });
const podGroupStatus = z.object({ phase: z.string().default(''), conditions: conditionList });

export function podGroupOf({ children }: Members): (z.infer<typeof podGroupStatus> & { object: KubeObject }) | undefined {
  const object = children.find(({ resource }) => resource === POD_GROUPS.resource);
  return object && { ...readPart(object, 'status', podGroupStatus), object };
}

function nextStepFor(refusal: string): string {
  if (/queue.{0,300}(clos(ed|ing)|not (open|found))/i.test(refusal))
    return 'The queue does not accept jobs. Open it, or use another queue.';
  if (/resource ?quota/i.test(refusal) && !/queue/i.test(refusal))
    return "The namespace's ResourceQuota is too small. Wait for other pods to end, or ask for more quota.";
  return 'It starts when its queue has room, if the queue is open and the job fits within its capability.';
}

export function waitingPodGroup(members: Members): Observation | undefined {
  const group = podGroupOf(members);
  if (!group || (group.phase !== '' && group.phase !== 'Pending')) return undefined;
  const { object, conditions, phase } = group;
  const refusal =
    eventsAbout(object, members.events).findLast(({ reason, type }) => reason === 'Unschedulable' && type === 'Normal')
      ?.message ??
    eventsAbout(object, members.events).findLast(({ reason }) => reason === 'Unschedulable')?.message ??
    trueCondition(conditions, 'Unschedulable')?.message;
  const isUnseen = phase === '' && refusal === undefined;
  const plain = refusal && restateSchedulerMessage(refusal);
  return {
    what: `Waiting in Volcano queue ${readPart(object, 'spec', podGroupSpec).queue}: ${plain ?? refusal ?? (isUnseen ? 'no scheduler has processed it' : 'not admitted yet')}`,
    ...(plain && { evidence: [`PodGroup ${object.name}: ${refusal}`], restatesEvidence: true }),
    since: object.createdAt,
    nextStep: isUnseen ? 'If this lasts, check that the Volcano scheduler runs.' : nextStepFor(refusal ?? ''),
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
