// Follows roles and their bindings, to learn when and where to review a person's rights. It decides nothing: reviews do.
import * as z from 'zod';
import { collectionReader } from '@/lib/sources/cluster/collection-reader';
import type { HttpsClient } from '@/lib/sources/cluster/https-client';
import type { RawObject } from '@/lib/sources/cluster/list';
import { ListWatch } from '@/lib/sources/cluster/list-watch';
import type { Person } from '@/lib/sources/cluster/reviews';
import { MultiMap } from '@/lib/util/multi-map';
import { RBAC_RESOURCES } from './needs';

/** The rights of some users and groups may have changed. */
export interface RbacChange {
  subjects: readonly string[];
  /** Undefined is the whole cluster. */
  namespace?: string;
}

export interface RbacHints {
  /** All changes up to this long ago have been reported. Undefined while roles or bindings cannot be listed. */
  ageMs(): number | undefined;
  /** Whether a RoleBinding in the namespace names one of these subjects. */
  hasBinding(subjects: ReadonlySet<string>, namespace: string): boolean;
  onChange: (change: RbacChange) => void;
}

/** A role or a binding. */
interface RbacObject extends RbacChange {
  uid: string;
  resourceVersion: string;
  /** A role's own key, or that of the role which a binding gives. */
  role: string;
  isBinding: boolean;
}

const rbacObject = z.object({
  metadata: z.object({ uid: z.string(), resourceVersion: z.string(), name: z.string(), namespace: z.string().optional() }),
  roleRef: z.object({ kind: z.string(), name: z.string() }).optional(),
  subjects: z.array(z.object({ kind: z.string(), name: z.string(), namespace: z.string().optional() })).nullish(),
});

export function subjectsOf({ user, groups }: Person): Set<string> {
  return new Set([`User ${user}`, ...groups.map((group) => `Group ${group}`)]);
}

function read(raw: RawObject): RbacObject {
  const { metadata, roleRef, subjects } = rbacObject.parse(raw);
  const { uid, resourceVersion, name, namespace } = metadata;
  return {
    uid,
    resourceVersion,
    namespace,
    role: `${roleRef?.kind === 'ClusterRole' ? '' : (namespace ?? '')}/${roleRef?.name ?? name}`,
    isBinding: roleRef !== undefined,
    subjects: (subjects ?? []).map((subject) =>
      subject.kind === 'ServiceAccount'
        ? `User system:serviceaccount:${subject.namespace || namespace}:${subject.name}`
        : `${subject.kind} ${subject.name}`,
    ),
  };
}

export class RbacWatch implements RbacHints {
  onChange: RbacHints['onChange'] = () => {};

  private readonly loops: ListWatch<RbacObject>[];
  private readonly bindingsByRole = new MultiMap<RbacObject>();
  private readonly bindingsByNamespace = new MultiMap<RbacObject>();

  constructor(private readonly client: HttpsClient) {
    this.loops = RBAC_RESOURCES.map((resource) => this.follow(resource));
  }

  ageMs(): number | undefined {
    if (this.loops.some(({ standing }) => standing !== 'listed')) return undefined;
    return this.client.clock.latestPossible() - Math.min(...this.loops.map(({ confirmedAt }) => confirmedAt));
  }

  hasBinding(subjects: ReadonlySet<string>, namespace: string): boolean {
    return [...this.bindingsByNamespace.get(namespace)].some((binding) => binding.subjects.some((one) => subjects.has(one)));
  }

  stop(): void {
    for (const loop of this.loops) loop.stop();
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
    if (!object?.isBinding) return;
    this.bindingsByRole[how](object.role, object);
    if (object.namespace) this.bindingsByNamespace[how](object.namespace, object);
  }

  private tell(object: RbacObject): void {
    for (const binding of object.isBinding ? [object] : this.bindingsByRole.get(object.role)) this.onChange(binding);
  }
}
