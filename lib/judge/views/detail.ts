// A verdict as the job's own view, and as an entry of `check`.
import { perObject } from '@/lib/util/per-object';
import type { EventView, Finding, JobDetail, JobSummary } from '@/lib/api/jobs';
import { firstFailureOf } from '../diagnosis/first-failure';
import { sampledDetail } from '../diagnosis/views';
import type { DatedFinding } from '../findings/candidate';
import { neverThrowing } from '../judge';
import type { ClusterEvent, Pod } from '@/lib/model/objects/types';
import { offersOf } from '../plans/offers';
import { describePod } from '@/lib/model/pods';
import { iso } from '@/lib/model/time';
import { lineEach } from '@/lib/util/words';
import { podViewsOf } from './pods';
import { findingSummary, summaryOf } from './summary';

const MAX_EVENTS = 500;

export type JobReport = JobSummary & Pick<JobDetail, 'findings' | 'diagnosis' | 'logsUnread'>;

function findingView(finding: DatedFinding): Finding {
  const { evidence = [], pods = [], restatesEvidence, rule, nextStep, command, upstream } = finding;
  const isNamed = (pod: Pod): boolean => evidence.some((line) => line.includes(pod.name));
  const aboutPods = pods.some(isNamed) ? [] : lineEach(pods, describePod);
  return {
    ...findingSummary(finding),
    evidence: [...evidence, ...aboutPods],
    restatesEvidence,
    rule,
    nextStep,
    command,
    upstream,
    pods: pods.map(({ name }) => name),
  };
}

export const reportOf = neverThrowing((verdict): JobReport => {
  return {
    ...summaryOf(verdict),
    findings: verdict.findings.map(findingView),
    actions: offersOf(verdict),
    diagnosis: verdict.diagnosis,
  };
});

const eventView = perObject(({ uid, type, reason, message, about, source, count, firstAt, lastAt }: ClusterEvent): EventView => ({
  id: uid,
  type,
  reason,
  message,
  object: { kind: about.kind, name: about.name },
  source,
  count,
  firstAt: iso(firstAt),
  lastAt: iso(lastAt),
}));

/** A large job has thousands of routine Events about its pods, which must not push out the few important ones. */
const eventsToShow = perObject((events: readonly ClusterEvent[]): EventView[] => {
  const isRoutine = ({ type, about, reason }: ClusterEvent): boolean =>
    type === 'Normal' && (about.kind === 'Pod' || reason.startsWith('Successful'));
  const kept = new Set([...events.filter(isRoutine), ...events.filter((event) => !isRoutine(event))].slice(-MAX_EVENTS));
  return events
    .filter((event) => kept.has(event))
    .reverse()
    .map(eventView);
});

export const detailOf = neverThrowing((verdict, hidden: string[]): JobDetail => {
  const { subject, reading } = verdict;
  const events = eventsToShow(subject.events);
  return {
    ...reportOf(verdict),
    uid: subject.job?.uid,
    conditions: reading?.model.conditions ?? [],
    pods: podViewsOf(verdict),
    policy: reading?.model.policy ?? [],
    links: subject.job?.ownership.links,
    events,
    eventsLeftOut: subject.events.length - events.length,
    children: subject.children.map(({ kind, name }) => ({ kind, name })),
    firstFailure: firstFailureOf(verdict),
    ...sampledDetail(verdict, hidden),
    hidden,
  };
});
