// Where one person's roles give a right. It tells which reviews are needed now, and which can wait.
import type { Person } from '@/lib/sources/cluster/reviews';
import { PODS } from '@/lib/model/objects/resources';
import { rightName, type Right } from '@/lib/model/steps';
import { subjectsOf, type RbacChange, type RbacHints } from './rbac-watch';

const LIST_PODS: Right = { verb: 'list', resource: PODS.resource };

export class RoleGuide {
  /** A review has shown that an authorizer other than RBAC gives this person rights. */
  hasOtherRights = false;

  private readonly subjects: ReadonlySet<string>;
  /** By the right's name. */
  private readonly scopes = new Map<string, ReadonlySet<string | undefined>>();

  constructor(
    readonly rbac: RbacHints,
    person: Person,
  ) {
    this.subjects = subjectsOf(person);
  }

  /** Someone whom no role shows a pod has probably come with rights from elsewhere. */
  get isReliable(): boolean {
    return !this.hasOtherRights && this.rbac.ageMs() !== undefined && this.scopesOf(LIST_PODS).size > 0;
  }

  /** Without a namespace, across the cluster. */
  gives(right: Right, namespace: string | undefined): boolean {
    const scopes = this.scopesOf(right);
    return scopes.has(undefined) || scopes.has(namespace);
  }

  isMemberOf(namespace: string | undefined): boolean {
    return this.gives(LIST_PODS, namespace);
  }

  /** Returns whether the change is about this person. */
  takeChange({ subjects }: RbacChange): boolean {
    const isTheirs = subjects.some((subject) => this.subjects.has(subject));
    if (isTheirs) this.scopes.clear();
    return isTheirs;
  }

  private scopesOf(right: Right): ReadonlySet<string | undefined> {
    const name = rightName(right);
    const scopes = this.scopes.get(name) ?? this.rbac.scopesOf(this.subjects, right);
    this.scopes.set(name, scopes);
    return scopes;
  }
}
