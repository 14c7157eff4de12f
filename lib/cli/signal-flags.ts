// The flags for logs and GPU use, which `serve` and `check` share.
import { accessSync, constants } from 'node:fs';
import { resolve } from 'node:path';
import { DEFAULT_LOG_RATE } from '@/lib/sources/logs/log-reader';
import type { PrometheusSettings } from '@/lib/sources/prometheus/client';
import type { SignalSettings } from '@/lib/fleet/samples/settings';
import { usageError, type Flags, type FlagTable } from './flags';

const MAX_LOG_RATE = 200;

export const SIGNAL_FLAGS = {
  logs: {
    value: 'on|off',
    help: 'Read logs for progress and diagnoses. Default: on. A check of many jobs reads for 10 s, unless on is given.',
  },
  'log-rate': { value: 'NUMBER', help: 'The maximum number of log requests a second. Default: 5.' },
  'prometheus-url': { value: 'URL', help: "A Prometheus with the DCGM exporter's metrics, to show the GPUs' use." },
  'prometheus-token-file': { value: 'PATH', help: 'A file with its bearer token.' },
  'prometheus-ca-file': { value: 'PATH', help: 'The certificate authority to trust for it, in PEM.' },
} satisfies FlagTable;

type SignalFlags = Flags<keyof typeof SIGNAL_FLAGS | 'file'>;

function fileOf(flags: SignalFlags, name: 'prometheus-token-file' | 'prometheus-ca-file'): string | undefined {
  const path = flags.text(name);
  if (path === undefined) return undefined;
  if (flags.text('prometheus-url') === undefined) throw usageError(`--${name} needs --prometheus-url.`);
  try {
    accessSync(path, constants.R_OK);
  } catch {
    throw usageError(`--${name}: cannot read ${path}.`);
  }
  return resolve(path);
}

function prometheusOf(flags: SignalFlags): PrometheusSettings | undefined {
  const files = { tokenFile: fileOf(flags, 'prometheus-token-file'), caFile: fileOf(flags, 'prometheus-ca-file') };
  const url = flags.text('prometheus-url');
  if (url === undefined) return undefined;
  if (!/^https?:\/\//.test(url) || !URL.canParse(url))
    throw usageError('--prometheus-url must be a URL such as http://prometheus.monitoring:9090.');
  if (flags.list('file').length > 0) throw usageError('--prometheus-url gives current values, so it cannot be used with --file.');
  return { url, ...files };
}

export function signalSettingsOf(flags: SignalFlags): SignalSettings {
  const rate = flags.whole('log-rate', DEFAULT_LOG_RATE, MAX_LOG_RATE);
  if (rate === 0) throw usageError('--log-rate must be 1 or more. To read no logs, use --logs off.');
  const isOn = flags.choice('logs', ['on', 'off']) === 'on';
  return { logRequestsPerSecond: isOn ? rate : undefined, prometheus: prometheusOf(flags) };
}
