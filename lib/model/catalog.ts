// All that follows from a list of kinds.
import { ANNOTATIONS } from '@/lib/api/annotations';
import { shortNamesOf } from '@/lib/api/short-names';
import { globPattern } from '@/lib/util/glob';
import type { Claim, JobKind } from './job';
import { ARGO_CD_TRACKING } from './objects/deployers';
import { fields, text, type Fields } from './objects/loose';
import { EVENTS, OPTIONAL_TYPES, isOfType, KUEUE_ELASTIC, KUEUE_QUEUE_LABEL, PODS, QUEUE_TYPES } from './objects/resources';
import { safeNamesOf } from './objects/safe-fields';
import type { TrimRules } from './objects/trim';
import type { Labels, Member, ResourceType } from './objects/types';
import { DEFAULT_NAMING, type Naming } from './objects/ownership';
import { NAMED_OTHER_KINDS, otherKindAt } from './workloads/kind';
import { SHAPE_ANNOTATIONS, SHAPE_LABELS } from './workloads/shapes';
import { TOP_ANNOTATIONS, TOP_LABELS } from './workloads/top';

interface Typed {
  apiVersion: string;
  kind: string;
}

function distinct(types: readonly ResourceType[]): ResourceType[] {
  return [...new Map(types.map(({ resource, group, kind }) => [resource, { resource, group, kind }])).values()];
}

/** A child may carry its job's name only in its pod template. */
function labelsOf(member: Member): Labels {
  if (member.is === 'pod') return member.labels;
  return { ...fields(fields(fields(member.spec).template).labels), ...member.labels } as Labels;
}

/** The resources that a verdict on a job of this kind rests on. Optional ones are left out, so that none can hold a finding back. */
export function resourcesBehind(kind: JobKind): string[] {
  return [...(kind.knownByPods ? [] : [kind]), ...kind.childTypes, ...QUEUE_TYPES, PODS, EVENTS].map(({ resource }) => resource);
}

export class Catalog {
  readonly watchedTypes: readonly ResourceType[];
  readonly watchedGroups: readonly string[];
  /** Jobs, and what stands between them and their pods. */
  private readonly ownerTypes: readonly ResourceType[];
  private readonly byResource: ReadonlyMap<string, JobKind>;

  /** The first kind to claim a pod's labels gets it, so a kind comes before those that it builds on. */
  constructor(readonly kinds: readonly JobKind[]) {
    this.ownerTypes = distinct([...kinds, ...kinds.flatMap(({ childTypes }) => childTypes)]);
    this.watchedTypes = [...this.ownerTypes, ...QUEUE_TYPES, ...OPTIONAL_TYPES, PODS, EVENTS];
    this.watchedGroups = [...new Set(this.watchedTypes.map(({ group }) => group))];
    this.byResource = new Map(kinds.map((kind) => [kind.resource, kind]));
  }

  kindOf(resource: string): JobKind | undefined {
    return this.byResource.get(resource);
  }

  /** The kind of any row with this resource, also of a workload that is known only by its pods. */
  kindOfRow(resource: string): JobKind | undefined {
    return this.kindOf(resource) ?? otherKindAt(resource);
  }

  /** What is listed to find a row with this resource, and so what a person must have the right to. */
  listedAs(resource: string): string {
    return this.kindOf(resource) ? resource : PODS.resource;
  }

  watchedTypeOf(object: Typed): ResourceType | undefined {
    if (object.kind === EVENTS.kind && object.apiVersion.startsWith('events.k8s.io/')) return EVENTS;
    return this.watchedTypes.find((type) => isOfType(object, type));
  }

  /** Undefined for an owner that is neither a job nor a child of one. */
  resourceOfOwner(owner: Typed): string | undefined {
    return this.ownerTypes.find((type) => isOfType(owner, type))?.resource;
  }

  hasChildType(jobResource: string, childResource: string): boolean {
    return this.kindOf(jobResource)?.childTypes.some(({ resource }) => resource === childResource) ?? false;
  }

  /** Whether what an owner controls is part of the owner's row. Anything can own anything, so ownership alone does not decide. */
  isPartOf(ownerResource: string, resource: string): boolean {
    const isQueueEntry = (one: string): boolean => QUEUE_TYPES.some((type) => type.resource === one);
    if (resource === PODS.resource || isQueueEntry(resource)) return !isQueueEntry(ownerResource);
    const isCompanion = this.kindOf(ownerResource)?.companionTypes?.some((type) => type.resource === resource) ?? false;
    return isCompanion || this.hasChildType(ownerResource, resource);
  }

  trimRules(accelerators: readonly string[], naming: Naming = DEFAULT_NAMING): TrimRules {
    return {
      labelKeys: new Set([
        KUEUE_QUEUE_LABEL,
        ...TOP_LABELS,
        ...SHAPE_LABELS,
        ...this.kinds.flatMap(({ labelKeys }) => labelKeys),
      ]),
      annotationKeys: [
        ...Object.values(ANNOTATIONS),
        ARGO_CD_TRACKING,
        KUEUE_ELASTIC,
        ...TOP_ANNOTATIONS,
        ...SHAPE_ANNOTATIONS,
        ...this.kinds.flatMap(({ annotationKeys = [] }) => annotationKeys),
      ],
      safeNames: safeNamesOf(this.kinds.map(({ safeFields }) => safeFields)),
      accelerators: globPattern(accelerators),
      naming,
    };
  }

  claimOf(member: Member): Claim | undefined {
    const labels = labelsOf(member);
    for (const kind of this.kinds) {
      const claim = kind.claim(labels, member.is === 'pod' ? member.containerNames : [], member.namespace);
      if (!claim || claim.resource === member.resource) continue;
      if (member.is === 'pod' || this.hasChildType(kind.resource, member.resource)) return claim;
    }
    return undefined;
  }

  /** The wrapper that these labels name. Unlike a claim, it does not say what a pod is. */
  wrapperIn(labels: Fields): Claim | undefined {
    for (const { resource, wrapperLabel } of this.kinds) {
      const name = wrapperLabel && text(labels[wrapperLabel]);
      if (name) return { resource, name };
    }
    return undefined;
  }

  wrapperOf(member: Member): Claim | undefined {
    return this.wrapperIn(labelsOf(member));
  }

  /** Takes `plural.group` and kubectl's short forms: `tfjob`, `tfjobs`, `TFJob`, `vcjob`, `job.batch`, `tfjobs.v1.kubeflow.org`. */
  kindByAnyName(typed: string): JobKind | undefined {
    const [name = '', ...rest] = typed.toLowerCase().split('.');
    const group = rest.slice(/^v\d/.test(rest[0] ?? '') ? 1 : 0).join('.');
    const matches = [...this.kinds, ...NAMED_OTHER_KINDS].filter((kind) =>
      [kind.kind.toLowerCase(), kind.resource.split('.')[0], ...shortNamesOf(kind.resource)].includes(name),
    );
    // As in kubectl, a bare `job` is the built-in one, whose group has no dot.
    const builtInFirst = matches.sort((a, b) => Number(a.group.includes('.')) - Number(b.group.includes('.')));
    return builtInFirst.find((kind) => `${kind.group}.`.startsWith(group && `${group}.`));
  }
}
