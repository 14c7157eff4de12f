// Pods that cannot be created or started, and the GPUs that their peers hold meanwhile.
import { groupBy } from '@/lib/util/collections';
import type { ClusterEvent, Pod } from '@/lib/model/objects/types';
import { decide } from '../plans/decide';
import { endsOf, gpusHeldBy, hasFailed, isRunning } from '@/lib/model/pods';
import type { Reading } from '@/lib/model/subject';
import { earliest, latest, SECOND } from '@/lib/model/time';
import { counted, lineEach, named, podsThat } from '@/lib/util/words';
import { adviceOn } from './advice';
import { blockedPodsOf, type Blocked } from './blocked-pods';
import { aboutPod, describeJob, nodesOf, type Candidate, type Rule } from './candidate';
import { adviceOnSmallQuota } from './limits';
import { describeEvent, operatorWarning } from './operator';
import { whyUnscheduled, type Cause } from './unscheduled';

const WORDS: Record<Blocked['obstacle'], string> = {
  schedule: 'cannot be scheduled',
  image: 'cannot pull the image',
  config: 'cannot be set up',
  refused: 'could not be admitted by the kubelet',
};

/** The object that the Event says could not be created now exists, and belongs to the job. */
function isOvercome({ message }: ClusterEvent, names: ReadonlySet<string>): boolean {
  const name = /\bpods "([^"]+)"|"([^"]+)" already exists/.exec(message)?.slice(1).find(Boolean);
  return name !== undefined && names.has(name);
}

const refusedCreation: Rule = (reading) => {
  const { subject, model, live, seesPods } = reading;
  const isShort = subject.pods.length === 0 || model.replicas.some(({ absent }) => absent > 0);
  if (!live || !seesPods || !isShort) return undefined;
  const podUids = new Set(subject.pods.map(({ uid }) => uid));
  const names = new Set([...subject.pods, ...subject.children].map(({ name }) => name));
  // An operator that finds the job itself invalid makes nothing, and writes no status.
  const isUntouched = !model.hasStatus && subject.pods.length === 0;
  const refusal =
    subject.events.findLast(
      (event) => !podUids.has(event.about.uid) && subject.kind.isCreationFailure(event) && !isOvercome(event, names),
    ) ?? (isUntouched ? operatorWarning(reading, undefined) : undefined);
  if (!refusal) return undefined;
  const changes = [...subject.pods.map(({ createdAt }) => createdAt), ...endsOf(subject.pods.filter(hasFailed), subject.events)];
  const mayBeOver = (latest(changes) ?? 0) > (refusal.lastAt ?? 0) + 5 * SECOND;
  return {
    code: 'pods-cannot-start',
    message: `A pod could not be created: ${refusal.message}`,
    // After a later pod or failure, the refusal may be over, and this absence a new one.
    since: mayBeOver ? undefined : refusal.firstAt,
    notBefore: mayBeOver ? model.countsHeldUntil : undefined,
    evidence: [describeEvent(refusal)],
    rule: 'The pod does not exist, so only an Event shows it.',
    nextStep: adviceOnSmallQuota(refusal.message, subject.pods) ?? adviceOn('create', refusal.message),
    command: describeJob(reading),
  };
};

const podsOf = (blocked: readonly Blocked[]): Pod[] => blocked.map(({ pod }) => pod);

export const podsCannotStart: Rule = (reading) => {
  const blocked = blockedPodsOf(reading);
  const [first] = blocked;
  if (!first) return refusedCreation(reading);
  const alike = blocked.filter(({ obstacle }) => obstacle === first.obstacle);
  const cause: Cause =
    first.obstacle === 'schedule'
      ? whyUnscheduled(
          podsOf(alike),
          alike.map(({ detail }) => detail),
          reading,
        )
      : { said: first.detail, nextStep: adviceOn(first.obstacle, first.detail) };
  const refusers = first.obstacle === 'refused' ? nodesOf(podsOf(alike)).map((name) => ({ name })) : [];
  const words = `${WORDS[first.obstacle]}${refusers.length > 0 ? ` of ${named(refusers)}` : ''}`;
  const pods = podsOf(blocked);
  return {
    code: 'pods-cannot-start',
    message: `${podsThat(podsOf(alike), words, words)}: ${cause.said}`,
    since: earliest(blocked.map(({ since }) => since)),
    pods,
    nodes: nodesOf(pods),
    evidence: [
      ...lineEach([...groupBy(blocked, (one) => one.detail)], ([said, same]) => `${named(podsOf(same))}: ${said}`),
      ...(cause.evidence ?? []),
    ],
    restatesEvidence: cause.isRestated || undefined,
    rule: 'A job cannot train until each pod that it needs has started.',
    nextStep: cause.nextStep,
    command: aboutPod('describe', pods),
  };
};

export function startingNotices(reading: Reading): Candidate[] {
  const cannotStart = podsCannotStart(reading);
  if (!cannotStart) return [];
  const holders = reading.subject.pods.filter((pod) => gpusHeldBy([pod]) > 0);
  if (!reading.live || holders.length === 0) return [cannotStart];
  const blocked = new Set(cannotStart.pods);
  const canSuspend = decide('suspend', reading, false).offered;
  const nextStep = `${cannotStart.nextStep}${canSuspend ? ' Until then, Suspend frees its GPUs.' : ''}`;
  // As when every pod lacks its image: no part of the job has started and waits for another.
  const isAllBlocked =
    holders.every((pod) => blocked.has(pod)) &&
    (blocked.size === 1 || reading.subject.pods.filter(isRunning).every((pod) => blocked.has(pod)));
  const isElastic = reading.model.replicas.every(({ startsFreely }) => startsFreely);
  const mayBeNoGang = isElastic && reading.subject.kind.knownByPods;
  if (isAllBlocked || mayBeNoGang) return [{ ...cannotStart, nextStep }];
  const partialGang: Candidate = {
    code: 'partial-gang',
    message: `${counted(gpusHeldBy(holders), 'GPU')} held while only part of the job can start.`,
    since: cannotStart.since,
    notBefore: cannotStart.notBefore,
    pods: holders,
    rule: 'Unless the job is elastic, the pods that did start only wait for the others.',
    nextStep,
    idle: isElastic ? [] : holders,
  };
  return [cannotStart, partialGang];
}
