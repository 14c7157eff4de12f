// Writes the sandbox's made-up week as records.
import { ACTIONS } from '@/lib/api/actions';
import { FINDINGS } from '@/lib/api/findings';
import { POLICY_USER } from '@/lib/api/history';
import { DumpFleet } from '@/lib/fleet/dump-fleet';
import type { ClusterScope } from '@/lib/fleet/store/cluster-source';
import { assemble } from '@/lib/history/assemble';
import { conclude } from '@/lib/history/conclude';
import { JobNotes } from '@/lib/history/job-notes';
import { RecordFolder } from '@/lib/history/record-folder';
import { withRun } from '@/lib/history/runs/recorded';
import { WatchLog } from '@/lib/history/runs/watch-log';
import { gpusHeldBy } from '@/lib/model/pods';
import { iso } from '@/lib/model/time';
import { madeUpWeek, type PastAttempt, type PastJob, type Week } from '@/lib/sandbox/demo/week';
import type { RawObject } from '@/lib/sources/cluster/list';
import type { JobRecord } from '@/lib/sources/dumps/record';
import type { Fault, Level, RecordedAttempt, Run, Waste } from '@/lib/sources/dumps/recorded-run';

function faultOf({ cause, node, pod, faultAt: at }: PastAttempt): Fault | undefined {
  if (cause === 'evicted') return { at, cause, message: 'Its queue evicted it.' };
  return cause && { at, cause, pod, node, blamesNode: cause === 'gpu-fault' || undefined };
}

function wastesOf(attempt: PastAttempt): Waste[] {
  const { faultAt: from, endedAt: to, isNan } = attempt;
  return to > from ? [{ code: isNan ? 'loss-not-finite' : 'training-stalled', from, to, fault: faultOf(attempt) }] : [];
}

function runOf({ attempts, gpus, total }: PastJob, watched: Week['watched'], gpusKept: number): Run {
  const { endedAt, freedAt } = attempts.at(-1) as PastAttempt;
  const recorded = attempts.map((attempt, place): RecordedAttempt => {
    const { startedAt, first, last } = attempt;
    const before = attempts[place - 1];
    return {
      startedAt,
      startedBy: before && (before.cause === 'evicted' ? 'queue' : before.endedAt > before.faultAt ? 'person' : 'operator'),
      runningAt: startedAt,
      startingUntil: first.at,
      endedAt: attempt.endedAt,
      fault: faultOf(attempt),
      marks: [
        { ...first, total },
        { ...last, total, gap: 0 },
      ],
    };
  });
  const held = attempts.flatMap((one): Level[] => [
    [one.startedAt, gpus],
    [one.freedAt, 0],
  ]);
  if (gpusKept > 0) held.splice(-1, 0, [endedAt, gpusKept]);
  const kept: Waste[] = gpusKept > 0 ? [{ code: 'pods-kept-by-policy', from: endedAt, to: freedAt }] : [];
  return {
    seenUntil: freedAt,
    pods: 0,
    held,
    watched,
    attempts: recorded,
    wastes: [...attempts.flatMap(wastesOf), ...kept],
    endedAt,
  };
}

async function recordOf(
  job: PastJob,
  watched: Week['watched'],
  scope: ClusterScope,
  cluster: string,
): Promise<JobRecord | undefined> {
  const { freedAt: goneAt } = job.attempts.at(-1) as PastAttempt;
  const logs = { isEmpty: true, read: async () => undefined };
  const dump = {
    name: cluster,
    objects: job.objects as unknown as RawObject[],
    logs,
    now: goneAt,
    isWhole: true,
    timeSource: '',
  };
  const fleet = new DumpFleet(dump, { ...scope, namespaces: [], graceMs: 0 });
  const [subject] = fleet.subjects();
  if (!subject?.job) return undefined;
  const notes = new JobNotes(fleet.judge(subject));
  const { pod, text } = job.log;
  const container = pod.spec.containers[0]?.name ?? '';
  notes.logs = [
    { pod: pod.metadata.name, podUid: pod.metadata.uid ?? '', container, run: 0, ended: true, readAt: iso(goneAt), text },
  ];
  const gpusFreed = gpusHeldBy(subject.pods);
  const cleanUp = {
    action: ACTIONS.cleanUp.slug,
    at: iso(goneAt),
    override: true,
    outcome: 'done' as const,
    message: 'Clean Up is done.',
  };
  if (job.wasKept) notes.actions = [{ ...cleanUp, user: (notes.diagnosis && notes.summary.owner) || POLICY_USER, gpusFreed }];
  const run = runOf(job, watched, gpusFreed);
  notes.findings = run.wastes.map(({ code, from, to }) => {
    const { severity, title } = FINDINGS[code];
    return { code, severity, message: `${title}.`, since: iso(from), endedAt: iso(to) };
  });
  notes.end(goneAt);
  const settings = { ...scope, cluster, now: () => goneAt };
  const record = await conclude(await assemble(subject.job.uid, notes, undefined, settings), notes, settings);
  return withRun(record, run);
}

export async function writeSandboxWeek(path: string, scope: ClusterScope): Promise<void> {
  const { jobs, watched } = madeUpWeek(Date.now());
  const folder = new RecordFolder(path, { days: Infinity, maxBytes: Infinity }, Date.now, () => {});
  for (const job of jobs) {
    const record = await recordOf(job, watched, scope, 'sandbox');
    if (record) await folder.write(record, { flush: false });
  }
  await new WatchLog(folder.files, watched).save();
}
