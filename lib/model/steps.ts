import type { JobState } from '@/lib/api/jobs';
import { fields, type Fields } from './objects/loose';
import type { Meta, Owner, Pod, ResourceType } from './objects/types';

export interface Right {
  verb: 'get' | 'list' | 'watch' | 'create' | 'patch' | 'delete';
  resource: string;
  subresource?: string;
}

export type Target = Pick<Meta, 'apiVersion' | 'kind' | 'resource' | 'namespace' | 'name' | 'uid'>;

interface StepBase {
  /** It holds no time, because it is part of what a person confirms. */
  description: string;
  target: Target;
  /** This step and all after it wait until a fresh read shows the job in one of these states. */
  onceJobIs?: JobState[];
}

export interface PatchStep extends StepBase {
  op: 'patch';
  subresource?: 'status' | 'scale';
  /** A merge patch, or as an array a JSON patch. It carries its own precondition. */
  patch: Record<string, unknown> | Record<string, unknown>[];
  /** A controller may well do this itself: skip the step if the job gets to this state within moments. */
  unlessJobReaches?: JobState;
  /** It is refused whole if the CRD lacks one of its fields. */
  isStrict?: boolean;
  /** It ends a restart. It waits until a fresh read shows that these pods, as `RESOURCE/NAME`, and all others have gone. */
  onceGone?: string[];
}

export interface DeleteStep extends StepBase {
  op: 'delete';
  resourceVersion?: string;
  force?: boolean;
}

/** Creates a request for a controller, which deletes it on receipt. One that nobody takes must be withdrawn. */
export interface RequestStep extends StepBase {
  op: 'request';
  body: Record<string, unknown>;
}

export interface CreateStep extends StepBase {
  op: 'create';
  /** Only a plan from a fresh read has it. */
  body?: Fields;
  isDryRun?: boolean;
  isStrict?: boolean;
  /** The old job and its pods, as `RESOURCE/NAME`. It waits until a fresh read shows that they have gone. */
  onceGone?: string[];
}

export type Step = PatchStep | DeleteStep | RequestStep | CreateStep;

export interface Consequences {
  warnings: string[];
  /** The pods that the operator or the garbage collector deletes in answer, ended ones too. */
  podsToFollow?: Pod[];
  /** New pods come afterwards and take the GPUs again. */
  replacesPods?: boolean;
}

export interface Recipe extends Consequences {
  steps: Step[];
  /** Why it needs an override. */
  overrideBecause?: string;
  /** The states that show, on reading the job back, that it worked. */
  reaches?: JobState[];
  /** What it means if it does not get there. */
  otherwise?: string;
  /** For a restart: the job then waits in its queue again. */
  queuesAgain?: boolean;
}

export interface Refusal {
  refusal: string;
}

/** The reason on a success that Trainwatch wrote. */
export const COMPLETED_REASON = 'TrainwatchCompleted';

export function targetOf({ apiVersion, kind, resource, namespace, name, uid }: Target): Target {
  return { apiVersion, kind, resource, namespace, name, uid };
}

/** From the pod's own reference, so that it works where the owner is not available. */
export function ownersOf(pods: readonly Pod[], type: ResourceType): Target[] {
  const owners = new Map<string, Owner & { namespace: string }>();
  for (const { owner, namespace } of pods) if (owner?.kind === type.kind) owners.set(owner.uid, { ...owner, namespace });
  return [...owners.values()].map((owner) => ({ ...owner, resource: type.resource }));
}

export function patchStatus(
  object: Meta,
  status: Record<string, unknown>,
  description: string,
  cluster: { hasStatusSubresource(resource: string): boolean | undefined },
): PatchStep {
  // With a status subresource the object itself silently drops a status; without one, /status is a 404.
  const subresource = cluster.hasStatusSubresource(object.resource) === false ? undefined : 'status';
  const patch = { metadata: { resourceVersion: object.resourceVersion }, status };
  return { op: 'patch', target: targetOf(object), subresource, patch, description };
}

export function patchSpec(object: Meta, spec: Record<string, unknown>, description: string): PatchStep {
  return {
    op: 'patch',
    target: targetOf(object),
    patch: { metadata: { resourceVersion: object.resourceVersion }, spec },
    description,
  };
}

/** The same write also sets these annotations. Null removes one. */
export function annotating(step: PatchStep, annotations: Record<string, string | null>): PatchStep {
  const patch = fields(step.patch);
  return { ...step, patch: { ...patch, metadata: { ...fields(patch.metadata), annotations } } };
}

export function deleteObject(target: Target, note = ''): DeleteStep {
  const kind = target.kind === 'Pod' ? 'pod' : target.kind;
  return { op: 'delete', target: targetOf(target), description: `Delete ${kind} ${target.name}${note}` };
}

export function deleteEach(targets: readonly Target[], note?: string): DeleteStep[] {
  return targets.map((target) => deleteObject(target, note));
}

export function rightsOf(step: Step): Right[] {
  const { resource } = step.target;
  if (step.op === 'patch') return [{ verb: 'patch', resource, subresource: step.subresource }];
  if (step.op === 'delete' || step.op === 'create') return [{ verb: step.op, resource }];
  return [
    { verb: 'create', resource },
    { verb: 'get', resource },
    { verb: 'delete', resource },
  ];
}

export function rightName({ verb, resource, subresource }: Right): string {
  return `${verb} ${resource}${subresource ? `/${subresource}` : ''}`;
}

export function distinctRights(rights: readonly Right[]): Right[] {
  return [...new Map(rights.map((right) => [rightName(right), right])).values()];
}
