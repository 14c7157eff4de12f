import type { Ms } from '@/lib/model/objects/types';
import { isRunning, trainingContainer } from '@/lib/model/pods';
import type { Reading } from '@/lib/model/subject';
import { earliest, latest } from '@/lib/model/time';

/** When training exited in the deciding pods, where only sidecars keep them Running. */
function trainingExitedAt({ model }: Reading): Ms | undefined {
  const deciders = new Set(model.deciders);
  const exits = model.replicas.flatMap(({ pods, container }) =>
    pods.filter((pod) => deciders.has(pod) && isRunning(pod)).map((pod) => trainingContainer(pod, container)?.exit?.at),
  );
  return exits.includes(undefined) ? undefined : latest(exits);
}

/**
 * Since when the pods of a finishing or finished job have done no work. Their own end comes before the status's time,
 * so a finish that is recorded late, as by Complete, starts no new grace period and keeps the first date.
 */
export function workEndedAt(reading: Reading): Ms | undefined {
  const { state, stateSince, outcome, decidedAt, completedByHand } = reading.model;
  const agrees = state === 'Finishing' || state === (outcome?.result === 'success' ? 'Succeeded' : 'Failed');
  const byPods = agrees && outcome?.since !== undefined ? latest([outcome.since, outcome.notBefore]) : undefined;
  return earliest([stateSince, byPods, decidedAt, completedByHand ? trainingExitedAt(reading) : undefined]);
}
