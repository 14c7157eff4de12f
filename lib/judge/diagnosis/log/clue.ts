import type { Cause } from '@/lib/api/diagnosis';
import type { Ms } from '@/lib/model/objects/types';
import type { FollowerRole, Groups } from '../../programs/program';
import type { Quote } from './lines';

/** One thing that a log says about trouble. */
export interface Clue {
  /** A `remark` only looks like an error. It counts where nothing else shows a cause. */
  role: FollowerRole | 'root' | 'exit' | 'bystander' | 'finished' | 'remark';
  cause?: Cause;
  /** The process cannot have continued. */
  isFatal: boolean;
  /** No table knows the line. It only has the form of an error. */
  isUnlisted: boolean;
  isException: boolean;
  /** Its prefixes and its pattern's groups. */
  facts: Groups;
  at?: Ms;
  lineNumber: number;
  quote: Quote;
  /** The further lines of its message. */
  more?: string[];
  /** Its sentences are wrapped over those lines. */
  isWrapped?: boolean;
  /** An earlier line that says why it happened. */
  reason?: Quote;
  /** The first exception of its chain. */
  origin?: Quote;
  /** For an exit, the last line before it that no table knows. */
  before?: Quote;
  remark?: { form: string; likeness: number };
  /** How often it was printed. */
  times: number;
  /** How many steps the log had shown before it. */
  stepsBefore: number;
}
