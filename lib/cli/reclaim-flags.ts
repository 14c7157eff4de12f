import type { ReclaimSettings } from '@/lib/actions/reclaim/settings';
import { strict, usageError, type Flags } from './flags';

export const RECLAIM_FLAGS = strict({
  reclaim: { value: 'MODE', help: 'Automatic clean-up: off, report (show and log, write nothing) or on. Default: off.' },
  'reclaim-namespace': { value: 'GLOB', repeats: true, help: 'The namespaces that it acts in. Required with --reclaim.' },
  'reclaim-after': { value: 'DURATION', help: 'How old a finding must be before it acts. Default: 30m.' },
  'reclaim-also': {
    value: 'WHAT',
    repeats: true,
    help: 'complete: also record a certain success. kept: also delete the running pods that a policy keeps.',
  },
  'reclaim-max-jobs': { value: 'NUMBER', help: 'The maximum number of jobs that it acts on in an hour. Default: 20.' },
});

const ALSO: ReclaimSettings['also'] = ['complete', 'kept'];

export function reclaimSettingsOf(flags: Flags<keyof typeof RECLAIM_FLAGS | 'read-only' | 'file'>): ReclaimSettings | undefined {
  const mode = flags.choice('reclaim', ['off', 'report', 'on']);
  if (mode === 'off') return undefined;
  if (mode === 'on' && flags.isOn('read-only'))
    throw usageError(
      '--reclaim on writes to the cluster, so it cannot be used with --read-only. --reclaim report writes nothing.',
    );
  if (flags.list('file').length > 0) throw usageError('--reclaim needs a live cluster, so it cannot be used with --file.');
  const namespaces = flags.words('reclaim-namespace');
  if (namespaces.length === 0) throw usageError("--reclaim needs --reclaim-namespace. For every namespace, give '*'.");
  const wrong = namespaces.find((glob) => !/^[a-z0-9*-]+$/.test(glob));
  if (wrong !== undefined) throw usageError(`--reclaim-namespace takes a namespace's name, with * for any text, not "${wrong}".`);
  const also = flags.words('reclaim-also').map((value) => {
    const known = ALSO.find((one) => one === value);
    if (!known) throw usageError(`--reclaim-also must be complete or kept, not "${value}".`);
    return known;
  });
  const afterMs = flags.durationMs('reclaim-after', '30m');
  return { mode, namespaces, also, afterMs, maxJobsPerHour: flags.whole('reclaim-max-jobs', 20, 100_000) };
}
