// Whether an object shows a step's write.
import { fields, isFields, list } from '@/lib/model/objects/loose';
import type { CreateStep, DeleteStep, PatchStep } from '@/lib/model/steps';

/** The API server leaves out zeros and may rewrite a condition's times. A controller may add conditions of its own. */
function holds(stored: unknown, wanted: unknown): boolean {
  if (Array.isArray(wanted))
    return list(wanted).every(({ type, status }) => list(stored).some((item) => item.type === type && item.status === status));
  if (isFields(wanted))
    return Object.entries(wanted).every(([key, value]) => key === 'metadata' || holds(fields(stored)[key], value));
  return wanted ? stored === wanted : !stored;
}

function valueAt(object: unknown, pointer: string): unknown {
  const keys = pointer.split('/').slice(1);
  return keys.reduce((part, key) => (Array.isArray(part) ? part[Number(key)] : fields(part)[key]), object);
}

export function hasPatchedFields(object: unknown, { patch }: PatchStep): boolean {
  return Array.isArray(patch)
    ? patch.every(({ op, path, value }) => op === 'test' || holds(valueAt(object, String(path)), value))
    : holds(object, patch);
}

/** `object` is what now has the target's name, if anything does. */
export function showsStep(object: unknown, step: PatchStep | DeleteStep | CreateStep): boolean {
  const { uid, resourceVersion, deletionTimestamp } = fields(fields(object).metadata);
  if (step.op === 'create') return uid !== undefined;
  if (step.op === 'delete') return uid !== step.target.uid || (!step.force && deletionTimestamp !== undefined);
  // A patch that only removes a condition would otherwise seem stored in an object that has not changed.
  const hasChanged = resourceVersion !== fields(fields(step.patch).metadata).resourceVersion;
  return uid === step.target.uid && hasChanged && hasPatchedFields(object, step);
}
