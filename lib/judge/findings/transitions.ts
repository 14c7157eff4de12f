// A job that does not get from one state to the next.
import { hasNotEnded, isActive, isNotTerminating, isTerminating } from '@/lib/model/pods';
import { adviceOnStuck } from '../plans/force-remove';
import { latest } from '@/lib/model/time';
import { kubectl, podsThat } from '@/lib/util/words';
import { saidState, type Rule } from './candidate';
import { blameOperator } from './operator';
import { workEndedAt } from './waste-date';

const code = 'stuck-transition';

const stuckDeleting: Rule = ({ subject: { job, pods } }) => {
  if (job?.deletionAt === undefined) return undefined;
  const stuck = pods.filter(isTerminating);
  const waitsForPods = job.finalizers.includes('foregroundDeletion');
  return {
    code,
    message: 'The job was deleted but still exists.',
    // The last pod that it waited for is deleted, and left no timestamp.
    since: waitsForPods && pods.length === 0 ? undefined : latest([job.deletionAt, ...pods.map((pod) => pod.deletionAt)]),
    notBefore: job.deletionAt,
    pods,
    evidence: [`Its finalizers: ${job.finalizers.join(', ') || 'none'}.`],
    rule: 'A deleted job disappears once its finalizers have been removed. Under foregroundDeletion, it waits for its pods.',
    nextStep: waitsForPods && stuck.length > 0 ? adviceOnStuck(stuck) : 'Find the controller that owns each finalizer.',
    command: kubectl(job.namespace, 'get', job.resource, job.name, '-o', 'jsonpath={.metadata.finalizers}'),
  };
};

const stuckInPassingState: Rule = (reading) => {
  const { inTransition, removal, state, stateSince } = reading.model;
  if (!inTransition) return undefined;
  const pods = inTransition.pods ?? [];
  const terminating = pods.filter(isTerminating);
  const canCleanUp = removal.beforeFinish && removal.pods.some(isNotTerminating);
  const isUntouched = state === 'Finishing' && pods.some(isActive) && inTransition.since === stateSince;
  return blameOperator(reading, {
    code,
    rule: `${saidState(reading)} is a temporary state, which a job leaves as soon as its pods allow.`,
    nextStep: canCleanUp
      ? 'Clean Up deletes the pods that it waits for. Complete would do nothing: the outcome is already recorded.'
      : terminating.length > 0
        ? adviceOnStuck(terminating)
        : undefined,
    ...inTransition,
    since: isUntouched ? workEndedAt(reading) : inTransition.since,
    message: `Stuck in ${saidState(reading)}: ${inTransition.what}.`,
    idle: state === 'Restarting' ? reading.subject.pods : pods,
  });
};

const suspensionNotFollowed: Rule = (reading) => {
  const { model, subject, workload, live } = reading;
  const request = model.suspendAsked ? { what: 'its spec asks for suspension', since: undefined } : workload?.stopping;
  const isUntouched = model.state === 'Unknown' && subject.pods.length === 0;
  if (!live || !request || isUntouched || model.outcome) return undefined;
  const pods = subject.pods.filter(hasNotEnded);
  const finding = {
    code,
    message: `The job says ${saidState(reading)}, though ${request.what}${pods.length > 0 ? `, and ${podsThat(pods, 'is', 'are')} still there` : ''}.`,
    since: request.since,
    notBefore: latest(subject.pods.map((pod) => pod.deletionAt)),
    pods,
    rule: 'An operator deletes the pods of a job that is to be suspended, and sets Suspended.',
    nextStep: model.suspendAsked ? undefined : 'Check that Kueue runs: it has not suspended the job.',
  } as const;
  return blameOperator(reading, finding);
};

export const stuckTransition: Rule = (reading) =>
  stuckDeleting(reading) ?? (reading.seesPods ? (stuckInPassingState(reading) ?? suspensionNotFollowed(reading)) : undefined);
