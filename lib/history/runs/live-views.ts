// The past of the jobs that a server shows. A view is made once for all who have the same rights.
import type { RunView } from '@/lib/api/runs';
import type { DumpFleet } from '@/lib/fleet/dump-fleet';
import type { Verdict } from '@/lib/judge/judge';
import type { Ms } from '@/lib/model/objects/types';
import { idOf } from '@/lib/model/subject';
import { SECOND } from '@/lib/model/time';
import { perObject } from '@/lib/util/per-object';
import type { RunTracker } from './run-tracker';
import type { TrackedRun } from './tracked-run';
import { pastView, runView } from './view';

/** While it is the same object, nothing has changed. `hidden` are the resources that the person may not read. */
export type RunViews = (whole: Verdict, hidden: readonly string[]) => Promise<RunView>;

/** Counting on makes a new reply, which is costly for a large job. */
const COUNTED_EVERY = 5 * SECOND;

const NOTHING: RunView = {};

export function liveViews(tracker: RunTracker): RunViews {
  const viewsOf = perObject<TrackedRun, Map<string, { view: RunView; state: string; at: Ms }>>(() => new Map());
  return async ({ subject }, everyHidden) => {
    const id = idOf(subject);
    const tracked = tracker.runs.get(id);
    await tracked?.ready;
    if (!tracked?.followed?.subject) return NOTHING;
    const hidden = tracked.restsOn.filter((resource) => everyHidden.includes(resource));
    const state = `${tracked.followed.version} ${tracker.copiesVersion}`;
    const now = tracker.fleet.now();
    const known = viewsOf(tracked).get(hidden.join());
    if (known?.state === state && (!tracked.holdsGpus || now < known.at + COUNTED_EVERY)) return known.view;
    tracker.tick();
    const run = tracked.current();
    const view = run ? tracker.withLinks(runView(run, subject, hidden), id, tracked.uid) : NOTHING;
    viewsOf(tracked).set(hidden.join(), { view, state, at: now });
    return view;
  };
}

export function snapshotViews(fleet: DumpFleet): RunViews {
  const viewsOf = perObject<Verdict, Map<string, RunView>>(() => new Map());
  return async (whole, hidden) => {
    const recorded = fleet.runs.get(whole.subject.job?.uid ?? '');
    const view = viewsOf(whole).get(hidden.join()) ?? pastView(recorded, whole, fleet.now(), hidden);
    viewsOf(whole).set(hidden.join(), view);
    return view;
  };
}
