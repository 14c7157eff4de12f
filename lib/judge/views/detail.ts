// A verdict as the job's own view, and as an entry of `check`.
import type { EventView, Finding, JobDetail, JobSummary, PodView } from '@/lib/api/jobs';
import { firstFailureOf } from '../diagnosis/first-failure';
import { sampledDetail, withGpuUse } from '../diagnosis/views';
import type { DatedFinding } from '../findings/candidate';
import { neverThrowing, type Verdict } from '../judge';
import type { ClusterEvent, Pod } from '@/lib/model/objects/types';
import { offersOf } from '../plans/offers';
import {
  describePod,
  endOf,
  exitInWords,
  hasEnded,
  kubectlStatus,
  lastRestartAt,
  podCondition,
  restartsOf,
  trainingContainer,
} from '@/lib/model/pods';
import { earliest, iso } from '@/lib/model/time';
import { lineEach } from '@/lib/util/words';
import { findingSummary, replicasOf, summaryOf } from './summary';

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

function podView(pod: Pod, type: string, containerName: string | undefined, { reading, subject }: Verdict): PodView {
  const trainer = trainingContainer(pod, containerName);
  const exit = trainer?.exit ?? trainer?.previousExit;
  const unstarted = pod.containerNames.filter((name) => !pod.containers.some((container) => container.name === name));
  return {
    name: pod.name,
    type,
    index: reading?.model.indexOf(pod),
    phase: pod.phase,
    reason: kubectlStatus(pod),
    message: pod.message ?? pod.containers.find(({ message }) => message)?.message ?? podCondition(pod, 'PodScheduled')?.message,
    exitCode: exit?.code,
    exitMeaning: exit && exitInWords(exit),
    restarts: restartsOf([pod]),
    node: pod.node,
    gpus: pod.gpus,
    createdAt: iso(earliest([pod.createdAt, pod.startedAt])),
    startedAt: iso(trainer?.restarts ? (pod.startedAt ?? pod.createdAt) : trainer?.startedAt),
    endedAt: iso(hasEnded(pod) ? endOf(pod, subject.events) : trainer?.exit?.code === 0 ? trainer.exit.at : undefined),
    lastRestartAt: iso(lastRestartAt([pod])),
    deletionAt: iso(pod.deletionAt),
    trainingContainer: trainer?.name ?? pod.containerNames[0],
    containers: [
      ...pod.containers.map(({ name, init, state, reason, exit: end, restarts }) => ({
        name,
        init,
        state,
        reason: reason ?? end?.reason,
        exitCode: end?.code,
        restarts,
      })),
      ...unstarted.map((name) => ({ name, init: false, state: 'waiting' as const, restarts: 0 })),
    ],
  };
}

export function podViewsOf(verdict: Verdict): PodView[] {
  const current = replicasOf(verdict).flatMap(({ type, pods, container }) =>
    pods.map((pod) => podView(pod, type, container, verdict)).sort((a, b) => (a.index ?? 0) - (b.index ?? 0)),
  );
  const superseded = verdict.reading?.model.superseded ?? [];
  return [
    ...current,
    ...superseded.map((pod) => ({
      ...podView(pod, verdict.subject.kind.replicaTypeOf(pod), undefined, verdict),
      superseded: true,
    })),
  ];
}

function eventView({ uid, type, reason, message, about, source, count, firstAt, lastAt }: ClusterEvent): EventView {
  return {
    id: uid,
    type,
    reason,
    message,
    object: { kind: about.kind, name: about.name },
    source,
    count,
    firstAt: iso(firstAt),
    lastAt: iso(lastAt),
  };
}

/** A large job has thousands of routine Events about its pods, which must not push out the few important ones. */
function eventsToShow({ subject: { events } }: Verdict): ClusterEvent[] {
  const isRoutine = ({ type, about, reason }: ClusterEvent): boolean =>
    type === 'Normal' && (about.kind === 'Pod' || reason.startsWith('Successful'));
  const kept = new Set([...events.filter(isRoutine), ...events.filter((event) => !isRoutine(event))].slice(-MAX_EVENTS));
  return events.filter((event) => kept.has(event)).reverse();
}

export const detailOf = neverThrowing((verdict, hidden: string[]): JobDetail => {
  const { subject, reading } = verdict;
  const events = eventsToShow(verdict);
  return {
    ...reportOf(verdict),
    uid: subject.job?.uid,
    conditions: reading?.model.conditions ?? [],
    pods: withGpuUse(podViewsOf(verdict), verdict),
    policy: reading?.model.policy ?? [],
    links: subject.job?.ownership.links,
    events: events.map(eventView),
    eventsLeftOut: subject.events.length - events.length,
    children: subject.children.map(({ kind, name }) => ({ kind, name })),
    firstFailure: firstFailureOf(verdict),
    ...sampledDetail(verdict, hidden),
    hidden,
  };
});
