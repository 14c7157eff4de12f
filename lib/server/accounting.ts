// The counters for a report: GPU time that was wasted, and GPUs that were freed.
import { Counter, type Registry } from 'prom-client';
import type { Actor } from '@/lib/actions/audit';
import type { Fleet } from '@/lib/fleet/fleet';

const TICK_MS = 1000;
const ACTORS: Actor[] = ['person', 'policy'];

export class Accounting {
  private readonly wastedSeconds: Counter<'namespace'>;
  private readonly freed: Counter<'namespace' | 'actor'>;
  private readonly wastedByNamespace = new Map<string, number>();
  private countedUntil = performance.now();

  constructor(
    private readonly fleet: Fleet,
    registry: Registry,
  ) {
    this.wastedSeconds = new Counter({
      name: 'trainwatch_wasted_gpu_seconds_total',
      help: 'GPU-seconds that were wasted while the data was live.',
      labelNames: ['namespace'],
      registers: [registry],
    });
    this.freed = new Counter({
      name: 'trainwatch_freed_gpus_total',
      help: 'GPUs whose pods an action deleted, by who ran it.',
      labelNames: ['namespace', 'actor'],
      registers: [registry],
    });
    fleet.subscribe(({ transitions }) => {
      for (const { before, after } of transitions) {
        const namespace = (after ?? before)?.namespace;
        if (namespace) this.addWasted(namespace, (after?.gpusWasted ?? 0) - (before?.gpusWasted ?? 0));
      }
    });
    setInterval(() => this.countTime(), TICK_MS).unref();
  }

  countFreed(namespace: string, actor: Actor, gpus: number): void {
    this.freed.inc({ namespace, actor }, gpus);
  }

  private addWasted(namespace: string, gpus: number): void {
    const before = this.wastedByNamespace.get(namespace);
    // Start each series at 0, or Prometheus would miss its first increase.
    if (before === undefined) {
      this.wastedSeconds.inc({ namespace }, 0);
      for (const actor of ACTORS) this.countFreed(namespace, actor, 0);
    }
    this.wastedByNamespace.set(namespace, (before ?? 0) + gpus);
  }

  private countTime(): void {
    const seconds = (performance.now() - this.countedUntil) / 1000;
    this.countedUntil = performance.now();
    if (this.fleet.sync().state !== 'live') return;
    for (const [namespace, gpus] of this.wastedByNamespace) if (gpus > 0) this.wastedSeconds.inc({ namespace }, gpus * seconds);
  }
}
