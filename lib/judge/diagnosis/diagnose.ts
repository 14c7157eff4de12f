// Why a job failed or hangs, and in which replica that began.
import type { Diagnosis, LogEvidence } from '@/lib/api/diagnosis';
import { FINDINGS } from '@/lib/api/findings';
import type { DatedFinding } from '../findings/candidate';
import { failedProbeOf } from '../findings/crash-looping';
import type { Ms } from '@/lib/model/objects/types';
import { exitInWords, hasSucceeded, isTerminating } from '@/lib/model/pods';
import { earliest, iso, MINUTE } from '@/lib/model/time';
import { didFail } from '@/lib/model/workloads/shapes';
import { asPending } from './best';
import { withDepartures } from './departures';
import { hintInEvents, hintInMessage } from './hints';
import { oddPodOf } from './gpu-use';
import { byLastWords, lastLineOf, withLastWords } from './last-words';
import { saysDone } from './live-logs';
import type { Quote } from './log/lines';
import { isStepLowerBound } from './log/track';
import { failureOf, logTargetOf, membersOf, type Member } from './members';
import { outlierIn, only } from './outlier';
import { gap, rootsIn, vagueRoot, type Roots, type Scene } from './roots';
import type { JobLogs, PodLog } from './samples';
import { isFollower, statementsOf } from './statements';
import type { Suspect } from './suspect';
import { nextStepOf } from './next-step';
import { messageOf, type Setting } from './wording';
import type { SampledReading } from '../reading';

const MAX_EVIDENCE = 5;
/** With the container's grace period. */
const PROBE_KILLS_WITHIN = 5 * MINUTE;

type HasCode = Pick<DatedFinding, 'code'>;

/** Whether the job has failed, crash-loops, or succeeded with no pod that did. */
export function hasFailure(reading: SampledReading, findings: readonly HasCode[]): boolean {
  const { model, subject, seesPods } = reading;
  if (!subject.job || !seesPods) return false;
  if (model.state === 'Failed' || findings.some(({ code }) => FINDINGS[code].showsFailure)) return true;
  if (model.isDormant) return model.replicas.some(({ pods }) => pods.some(didFail));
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
  const stepping = members.filter(({ log }) => log?.track.step !== undefined && !isStepLowerBound(log.track));
  const steps = stepping.map(({ log }) => log?.track.step);
  const member = only(stepping.filter(({ log }) => log?.track.step === earliest(steps)));
  const isClear = stepping.length > 2 && stepping.length === members.length && new Set(steps).size === 2;
  return isClear && member ? { cause: 'rank-stalled', certainty: 'possible', member, isBehind: true, shownBy: [] } : undefined;
}

/** An exception that may have been handled, else a line that only looks like an error. Of the two, the one that is nearer the end. */
function unconfirmedError(roots: Roots, scene: Scene, member: Member | undefined): Suspect | undefined {
  const [exception, words] = [vagueRoot(roots, scene, member), byLastWords(scene, member)];
  return exception && (!words || gap(exception, words) < MINUTE) ? exception : words;
}

function suspectIn(scene: Scene, reading: SampledReading, isStalled: boolean): Suspect {
  const { members } = scene;
  const roots = rootsIn(scene);
  const isOverdue = reading.model.conditions.some(({ reason, status }) => status === 'True' && reason === 'DeadlineExceeded');
  if (isOverdue && (!roots.clear || roots.clear.cause === 'killed'))
    return { cause: 'killed', certainty: 'certain', shownBy: [] };
  if (roots.clear) return withLastWords(roots.clear, scene);
  const idlePod = isStalled ? oddPodOf(reading) : undefined;
  const idle = members.find(({ pod }) => pod === idlePod);
  const odd = outlierIn(scene, idle, isStalled);
  if (odd) {
    if (!odd.member || odd.cause === 'network') return withLastWords(odd, scene);
    // A rank that hangs has not ended, so nothing that it said is its last word.
    const error = odd.cause === 'rank-stalled' ? vagueRoot(roots, scene, odd.member) : unconfirmedError(roots, scene, odd.member);
    return error ?? withLastWords(odd, scene);
  }
  const member = only(members.filter(failureOf));
  // A launcher says which of its workers ended first.
  const exit = scene.statements.find(({ role, source, about }) => role === 'exit' && source === member && about !== member);
  const unknown: Suspect = {
    cause: 'unknown',
    certainty: 'possible',
    at: member && failureOf(member)?.at,
    ...(exit ? { member: exit.about, rank: exit.rank, shownBy: [exit] } : { member, shownBy: [] }),
  };
  return unconfirmedError(roots, scene, member) ?? (isStalled && !member ? behindInSteps(members) : undefined) ?? unknown;
}

