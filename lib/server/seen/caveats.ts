// Tells a person what their rights leave out. It follows from rights alone, so that it says nothing of what is there.
import type { Sync } from '@/lib/api/stream';
import type { Catalog } from '@/lib/model/catalog';
import { joined } from '@/lib/util/words';
import type { Recalled } from '@/lib/access/rights';
import type { Viewer } from '@/lib/access/viewer';

/** To name what is hidden takes a review for each resource in each namespace. Beyond this many, only a general note is shown. */
const MAX_NAMESPACES_NOTED = 5;

const GENERAL_NOTE = 'You see only the namespaces and kinds that you may list.';

/** A review names only a user and groups, and a cloud's own authorizer needs more. */
const ONLY_BINDINGS = "Only RoleBindings and ClusterRoleBindings count here. Rights from a cloud's IAM may not be seen.";

const UNFINISHED = 'Some of your rights are still being checked, so more jobs may appear.';

export interface Caveats {
  notes: string[];
  forbidden?: true;
  /** The reviews that it depends on and that have no grant or denial yet. */
  doubts: ReadonlySet<Recalled>;
}

/** `named` are the namespaces asked for; `seen` are those with a row that the person sees. */
export function caveatsFor(viewer: Viewer, catalog: Catalog, named: readonly string[], seen: readonly string[]): Caveats {
  const doubts = new Set<Recalled>();
  if (!viewer.person) return { notes: [], doubts };
  const isNamed = named.length > 0;
  const resources = catalog.watchedTypes.flatMap(({ resource, isOptional }) =>
    !isOptional && viewer.isInstalled(resource) ? resource : [],
  );
  const deniedIn = (namespace: string | undefined): string[] =>
    resources.filter((resource) => {
      const answer = viewer.recall(resource, namespace, 'note', isNamed);
      if (answer === 'asking' || answer === 'failed') doubts.add(answer);
      return answer === 'denied' || answer === 'postponed';
    });

  if (!isNamed && seen.length === 0) return { notes: [`${GENERAL_NOTE} ${ONLY_BINDINGS}`], doubts };
  if (!isNamed && seen.length > MAX_NAMESPACES_NOTED)
    return { notes: deniedIn(undefined).length > 0 ? [GENERAL_NOTE] : [], doubts };
  const denied = (isNamed ? named : seen).map(deniedIn);
  const kinds = resources.filter((resource) => catalog.kindOf(resource));
  // The right to list pods alone shows other workloads.
  if (seen.length === 0 && kinds.length > 0 && denied.every((own) => kinds.every((kind) => own.includes(kind))))
    return { notes: [`You lack the right to list ${joined(kinds)} here. ${ONLY_BINDINGS}`], forbidden: true, doubts };
  const hidden = resources.filter((resource) => denied.some((own) => own.includes(resource)));
  const where = denied.length > 1 ? ' in some namespaces' : '';
  // One wording for a denial and for a right that no role gives: which were reviewed depends on what is there.
  const notes = hidden.length > 0 ? [`Hidden from you${where}: ${joined(hidden)}. No right to list them was found.`] : [];
  return { notes, doubts };
}

export function withCaveats(sync: Sync, { notes, forbidden, doubts }: Caveats): Sync {
  if (doubts.has('failed')) {
    const problem = 'Your rights could not be checked with the cluster, so jobs may be missing.';
    return sync.state === 'live' ? { ...sync, state: 'stale', problem } : sync;
  }
  const unfinished = doubts.has('postponed') ? [UNFINISHED] : [];
  return { ...sync, notes: [...sync.notes, ...notes, ...unfinished], forbidden };
}

export function whileReviewsAreLate(sync: Sync): Sync {
  const problem = 'The cluster is slow to check your rights, so some jobs may be missing or out of date.';
  return sync.state === 'live' ? { ...sync, state: 'stale', problem } : sync;
}
