import { fillLink, type Link } from '@/lib/api/links';
import { usageError, type Flags, type FlagTable } from './flags';

export const LINK_FLAGS = {
  link: {
    value: 'NAME=URL',
    repeats: true,
    help: 'A link on each job. The URL may contain {cluster}, {namespace}, {job}, {pod}, {node}, {label:KEY}, {from} and {to}.',
  },
  'cluster-link': { value: 'NAME=URL', repeats: true, help: 'The Trainwatch of another cluster.' },
} satisfies FlagTable;

export function linksOf(flags: Flags<keyof typeof LINK_FLAGS>, flag: keyof typeof LINK_FLAGS): Link[] {
  return flags.list(flag).map((value) => {
    const [, name, url] = /^([^=]+)=(.*)$/.exec(value) ?? [];
    if (!name || !url || !fillLink(url, () => 'x'))
      throw usageError(`--${flag} must be NAME=URL, with a URL that begins with http:// or https://, not "${value}".`);
    return { name, url };
  });
}
