// When one rank dies the others follow, so the first to fail is the one to read.
import type { FirstFailure } from '@/lib/api/jobs';
import type { Verdict } from '../judge';
import type { Exit, Ms, Pod } from '../objects/types';
import { endOf, exitInWords, hasFailed } from '../pods';
import { iso } from '../time';
import { byName } from '../words';

type Failure = Omit<FirstFailure, 'at' | 'followers'> & { at?: Ms; isCause: boolean };

function failuresIn(pod: Pod, { subject }: Verdict): Failure[] {
  const base = { pod: pod.name, type: subject.kind.replicaTypeOf(pod), node: pod.node };
  const byKubelet = hasFailed(pod) ? pod.reason : undefined;
  const ofExit = (container: string, exit: Exit | undefined, log: Failure['log']): Failure[] => {
    // An exit after the pod's deletion is the deletion's doing.
    if (!exit?.code || (exit.at ?? 0) >= (pod.deletionAskedAt ?? Infinity)) return [];
    const ended = log === 'current' ? byKubelet : undefined;
    const meaning = ended ? `ended by its kubelet (${ended})` : exitInWords(exit);
    const terminationMessage = (ended && pod.message) || exit.message;
    return [{ ...base, container, exitCode: exit.code, meaning, terminationMessage, at: exit.at, log, isCause: exit.code > 128 }];
  };
  const failures = pod.containers.flatMap(({ name, exit, previousExit }) => [
    ...ofExit(name, previousExit, 'previous'),
    ...ofExit(name, exit, 'current'),
  ]);
  if (!byKubelet || failures.some(({ log }) => log === 'current')) return failures;
  const meaning = `ended by its kubelet (${byKubelet})`;
  return [
    ...failures,
    { ...base, meaning, terminationMessage: pod.message, at: endOf(pod, subject.events), log: 'current', isCause: true },
  ];
}

export function firstFailureOf(verdict: Verdict): FirstFailure | undefined {
  const { subject, reading } = verdict;
  if (reading?.model.state === 'Succeeded') return undefined;
  const inPods = subject.pods.flatMap((pod) => failuresIn(pod, verdict));
  const onRecord = new Set(inPods.map(({ pod }) => pod));
  const gone = (reading?.model.pastExits ?? [])
    .filter(({ pod }) => !onRecord.has(pod))
    .map(({ code, ...exit }): Failure => ({
      ...exit,
      exitCode: code,
      meaning: exitInWords({ code }),
      log: 'gone',
      isCause: code > 128,
    }));
  // Times are in whole seconds. Within one, a rank that was killed is the likelier cause than one that reported an error.
  const rank = ({ isCause, meaning }: Failure): number => (meaning.includes('OOMKilled') ? 0 : isCause ? 1 : 2);
  const failures = [...inPods, ...gone].sort(
    (a, b) => (a.at ?? Infinity) - (b.at ?? Infinity) || rank(a) - rank(b) || byName({ name: a.pod }, { name: b.pod }),
  );
  if (!failures[0]) return undefined;
  const { isCause, at, ...first } = failures[0];
  return { ...first, at: iso(at), followers: new Set(failures.map(({ pod }) => pod)).size - 1 };
}
