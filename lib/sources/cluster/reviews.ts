// Asking the API server who we are, and who may do what.
import type { V1SelfSubjectReview, V1SelfSubjectRulesReview, V1SubjectAccessReview } from '@kubernetes/client-node';
import type { HttpsClient } from './https-client';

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

/** Without a person, it asks about our own credentials. */
export async function review(client: HttpsClient, { resource, ...rest }: Question, person?: Person): Promise<ReviewResult> {
  const [plural, ...group] = resource.split('.');
  const body: V1SubjectAccessReview = {
    spec: { ...person, resourceAttributes: { ...rest, resource: plural, group: group.join('.') } },
  };
  const path = `/apis/authorization.k8s.io/v1/${person ? '' : 'self'}subjectaccessreviews`;
  const { status } = (await client.json({ method: 'POST', path, body, idleMs: PATIENCE_MS })) as V1SubjectAccessReview;
  if (typeof status?.allowed !== 'boolean') throw new Error('The reply to an access review has no verdict.');
  return { allowed: status.allowed, isByRbac: status.allowed && (status.reason ?? '').startsWith('RBAC: allowed by') };
}

/** A list of our own rules is incomplete wherever the API server also asks a webhook, as most clouds' do. */
export async function hasWebhookAuthorizer(client: HttpsClient): Promise<boolean> {
  const path = '/apis/authorization.k8s.io/v1/selfsubjectrulesreviews';
  const body: V1SelfSubjectRulesReview = { spec: { namespace: 'default' } };
  const { status } = (await client.json({ method: 'POST', path, body, idleMs: PATIENCE_MS })) as V1SelfSubjectRulesReview;
  return status?.incomplete !== false;
}

export async function whoAmI(client: HttpsClient): Promise<string | undefined> {
  const path = '/apis/authentication.k8s.io/v1/selfsubjectreviews';
  const { status } = (await client.json({ method: 'POST', path, body: {}, idleMs: PATIENCE_MS })) as V1SelfSubjectReview;
  return status?.userInfo?.username;
}
