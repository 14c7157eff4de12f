export const LONGEST_SEARCH = 500;

/** Why a search found nothing. It is made only from the rows that the person may see. */
export interface NoMatch {
  /**
   * - `terms`: each of `terms` matches no job by itself.
   * - `together`: each matches some job, and no job matches them all.
   * - `filters`: jobs match, and the page's other filters hide them.
   * - `no-jobs`: there was no job to search.
   */
  reason: 'terms' | 'together' | 'filters' | 'no-jobs';
  /** As they were typed. */
  terms: string[];
  /** False where something is stale, hidden or not read, so that there may be such a job. */
  certain: boolean;
  /** One sentence. */
  message: string;
  /** What was not searched, and what to try. */
  notes: string[];
}

export const noMatchText = ({ message, notes }: NoMatch): string => [message, ...notes].join(' ');
