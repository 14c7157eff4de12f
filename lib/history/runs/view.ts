// A run as `GET JOB` shows it.
import { jobId } from '@/lib/api/paths';
import type { Attempt, RunChart, RunView } from '@/lib/api/runs';
import type { Verdict } from '@/lib/judge/judge';
import { positionOf } from '@/lib/model/course';
import type { Ms } from '@/lib/model/objects/types';
import type { Subject } from '@/lib/model/subject';
import { iso } from '@/lib/model/time';
import type { RecordedAttempt, Run } from '@/lib/sources/dumps/recorded-run';
import { mapDefined } from '@/lib/util/collections';
import { accountOf, asUnknown, gpuSecondsIn, rounded, type Account, type Piece } from './account';
import { FollowedRun } from './followed-run';
import { heldNow } from './held';
import { originNamedBy } from './origin';
import type { Ending } from './endings';
import { runWithout } from './seen-run';

function attemptView({ startedAt, startedBy, marks, count }: RecordedAttempt, { at, fault }: Partial<Ending> = {}): Attempt {
  const counted = marks.filter((mark) => positionOf(mark) !== undefined);
  const [first, last] = [counted.find(({ step }) => step !== undefined) ?? counted[0], counted.at(-1)];
  const { cause, finding, pod, node, blamesNode, message } = fault ?? {};
  return {
    ...{ startedAt: iso(startedAt), endedAt: iso(at), startedBy },
    ...{ firstStep: first?.step, lastStep: last?.step, firstEpoch: first?.epoch, lastEpoch: last?.epoch },
    ...{ cause, finding, pod, node, blamesNode, message, count },
  };
}

function periodsIn(pieces: readonly Piece[]): RunChart['periods'] {
  const periods: Piece[] = [];
  for (const piece of pieces.toSorted((a, b) => a.from - b.from || b.gpus - a.gpus)) {
    const last = periods.at(-1);
    if (last && piece.to <= last.to) continue;
    if (last?.use === piece.use && last.to >= piece.from) last.to = piece.to;
    else periods.push({ ...piece, from: Math.max(piece.from, last?.to ?? 0) });
  }
  return periods.map(({ from, to, use }) => ({ from: iso(from), to: iso(to), use })).filter(({ from, to }) => from !== to);
}

function chartOf({ attempts }: Run, { pieces }: Account): RunChart {
  const countsEpochs = attempts.some(({ marks }) => marks.some(({ epoch }) => epoch !== undefined));
  const lines = attempts.map(({ marks }) =>
    mapDefined(marks, (mark): [string, number] | undefined => {
      const value = countsEpochs === (mark.epoch !== undefined) ? positionOf(mark) : undefined;
      return value === undefined ? undefined : [iso(mark.at), Math.round(value * 1000) / 1000];
    }),
  );
  return { unit: countsEpochs ? 'epoch' : 'step', lines, periods: periodsIn(pieces) };
}

export function runView(whole: Run, subject: Subject, hidden: readonly string[], account = accountOf): RunView {
  const run = runWithout(whole, hidden);
  if (!run) return {};
  const { attempts, held, seenUntil, origin } = run;
  const result = account(run);
  const original = origin && { namespace: subject.namespace, resource: subject.kind.resource, name: origin.name };
  return {
    attempts: attempts.map((attempt, place) => attemptView(attempt, result.endings[place])),
    gpuSeconds: rounded(gpuSecondsIn(result.pieces)),
    gpuSecondsAt: heldNow(held) > 0 ? iso(seenUntil) : undefined,
    stepsRedone: result.stepsRedone || undefined,
    chart: chartOf(run, result),
    copyOf: original && { id: jobId(original), uid: origin.uid },
  };
}

export const unknownAccountOf = (run: Run): Account => asUnknown(accountOf(run));

/** What the objects and logs of a dump show, or those of a record that has no run. */
export function runAt(verdict: Verdict, at: Ms): Run {
  const followed = new FollowedRun();
  followed.see(verdict, [], at);
  return { ...followed.asOf(at), origin: originNamedBy(verdict.subject) };
}

/** For a job that is not followed. With no run on record, its time is not known. */
export function pastView(recorded: Run | undefined, whole: Verdict, at: Ms, hidden: readonly string[]): RunView {
  return runView(recorded ?? runAt(whole, at), whole.subject, hidden, recorded ? accountOf : unknownAccountOf);
}
