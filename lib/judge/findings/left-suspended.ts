// A restart that suspended the job, and never resumed it.
import { isFinished } from '@/lib/model/job';
import { hasStopped, oldPodsOf, restartMarkOf, STOP_PATIENCE, stopDueAt, switchOf } from '@/lib/model/restart';
import { isTerminating } from '@/lib/model/pods';
import { iso, SECOND } from '@/lib/model/time';
import { ANNOTATIONS } from '@/lib/api/annotations';
import { adviceOnStuck } from '../plans/force-remove';
import { describeJob, type Rule } from './candidate';
import { remedy } from './remedies';

/** A restart that is under way looks at the job every second. */
const RESUMES_WITHIN = 10 * SECOND;

export const leftSuspended: Rule = (reading) => {
  const mark = restartMarkOf(reading);
  const { model, subject, seesPods } = reading;
  if (!mark || !seesPods || isFinished(model.state) || subject.job?.deletionAt !== undefined) return undefined;
  const dueAt = stopDueAt(reading, mark);
  const pods = oldPodsOf(reading);
  const stuck = pods.filter(isTerminating);
  const isReady = hasStopped(reading);
  const obstacle = stuck.length > 0 ? adviceOnStuck(stuck) : `Check that ${model.operator} runs: it has not stopped the job yet.`;
  return {
    code: 'left-suspended',
    message: isReady
      ? 'The job was left suspended by a restart.'
      : 'The job was left suspended by a restart, and has not stopped yet.',
    // Until then, a restart on any replica would still be waiting.
    ...(isReady ? { since: undefined, mayLastUntil: dueAt, notAfter: dueAt + STOP_PATIENCE } : { since: dueAt + STOP_PATIENCE }),
    ownGraceMs: RESUMES_WITHIN,
    pods,
    evidence: [
      `A restart began at ${iso(mark.at)}, and the ${switchOf(reading)?.kind} still has its annotation ${ANNOTATIONS.restarting}.`,
    ],
    rule: 'A restart suspends the job, and resumes it once the old pods have gone. If Trainwatch stops or gives up before that, nothing resumes it.',
    nextStep: isReady
      ? `${remedy(reading, 'resume', 'finishes the restart')} To leave the job suspended, use Suspend.`
      : `${obstacle} Resume it once the old pods have gone.`,
    command: isReady ? undefined : describeJob(reading),
  };
};
