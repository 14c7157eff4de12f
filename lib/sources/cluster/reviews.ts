// Asking the API server who we are, and who may do what.
import * as z from 'zod';
import type { KubeClient } from './client';

export interface Person {
  user: string;
  groups: string[];
}

export interface Question {
  verb: string;
  /** `plural.group` */
  resource: string;
  subresource?: string;
  /** Undefined asks about the whole cluster. */
  namespace?: string;
}

export interface ReviewResult {
  allowed: boolean;
  /** A role and its binding allowed it, and not another authorizer. */
  isByRbac: boolean;
}

const PATIENCE_MS = 5000;

const reviewReply = z.object({ status: z.object({ allowed: z.boolean(), reason: z.string().default('') }) });

/** Without a person, it asks about our own credentials. */
export async function review(client: KubeClient, { resource, ...rest }: Question, person?: Person): Promise<ReviewResult> {
  const [plural, ...group] = resource.split('.');
  const spec = { ...person, resourceAttributes: { ...rest, resource: plural, group: group.join('.') } };
  const path = `/apis/authorization.k8s.io/v1/${person ? '' : 'self'}subjectaccessreviews`;
  const { status } = reviewReply.parse(await client.json({ method: 'POST', path, body: { spec }, idleMs: PATIENCE_MS }));
  return { allowed: status.allowed, isByRbac: status.allowed && status.reason.startsWith('RBAC: allowed by') };
}

export async function whoAmI(client: KubeClient): Promise<string> {
  const reply = await client.json({
    method: 'POST',
    path: '/apis/authentication.k8s.io/v1/selfsubjectreviews',
    body: {},
    idleMs: PATIENCE_MS,
  });
  return z.object({ status: z.object({ userInfo: z.object({ username: z.string() }) }) }).parse(reply).status.userInfo.username;
}
