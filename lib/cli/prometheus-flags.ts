// Which Prometheus has each cluster's GPU use, and which of its series.
import { accessSync, constants } from 'node:fs';
import { resolve } from 'node:path';
import type { ClusterChoice } from '@/lib/server/settings';
import type { PrometheusSettings } from '@/lib/sources/prometheus/client';
import { canOverlap, parseSelector } from '@/lib/sources/prometheus/selector';
import { usageError, type Flags, type FlagTable } from './flags';

export const PROMETHEUS_FLAGS = {
  'prometheus-url': {
    value: '[CLUSTER=]URL',
    repeats: true,
    help: "A Prometheus with the DCGM exporter's metrics, to show the GPUs' use.",
  },
  'prometheus-selector': {
    value: '[CLUSTER=]LABELS',
    repeats: true,
    help: 'Which series are this cluster\'s, if it holds several: cluster="east".',
  },
  'prometheus-token-file': { value: '[CLUSTER=]PATH', repeats: true, help: 'A file with its bearer token.' },
  'prometheus-ca-file': { value: '[CLUSTER=]PATH', repeats: true, help: 'The certificate authority to trust for it, in PEM.' },
} satisfies FlagTable;

type Name = keyof typeof PROMETHEUS_FLAGS;
type PrometheusFlags = Flags<Name | 'file'>;

/** By the cluster's name. The value that names none is under `undefined`. */
type Values = ReadonlyMap<string | undefined, string>;

function valuesOf(flags: PrometheusFlags, flag: Name, names: readonly string[]): Values {
  // A label may be called as a cluster is, but then a quote or a ~ follows.
  const nameIn = (text: string): string | undefined =>
    names.find((name) => text.startsWith(`${name}=`) && !/^\s*["'~]/.test(text.slice(name.length + 1)));
  const given = flags.isGiven(flag) ? flags.list(flag) : [];
  // An address and a selector may have commas of their own, so only a cluster's name begins a variable's next value.
  for (const piece of flags.isGiven(flag) ? [] : (flags.text(flag)?.split(',') ?? []))
    given.push(given.length === 0 || nameIn(piece.trim()) ? piece.trim() : `${given.pop()},${piece}`);
  const values = new Map<string | undefined, string>();
  for (const text of given) {
    const name = nameIn(text);
    const value = name === undefined ? text : text.slice(name.length + 1);
    // With one cluster, the last value counts.
    if (names.length > 1 && (values.get(name) ?? value) !== value)
      throw usageError(`--${flag} is given twice${name ? ` for ${name}` : ''}.${name ? '' : howToName(names)}`);
    values.set(name, value);
  }
  return values;
}

const howToName = (names: readonly string[]): string =>
  names.length > 1 ? ` For one cluster, put its name and = first: ${names.join(', ')}.` : '';

function checked(flag: Name, value: string, names: readonly string[]): string {
  if (flag === 'prometheus-selector') {
    if (parseSelector(value)) return value;
    throw usageError(
      `--${flag} must be labels as in PromQL, such as cluster="east", not: ${value}${names.length > 1 ? '.' : ''}${howToName(names)}`,
    );
  }
  if (flag === 'prometheus-url') {
    if (/^https?:\/\/(?!.*,\s*[^,/]*=https?:)/.test(value) && URL.canParse(value)) return value;
    throw usageError(`--${flag} must be a URL such as http://prometheus.monitoring:9090.${howToName(names)}`);
  }
  try {
    accessSync(value, constants.R_OK);
  } catch {
    throw usageError(`--${flag}: cannot read ${value}.${howToName(names)}`);
  }
  return resolve(value);
}

/** Without the credentials and a last slash. */
function addressOf({ url }: PrometheusSettings): string {
  const { origin, pathname, search } = new URL(url);
  return `${origin}${pathname.replace(/\/$/, '')}${search}`;
}

function refuseSharedSeries(clusters: readonly ClusterChoice[]): void {
  for (const [index, { name, prometheus }] of clusters.entries())
    for (const { name: otherName, prometheus: other } of clusters.slice(0, index))
      if (prometheus && other && addressOf(prometheus) === addressOf(other) && canOverlap(prometheus.selector, other.selector))
        throw usageError(
          `${otherName} and ${name} would read the same series from the Prometheus at ${new URL(prometheus.url).host}, and pods of the same name would be mixed. ` +
            `Give each a selector of its own, as in --prometheus-selector '${name}=cluster="${name}"', or an address: --prometheus-url ${name}=URL.`,
        );
}

/** A value that names no cluster is for the address that names none, so a token never goes to another address. */
export function withPrometheus(flags: PrometheusFlags, clusters: readonly ClusterChoice[]): ClusterChoice[] {
  const nameOf = ({ name, context }: ClusterChoice): string | undefined => name ?? context;
  const names = clusters.flatMap((cluster) => nameOf(cluster) ?? []);
  const read = (flag: Name): Values =>
    new Map([...valuesOf(flags, flag, names)].map(([name, value]) => [name, checked(flag, value, names)]));
  const urls = read('prometheus-url');
  if (urls.size > 0 && flags.list('file').length > 0)
    throw usageError('--prometheus-url gives current values, so it cannot be used with --file.');
  const isAlone = clusters.length === 1;
  const [selectors, tokenFiles, caFiles] = (['prometheus-selector', 'prometheus-token-file', 'prometheus-ca-file'] as const).map(
    (flag) => {
      const values = read(flag);
      for (const name of values.keys()) {
        if (urls.has(name) || urls.has(undefined) || (isAlone && urls.size > 0)) continue;
        if (name !== undefined) throw usageError(`--${flag} for ${name} needs a --prometheus-url for it.`);
        throw usageError(
          urls.size > 0
            ? `--${flag} does not say which address it is for.${howToName(names)}`
            : `--${flag} needs --prometheus-url.`,
        );
      }
      return values;
    },
  );
  const all = clusters.map((cluster) => {
    const name = nameOf(cluster);
    const url = urls.get(name) ?? urls.get(undefined);
    const takesUnnamed = !urls.has(name) || (isAlone && urls.size === 1);
    const pick = (values?: Values): string | undefined =>
      values?.get(name) ?? (takesUnnamed ? values?.get(undefined) : undefined);
    const prometheus = url ? { url, selector: pick(selectors), tokenFile: pick(tokenFiles), caFile: pick(caFiles) } : undefined;
    return { ...cluster, prometheus };
  });
  refuseSharedSeries(all);
  return all;
}
