// Names the job or the other workload that an object belongs to.
import type { Ticket } from '@/lib/model/capacity/entries';
import type { Party } from '@/lib/model/capacity/holding';
import { listedAs } from '@/lib/model/kinds/catalog';
import { PODS } from '@/lib/model/objects/resources';
import type { Member, Pod } from '@/lib/model/objects/types';
import type { BoardRow } from '../board/transitions';
import type { Surveyed } from './surveyed';

export class Parties {
  private readonly known = new Map<string, Party>();

  constructor(private readonly fleet: Surveyed) {}

  ofRow({ summary: { id, namespace, kindLabel, name, resource } }: BoardRow): Party {
    return this.once(id, { namespace, kind: kindLabel, name, job: id, listedAs: listedAs(resource) });
  }

  /** For a pod that is in no row. */
  ofHolder(pod: Pod): Party {
    const { kind, namespace, name } = this.fleet.store.graph.holderOf(pod);
    return this.once(`${kind} ${namespace} ${name}`, { namespace, kind, name, listedAs: PODS.resource });
  }

  ofPod(pod: Pod): Party {
    return this.ofMember(pod) ?? this.ofHolder(pod);
  }

  ofTicket({ uid, owner, system, namespace, name: ownName, resource }: Ticket): Party {
    const { graph } = this.fleet.store;
    for (const found of [graph.get(uid), owner && graph.get(owner.uid)]) {
      const party = found?.is === 'pod' ? this.ofPod(found) : found?.is === 'object' && this.ofMember(found);
      if (party && party.namespace === namespace) return party;
    }
    const { kind, name } = owner ?? { kind: system === 'Kueue' ? 'Workload' : 'PodGroup', name: ownName };
    return this.once(`${resource} ${kind} ${namespace} ${name}`, { namespace, kind, name, listedAs: resource });
  }

  private ofMember(member: Member): Party | undefined {
    const { rows, store } = this.fleet;
    const [key] = store.graph.homeKeyOf(member);
    const orphans = key && rows.get(`${key}/orphans`);
    const isOrphan =
      orphans && store.subjects.at(key).some(({ job, pods }) => !job && pods.some(({ uid }) => uid === member.uid));
    const row = isOrphan ? orphans : rows.get(key ?? '');
    return row && this.ofRow(row);
  }

  private once(key: string, party: Party): Party {
    if (!this.known.has(key)) this.known.set(key, party);
    return this.known.get(key) ?? party;
  }
}
