// A job's row, in words for an assistant.
import { ACTION_NAMES, ACTIONS, isSuggested } from '@/lib/api/actions';
import type { JobSummary } from '@/lib/api/jobs';
import { COUNT_WORDS, countsOf } from '@/lib/judge/triage/counts';
import { describeFreeing } from '@/lib/judge/triage/trouble';
import { plural, whoseJob } from '@/lib/util/format';
import { podsOf } from '../table';

/** The facts that are known, and then a text that may be long. */
export function sentence(facts: readonly (string | false | undefined)[], text?: string): string {
  return `${facts.filter(Boolean).join(', ')}${text ? `: ${text}` : ''}`;
}

export function headline(job: JobSummary): string {
  const groups = countsOf(job).map((count) => COUNT_WORDS[count].label);
  const facts = sentence([
    `${job.kindLabel} says ${job.phase ?? job.state}${job.stateSince ? ` since ${job.stateSince}` : ''}`,
    job.gpusHeld > 0 && `holds ${plural(job.gpusHeld, 'GPU')}`,
    job.gpusWasted > 0 && `wastes ${job.gpusWasted}`,
    whoseJob(job) && `owner ${whoseJob(job)}`,
  ]);
  const pods = job.replicas.length > 0 ? `; pods: ${job.replicas.map(podsOf).join(', ')}` : '';
  return `${job.id}${groups.length > 0 ? ` [${groups.join(', ')}]` : ''} ${facts}${pods}`;
}

export function jobInWords(job: JobSummary): string[] {
  return [
    headline(job),
    job.createdAt && `Created at ${job.createdAt}.`,
    job.state === 'Deleted' && 'The job is deleted. These are the pods that it left.',
    job.error && `It could not be judged, so it is not known to be healthy: ${job.error}`,
    job.note,
    describeFreeing(job),
  ].filter((line) => typeof line === 'string');
}

export function actionsInWords({ actions }: JobSummary): string[] {
  const suggested = ACTION_NAMES.filter((action) => isSuggested(action, actions[action]));
  const others = ACTION_NAMES.filter((action) => actions[action]?.offered && !suggested.includes(action));
  const { cleanUp } = actions;
  return [
    ...(cleanUp.kept && cleanUp.overridable
      ? [`with override=true: clean-up, which frees ${plural(cleanUp.kept.gpus, 'GPU')}`]
      : []),
    ...suggested.map((action) => sentence([`suggested: ${ACTIONS[action].slug}`], actions[action]?.reason)),
    ...(others.length > 0 ? [`possible: ${others.map((action) => ACTIONS[action].slug).join(', ')}`] : []),
  ];
}
