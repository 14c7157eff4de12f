// Why a job failed or hangs, and in which replica that began.
import type { Diagnosis, LogEvidence } from '@/lib/api/diagnosis';
import { FINDINGS } from '@/lib/api/findings';
import type { DatedFinding } from '../findings/candidate';
import { exitInWords, hasSucceeded, isTerminating } from '@/lib/model/pods';
import { earliest, iso, MINUTE } from '@/lib/model/time';
import { asPending } from './best';
import { hintInEvents, withDepartures } from './departures';
import { oddPodOf } from './gpu-use';
import type { Quote } from './log/lines';
import { failureOf, logTargetOf, membersOf, type Member } from './members';
import { outlierIn, only } from './outlier';
import { rootsIn, vagueRoot, type Scene } from './roots';
import type { PodLog } from './samples';
import { isFollower, statementsOf } from './statements';
import type { Suspect } from './suspect';
import { messageOf, nextStepOf, type Setting } from './wording';
import type { SampledReading } from '../reading';

const MAX_EVIDENCE = 4;

type HasCode = Pick<DatedFinding, 'code'>;

/** Whether the job has failed, crash-loops, or succeeded with no pod that did. */
export function hasFailure(reading: SampledReading, findings: readonly HasCode[]): boolean {
  const { model, subject, seesPods } = reading;
  if (!subject.job || !seesPods) return false;
  if (model.state === 'Failed' || findings.some(({ code }) => FINDINGS[code].showsFailure)) return true;
  if (model.state === 'Finishing') return model.outcome?.result === 'failure';
  if (model.state !== 'Succeeded' || model.completedByHand || subject.pods.some(hasSucceeded)) return false;
  return membersOf(reading).some(({ failures }) => failures.some(({ at = 0 }) => at <= (model.stateSince ?? Infinity)));
}

export function evidenceOf({ pod, container, previous }: PodLog, { stamp, text }: Quote): LogEvidence {
  return { pod: pod.name, container, previous: previous || undefined, at: stamp, line: text };
}

/** A lost node's pods keep their phase, so only the finding shows them. */
function withLostPods(members: Member[], findings: readonly DatedFinding[]): Member[] {
  const lost = findings.find(({ code }) => code === 'node-lost');
  const failures = [{ at: lost?.since, isPrevious: false, taken: { reason: 'NodeLost' } }];
  const pods = new Set(lost?.pods);
  return members.map((member) => (pods.has(member.pod) && !failureOf(member) ? { ...member, failures } : member));
}

/** Every rank prints its steps, and one stopped before the others. */
function behindInSteps(members: readonly Member[]): Suspect | undefined {
  const stepping = members.filter(({ log }) => log?.track.step !== undefined);
  const steps = stepping.map(({ log }) => log?.track.step);
  const member = only(stepping.filter(({ log }) => log?.track.step === earliest(steps)));
  const isClear = stepping.length > 2 && stepping.length === members.length && new Set(steps).size === 2;
  return isClear && member ? { cause: 'rank-stalled', certainty: 'possible', member, isBehind: true, shownBy: [] } : undefined;
}

function suspectIn(scene: Scene, reading: SampledReading, isStalled: boolean): Suspect {
  const { members } = scene;
  const roots = rootsIn(scene);
  const isOverdue = reading.model.conditions.some(({ reason, status }) => status === 'True' && reason === 'DeadlineExceeded');
  if (isOverdue && (!roots.clear || roots.clear.cause === 'killed'))
    return { cause: 'killed', certainty: 'certain', shownBy: [] };
  if (roots.clear) return roots.clear;
  const idlePod = isStalled ? oddPodOf(reading) : undefined;
  const odd = outlierIn(
    scene,
    members.find(({ pod }) => pod === idlePod),
  );
  if (odd) return (odd.member && odd.cause !== 'network' ? vagueRoot(roots, scene, odd.member) : undefined) ?? odd;
  const member = only(members.filter(failureOf));
  const unknown: Suspect = { cause: 'unknown', certainty: 'possible', member, at: member && failureOf(member)?.at, shownBy: [] };
  return vagueRoot(roots, scene, member) ?? (isStalled && !member ? behindInSteps(members) : undefined) ?? unknown;
}

