import { Viewer } from '@/lib/access/viewer';
import { boardOn } from '@/lib/fleet/board/board.fixture';
import { waitFields } from '@/lib/fleet/capacity/waits';
import { capacityReply } from './reply';

export const OWNER = new Viewer({ isInstalled: () => true });

/** A judged fleet of these objects. */
export function fleetOf(items, place = undefined) {
  const made = boardOn({ now: Date.now(), items: items.flat() }, place);
  const { board: fleet } = made;
  made.after(0);
  const capacity = async () =>
    JSON.parse(JSON.stringify(await capacityReply([{ cluster: { fleet }, viewer: OWNER }]))).clusters[0];
  /** By the job's name, for the rows that have any. */
  const fieldsOf = (pick) =>
    Object.fromEntries(
      [...fleet.rows].flatMap(([id, { summary }]) => {
        const picked = pick(waitFields(fleet.surveyor.waitOf(id)));
        return picked ? [[summary.name, picked]] : [];
      }),
    );
  const places = () => fieldsOf(({ line }) => line && [line.position, line.gpusAhead]);
  const blocks = () =>
    fieldsOf(({ blockedByWaste: block }) => block && [block.lacks, ...block.jobs.map((id) => id.split('/')[2])]);
  return { ...made, fleet, capacity, places, blocks };
}
