// One look at a fleet's GPUs and queues, for all viewers. Each part is worked out when it is first asked for.
import type { Ticket } from '@/lib/model/capacity/entries';
import { countGpus, type GpuCount } from '@/lib/model/capacity/gpu-count';
import type { Block, Holding, Party } from '@/lib/model/capacity/holding';
import { blockedOnNodes, type Seeker } from '@/lib/model/capacity/node-waste';
import { blockedInQueue, type WastedQuota } from '@/lib/model/capacity/quota-waste';
import { countsDevices } from '@/lib/model/objects/accelerators';
import { POD_GROUPS, PODS } from '@/lib/model/objects/resources';
import type { Ms } from '@/lib/model/objects/types';
import { isActive } from '@/lib/model/pods';
import { distinct, groupBy } from '@/lib/util/collections';
import { perObject } from '@/lib/util/per-object';
import { holdingsIn } from './holdings';
import { Parties } from './parties';
import { queuesIn, type Queues, type QueueState } from './queues';
import { seesAll, type Surveyed } from './surveyed';
import type { Visibility } from './visibility';

export class Survey {
  readonly at: Ms;
  readonly queues: Queues;
  readonly partyOf: (ticket: Ticket) => Party;
  private readonly parties: Parties;
  private readonly known: { holdings?: Holding[]; gpus?: GpuCount; seekers?: Seeker[]; blocked?: Map<Party, Block> } = {};

  constructor(
    readonly fleet: Surveyed,
    readonly visibility?: Visibility,
  ) {
    this.at = fleet.now();
    this.parties = new Parties(fleet);
    this.partyOf = perObject((ticket: Ticket) => this.parties.ofTicket(ticket));
    this.queues = queuesIn(fleet, visibility);
  }

  get holdings(): Holding[] {
    return (this.known.holdings ??= holdingsIn(this.fleet, this.parties));
  }

  get gpus(): GpuCount {
    return (this.known.gpus ??= this.countGpus());
  }

  get seekers(): Seeker[] {
    return (this.known.seekers ??= this.findSeekers());
  }

  /** Those that wasted GPUs keep waiting. */
  get blocked(): Map<Party, Block> {
    const hasWaste = (): boolean => [...this.fleet.rows.values()].some(({ summary }) => summary.gpusWasted > 0);
    return (this.known.blocked ??= new Map(hasWaste() ? [...this.blockedOnNodes(), ...this.blockedInQueues()] : []));
  }

  isAccelerator = (resource: string): boolean => countsDevices(resource, this.fleet.store.rules.accelerators);

  private countGpus(): GpuCount {
    const { graph, ledger } = this.fleet.store;
    const nodes = ledger.all('traits').flatMap((traits) => {
      const node = graph.get(traits.uid);
      return node?.is === 'node' ? { node, traits } : [];
    });
    // Merged dumps can hold two nodes of one name.
    return countGpus(
      distinct(nodes, ({ node }) => node.name),
      this.holdings,
      seesAll(this.fleet, PODS.resource),
    );
  }

  private blockedOnNodes(): Map<Party, Block> {
    return this.seekers.length > 0 ? blockedOnNodes(this.seekers, this.gpus.rooms) : new Map();
  }

  private findSeekers(): Seeker[] {
    const { graph, ledger } = this.fleet.store;
    const seekers = new Map<Party, Seeker>();
    for (const wish of ledger.all('wish')) {
      const pod = graph.get(wish.uid);
      if (pod?.is !== 'pod' || !isActive(pod) || pod.schedulingGates.length > 0) continue;
      const party = this.parties.ofPod(pod);
      const seeker = seekers.get(party) ?? { party, pods: [] };
      seekers.set(party, seeker);
      seeker.pods.push({ pod, wish });
    }
    return [...seekers.values()];
  }

  /** Quota comes back only with the whole job, so a job that is partly at work does not count. */
  private wastedQuotaIn({ name, admitted }: QueueState): WastedQuota[] {
    return admitted.flatMap((ticket) => {
      const party = this.partyOf(ticket);
      const { gpusWasted: gpus = 0, gpusHeld } = this.fleet.rows.get(party.job ?? '')?.summary ?? {};
      return gpus > 0 && gpus === gpusHeld ? { share: { party, gpus }, queue: name, usage: ticket.admission?.usage ?? [] } : [];
    });
  }

  private blockedInQueues(): [Party, Block][] {
    const { all } = this.queues;
    const cohorts = groupBy(all, ({ system, name, queue }) => (system === 'Kueue' && queue?.cohort) || `${system} ${name}`);
    // Volcano's other limits are parents and guarantees, whose effect depends on its configuration.
    const isVolcanoPlain = seesAll(this.fleet, POD_GROUPS.resource) && !all.some(({ queue }) => queue?.hasGuarantee);
    return [...cohorts.values()].flatMap((cohort) => {
      const wasted = cohort.some(({ waiting }) => waiting.length > 0) ? cohort.flatMap((one) => this.wastedQuotaIn(one)) : [];
      return cohort.flatMap(({ system, queue, line, isWhole, admitted }) => {
        const isOrderKnown = line.source !== 'expected' || !queue?.isByUsage;
        if (!queue || !(system === 'Kueue' ? isWhole && isOrderKnown : isVolcanoPlain && !queue.cohort)) return [];
        const peers = cohort.filter((other) => other.queue !== queue);
        const blocked = blockedInQueue({
          queue,
          peers: peers.flatMap((peer) => peer.queue ?? []),
          peersWait: peers.some(
            (peer) => peer.waiting.some(({ aside }) => !aside) || (!peer.isWhole && peer.queue?.pending !== 0),
          ),
          line: line.standings.flatMap(({ ticket, notInLine }) => (notInLine ? [] : ticket)),
          promised: admitted.flatMap(({ admission }) => (admission?.isPlaced === false ? admission.usage : [])),
          wasted,
          isAccelerator: this.isAccelerator,
        });
        // An elastic job that waits to grow is not in its own way.
        return [...blocked]
          .map(([ticket, block]): [Party, Block] => [this.partyOf(ticket), block])
          .filter(([party, { wasters }]) => wasters.every((waster) => waster.party !== party));
      });
    });
  }
}
