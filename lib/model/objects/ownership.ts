// Whose a job is, which sweep it belongs to, and where its annotations link to.
import { ANNOTATIONS } from '@/lib/api/annotations';
import { isWebAddress } from '@/lib/api/links';
import { fields, text, type Fields } from './loose';
import type { Ownership } from './types';

/** Each is a list of label or annotation keys. The first that a job has counts. */
export type Naming = Record<'owner' | 'team' | 'sweep', readonly string[]>;

export const DEFAULT_NAMING: Naming = { owner: ['owner'], team: ['team'], sweep: ['katib.kubeflow.org/experiment'] };

export const MAX_NAME_LENGTH = 100;
const MAX_LINKS = 8;

export function ownershipOf(metadata: Fields, naming: Naming): Ownership {
  const [labels, annotations] = [fields(metadata.labels), fields(metadata.annotations)];
  const first = (keys: readonly string[]): string | undefined =>
    keys
      .map((key) => text(labels[key]) ?? text(annotations[key]))
      .find(Boolean)
      ?.slice(0, MAX_NAME_LENGTH);
  const links = Object.entries(annotations).flatMap(([key, url]) =>
    key.startsWith(ANNOTATIONS.linkPrefix) && typeof url === 'string' && isWebAddress(url)
      ? { name: key.slice(ANNOTATIONS.linkPrefix.length), url }
      : [],
  );
  return {
    owner: first(naming.owner),
    team: first(naming.team),
    sweep: first(naming.sweep),
    links: links.length > 0 ? links.slice(0, MAX_LINKS) : undefined,
  };
}
