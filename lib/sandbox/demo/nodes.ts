import { isPod, type KubeObject } from '../objects';
import type { GpuNode } from '../stand-ins/gpu-room';

export const MODELS = { a100: 'NVIDIA-A100-SXM4-80GB', l40s: 'NVIDIA-L40S', h100: 'NVIDIA-H100-80GB-HBM3', h200: 'NVIDIA-H200' };

export const nodeName = (pool: string, number: number): string => `${pool}-${String(number).padStart(2, '0')}`;

export const gpuNode = (number: number): string => nodeName('gpu', number);

export const range = (first: number, last: number): number[] =>
  Array.from({ length: last - first + 1 }, (_, index) => first + index);

export const pool = (names: string[], model: string, gpus: number): GpuNode[] => names.map((name) => ({ name, model, gpus }));

/** Recorded pods all ran on a few nodes of a test cluster. This gives those of the jobs named here, and their Events, other nodes. */
export function movedTo(nodesByJob: Record<string, string[]>, objects: KubeObject[]): KubeObject[] {
  const moves = Object.entries(nodesByJob).flatMap(([job, nodes]) =>
    objects
      .filter(isPod)
      .filter(({ metadata, spec }) => metadata.name.startsWith(`${job}-`) && spec.nodeName)
      .map((pod, index) => ({ uid: pod.metadata.uid, from: pod.spec.nodeName ?? '', to: nodes[index % nodes.length] ?? '' })),
  );
  return objects.map((object) => {
    const { uid } = (object.involvedObject ?? object.metadata) as { uid?: string };
    const move = moves.find((one) => one.uid === uid);
    return move ? (JSON.parse(JSON.stringify(object).replaceAll(move.from, move.to)) as KubeObject) : object;
  });
}
