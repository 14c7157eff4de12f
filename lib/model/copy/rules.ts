// What each kind contributes to a copy of one of its jobs.
import type { Fields } from '../objects/loose';
import type { Refusal } from '../steps';
import type { Hosts } from './hosts';

interface Copying {
  /** The names of the job and of its copy. */
  from: string;
  to: string;
  /** Those of the job's Kueue Workload. */
  podSets: readonly Fields[];
}

export interface CopiedSpec {
  spec: Fields;
  /** The host names that the operator derives from the job's name. */
  hosts?: Hosts[];
  warnings?: string[];
}

export type SpecCopier = (spec: Fields, copying: Copying) => CopiedSpec | Refusal;

export const NEW_VOLUMES = 'The volumes that the operator created for this job are not copied. The copy gets new, empty ones.';
