// Finds which of the objects that a job names the garbage collector would delete with it. Only metadata is asked for.
import pLimit from 'p-limit';
import type { Discovery } from '@/lib/sources/cluster/discovery';
import { isStatus } from '@/lib/sources/cluster/errors';
import { pathOf, pathOfVersion } from '@/lib/sources/cluster/paths';
import type { Original } from '@/lib/model/copy/manifest';
import { describeReference, type Reference } from '@/lib/model/copy/references';
import { fields, list, text, type Fields } from '@/lib/model/objects/loose';
import { reference } from '@/lib/model/objects/trim';
import type { Owner } from '@/lib/model/objects/types';
import type { Subject } from '@/lib/model/subject';
import type { HttpsClient } from '@/lib/sources/cluster/https-client';

const METADATA_ONLY = { Accept: 'application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1' };
const READS_AT_ONCE = 8;
const LONGEST_OWNER_CHAIN = 5;

type Fate = 'owned' | 'unread' | 'stays';

export async function findDependents(
  client: HttpsClient,
  discovery: Discovery,
  { namespace, job, children, pods }: Subject,
  references: readonly Reference[],
): Promise<Pick<Original, 'owned' | 'unread'>> {
  const going = new Set([job, ...children, ...pods].map((member) => member?.uid));

  const metadataOf = async (apiVersion: string, resource: string, name: string): Promise<Fields> =>
    fields(
      fields(await client.json({ path: pathOf({ apiVersion, resource, namespace }, name), headers: METADATA_ONLY })).metadata,
    );

  async function metadataOfOwner({ apiVersion, kind, name }: Owner): Promise<Fields> {
    const served = list(fields(await client.json({ path: pathOfVersion(apiVersion) })).resources);
    const type = served.find((one) => one.kind === kind && one.namespaced && !text(one.name)?.includes('/'));
    return type ? metadataOf(apiVersion, String(type.name), name) : {};
  }

  async function fateOf(metadata: Promise<Fields>, depth: number): Promise<Fate> {
    try {
      const owners = list((await metadata).ownerReferences).map(reference);
      if (owners.some(({ uid }) => going.has(uid))) return 'owned';
      if (owners.length > 0 && depth === LONGEST_OWNER_CHAIN) return 'unread';
      const fates = await Promise.all(owners.map((owner) => fateOf(metadataOfOwner(owner), depth + 1)));
      return (['owned', 'unread'] as const).find((fate) => fates.includes(fate)) ?? 'stays';
    } catch (error) {
      if (!isStatus(error, 403, 404)) throw error;
      return isStatus(error, 403) ? 'unread' : 'stays';
    }
  }

  const fates = await pLimit(READS_AT_ONCE).map(references, ({ type: { group, resource }, name }) => {
    const apiVersion = group ? discovery.resources.get(resource)?.apiVersion : 'v1';
    return apiVersion ? fateOf(metadataOf(apiVersion, resource, name), 0) : 'stays';
  });
  const having = (fate: Fate): string[] => references.filter((_, index) => fates[index] === fate).map(describeReference);
  return { owned: having('owned'), unread: having('unread') };
}
