import { excerpt, refusal } from './refusal';

/** A list as it was saved: the whole of one, or one page. */
export interface Page {
  file: string;
  apiVersion: string;
  /** Of the items. Empty for a plain `List`. */
  kind: string;
  /** The pages of one list share their resource version. */
  version: string;
  size: number;
  continues: boolean;
  remaining?: number;
}

/** The objects of a missing page would be treated as deleted. */
export function refuseMissingPages(pages: Page[]): void {
  for (const page of pages.filter(({ continues }) => continues)) {
    const siblings = pages.filter((other) => other.kind === page.kind && other.version === page.version);
    const hasNext = siblings.some((next) =>
      page.remaining === undefined
        ? !next.continues && page.version !== ''
        : next.size + (next.remaining ?? 0) === page.remaining && next !== page,
    );
    if (hasNext) continue;
    const list = excerpt(`${page.kind}List`);
    throw refusal(
      'bad-dump',
      `${page.file} contains one page of a longer ${list}: it has a "continue" token, and the next page is missing.`,
    );
  }
}
