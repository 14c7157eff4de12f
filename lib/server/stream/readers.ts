// Who may see the jobs of each kind in each namespace. In a large team, a change concerns only a few of the open streams.
import { placeOf } from '../seen/row-variants';

export class Readers<Reader> {
  private readonly all = new Set<Reader>();
  /** By namespace and then by resource. Everyone is a reader until they are excluded. */
  private readonly places = new Map<string, Map<string, Set<Reader>>>();

  /** For a new reader, and for one whose rights may have changed. Undefined is every namespace. */
  include(reader: Reader, namespace?: string): void {
    this.all.add(reader);
    for (const byResource of namespace === undefined ? this.places.values() : [this.places.get(namespace)])
      for (const readers of byResource?.values() ?? []) readers.add(reader);
  }

  exclude(reader: Reader, namespace: string, resource: string): void {
    const byResource = this.places.get(namespace) ?? new Map<string, Set<Reader>>();
    const readers = byResource.get(resource) ?? new Set(this.all);
    readers.delete(reader);
    this.places.set(namespace, byResource.set(resource, readers));
  }

  remove(reader: Reader): void {
    this.all.delete(reader);
    for (const byResource of this.places.values()) for (const readers of byResource.values()) readers.delete(reader);
  }

  /** Includes everyone everywhere, and so forgets the namespaces that are gone. */
  reset(): void {
    this.places.clear();
  }

  /** The ids that concern each reader. */
  share(ids: Iterable<string>): Map<Reader, string[]> {
    const shares = new Map<Reader, string[]>();
    for (const id of ids) {
      const { namespace, resource } = placeOf(id);
      for (const reader of this.places.get(namespace)?.get(resource) ?? this.all) {
        const share = shares.get(reader);
        if (share) share.push(id);
        else shares.set(reader, [id]);
      }
    }
    return shares;
  }
}
