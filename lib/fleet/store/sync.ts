// Says how far the watches can be trusted.
import type { Sync } from '@/lib/api/stream';
import { groupBy } from '@/lib/util/collections';
import type { Catalog } from '@/lib/model/catalog';
import { PODS } from '@/lib/model/objects/resources';
import { iso } from '@/lib/model/time';
import { joined, named } from '@/lib/util/words';
import type { Loop } from './resource-loops';

/** A watch that is back this soon, as after a routine relist, is not worth an alarm. */
const BLIP_MS = 2500;

interface Watches {
  loops: Loop[];
  catalog: Catalog;
  /** The right to list pods alone shows these. */
  hasOtherWorkloads: boolean;
  isSettled: boolean;
  startedAt: number;
  /** Why there are no loops. */
  problem?: string;
  hidesNamespaces: boolean;
}

const resourcesOf = (loops: Loop[]): string[] => [...new Set(loops.map(({ collection }) => collection.resource))];

export function isBehind(loop: Loop): boolean {
  const { behindSince, standing, isSilent } = loop;
  return standing === 'failed' || isSilent || (behindSince !== undefined && loop.now() - behindSince > BLIP_MS);
}

function hiddenNotes({ loops, hidesNamespaces }: Watches): string[] {
  if (!loops.some(({ standing }) => standing === 'forbidden')) return [];
  const places = [...groupBy(loops, ({ collection }) => collection.resource)].flatMap(([resource, own]) => {
    if (!own.some(({ standing }) => standing === 'forbidden')) return [];
    const allowed = own
      .filter(({ standing }) => standing === 'listed')
      .map(({ collection }) => ({ name: collection.namespace ?? '' }));
    return [
      { resource, where: allowed.length === 0 ? '' : hidesNamespaces ? ' in some namespaces' : ` outside ${named(allowed)}` },
    ];
  });
  return [...groupBy(places, ({ where }) => where)].map(
    ([where, hidden]) =>
      `Hidden${where}: ${joined(hidden.map(({ resource }) => resource))}. ${hidesNamespaces ? "Trainwatch's account lacks" : 'You lack'} the right to list them.`,
  );
}

function missingRight({ loops, catalog, hasOtherWorkloads }: Watches): string | undefined {
  const isRefused = (test: (resource: string) => unknown): boolean =>
    loops.filter(({ collection }) => test(collection.resource)).every(({ standing }) => standing === 'forbidden');
  const what = isRefused((resource) => resource === PODS.resource)
    ? 'pods'
    : !hasOtherWorkloads && isRefused((resource) => catalog.kindOf(resource)) && 'any kind of training job';
  return what
    ? `These credentials are forbidden to list ${what}. Ask for the list and watch permissions, or name a namespace where you have them with -n.`
    : undefined;
}

export function syncOf(watches: Watches): Sync {
  const { loops, isSettled, startedAt, problem, hidesNamespaces } = watches;
  if (problem) return { state: 'stale', since: iso(startedAt), problem, notes: [] };
  const behind = loops.filter(isBehind);
  if (!isSettled && behind.length === 0) return { state: 'syncing', notes: [] };

  const hasCrd = resourcesOf(loops).some((resource) => watches.catalog.kindOf(resource)?.group.includes('.'));
  const noCrd =
    'No training CRD is installed, so only batch Jobs and other pods with GPUs are shown. Install a training operator, or check --context.';
  const notes = [...(hasCrd ? [] : [noCrd]), ...hiddenNotes(watches)];
  if (behind.length > 0) {
    const error = behind.find((loop) => loop.error)?.error;
    const isGeneral = error && ['unreachable', 'credentials-rejected', 'no-credentials'].includes(error.code);
    const which = `The watch on ${named(resourcesOf(behind).map((name) => ({ name })))} is behind.`;
    const cause = error && (isGeneral || !hidesNamespaces) ? error.message : '';
    const since = Math.min(...behind.map(({ currentAt }) => currentAt || startedAt));
    return {
      state: 'stale',
      since: iso(since),
      problem: isGeneral && behind.length > loops.length / 2 ? cause : `${which} ${cause}`.trim(),
      notes,
    };
  }
  const refusal = missingRight(watches);
  return refusal ? { state: 'stale', since: iso(startedAt), problem: refusal, notes } : { state: 'live', notes };
}
