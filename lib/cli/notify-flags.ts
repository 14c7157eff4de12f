import type { NotifySettings } from '@/lib/notify/settings';
import { joined } from '@/lib/util/words';
import { strict, usageError, type Flags, type FlagTable } from './flags';

export const NOTIFY_FLAGS = {
  'alertmanager-url': { value: 'URL', repeats: true, help: 'An Alertmanager that gets an alert for each failure and finding.' },
  ...strict({
    'webhook-url': {
      value: 'URL',
      help: "A webhook, such as Slack's, that gets them as JSON. It is a secret, so prefer the variable TRAINWATCH_WEBHOOK_URL.",
    },
  }),
  'public-url': { value: 'URL', help: 'The address at which people open this page, for the links in those messages.' },
  'notify-cluster': {
    value: 'NAME',
    repeats: true,
    help: 'Of several clusters, send messages only about this one. Default: all.',
  },
  'notify-quotes': { help: 'Let those messages quote logs and Events.' },
} satisfies FlagTable;

type NotifyFlags = Flags<keyof typeof NOTIFY_FLAGS | 'file'>;

/** The value is not quoted, as it may hold a secret. */
function urlOf(flag: keyof typeof NOTIFY_FLAGS, value: string, example: string): URL {
  if (!/^https?:\/\/[^\s/]\S*$/i.test(value.trim()) || !URL.canParse(value))
    throw usageError(`--${flag} must be an http:// or https:// address, such as ${example}.`);
  return new URL(value);
}

function publicUrlOf(value: string): string {
  const { origin, pathname, search, hash, username, password } = urlOf('public-url', value, 'https://example.com/trainwatch/');
  if (search || hash || username || password)
    throw usageError('--public-url goes into every message, so it may have no token, password, query or fragment.');
  return `${origin}${pathname.replace(/\/*$/, '/')}`;
}

/** Undefined if there is no receiver. A demo's faults are made up, so no variable gives it one. */
export function notifySettingsOf(flags: NotifyFlags, isDemo: boolean): NotifySettings | undefined {
  const counts = (name: keyof typeof NOTIFY_FLAGS): boolean => !isDemo || flags.isGiven(name);
  const [webhook, page] = (['webhook-url', 'public-url'] as const).map((name) => (counts(name) ? flags.text(name) : undefined));
  const alertmanagers = (counts('alertmanager-url') ? flags.list('alertmanager-url') : []).map((url) =>
    urlOf('alertmanager-url', url, 'http://alertmanager:9093'),
  );
  const settings = {
    alertmanagerUrls: [...new Set(alertmanagers.map(({ href }) => href))],
    webhookUrl: webhook === undefined ? undefined : urlOf('webhook-url', webhook, 'https://hooks.slack.com/services/…').href,
    publicUrl: page === undefined ? undefined : publicUrlOf(page),
    quotes: flags.isOn('notify-quotes'),
    clusters: flags.list('notify-cluster').length > 0 ? flags.list('notify-cluster') : undefined,
  };
  if (alertmanagers.length === 0 && webhook === undefined) return undefined;
  if (flags.list('file').length > 0)
    throw usageError('A dump shows the past, so --alertmanager-url and --webhook-url cannot be used with --file.');
  return settings;
}

/** A misspelt name would send no message, in silence. */
export function requireNotifiedClusters(flags: NotifyFlags, clusters: readonly { name?: string }[]): void {
  const names = clusters.flatMap(({ name }) => name ?? []);
  const unknown = flags.list('notify-cluster').find((name) => !names.includes(name));
  if (unknown === undefined) return;
  const choice = names.length > 1 ? `Give ${joined(names, 'or')}.` : 'With one cluster, leave it out.';
  throw usageError(`--notify-cluster ${unknown} names no cluster. ${choice}`);
}
