// Each waiting row's place in line, and the waste in its way. They change without any job being judged again.
import { isDeepStrictEqual } from 'node:util';
import type { BlockedByWaste, JobSummary, PlaceInLine } from '@/lib/api/jobs';
import type { Block, Party } from '@/lib/model/capacity/holding';
import { sum } from '@/lib/util/collections';
import type { Survey } from './survey';

const MAX_NAMED_WASTERS = 10;

export interface Wait {
  /** The job's. */
  uid?: string;
  /** The uid of the Workload that has the place. */
  ticket?: string;
  line?: PlaceInLine;
  block?: Block;
}

export type WaitFields = Pick<JobSummary, 'line' | 'blockedByWaste'>;

/** The ids are the Fleet's own. */
export function blockAsSeen({ lacks, wasters }: Block, sees: (party: Party) => boolean): BlockedByWaste {
  const named = wasters.filter(({ party }) => sees(party)).slice(0, MAX_NAMED_WASTERS);
  return {
    lacks,
    gpus: sum(wasters.map(({ gpus }) => gpus)),
    jobs: named.flatMap(({ party }) => party.job ?? []),
    otherJobs: wasters.length - named.length || undefined,
  };
}

export function waitFields(wait: Wait | undefined, sees: (party: Party) => boolean = () => true): WaitFields {
  return { line: wait?.line, blockedByWaste: wait?.block && blockAsSeen(wait.block, sees) };
}

/** By the row's id. One that has not changed is the old object. */
export function waitsIn(survey: Survey, before: ReadonlyMap<string, Wait>): Map<string, Wait> {
  const { rows } = survey.fleet;
  const waits = new Map<string, Wait>();
  for (const { queue, line, admitted } of survey.queues.all) {
    if (!line.standings.some(({ position }) => position)) continue;
    // A job that runs, and waits only to grow, is not said to be in line.
    const running = new Set(admitted.map(survey.partyOf));
    for (const { ticket, position, gpusAhead } of line.standings) {
      const party = survey.partyOf(ticket);
      if (!position || !party.job || waits.has(party.job) || running.has(party)) continue;
      waits.set(party.job, { ticket: ticket.uid, line: { position, gpusAhead, mayBePassed: !queue?.isStrict || undefined } });
    }
  }
  for (const [{ job }, block] of survey.blocked) if (job) waits.set(job, { ...waits.get(job), block });
  for (const [id, wait] of waits) {
    wait.uid = rows.get(id)?.uid;
    const old = before.get(id);
    if (old && isDeepStrictEqual(old, wait)) waits.set(id, old);
  }
  return waits;
}
