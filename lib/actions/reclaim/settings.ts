export interface ReclaimSettings {
  /** `report` shows and logs what it would do, and writes nothing. */
  mode: 'report' | 'on';
  /** Globs. There is at least one. */
  namespaces: readonly string[];
  afterMs: number;
  /** What it does besides a Clean Up that needs no override. */
  also: readonly ('complete' | 'kept')[];
  maxJobsPerHour: number;
}
