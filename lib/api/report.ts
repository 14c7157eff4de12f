// `GET /api/report?since=&by=&cluster=&namespace=&format=`
import { CAUSE_NAMES, type Cause } from './diagnosis';
import { FINDINGS, type FindingCode } from './findings';
import type { GpuSeconds, Trouble } from './runs';
import type { Time } from './time';

export const GROUPINGS = ['team', 'owner', 'namespace', 'cause', 'node', 'cluster'] as const;

export type Grouping = (typeof GROUPINGS)[number];

export const USUAL_PERIOD = '7d';

/** `first-start` and `shutdown` are the normal start and end. `stopped`: a person restarted a job that showed no fault. */
export type LossCause = Cause | FindingCode | 'first-start' | 'shutdown' | 'stopped';

const TITLES: Record<Exclude<LossCause, FindingCode>, string> = {
  ...CAUSE_NAMES,
  unknown: 'Cause not known',
  'first-start': 'The first start',
  shutdown: 'Shutting down',
  stopped: 'Stopped with no fault',
};

/** A record from a newer Trainwatch may have a cause that this one does not know. */
export function titleOfLoss(cause: string): string {
  if (Object.hasOwn(FINDINGS, cause)) return FINDINGS[cause as FindingCode].title;
  return Object.hasOwn(TITLES, cause) ? TITLES[cause as keyof typeof TITLES] : cause;
}

export function lossCauseOf({ cause, finding, isUnexplained }: Trouble & { isUnexplained?: true }): LossCause {
  return (cause === 'unknown' ? undefined : cause) ?? finding ?? cause ?? (isUnexplained ? 'unknown' : 'stopped');
}

export interface ReportTotals {
  jobs: number;
  incidents: number;
  gpuSecondsHeld: number;
  gpuSeconds: GpuSeconds;
  /** From 0 to 1. Absent if no GPU was held. */
  trainedShare?: number;
}

export interface ReportGroup extends ReportTotals {
  /** Empty for what has none. So the groups add up to the totals. */
  key: string;
}

export interface Incident {
  /** The id of the job's row, and the uid of its record. */
  job: string;
  uid: string;
  /** Only with several clusters, here and below. */
  cluster?: string;
  owner?: string;
  team?: string;
  at: Time;
  cause: LossCause;
  pod?: string;
  node?: string;
  /** Within the period. */
  gpuSecondsLost: number;
  /** The next step after it, of this job or of its copy, if that was seen. */
  recoveredAt?: Time;
  /** Opens the job or its record. It is relative to the page. */
  link: string;
}

export interface BlamedNode {
  node: string;
  cluster?: string;
  jobs: number;
  causes: LossCause[];
  gpuSecondsLost: number;
  lastAt: Time;
}

export interface Report {
  since: Time;
  until: Time;
  by: Grouping;
  totals: ReportTotals;
  /** Those that held most come first. */
  groups: ReportGroup[];
  lossByCause: { cause: LossCause; incidents: number; gpuSecondsLost: number }[];
  /** The costliest. */
  incidents: Incident[];
  /** Of the faults that began in the period. The times are of those whose beginning and end were seen. */
  recovery: { faults: number; recovered: number; medianSeconds?: number; longestSeconds?: number };
  /** By Clean Up, and how much of that was automatic. */
  freed: { jobs: number; gpus: number; gpusByPolicy: number };
  /** Those blamed in two jobs or more. */
  nodes: BlamedNode[];
  /** When no server watched, or from when the records are gone. The longest periods are listed. */
  unseen: { seconds: number; periods: { from: Time; to: Time; cluster?: string }[] };
  notes: string[];
}
