// Adds a job's place in line to what goes out. It may name other jobs, so it is in no Fleet's row and in no record.
import { placedBlock, type NamedCluster } from '@/lib/api/clusters';
import type { JobDetail } from '@/lib/api/jobs';
import { rowWith, type BoardRow } from '@/lib/fleet/board/transitions';
import { waitFields, type Wait, type WaitFields } from '@/lib/fleet/capacity/waits';
import type { Sight } from './sight';

/** People with the same rights get the same object. */
function shared<Job extends object>(add: (job: Job, fields: WaitFields, place: NamedCluster) => Job) {
  const known = new WeakMap<Job, { wait: Wait; byNames: Map<string, Job> }>();
  return (job: Job, wait: Wait, sight: Sight, place: NamedCluster): Job => {
    const fields = waitFields(wait, sight.seesPodsOf);
    const old = known.get(job);
    const own = old?.wait === wait ? old : { wait, byNames: new Map<string, Job>() };
    const names = fields.blockedByWaste?.jobs.join() ?? '';
    const made = own.byNames.get(names) ?? add(job, fields, place);
    known.set(job, own);
    own.byNames.set(names, made);
    return made;
  };
}

export const rowWithWait = shared<BoardRow>((row, fields, place) => rowWith(row, { ...row.summary, ...fields }, place));

/** The detail has its cluster already. */
export const detailWithWait = shared<JobDetail>((detail, { line, blockedByWaste }, place) => ({
  ...detail,
  line,
  blockedByWaste: blockedByWaste && placedBlock(place, blockedByWaste),
}));