/** The kubelet stops a container whose probe fails, so the signal and the exit code tell nothing. */
function withFailedProbe(suspect: Suspect, { subject }: SampledReading): Suspect {
  const member = suspect.member ?? suspect.alike?.[0];
  const { exit, taken } = (member && failureOf(member)) ?? {};
  const isUnexplained = ['killed', 'unknown', 'rank-stalled'].includes(suspect.cause) || suspect.shownBy[0]?.remark;
  const event = member && exit && !taken && isUnexplained ? failedProbeOf({ pod: member.pod, exit }, subject.events) : undefined;
  const isAtExit = event && (event.lastAt ?? 0) > (exit?.at ?? 0) - PROBE_KILLS_WITHIN && (event.firstAt ?? 0) <= (exit?.at ?? 0);
  return isAtExit ? { ...suspect, cause: 'killed', certainty: 'likely', probe: event.message } : suspect;
}

function evidenceFor({ member, shownBy, alike }: Suspect, scene: Scene): LogEvidence[] {
  const follower = scene.statements.find((one) => isFollower(one) && one.about !== member);
  const lines = [...new Set([...shownBy, ...(follower && !alike && !shownBy.some(isFollower) ? [follower] : [])])];
  const evidence = lines.flatMap(({ source: { log }, quote, more, reason, origin }, place) => {
    if (!log) return [];
    if (place > 0) return evidenceOf(log, quote);
    const earlier = [reason, origin].flatMap((one) => (one ? evidenceOf(log, one) : []));
    return [{ ...evidenceOf(log, quote), more: more?.length ? more : undefined }, ...earlier];
  });
  const log = member?.log;
  // For a replica that logged no error, the evidence is its last log line.
  const isSilent = !shownBy.some(({ about, source }) => about === member || source === member);
  const lastLine = isSilent ? lastLineOf(member, scene) : undefined;
  return [...(log && lastLine ? [evidenceOf(log, lastLine)] : []), ...evidence].slice(0, MAX_EVIDENCE);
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
  const reason = failureOf(member)?.taken?.reason ?? '';
  return (
    cause === 'network' || (cause === 'evicted' && /NodeLost|NodeNotReady|TaintManager|PodGC|UnexpectedAdmission/.test(reason))
  );
}

export function diagnose(reading: SampledReading, findings: readonly DatedFinding[]): Diagnosis | undefined {
  const stall = findings.find(({ code }) => code === 'training-stalled');
  const hasFailed = hasFailure(reading, findings);
  if (!hasFailed && !stall) return undefined;
  return explain(reading, findings, { hasFailed, since: stall?.since, logs: reading.context.signals?.logs?.value });
}

/** Why a job that goes on lost a container or a pod at that time. Undefined if nothing failed. */
export function diagnoseInterruption(reading: SampledReading, at: Ms, tails: readonly PodLog[]): Diagnosis | undefined {
  return explain(reading, [], { hasFailed: true, since: at, logs: { followed: [], tails } });
}

function explain(
  reading: SampledReading,
  findings: readonly DatedFinding[],
  { hasFailed, since, logs }: { hasFailed: boolean; since?: Ms; logs?: JobLogs },
): Diagnosis | undefined {
  const { model, subject } = reading;
  const isStalled = !hasFailed;
  const { tails, isPending, problem } = logs ?? {};
  // A restart just when the progress stopped explains a hang, however well the container has run since.
  const members = withDepartures(withLostPods(membersOf(reading, tails, since && since - MINUTE), findings), reading, since);
  const scene = { members, statements: statementsOf(members, reading) };
  const suspect = withFailedProbe(suspectIn(scene, reading, isStalled), reading);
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
    isDone: saysDone(tails ?? []),
    hasLogs,
    logsPending,
    lacksLogs: problem !== undefined,
    followers,
    jobSays,
    lastLine: lastLineOf(member, scene)?.text,
  };
  const diagnosis: Diagnosis = {
    cause,
    pod: member?.pod.name,
    node: member?.pod.node,
    rank: member && !suspect.alike ? suspect.rank : undefined,
    blamesNode: blamesNode(suspect) || undefined,
    certainty: suspect.certainty,
    message: messageOf(suspect, setting),
    followers: member ? followers : 0,
    at: iso(suspect.at ?? (member && failureOf(member)?.at) ?? since ?? model.stateSince),
    fromLogs: hasLogs || undefined,
    logsPending: undefined,
    ...nextStepOf(suspect, setting, members),
    evidence: evidenceFor(suspect, scene),
    ...(isBare && hasFailed && hintInEvents(reading)),
    ...(cause === 'unknown' && !hasLogs && hasFailed && hintInMessage(ending?.message)),
  };
  return logsPending ? asPending(diagnosis) : diagnosis;
}
