// Judges a record as `check --file` would.
import { DumpFleet } from '@/lib/fleet/dump-fleet';
import type { Catalog } from '@/lib/model/catalog';
import type { Verdict } from '@/lib/judge/judge';
import type { Subject } from '@/lib/model/subject';
import { DumpLogs } from '@/lib/sources/dumps/logs';
import { damagedRecord, UNNAMED_GPU, type Evidence, type JobRecord } from '@/lib/sources/dumps/record';

export interface Rules {
  catalog: Catalog;
  accelerators: readonly string[];
}

interface Contents extends Pick<JobRecord, 'items'> {
  trainwatch: Pick<JobRecord['trainwatch'], 'uid' | 'asOf'>;
  evidence: Pick<Evidence, 'listed' | 'logs'>;
}

/** Its verdict has every finding that the objects allow. Which of them really held, only the record's own findings say. */
export async function judgeRecord({ trainwatch, evidence, items }: Contents, rules: Rules): Promise<Verdict> {
  const fleet = new DumpFleet(
    {
      name: trainwatch.uid,
      objects: items,
      listedKinds: evidence.listed,
      logs: new DumpLogs([], evidence.logs, items),
      now: Date.parse(trainwatch.asOf),
      timeSource: "the record's own time",
      isWhole: false,
    },
    { accelerators: [...rules.accelerators, UNNAMED_GPU], showsEveryJob: true, namespaces: [], graceMs: 0 },
  );
  const subjects = fleet.subjects();
  const subject: Subject | undefined = subjects.find(({ job }) => job?.uid === trainwatch.uid) ?? subjects[0];
  if (!subject) throw damagedRecord(trainwatch.uid, 'it has no job of a kind that this Trainwatch knows');
  await fleet.readLogs();
  return fleet.judge(subject);
}
