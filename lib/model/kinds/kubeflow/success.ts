import type { Outcome } from '../../job';
import type { Pod } from '../../objects/types';
import { endsOf, hasSucceeded, isNotTerminating } from '../../pods';
import { firstOutcome, withinCount } from '../shared';
import type { PolicyReplica } from './common';
import type { TrainingJob } from './job';
import { replicaIndexOf } from './labels';

/** One way for the job to succeed: `needed` of these pods, of which there are `wanted`, reach phase Succeeded. */
interface Way {
  pods: Pod[];
  needed: number;
  wanted: number;
  subject: string;
}

function everyPodOf({ type, pods, wanted }: PolicyReplica): Way {
  return {
    pods: withinCount(pods, wanted, replicaIndexOf),
    needed: wanted,
    wanted,
    subject: wanted === 1 ? `The ${type}` : `Every ${type}`,
  };
}

function waysToSucceed({ framework, replicas, spec, era }: TrainingJob): Way[] {
  const present = replicas.filter(({ wanted }) => wanted > 0);
  const ofType = (...types: string[]): PolicyReplica[] => present.filter(({ type }) => types.includes(type));
  const workers = ofType('Worker');
  if (framework.kind === 'MXJob') {
    if (era.oldRetries) return present.map(everyPodOf);
    const isLoneWorker = workers[0]?.wanted === 1 && ofType('Scheduler', 'Server').length === 0;
    return (isLoneWorker ? workers : ofType('Scheduler')).map(everyPodOf);
  }
  const leaders = ofType('Chief', 'Master');
  if (leaders.length > 0 || framework.kind === 'XGBoostJob') return leaders.map(everyPodOf);
  return workers.map((replica) => {
    if (framework.kind === 'TFJob' && spec.successPolicy !== 'AllWorkers') {
      return { pods: replica.pods.filter((pod) => replicaIndexOf(pod) === 0), needed: 1, wanted: 1, subject: 'Worker 0' };
    }
    const isElastic = framework.kind === 'PyTorchJob' && spec.elasticPolicy !== undefined;
    return isElastic ? { ...everyPodOf(replica), needed: 1, subject: 'One Worker' } : everyPodOf(replica);
  });
}

export interface Success {
  rule: string;
  deciders: Pod[];
  outcome?: Outcome;
  /** Deciders that show, even if every absent one had succeeded, that the rule is not met. */
  unfinished: Pod[];
}

export function successOf(job: TrainingJob): Success {
  const ways = waysToSucceed(job);
  const outcomes = ways.map(({ pods, needed, subject }): Outcome | undefined => {
    const succeeded = pods.filter(hasSucceeded);
    if (succeeded.length < needed) return undefined;
    const since = endsOf(succeeded, job.events).sort((a = 0, b = 0) => a - b)[needed - 1];
    return { result: 'success', what: `${subject} succeeded`, since, pods: succeeded };
  });
  const unfinishedIn = ({ pods }: Way): Pod[] => pods.filter((pod) => !hasSucceeded(pod) && isNotTerminating(pod));
  const isDisproved = ways.every((way) => way.wanted - unfinishedIn(way).length < way.needed);
  return {
    rule:
      ways.length > 0
        ? `${ways.map(({ subject }) => subject).join(', or ')} reaches phase Succeeded.`
        : 'It has no replica that decides success.',
    deciders: ways.flatMap(({ pods }) => pods),
    outcome: firstOutcome(outcomes),
    unfinished: isDisproved ? ways.flatMap(unfinishedIn) : [],
  };
}
