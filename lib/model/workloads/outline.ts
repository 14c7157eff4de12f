// What stands in for the object of a workload that is known only by its pods.
import { acceleratorsOf } from '../objects/accelerators';
import { fields, list, text, type Fields } from '../objects/loose';
import { MAX_NAME_LENGTH, ownershipOf } from '../objects/ownership';
import type { TrimRules } from '../objects/trim';
import type { ClusterEvent, KubeObject, Labels, Ms, Pod, Profile } from '../objects/types';
import { withoutSecrets } from '../objects/without-secrets';
import { MINUTE } from '../time';
import { typeOfTop } from './kind';
import { isDisrupted } from './shapes';
import type { Top } from './top';

const SKYPILOT_USER = 'skypilot-user';
/** A controller reports that it replaces pods before they have shut down and the new ones exist. */
const REPORTED_BEFORE = 5 * MINUTE;

export function profileOf(pod: Fields, rules: TrimRules): Profile {
  const metadata = fields(pod.metadata);
  const labels = Object.fromEntries(Object.entries(fields(metadata.labels)).map(([key, value]) => [key, String(value ?? '')]));
  const ownership = ownershipOf(metadata, rules.naming);
  const containers = list(fields(pod.spec).containers);
  const asking =
    containers.find((one) => acceleratorsOf({ containers: [one] }, rules.accelerators).gpus > 0) ??
    containers.find(({ name }) => name === 'main');
  return {
    labels,
    annotations: withoutSecrets({ metadata }, ownership, rules).annotations,
    ownership: { ...ownership, owner: ownership.owner ?? labels[SKYPILOT_USER]?.slice(0, MAX_NAME_LENGTH) },
    container: text(asking?.name),
  };
}

function sharedLabels([first, ...others]: readonly Pod[]): Labels {
  const isShared = ([key, value]: [string, unknown]): boolean => others.every(({ profile }) => profile?.labels[key] === value);
  return Object.fromEntries(Object.entries(first?.profile?.labels ?? {}).filter(isShared));
}

/** What makes it the same workload while its pods come and go. */
export interface Birth {
  uid: string;
  createdAt: Ms | undefined;
}

export function outlineOf(top: Top, namespace: string, birth: Birth, pods: readonly Pod[]): KubeObject {
  const itself = pods.find(({ uid, owner }) => uid === top.uid && !owner);
  const { resource, kind } = typeOfTop(top);
  const owned = pods.find(({ profile }) => profile?.ownership.owner) ?? pods[0];
  return {
    is: 'object',
    ...{ resource, kind, apiVersion: top.apiVersion, namespace, name: top.name, ...birth },
    // An eviction is a failure, and no deletion that its owner asked for.
    deletionAt: itself && !isDisrupted(itself) ? itself.deletionAskedAt : undefined,
    labels: pods.reduce<Labels>((all, { labels }) => Object.assign(all, labels), {}),
    allLabels: sharedLabels(pods),
    ownership: owned?.profile?.ownership ?? {},
    finalizers: [],
    forRecord: '{}',
    spec: undefined,
    status: [...new Set(pods.map(({ phase }) => phase))].join(),
  };
}

/** `events` name it, oldest first. Some may be about an earlier workload of its name. */
export function eventsOfTop(outline: KubeObject, pods: readonly Pod[], events: ClusterEvent[]): ClusterEvent[] {
  const newest = events.at(-1);
  const isRecent = (newest?.lastAt ?? 0) >= (outline.createdAt ?? 0) - REPORTED_BEFORE;
  const isNamed = pods.some(({ owner }) => owner?.uid === outline.uid && owner.kind === outline.kind);
  const uid = isNamed ? outline.uid : isRecent && newest?.about.uid;
  return events.filter(({ about }) => about.uid === uid);
}
