// Why pods cannot be scheduled, from the most telling of their messages, their Volcano queue and the autoscaler.
import type { ClusterEvent, Pod } from '@/lib/model/objects/types';
import { eventsAbout } from '@/lib/model/pods';
import { gangMisfit, waitingPodGroup } from '@/lib/model/queues/pod-group';
import { restateSchedulerMessage } from '@/lib/model/queues/scheduler-message';
import { queueBarOf } from '@/lib/model/queues/volcano-queue';
import type { Reading } from '@/lib/model/subject';
import { MINUTE } from '@/lib/model/time';
import { describeEvent } from './operator';
import { adviceOnScheduling, namesCause } from './scheduling-advice';

/** Cluster Autoscaler gives up on a new node after this long. */
const NODE_COMES_WITHIN = 15 * MINUTE;

const isOfAutoscaler = ({ reason, source }: ClusterEvent): boolean => reason.endsWith('ScaleUp') || source === 'karpenter';

/** Karpenter also nominates nodes that exist. */
const addsNode = ({ reason, message }: ClusterEvent): boolean =>
  reason === 'TriggeredScaleUp' || (reason === 'Nominated' && /\b(nodeclaim|machine)\//.test(message));

export interface Cause {
  /** It ends a sentence. */
  said: string;
  nextStep: string;
  isRestated?: boolean;
  evidence?: string[];
}

/** `messages` are those of `pods`. */
export function whyUnscheduled(pods: readonly Pod[], messages: readonly string[], { subject, context }: Reading): Cause {
  const bar = queueBarOf(subject);
  if (bar) return { said: `${bar.what}.`, nextStep: `Waiting for other jobs will not help. ${bar.nextStep}` };
  const misfit = gangMisfit(subject);
  const telling = [...new Set(messages), misfit ?? ''].find(namesCause);
  const queued = telling ? undefined : waitingPodGroup(subject);
  if (queued?.nextStep) return { said: queued.what, nextStep: queued.nextStep, evidence: queued.evidence };
  const message = telling ?? messages.find((one) => /nodes are (un)?available: /.test(one)) ?? messages[0] ?? '';
  const plain = restateSchedulerMessage(message);
  const scaling = pods
    .flatMap((pod) => eventsAbout(pod, subject.events).findLast(isOfAutoscaler) ?? [])
    .sort((a, b) => (b.lastAt ?? 0) - (a.lastAt ?? 0))[0];
  const isComing = scaling && addsNode(scaling) && !context.clock.hasPassed((scaling.firstAt ?? 0) + NODE_COMES_WITHIN);
  return {
    said: plain ? `${plain}.` : message,
    isRestated: plain !== undefined && !scaling,
    nextStep: isComing
      ? 'Wait: an autoscaler is adding a node for it.'
      : adviceOnScheduling(message, subject.pods, scaling?.message),
    evidence: [...(messages.includes(message) ? [] : [`Its PodGroup: ${message}`]), ...(scaling ? [describeEvent(scaling)] : [])],
  };
}
