// What the readers of logs hand to the judge.
import type { Ms } from '@/lib/model/objects/types';
import type { LogTarget } from '@/lib/model/samples';
import type { Digest } from './log/digest';

export interface PodLog extends LogTarget, Digest {
  readAt: Ms;
}

export interface JobLogs {
  /** The logs that are read again and again for their progress. Their clues are not kept. */
  followed: readonly PodLog[];
  /** The ends of many pods' logs, read together after a failure or a long pause. */
  tails: readonly PodLog[];
  /** When the last reading of the tails began. */
  tailsAt?: Ms;
  /** If the job has failed, some or all of the logs that could show why are still to be read. */
  isPending?: boolean;
  /** Why the job's own progress pattern cannot be used, as a sentence. */
  patternProblem?: string;
  /** Why a log that is needed has not been read, as a sentence. */
  problem?: string;
}
