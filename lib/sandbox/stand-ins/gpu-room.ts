import { GPU_MODEL, gpusOf, hasEnded, type Pod } from '../objects';

export interface GpuNode {
  name: string;
  model: string;
  gpus: number;
  isCordoned?: boolean;
}

/** Which nodes have room for a pod, so that none is given more GPUs than it has. */
export class GpuRoom {
  /** By uid, the node of each pod that was bound here. The copy of the pods may be behind. */
  private readonly bound = new Map<string | undefined, string>();

  constructor(
    readonly nodes: GpuNode[],
    private readonly pods: () => Pod[],
  ) {}

  /** The fullest node that has room, of the first model that has one, so that whole nodes stay free. */
  take(pod: Pod, isAllowed: (node: string) => boolean): string | undefined {
    const { uid } = pod.metadata;
    if (this.bound.has(uid)) return this.bound.get(uid);
    const held = this.heldByNode();
    const free = ({ name, gpus }: GpuNode): number => gpus - (held.get(name) ?? 0);
    const model = pod.spec.nodeSelector?.[GPU_MODEL];
    const fitting = this.nodes.filter(
      (node) => free(node) >= gpusOf(pod) && !node.isCordoned && (model ?? node.model) === node.model && isAllowed(node.name),
    );
    const [best] = fitting.filter((node) => node.model === fitting[0]?.model).sort((a, b) => free(a) - free(b));
    if (best) this.bound.set(uid, best.name);
    return best?.name;
  }

  private heldByNode(): Map<string, number> {
    const held = new Map<string, number>();
    const unbound = new Set<string | undefined>();
    for (const pod of this.pods()) {
      if (!pod.spec.nodeName) unbound.add(pod.metadata.uid);
      const node = pod.spec.nodeName ?? this.bound.get(pod.metadata.uid);
      if (node && !hasEnded(pod)) held.set(node, (held.get(node) ?? 0) + gpusOf(pod));
    }
    for (const uid of this.bound.keys()) if (!unbound.has(uid)) this.bound.delete(uid);
    return held;
  }
}
