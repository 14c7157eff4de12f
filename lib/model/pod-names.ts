// An Event outlives its pod, and carries none of its labels. Only the pod's name then tells whose it was.
import type { ClusterEvent } from './objects/types';

/** How a job's controller names the pods of one replica type. */
export interface PodNaming {
  type: string;
  prefix: string;
  /** Matches all that follows the prefix. Its first group is the replica's index. */
  rest: RegExp;
}

/** The API server cuts a `generateName` to this length, and adds five characters. */
export const MAX_GENERATED_PREFIX = 58;
/** The most parts between dashes that a `rest` matches. */
const MAX_PARTS = 3;

export const numbered = (type: string, stem: string): PodNaming => ({ type, prefix: `${stem}-`.toLowerCase(), rest: /^(\d+)$/ });

export const generated = (type: string, stem: string): PodNaming => ({
  type,
  prefix: `${stem}-`.toLowerCase().slice(0, MAX_GENERATED_PREFIX),
  rest: /^[a-z0-9]{5}$/,
});

export const namesPod = ({ prefix, rest }: PodNaming, name: string): boolean =>
  name.startsWith(prefix) && rest.test(name.slice(prefix.length));

/** Every prefix by which a naming could match. */
export function prefixesOf(name: string): string[] {
  const prefixes = name.length > MAX_GENERATED_PREFIX ? [name.slice(0, MAX_GENERATED_PREFIX)] : [];
  for (let end = name.lastIndexOf('-'), parts = 0; end > 0 && parts < MAX_PARTS; end = name.lastIndexOf('-', end - 1), parts++)
    prefixes.push(name.slice(0, end + 1));
  return prefixes;
}

const ABOUT_ITS_END = /Evict|Preempt|ScaleDown|[sS]cheduled$|^(Disrupted|Killing|NodeNotReady|Stopped)$/;

/**
 * The name of the pod, if the Event may tell where it ran or why it went. KAI reports an eviction on its own PodGroup, and names the
 * pod in the message.
 */
export function podToldOf({
  about,
  type,
  reason,
  message,
}: Pick<ClusterEvent, 'about' | 'type' | 'reason' | 'message'>): string | undefined {
  if (about.kind === 'PodGroup' && reason === 'Evict') return /(?:^Pod|remaining pod:) [\w-]+\/([\w.-]*\w)/.exec(message)?.[1];
  if (about.kind !== 'Pod') return undefined;
  const isTelling =
    type === 'Warning' ? reason !== 'FailedScheduling' : ABOUT_ITS_END.test(reason) || message.endsWith('descheduler');
  return isTelling ? about.name : undefined;
}
