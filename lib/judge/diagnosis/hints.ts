// For a job that failed with no pod to show why: what its status, and the Events of a pod that has gone, still say.
import type { Diagnosis } from '@/lib/api/diagnosis';
import { fields, list } from '@/lib/model/objects/loose';
import { PODS } from '@/lib/model/objects/resources';
import type { ClusterEvent } from '@/lib/model/objects/types';
import type { Reading } from '@/lib/model/subject';
import { SECOND } from '@/lib/model/time';
import { failedProbeOf } from '../findings/crash-looping';
import { FELT_WITHIN, feltWithin, isOfStranger, memberIn, REPORTED_WITHIN, troubleAt } from './departures';
import { evictionsIn } from './evictions';
import { gistOf, wholeTextOf } from './gist';
import { digestLog } from './log/digest';
import { adviceFor } from './log/match';

const OPERATOR_DELETES = /^(SuccessfulDelete|Deleted|ExecuteAction|Stopped|Suspended)|Restart|Reset/;

const KEEP_THE_POD =
  'With restartPolicy: OnFailure, a pod is deleted with its log at the backoffLimit. Run the job again with Never, which keeps both.';

type Hint = Partial<Pick<Diagnosis, 'cause' | 'certainty' | 'pod' | 'node' | 'message' | 'nextStep'>>;

const AT_LIMIT: Hint = {
  message: 'The job reached its backoff limit, and the pod that failed has been deleted (restartPolicy: OnFailure).',
  nextStep: KEEP_THE_POD,
};

/** Each kind has its `restartPolicy` in a place of its own. */
const restartsOnFailure = (spec: unknown): boolean =>
  typeof spec === 'object' &&
  spec !== null &&
  (fields(spec).restartPolicy === 'OnFailure' || Object.values(spec).some(restartsOnFailure));

/** The job, or a Job of it, reached its backoffLimit with pods that restart in place. */
function lostPodAtLimit({ subject: { job, children } }: Reading): boolean {
  return [job, ...children].some(
    (one) =>
      list(fields(one?.status).conditions).some(
        ({ status, reason, message }) => status === 'True' && /backoff ?limit/i.test(`${reason} ${message}`),
      ) && restartsOnFailure(one?.spec),
  );
}

/** A podFailurePolicy names the pod in the Job's condition, which outlasts every Event. */
function disruptionIn({ model }: Reading): Hint | undefined {
  const [pod] = model.conditions.flatMap(
    ({ message = '' }) => /Pod [^\s/]+\/(\S+) has condition DisruptionTarget/.exec(message)?.[1] ?? [],
  );
  if (pod === undefined) return undefined;
  return {
    cause: 'evicted',
    certainty: 'certain',
    pod,
    message: `${pod} was evicted or lost its node (DisruptionTarget), for which the podFailurePolicy fails the job.`,
    nextStep: 'Run the job again. With the action Ignore for DisruptionTarget, such a pod is replaced.',
  };
}

/** KubeRay puts the end of a failed job's log into its status. */
export function hintInMessage(message = ''): Hint | undefined {
  const clues = message.includes('\n') ? digestLog(message, { readAt: Infinity }).clues : [];
  const error = clues.findLast(({ role, isException }) => role === 'root' && isException);
  if (!error?.cause) return undefined;
  const { nextStep } = adviceFor(wholeTextOf(error), error.cause) ?? {};
  return { cause: error.cause, certainty: 'likely', message: `The job's status quotes this error: ${gistOf(error)}.`, nextStep };
}

export function hintInEvents(reading: Reading): Hint | undefined {
  const disruption = disruptionIn(reading);
  if (disruption) return disruption;
  const { events, pods } = reading.subject;
  const failedAt = troubleAt(reading);
  const present = new Set(pods.flatMap(({ uid, deletionAt }) => (deletionAt === undefined ? uid : [])));
  const recent = events.filter(({ lastAt = 0 }) => lastAt >= failedAt - FELT_WITHIN);
  const isOwn = (event: ClusterEvent): boolean => pods.length === 0 || !isOfStranger(memberIn(event, reading), event, reading);
  const ofGone = recent.filter(
    (event) =>
      /^(Killing|BackOff)$/.test(event.reason) && event.about.kind === PODS.kind && !present.has(event.about.uid) && isOwn(event),
  );
  const isAtLimit = lostPodAtLimit(reading);
  const hint = (event: ClusterEvent, did: string, nextStep: string): Hint => {
    const { name, node } = memberIn(event, reading).pod;
    return { pod: name, node, message: `${name} ${did.trim().replace(/\.$/, '')}.`, nextStep };
  };
  const probed = ofGone.findLast(({ reason, message }) => reason === 'Killing' && /failed \w+ probe/.test(message));
  if (probed) {
    const said = failedProbeOf(memberIn(probed, reading), events)?.message;
    return hint(
      probed,
      `was restarted for a failing probe, and has gone: ${said}`,
      'Give the probe more time, or fix what it checks.',
    );
  }
  const crashed = ofGone.findLast(
    ({ reason, message }) => reason === 'BackOff' && message.includes('restarting failed container'),
  );
  if (crashed) {
    const did = `kept crashing, and has been deleted: ${crashed.message.replace(/ in pod \S+$/, '')}`;
    return hint(
      crashed,
      did,
      isAtLimit ? KEEP_THE_POD : 'Its log went with it. Run the job again, and read the log while it crashes.',
    );
  }
  const [stopped, another] = ofGone.filter(({ reason, lastAt = 0 }) => reason === 'Killing' && lastAt <= failedAt);
  const isAlone =
    stopped &&
    (!another || another.about.uid === stopped.about.uid || (another.lastAt ?? 0) > (stopped.lastAt ?? 0) + REPORTED_WITHIN);
  const byOperator = recent.some(
    ({ reason, firstAt = 0 }) => OPERATOR_DELETES.test(reason) && firstAt <= (stopped?.lastAt ?? 0) + SECOND,
  );
  // An eviction that gets this far has been found not to be the cause.
  const isBeside =
    stopped &&
    (evictionsIn(events).has(stopped.about.name) ||
      (stopped.lastAt ?? 0) < failedAt - feltWithin(memberIn(stopped, reading), reading));
  if (!isAlone || isBeside || byOperator || reading.model.pastExits?.length) return isAtLimit ? AT_LIMIT : undefined;
  return hint(
    stopped,
    'was deleted while it ran, shortly before the job failed. No Event says by whom',
    "A drain and kubectl delete leave no other Event. Read its node's Events, or the API server's audit log.",
  );
}
