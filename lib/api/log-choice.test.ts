import { describe, expect, it } from 'vitest';
import { defaultContainer, oddOnesFirst } from './log-choice';
import { OUT_OF_MEMORY, worker, workers } from '@/lib/sources/logs/pods.fixture';

const indexes = (pods) => pods.map(({ index }) => index);

describe('oddOnesFirst', () => {
  it('leads with one of each sort, the rarest first', () => {
    const pods = workers(256, { 9: { restarts: 1 }, 10: { restarts: 2 }, 137: OUT_OF_MEMORY });
    expect(indexes(oddOnesFirst(pods).slice(0, 5))).toEqual([137, 9, 0, 10, 1]);
  });

  it('leads with the first to end when all failed alike', () => {
    const pods = workers(50, { 31: { endedAt: '2026-01-01T10:29:00Z' } }).map((pod) => ({ ...OUT_OF_MEMORY, ...pod }));
    expect(indexes(oddOnesFirst(pods).slice(0, 3))).toEqual([31, 0, 1]);
  });
});

describe('defaultContainer', () => {
  const container = (name, state, more = {}) => ({ name, init: false, state, restarts: 0, ...more });

  it('is the training container, not the sidecar before it', () => {
    expect(defaultContainer(worker(0, { containers: [container('proxy', 'running'), container('main', 'running')] }))?.name).toBe(
      'main',
    );
  });

  it('is the init container that the pod is stuck in', () => {
    const done = container('fetch', 'terminated', { init: true, exitCode: 0 });
    const containers = [done, container('wait', 'running', { init: true }), container('main', 'waiting')];
    expect(defaultContainer(worker(0, { containers }))?.name).toBe('wait');
  });
});
