// Follows roles and their bindings, to learn when and where to review a person's rights. It grants nothing: reviews do.
import * as z from 'zod';
import { collectionReader } from '@/lib/sources/cluster/collection-reader';
import type { HttpsClient } from '@/lib/sources/cluster/https-client';
import type { RawObject } from '@/lib/sources/cluster/list';
import { ListWatch } from '@/lib/sources/cluster/list-watch';
import { hasWebhookAuthorizer, type Person } from '@/lib/sources/cluster/reviews';
import type { Right } from '@/lib/model/steps';
import { MultiMap } from '@/lib/util/multi-map';
import { RBAC_RESOURCES } from './needs';
import { roleRule, ruleGives, type RoleRule } from './role-rules';

/** An API server can load other authorizers while it runs. */
const AUTHORIZERS_EVERY_MS = 5 * 60_000;

/** The rights of some users and groups may have changed. */
export interface RbacChange {
  subjects: readonly string[];
  /** Undefined is the whole cluster. */
  namespace?: string;
}

export interface RbacHints {
  /** All changes up to this long ago have been reported. Undefined while roles or bindings cannot be listed. */
  ageMs(): number | undefined;
  /** The namespaces in which a role gives one of these subjects the right. Undefined among them is the whole cluster. */
  scopesOf(subjects: ReadonlySet<string>, right: Right): ReadonlySet<string | undefined>;
  /** The API server asks no webhook, so a right that no role gives is not worth a search. */
  readonly isOnlyAuthorizer: boolean;
  onChange: (change: RbacChange) => void;
}

/** A role or a binding. */
interface RbacObject extends RbacChange {
  uid: string;
  resourceVersion: string;
  /** A role's own key, or that of the role which a binding gives. */
  role: string;
  isBinding: boolean;
  rules: RoleRule[];
}

const rbacObject = z.object({
  metadata: z.object({ uid: z.string(), resourceVersion: z.string(), name: z.string(), namespace: z.string().optional() }),
  rules: z.array(roleRule).nullish(),
  roleRef: z.object({ kind: z.string(), name: z.string() }).optional(),
  subjects: z.array(z.object({ kind: z.string(), name: z.string(), namespace: z.string().optional() })).nullish(),
});

export function subjectsOf({ user, groups }: Person): Set<string> {
  return new Set([`User ${user}`, ...groups.map((group) => `Group ${group}`)]);
}

function read(raw: RawObject): RbacObject {
  const { metadata, rules, roleRef, subjects } = rbacObject.parse(raw);
  const { uid, resourceVersion, name, namespace } = metadata;
  return {
    uid,
    resourceVersion,
    namespace,
    role: `${roleRef?.kind === 'ClusterRole' ? '' : (namespace ?? '')}/${roleRef?.name ?? name}`,
    isBinding: roleRef !== undefined,
    rules: rules ?? [],
    subjects: (subjects ?? []).map((subject) =>
      subject.kind === 'ServiceAccount'
        ? `User system:serviceaccount:${subject.namespace || namespace}:${subject.name}`
        : `${subject.kind} ${subject.name}`,
    ),
  };
}

export class RbacWatch implements RbacHints {
  onChange: RbacHints['onChange'] = () => {};
  isOnlyAuthorizer = false;

  private readonly timer = setInterval(() => void this.askForAuthorizers(), AUTHORIZERS_EVERY_MS).unref();
  private readonly loops: ListWatch<RbacObject>[];
  private readonly bindingsByRole = new MultiMap<RbacObject>();
  private readonly bindingsBySubject = new MultiMap<RbacObject>();
  private readonly roles = new MultiMap<RbacObject>();

  constructor(private readonly client: HttpsClient) {
    this.loops = RBAC_RESOURCES.map((resource) => this.follow(resource));
    void this.askForAuthorizers();
  }

  ageMs(): number | undefined {
    if (this.loops.some(({ standing }) => standing !== 'listed')) return undefined;
    return this.client.clock.latestPossible() - Math.min(...this.loops.map(({ confirmedAt }) => confirmedAt));
  }

  scopesOf(subjects: ReadonlySet<string>, right: Right): ReadonlySet<string | undefined> {
    const gives = ({ role }: RbacObject): boolean =>
      [...this.roles.get(role)].some(({ rules }) => rules.some((rule) => ruleGives(rule, right)));
    const bindings = [...subjects].flatMap((subject) => [...this.bindingsBySubject.get(subject)]);
    return new Set(bindings.filter(gives).map(({ namespace }) => namespace));
  }

  stop(): void {
    clearInterval(this.timer);
    for (const loop of this.loops) loop.stop();
  }

  private async askForAuthorizers(): Promise<void> {
    this.isOnlyAuthorizer = !(await hasWebhookAuthorizer(this.client).catch(() => true));
  }

  private follow(resource: string): ListWatch<RbacObject> {
    const held = new Map<string, RbacObject>();
    let hasListed = false;
    const set = (uid: string, object: RbacObject | undefined): void => {
      const old = held.get(uid);
      if (old?.resourceVersion === object?.resourceVersion) return;
      if (object) held.set(uid, object);
      else held.delete(uid);
      this.index(old, 'delete');
      this.index(object, 'add');
      if (hasListed) for (const changed of [old, object]) if (changed) this.tell(changed);
    };
    return new ListWatch(collectionReader(this.client, { apiVersion: 'rbac.authorization.k8s.io/v1', resource }), {
      keep: read,
      replace: (objects) => {
        const listed = new Map(objects.map((object) => [object.uid, object]));
        for (const uid of new Set([...held.keys(), ...listed.keys()])) set(uid, listed.get(uid));
        hasListed = true;
      },
      change: (raw, isGone) => {
        const object = read(raw);
        set(object.uid, isGone ? undefined : object);
      },
      rewound: () => this.loops.forEach((loop) => loop.relist()),
    });
  }

  private index(object: RbacObject | undefined, how: 'add' | 'delete'): void {
    if (!object) return;
    (object.isBinding ? this.bindingsByRole : this.roles)[how](object.role, object);
    for (const subject of object.subjects) this.bindingsBySubject[how](subject, object);
  }

  private tell(object: RbacObject): void {
    for (const binding of object.isBinding ? [object] : this.bindingsByRole.get(object.role)) this.onChange(binding);
  }
}
