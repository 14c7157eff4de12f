// Judging against a source: what the pure rules need to know of the world, and what a viewer may not see of it.
import { FINDINGS, type FindingCode } from '@/lib/api/findings';
import type { Original } from '@/lib/model/copy/manifest';
import type { DatedFinding } from '@/lib/judge/findings';
import { judge, type Verdict } from '@/lib/judge/judge';
import type { GonePod } from '@/lib/model/job';
import { podToldOf } from '@/lib/model/pod-names';
import { EVENTS, NODES, PODS, VOLCANO_QUEUES } from '@/lib/model/objects/resources';
import type { ClusterEvent, Ms, Pod } from '@/lib/model/objects/types';
import type { SampledContext } from '@/lib/judge/reading';
import { POD_LOGS, signalsWithout, type Signals } from '@/lib/judge/signals';
import { newestTimeIn, optionalResourcesIn, type Subject } from '@/lib/model/subject';
import { Clock } from '@/lib/model/time';
import { joined } from '@/lib/util/words';
import type { Source } from './store/source';

export type World = Omit<Source, 'sync' | 'store'>;

/** What a verdict is wanted for, where that changes it. */
export interface Purpose {
  /** Who a plan is for. */
  user?: string;
  original?: Original;
  /** Resources to judge without. With `pods/log`, the signals that come from logs are left out. */
  hidden?: readonly string[];
}

export interface JudgeOptions extends Purpose {
  world: World;
  graceMs: number;
  clock?: Clock;
  signals?: Signals;
  /** A live view dates an absence from first sight; without this, it is dated from the newest timestamp. */
  firstSight?: (code: FindingCode) => Ms;
  gonePods?: readonly GonePod[];
  lostPods?: readonly Pod[];
  shownBefore?: readonly DatedFinding[];
  /** A finding that would not yet hold at this earlier time is marked unconfirmed. */
  confirmedAt?: Ms;
}

function without<T extends Subject>(subject: T, hidden: readonly string[]): T {
  const isShown = ({ resource }: { resource: string }): boolean => !hidden.includes(resource);
  const children = subject.children.filter(isShown);
  const pods = subject.pods.filter(isShown);
  const unshown = new Set([...subject.children, ...subject.pods].flatMap((member) => (isShown(member) ? [] : member.uid)));
  const isAboutShown = (event: ClusterEvent): boolean =>
    !unshown.has(event.about.uid) && (isShown(PODS) || podToldOf(event) === undefined);
  return {
    ...subject,
    children,
    pods,
    wrapped: subject.wrapped?.filter(({ job }) => isShown(job)).map((part) => without(part, hidden)),
    unhealthyNodes: hidden.includes(NODES.resource) || pods.length === 0 ? [] : subject.unhealthyNodes,
    // Without its pods, a job that runs would seem to wait, and its row is not marked as resting on Queues.
    queues: hidden.includes(VOLCANO_QUEUES.resource) || !isShown(PODS) ? undefined : subject.queues,
    events: hidden.includes(EVENTS.resource) ? [] : subject.events.filter(isAboutShown),
  };
}

/** What `without` and the signals could take out of a verdict. Pods always count: a missing pod is evidence too. */
export function resourcesIn(subject: Subject, signals: Signals = {}): string[] {
  return [
    PODS.resource,
    ...new Set(subject.children.map(({ resource }) => resource)),
    ...(subject.events.length > 0 || signals.recorded || signals.earlier ? [EVENTS.resource] : []),
    ...optionalResourcesIn(subject),
    ...(signals.logs || signals.recorded || signals.earlier ? [POD_LOGS] : []),
  ];
}

function judgeOnce(
  subject: Subject,
  {
    world,
    graceMs,
    clock = new Clock(world.now()),
    user = '',
    firstSight,
    gonePods,
    lostPods,
    shownBefore,
    signals = {},
    original,
    hidden = [],
  }: JudgeOptions,
): Verdict {
  const context: SampledContext = {
    clock,
    user,
    original,
    gonePods: hidden.includes(PODS.resource) ? [] : gonePods,
    lostPods: hidden.includes(PODS.resource) ? [] : lostPods,
    shownBefore: hidden.includes(PODS.resource) || hidden.includes(POD_LOGS) ? [] : shownBefore,
    signals: signalsWithout(signals, hidden),
    serverMinor: world.serverMinor(),
    lacks: (resource) => hidden.includes(resource) || !world.isListed(resource, subject.namespace),
    hasStatusSubresource: (resource) => world.hasStatusSubresource(resource),
  };
  const undatedSince =
    firstSight ??
    ((_: FindingCode, mayLastUntil = 0): Ms => Math.max(newestTimeIn(subject, clock.now) ?? clock.now, mayLastUntil));
  const verdict = judge(hidden.length > 0 ? without(subject, hidden) : subject, context, { graceMs, undatedSince });
  const arePodsWithheld = hidden.includes(PODS.resource) || world.isWithheld(PODS.resource, subject.namespace);
  return arePodsWithheld
    ? { ...verdict, error: verdict.error ?? 'Its pods cannot be listed, so its status has not been checked against them.' }
    : verdict;
}

export function judgeIn(subject: Subject, options: JudgeOptions): Verdict {
  const verdict = judgeOnce(subject, options);
  if (options.confirmedAt === undefined || verdict.findings.length === 0) return verdict;
  const earlier = judgeOnce(subject, { ...options, clock: new Clock(options.confirmedAt) }).findings;
  const mark = (finding: DatedFinding): DatedFinding =>
    earlier.some(({ code }) => code === finding.code) ? finding : { ...finding, unconfirmed: true };
  return { ...verdict, findings: verdict.findings.map(mark) };
}

/**
 * The verdict for someone who may not read some resources. `partial` was reached without them, so none of their text can be in it.
 * It has no finding that the whole verdict lacks. Unless pods are hidden, it keeps the code and age of every finding.
 */
export function redact(whole: Verdict, partial: Verdict, hidden: readonly string[]): Verdict {
  const bare = ({ code, since, idle, lastSeenAt }: DatedFinding): DatedFinding => ({
    code,
    since,
    idle,
    lastSeenAt,
    message: `${FINDINGS[code].title}. The evidence is hidden from you.`,
    rule: `It depends on something that you may not read: ${joined([...hidden], 'or')}.`,
    nextStep: 'Ask an administrator to look, or to give you that right.',
  });
  const findings = whole.findings.flatMap((finding) => {
    const own = partial.findings.find(({ code }) => code === finding.code);
    return own ?? (hidden.includes(PODS.resource) ? [] : bare(finding));
  });
  return { ...partial, findings, wastedSince: whole.wastedSince, wastedPods: whole.wastedPods };
}
