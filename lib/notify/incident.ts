// What a message is about. These are also the webhook's JSON fields, and what a restart reads back.
import * as z from 'zod';
import { CAUSES } from '@/lib/api/diagnosis';
import { FINDING_CODES } from '@/lib/api/findings';

export const Incident = z.object({
  /** The same in its beginning and its end. */
  id: z.string(),
  cluster: z.string(),
  namespace: z.string(),
  job: z.string(),
  kind: z.string(),
  /** Orphans have none. */
  uid: z.string().optional(),
  owner: z.string().optional(),
  team: z.string().optional(),
  /** Absent for a failure. */
  finding: z.enum(FINDING_CODES).optional(),
  /** A finding's code, or a failure's diagnosis. It never changes, so messages can be routed by it. */
  cause: z.enum([...FINDING_CODES, ...CAUSES]),
  diagnosis: z.enum(CAUSES).optional(),
  rank: z.number().optional(),
  pod: z.string().optional(),
  node: z.string().optional(),
  /** The node may be at fault, and may have broken other jobs too. */
  suspectsNode: z.boolean(),
  /** The operator whose work is not done. */
  operator: z.string().optional(),
  gpusHeld: z.number(),
  gpusWasted: z.number(),
  since: z.iso.datetime(),
  title: z.string(),
  description: z.string().optional(),
  nextStep: z.string(),
  link: z.string().optional(),
});
export type Incident = z.infer<typeof Incident>;

export const Ending = z.object({
  /** `replaced`: by a failure or a worse finding, which has a message of its own. */
  how: z.enum(['recovered', 'restarted', 'stopped', 'deleted', 'cleared', 'replaced', 'unknown']),
  at: z.iso.datetime(),
  description: z.string(),
});
export type Ending = z.infer<typeof Ending>;

/** An incident has begun, or with `ending`, has ended. */
export const News = Incident.extend({ ending: Ending.optional() });
export type News = z.infer<typeof News>;
