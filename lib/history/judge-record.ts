// Judges a record as `check --file` would.
import type { Catalog } from '@/lib/model/catalog';
import type { Verdict } from '@/lib/judge/judge';
import type { Subject } from '@/lib/model/subject';
import { signalsInDump } from '@/lib/fleet/samples/dump-logs';
import { DumpLogs } from '@/lib/sources/dumps/logs';
import { damagedRecord, UNNAMED_GPU, type Evidence, type JobRecord } from '@/lib/sources/dumps/record';
import { DumpSource } from '@/lib/fleet/store/dump-source';
import { judgeIn, type JudgeOptions } from '@/lib/fleet/verdicts';

export interface Rules {
  catalog: Catalog;
  accelerators: readonly string[];
}

export interface JudgedRecord {
  verdict: Verdict;
  options: JudgeOptions;
}

interface Contents extends Pick<JobRecord, 'items'> {
  trainwatch: Pick<JobRecord['trainwatch'], 'uid' | 'asOf'>;
  evidence: Pick<Evidence, 'listed' | 'logs'>;
}

/** Its verdict has every finding that the objects allow. Which of them really held, only the record's own findings say. */
export async function judgeRecord({ trainwatch, evidence, items }: Contents, rules: Rules): Promise<JudgedRecord> {
  const world = new DumpSource(
    { objects: items, listedKinds: evidence.listed },
    { now: Date.parse(trainwatch.asOf), isWhole: false, namespaces: [] },
    { accelerators: [...rules.accelerators, UNNAMED_GPU], showsEveryJob: true },
    rules.catalog,
  );
  const { graph } = world.store;
  const subjects = graph.keys().flatMap((key) => graph.subjectsAt(key));
  const subject: Subject | undefined = subjects.find(({ job }) => job?.uid === trainwatch.uid) ?? subjects[0];
  if (!subject) throw damagedRecord(trainwatch.uid, 'it has no job of a kind that this Trainwatch knows');
  const signalsOf = await signalsInDump(world, new DumpLogs([], evidence.logs, items));
  const options = { world, graceMs: 0, signals: signalsOf(subject) };
  return { verdict: judgeIn(subject, options), options };
}
