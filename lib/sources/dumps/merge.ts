import { fields, textOrEmpty, type Fields } from '@/lib/model/objects/loose';
import type { Sighting } from './objects';
import { newestTimestampIn } from './timestamps';

interface Version extends Sighting {
  savedAt: number;
}

/** Keeps the newest version of each object, whatever the order in which they come. */
export class NewestVersions {
  private readonly byName = new Map<string, Version>();

  /** Adds one file. Returns whether it holds some object in several versions, with no watch events to report deletions. */
  add(sightings: Sighting[], savedAt: number): boolean {
    const inThisFile = new Set<string>();
    let repeats = false;
    for (const sighting of sightings) {
      const key = nameOf(sighting.object);
      const version = { ...sighting, savedAt };
      const known = this.byName.get(key);
      if (known && !sighting.event && inThisFile.has(key)) repeats ||= revision(known) !== revision(version);
      if (!known || isNewer(version, known)) this.byName.set(key, version);
      inThisFile.add(key);
    }
    return repeats;
  }

  objects(): Fields[] {
    return [...this.byName.values()].filter(({ event }) => event !== 'DELETED').map(({ object }) => object);
  }
}

/** A cluster holds one object of a name at a time, under whichever version of its API. */
function nameOf({ apiVersion, kind, metadata }: Fields): string {
  const { namespace, name } = fields(metadata);
  const group = textOrEmpty(apiVersion).replace(/\/?[^/]*$/, '');
  return `${group}/${textOrEmpty(kind)}/${textOrEmpty(namespace)}/${textOrEmpty(name)}`;
}

function revision({ object }: Version): bigint {
  const resourceVersion = textOrEmpty(fields(object.metadata).resourceVersion);
  return /^\d{1,20}$/.test(resourceVersion) ? BigInt(resourceVersion) : -1n;
}

/** The first of these to differ decides. The last only makes a tie come out the same way in any order. */
const SIGNS_OF_AGE: ((version: Version) => number | bigint | string)[] = [
  ({ object }) => Date.parse(textOrEmpty(fields(object.metadata).creationTimestamp)) || 0,
  revision,
  ({ event }) => Number(event === 'DELETED'),
  ({ object }) => newestTimestampIn(object),
  ({ savedAt }) => savedAt,
  ({ object }) => JSON.stringify(object),
];

function isNewer(version: Version, other: Version): boolean {
  for (const sign of SIGNS_OF_AGE) {
    const [ours, theirs] = [sign(version), sign(other)];
    if (ours !== theirs) return ours > theirs;
  }
  return false;
}
