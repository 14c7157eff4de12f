import type { PodView } from '@/lib/api/jobs';

export function worker(index: number, changes: Partial<PodView> = {}): PodView {
  return {
    name: `train-worker-${index}`,
    type: 'Worker',
    index,
    phase: 'Running',
    reason: 'Running',
    restarts: 0,
    node: `node-${Math.floor(index / 8)}`,
    gpus: 1,
    createdAt: '2026-01-01T10:00:00Z',
    startedAt: '2026-01-01T10:00:10Z',
    trainingContainer: 'main',
    containers: [{ name: 'main', init: false, state: 'running', restarts: 0 }],
    ...changes,
  };
}

export function workers(count: number, changes: Record<number, Partial<PodView>> = {}): PodView[] {
  return Array.from({ length: count }, (_, index) => worker(index, changes[index]));
}

export const OUT_OF_MEMORY = { phase: 'Failed', reason: 'OOMKilled', exitCode: 137, endedAt: '2026-01-01T10:30:00Z' } as const;
