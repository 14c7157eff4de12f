import orphansCase from '@/lib/judge/cases/mpijob-deleted-workers-remain/case.json' with { type: 'json' };
import orphans from '@/lib/judge/cases/mpijob-deleted-workers-remain/objects.json' with { type: 'json' };
import launcherDoneCase from '@/lib/judge/cases/mpijob-launcher-done-job-running/case.json' with { type: 'json' };
import launcherDone from '@/lib/judge/cases/mpijob-launcher-done-job-running/objects.json' with { type: 'json' };
import noStatusCase from '@/lib/judge/cases/mpijob-succeeded-event-no-status/case.json' with { type: 'json' };
import noStatus from '@/lib/judge/cases/mpijob-succeeded-event-no-status/objects.json' with { type: 'json' };
import notRetriedCase from '@/lib/judge/cases/tfjob-exitcode-137-marked-failed/case.json' with { type: 'json' };
import notRetried from '@/lib/judge/cases/tfjob-exitcode-137-marked-failed/objects.json' with { type: 'json' };
import masterExitedCase from '@/lib/judge/cases/tfjob-master-exited-job-running/case.json' with { type: 'json' };
import masterExited from '@/lib/judge/cases/tfjob-master-exited-job-running/objects.json' with { type: 'json' };
import completingCase from '@/lib/judge/cases/vcjob-stuck-completing/case.json' with { type: 'json' };
import completing from '@/lib/judge/cases/vcjob-stuck-completing/objects.json' with { type: 'json' };
import { withOwner } from './demo/owners';
import { joinScenes, withIdlePods } from './demo/scene';
import { trainingRuns } from './demo/training-runs';
import { isPod, type KubeObject, MINUTE, type Pod } from './objects';
import { replay } from './recording';
import { type Story, trainingLog } from './stand-ins/training-log';

/** Each is made older than its recording by some minutes, so that they do not all begin together. */
const INCIDENTS = [
  { now: noStatusCase.now, items: noStatus.items, olderBy: 190 },
  { now: launcherDoneCase.now, items: launcherDone.items, olderBy: 115 },
  { now: orphansCase.now, items: orphans.items, olderBy: 65 },
  { now: completingCase.now, items: completing.items, olderBy: 31 },
  { now: masterExitedCase.now, items: masterExited.items, olderBy: 0 },
  { now: notRetriedCase.now, items: notRetried.items, olderBy: 7 },
];

/** The objects of the six recorded incidents, as if they had begun minutes to hours before `now`. */
export function recordedIncidents(now: number): KubeObject[] {
  return INCIDENTS.flatMap((incident) => replay(incident, now - incident.olderBy * MINUTE));
}

/** As `kubectl logs --timestamps` gives it. Undefined for a container that has not started. */
function logOf(pod: Pod, container: string, story: Story | undefined, now: number): Buffer | undefined {
  const state = pod.status?.containerStatuses?.find(({ name }) => name === container)?.state;
  const startedAt = Date.parse((state?.running ?? state?.terminated)?.startedAt ?? '');
  if (Number.isNaN(startedAt)) return undefined;
  const lines = trainingLog(story)({ pod, startedAt, end: state?.terminated }, 0, now);
  return Buffer.from(lines.map(({ at, text }) => `${new Date(at).toISOString()} ${String(text)}`).join(''));
}

interface RecordedDemo {
  objects: KubeObject[];
  logOf(namespace: string, pod: string, container: string): Buffer | undefined;
}

/** What is shown where no sandbox can run: the incidents, and the sandbox's made-up training runs with their logs. */
export function recordedDemo(now: number): RecordedDemo {
  const { objects, stories } = joinScenes([withIdlePods(recordedIncidents(now)), trainingRuns(now)]);
  return {
    objects: objects.map(withOwner),
    logOf(namespace, name, container) {
      const pod = objects.filter(isPod).find(({ metadata }) => metadata.namespace === namespace && metadata.name === name);
      return pod && logOf(pod, container, stories.get(pod), now);
    },
  };
}
