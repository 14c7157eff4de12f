// A reading with what is known from outside the objects. Plans take a plain `Reading`, so none of it can justify a write.
import type { Context } from '@/lib/model/job';
import type { Reading } from '@/lib/model/subject';
import type { DatedFinding } from './findings/candidate';
import type { Signals } from './signals';

export interface SampledContext extends Context {
  signals?: Signals;
  /** The findings from logs and GPU samples that a live view showed last. */
  shownBefore?: readonly DatedFinding[];
}

export type SampledReading = Reading<SampledContext>;
