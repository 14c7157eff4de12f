// The replica to read first: the one that the diagnosis names, else the first of those that failed together.
import type { FirstFailure } from '@/lib/api/jobs';
import type { Verdict } from '../judge';
import type { PastExit } from '@/lib/model/job';
import type { Ms } from '@/lib/model/objects/types';
import { exitInWords } from '@/lib/model/pods';
import { iso } from '@/lib/model/time';
import { byName } from '@/lib/util/words';
import { withDepartures } from './departures';
import { mayHaveFailed, type Failure } from './failures';
import { membersOf, type Member } from './members';

type Candidate = Omit<FirstFailure, 'at' | 'followers'> & {
  at?: Ms;
  /** It had failed by then. Earlier than `at` where the kubelet has dropped the record of an earlier exit. */
  failedBy?: Ms;
  /** Times are in whole seconds. Within one, a rank that was killed is the likelier cause than one that reported an error. */
  likelihood: number;
};

function ofFailure({ pod, type }: Member, { at, container, exit, isPrevious, taken }: Failure, isPresent: boolean): Candidate {
  const recorded = Number(container?.previousExit !== undefined) + Number(container?.exit !== undefined);
  const runs = (container?.restarts ?? 0) + Number(container?.state !== 'running');
  return {
    pod: pod.name,
    type,
    node: pod.node,
    at,
    failedBy: isPrevious && runs > recorded ? (exit?.startedAt ?? at) : at,
    container: container?.name,
    exitCode: exit?.code,
    meaning: taken ? `ended by Kubernetes (${taken.reason})` : exitInWords(exit ?? { code: 1 }),
    terminationMessage: taken?.message ?? exit?.message,
    log: !isPresent ? 'gone' : isPrevious ? 'previous' : 'current',
    likelihood: exit?.reason === 'OOMKilled' ? 2 : Number(taken !== undefined || (exit?.code ?? 0) > 128),
  };
}

function ofPastExit({ code, ...exit }: PastExit): Candidate {
  return {
    ...exit,
    failedBy: exit.at,
    exitCode: code,
    meaning: exitInWords({ code }),
    log: 'gone',
    likelihood: Number(code > 128),
  };
}

export function firstFailureOf({ reading, diagnosis }: Verdict): FirstFailure | undefined {
  if (!reading || (reading.model.state === 'Succeeded' && !diagnosis)) return undefined;
  if (!diagnosis && !reading.model.pastExits?.length && !reading.subject.pods.some(mayHaveFailed)) return undefined;
  const members = diagnosis ? withDepartures(membersOf(reading), reading) : membersOf(reading);
  const present = new Set(reading.subject.pods);
  const inPods = members.flatMap((member) =>
    member.failures.slice(0, 1).map((failure) => ofFailure(member, failure, present.has(member.pod))),
  );
  const onRecord = new Set(inPods.map(({ pod }) => pod));
  const gone = (reading.model.pastExits ?? []).filter(({ pod }) => !onRecord.has(pod)).map(ofPastExit);
  const failures = [...inPods, ...gone].sort(
    (a, b) =>
      (a.failedBy ?? Infinity) - (b.failedBy ?? Infinity) ||
      b.likelihood - a.likelihood ||
      byName({ name: a.pod }, { name: b.pod }),
  );
  const failed = new Set(failures.map(({ pod }) => pod));
  const blamed = members.find(({ pod }) => pod.name === diagnosis?.pod);
  if (blamed && failed.size > 0 && !failed.has(blamed.pod.name)) {
    const { pod, type } = blamed;
    const meaning = 'the diagnosis names it, though its pod has not failed';
    return { pod: pod.name, type, node: pod.node, at: diagnosis?.at, meaning, log: 'current', followers: failed.size };
  }
  const found = failures.find(({ pod }) => pod === diagnosis?.pod) ?? failures[0];
  if (!found) return undefined;
  const { likelihood, failedBy, at, ...first } = found;
  return { ...first, at: iso(at), followers: failed.size - 1 };
}