function evidenceFor({ member, shownBy, alike }: Suspect, { statements }: Scene): LogEvidence[] {
  const follower = statements.find((one) => isFollower(one) && one.about !== member);
  const lines = [...new Set([...shownBy, ...(follower && !alike && !shownBy.some(isFollower) ? [follower] : [])])];
  const evidence = lines.flatMap(({ source: { log }, quote }) => (log ? evidenceOf(log, quote) : []));
  const log = member?.log;
  // For a replica that logged no error, the evidence is its last log line.
  const isSilent = log?.lastLine && !shownBy.some(({ about, source }) => about === member || source === member);
  return [...(isSilent && log.lastLine ? [evidenceOf(log, log.lastLine)] : []), ...evidence].slice(0, MAX_EVIDENCE);
}

function followersOf({ member, alike = [] }: Suspect, { members, statements }: Scene): number {
  const following = new Set(statements.filter(isFollower).map(({ about }) => about));
  const blamed = new Set([member, ...alike]);
  return members.filter((one) => !blamed.has(one) && one.role !== 'launcher' && (following.has(one) || failureOf(one))).length;
}

/** The pods are gone, and an Event tells how one ended. */
function pastExitOf({ model }: SampledReading): string | undefined {
  const exit = model.pastExits?.at(-1);
  return exit && `${exit.pod} exited with code ${exit.code}: ${exitInWords(exit)}`;
}

function blamesNode({ cause, member }: Suspect): boolean {
  if (member?.pod.node === undefined) return false;
  if (cause === 'gpu-fault') return member.pod.gpus > 0;
  const reason = failureOf(member)?.taken?.reason ?? 'NodeLost';
  return (
    cause === 'network' || (cause === 'evicted' && /NodeLost|NodeNotReady|TaintManager|PodGC|UnexpectedAdmission/.test(reason))
  );
}

export function diagnose(reading: SampledReading, findings: readonly DatedFinding[]): Diagnosis | undefined {
  const stall = findings.find(({ code }) => code === 'training-stalled');
  const hasFailed = hasFailure(reading, findings);
  if (!hasFailed && !stall) return undefined;
  const { model, subject, context } = reading;
  const isStalled = !hasFailed;
  const { tails, isPending, problem } = context.signals?.logs?.value ?? {};
  // A restart just when the progress stopped explains a hang, however well the container has run since.
  const members = withDepartures(
    withLostPods(membersOf(reading, tails, stall && stall.since - MINUTE), findings),
    reading,
    stall?.since,
  );
  const scene = { members, statements: statementsOf(members, reading) };
  const suspect = suspectIn(scene, reading, isStalled);
  const { cause, member } = suspect;
  // With no failed pod and no log, only the job's own message is left, and its findings already quote that.
  const isBare = cause === 'unknown' && !member && suspect.shownBy.length === 0 && !members.some(failureOf);
  if (isBare && !isStalled && model.state !== 'Failed') return undefined;
  const followers = followersOf(suspect, scene);
  const hasLogs = members.some(({ log }) => log);
  const logsPending = hasFailed && isPending === true && members.some(logTargetOf);
  // An AppWrapper gives its reason under Unhealthy.
  const ending = model.conditions.findLast(({ type, status }) => status === 'True' && /^(Fail|Unhealthy$)/.test(type));
  const jobSays = (subject.pods.every(isTerminating) ? pastExitOf(reading) : undefined) ?? ending?.message ?? ending?.reason;
  const setting: Setting = {
    jobName: subject.name,
    isStalled,
    hasLogs,
    logsPending,
    lacksLogs: problem !== undefined,
    followers,
    jobSays,
  };
  const diagnosis: Diagnosis = {
    cause,
    pod: member?.pod.name,
    node: member?.pod.node,
    blamesNode: blamesNode(suspect) || undefined,
    certainty: suspect.certainty,
    message: messageOf(suspect, setting),
    followers: member ? followers : 0,
    at: iso(suspect.at ?? (member && failureOf(member)?.at) ?? stall?.since ?? model.stateSince),
    fromLogs: hasLogs || undefined,
    logsPending: undefined,
    nextStep: nextStepOf(suspect, setting),
    evidence: evidenceFor(suspect, scene),
    ...(isBare && hasFailed && hintInEvents(reading)),
  };
  return logsPending ? asPending(diagnosis) : diagnosis;
}
