import orphansCase from '../jobs/cases/mpijob-deleted-workers-remain/case.json' with { type: 'json' };
import orphans from '../jobs/cases/mpijob-deleted-workers-remain/objects.json' with { type: 'json' };
import launcherDoneCase from '../jobs/cases/mpijob-launcher-done-job-running/case.json' with { type: 'json' };
import launcherDone from '../jobs/cases/mpijob-launcher-done-job-running/objects.json' with { type: 'json' };
import noStatusCase from '../jobs/cases/mpijob-succeeded-event-no-status/case.json' with { type: 'json' };
import noStatus from '../jobs/cases/mpijob-succeeded-event-no-status/objects.json' with { type: 'json' };
import notRetriedCase from '../jobs/cases/tfjob-exitcode-137-marked-failed/case.json' with { type: 'json' };
import notRetried from '../jobs/cases/tfjob-exitcode-137-marked-failed/objects.json' with { type: 'json' };
import masterExitedCase from '../jobs/cases/tfjob-master-exited-job-running/case.json' with { type: 'json' };
import masterExited from '../jobs/cases/tfjob-master-exited-job-running/objects.json' with { type: 'json' };
import completingCase from '../jobs/cases/vcjob-stuck-completing/case.json' with { type: 'json' };
import completing from '../jobs/cases/vcjob-stuck-completing/objects.json' with { type: 'json' };
import { type KubeObject, MINUTE } from './objects';
import { replay } from './recording';

/** Each is made older than its recording by some minutes, so that they do not all begin together. */
const INCIDENTS = [
  { now: noStatusCase.now, items: noStatus.items, olderBy: 190 },
  { now: launcherDoneCase.now, items: launcherDone.items, olderBy: 115 },
  { now: orphansCase.now, items: orphans.items, olderBy: 65 },
  { now: completingCase.now, items: completing.items, olderBy: 31 },
  { now: masterExitedCase.now, items: masterExited.items, olderBy: 0 },
  { now: notRetriedCase.now, items: notRetried.items, olderBy: 7 },
];

/** The objects of the six founding incidents, as if they had begun minutes to hours before `now`. */
export function recordedIncidents(now: number): KubeObject[] {
  return INCIDENTS.flatMap((incident) => replay(incident, now - incident.olderBy * MINUTE));
}
