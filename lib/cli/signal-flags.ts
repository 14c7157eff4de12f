// The flags for logs and GPU use, which `serve` and `check` share.
import { DEFAULT_LOG_RATE } from '@/lib/sources/logs/log-reader';
import { usageError, type Flags, type FlagTable } from './flags';
import { PROMETHEUS_FLAGS } from './prometheus-flags';

const MAX_LOG_RATE = 200;

export const SIGNAL_FLAGS = {
  logs: {
    value: 'on|off',
    help: 'Read logs for progress and diagnoses. Default: on. A check of many jobs reads for 10 s, unless on is given.',
  },
  'log-rate': { value: 'NUMBER', help: 'The maximum number of log requests a second to a cluster. Default: 5.' },
  ...PROMETHEUS_FLAGS,
} satisfies FlagTable;

/** For each cluster. Undefined is `--logs off`. */
export function logRateOf(flags: Flags<'logs' | 'log-rate'>): number | undefined {
  const rate = flags.whole('log-rate', DEFAULT_LOG_RATE, MAX_LOG_RATE);
  if (rate === 0) throw usageError('--log-rate must be 1 or more. To read no logs, use --logs off.');
  return flags.choice('logs', ['on', 'off']) === 'on' ? rate : undefined;
}
