import { readFileSync } from 'node:fs';
import type { ControlPlane } from '../control-plane';
import { isPod, type KubeObject } from '../objects';
import { inParallel } from '../waiting';
import { Kubelet } from './kubelet';
import { startKueue } from './kueue';
import { LogServer } from './log-server';
import { startTrainingOperator } from './training-operator';
import { startVolcano } from './volcano';
import { startVolcanoQueues } from './volcano-queues';
import { World } from './world';

export type StandInName = 'kubelet' | 'volcano' | 'operator' | 'queues';

/** The stand-ins of one sandbox. They run in this process. */
export class StandIns {
  readonly world: World;
  readonly logs: LogServer;
  kubelet?: Kubelet;
  private readonly started = new Set<StandInName>();

  constructor(plane: ControlPlane, report: (problem: string) => void) {
    this.world = new World(plane.admin, report);
    // The API server does not check a kubelet's certificate, so the API server's own is used.
    this.logs = new LogServer(this.world, { cert: readFileSync(plane.certificateFile), key: readFileSync(plane.keyFile) });
  }

  async start(names: StandInName[]): Promise<void> {
    for (const name of names.filter((name) => !this.started.has(name))) {
      this.started.add(name);
      if (name === 'volcano') startVolcano(this.world);
      else if (name === 'operator') startTrainingOperator(this.world);
      else if (name === 'queues') {
        startKueue(this.world);
        startVolcanoQueues(this.world);
      } else {
        const kubelet = new Kubelet(this.world, await this.logs.listen());
        this.logs.isLost = (node) => kubelet.isLost(node);
        this.kubelet = kubelet;
      }
    }
    await this.world.listed();
  }

  /** So that the logs of these pods can be read at once. */
  async registerNodesOf(objects: KubeObject[]): Promise<void> {
    const nodes = new Set(objects.filter(isPod).flatMap((pod) => pod.spec.nodeName ?? []));
    await inParallel(nodes, async (node) => this.kubelet?.register(node));
  }

  stop(): void {
    this.logs.close();
    this.world.stop();
  }
}
