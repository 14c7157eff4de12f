// Each row's objects, gathered once and kept until one of them changes. It also notes which rows a change touches.
import type { Catalog } from '@/lib/model/catalog';
import type { KubeObject, Pod, Trimmed } from '@/lib/model/objects/types';
import { occupiesNode } from '@/lib/model/pods';
import type { Subject } from '@/lib/model/subject';
import type { Graph, Key } from './graph';

export interface Changes {
  /** Their verdicts may have changed. */
  touched: Set<Key>;
  /** One of their objects was written, in nothing that a verdict reads. */
  rewritten: Set<Key>;
}

/** All that the graph reads to give an object its row. Parts that are equal are shared, so identity tells. */
const PLACING = ['name', 'createdAt', 'owner', 'labels'] as const;
const PLACING_A_POD = [...PLACING, 'containerNames', 'claimNames'] as const;
const PLACING_A_JOB = [...PLACING, 'allLabels', 'spec'] as const;

const areSameIn = <T>(old: T, fresh: T, keys: readonly (keyof T)[]): boolean => keys.every((key) => old[key] === fresh[key]);

const holdsTheSame = (old: Pod, pod: Pod): boolean =>
  areSameIn(old, pod, ['node', 'gpus', 'gpuResource']) && occupiesNode(old) === occupiesNode(pod);

export class Subjects {
  private readonly gathered = new Map<Key, Subject[]>();
  private changes: Changes = { touched: new Set(), rewritten: new Set() };
  /** Their pods' rows are looked up once for many changes, as a node may have thousands. */
  private readonly touchedNodes = new Set<string>();
  /** Until the changes are first taken, all rows count as touched, and no change needs to be traced. */
  private isUnread = true;

  constructor(
    private readonly graph: Graph,
    private readonly catalog: Catalog,
  ) {}

  at(key: Key): Subject[] {
    if (this.isUnread) return this.graph.subjectsAt(key);
    this.traceNodes();
    const subjects = this.gathered.get(key) ?? this.graph.subjectsAt(key);
    if (subjects.length > 0) this.gathered.set(key, subjects);
    return subjects;
  }

  put(object: Trimmed, old: Trimmed | undefined): void {
    if (old && this.replaceInPlace(old, object)) return;
    if (old) this.touch(old);
    else if ((object.is === 'pod' || object.is === 'object') && !this.isUnread)
      this.touchKeys(this.graph.others.keysBelow(object));
    this.graph.put(object);
    this.touch(object);
  }

  remove(old: Trimmed): void {
    this.touch(old);
    this.graph.remove(old.uid);
    // What it owned may belong to another row now.
    for (const child of this.graph.childrenOf(old.uid)) this.touch(child);
  }

  noteRewritten(object: Pod | KubeObject): void {
    for (const key of this.graph.homeKeyOf(object)) this.changes.rewritten.add(key);
  }

  touchAll(): void {
    for (const key of this.graph.keys()) this.changes.touched.add(key);
    this.gathered.clear();
  }

  takeChanges(): Changes {
    if (this.isUnread) this.touchAll();
    this.isUnread = false;
    this.traceNodes();
    const { changes } = this;
    this.changes = { touched: new Set(), rewritten: new Set() };
    return changes;
  }

  /** Most changes leave an object in its row, whose other objects then need not be found again. */
  private replaceInPlace(old: Trimmed, object: Trimmed): boolean {
    const [key] = (old.is === 'pod' || old.is === 'object') && !this.isUnread ? this.graph.homeKeyOf(old) : [];
    const [subject, ...orphans] = this.gathered.get(key ?? '') ?? [];
    if (!key || !subject?.job || subject.wrapped || subject.kind.knownByPods || orphans.length > 0) return false;
    if (old.is === 'pod' && object.is === 'pod') {
      const index = areSameIn(old, object, PLACING_A_POD) ? subject.pods.indexOf(old) : -1;
      if (index < 0) return false;
      const pods = subject.pods.with(index, object);
      const movesHardware = !holdsTheSame(old, object);
      if (movesHardware) this.touchShortNode(old);
      this.graph.put(object);
      if (movesHardware) this.touchShortNode(object);
      const unhealthyNodes = movesHardware ? this.graph.hardware.unhealthyNodesUnder(pods) : subject.unhealthyNodes;
      this.gathered.set(key, [{ ...subject, pods, unhealthyNodes }]);
    } else {
      const { aliases, adopts } = this.catalog.kindOf(old.resource) ?? {};
      // Those two may read its status.
      if (old !== subject.job || object.is !== 'object' || aliases || adopts || !areSameIn(old, object, PLACING_A_JOB))
        return false;
      this.graph.put(object);
      this.gathered.set(key, [{ ...subject, job: object }]);
    }
    this.changes.touched.add(key);
    return true;
  }

  private touch(object: Trimmed): void {
    if (this.isUnread) return;
    if (object.is === 'node') this.touchedNodes.add(object.name);
    if (object.is === 'pod') this.touchShortNode(object);
    this.touchKeys(this.graph.keysTouchedBy(object));
  }

  /** A pod's own change can begin or end a shortage for its neighbours. */
  private touchShortNode({ node, gpuResource }: Pod): void {
    if (node && gpuResource && this.graph.hardware.isShort(node)) this.touchedNodes.add(node);
  }

  private traceNodes(): void {
    for (const node of this.touchedNodes)
      for (const pod of this.graph.hardware.podsOn(node)) this.touchKeys(this.graph.homeKeyOf(pod));
    this.touchedNodes.clear();
  }

  private touchKeys(keys: readonly Key[]): void {
    for (const key of keys) {
      this.changes.touched.add(key);
      this.gathered.delete(key);
    }
  }
}
