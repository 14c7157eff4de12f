import type { Cause, Diagnosis } from '@/lib/api/diagnosis';
import type { Ms } from '@/lib/model/objects/types';
import type { Member } from './members';
import type { Statement } from './statements';

/** A possible answer to where the trouble began. */
export interface Suspect {
  cause: Cause;
  certainty: Diagnosis['certainty'];
  /** Absent when nothing tells the replicas apart. */
  member?: Member;
  /** In place of `member`: all of these failed in this way. */
  alike?: Member[];
  rank?: number;
  at?: Ms;
  /** The signal that ended it. */
  signal?: string;
  /** What the kubelet said of the probe that it was stopped for. */
  probe?: string;
  /** It ran to its end while the others still needed it. */
  endedEarly?: boolean;
  /** Its last step is before the others' last. */
  isBehind?: boolean;
  /** The line that shows it, first. */
  shownBy: Statement[];
}
