// Makes a job's record from what is known of its run, what the cluster says now, and the record that it had.
import type { KubeClient } from '@/lib/sources/cluster/client';
import { pathOf } from '@/lib/sources/cluster/paths';
import type { LogTarget } from '@/lib/model/samples';
import type { Verdict } from '@/lib/judge/judge';
import { fields, type Fields } from '@/lib/model/objects/loose';
import { EVENTS } from '@/lib/model/objects/resources';
import type { Subject } from '@/lib/model/subject';
import { SECOND } from '@/lib/model/time';
import { LogReader } from '@/lib/sources/logs/log-reader';
import type { JobRecord } from '@/lib/sources/dumps/record';
import type { Archive } from './archive';
import { assemble, mergeActions, uidIn, type Notes, type Setting } from './assemble';
import { mergeLogs } from './merge-logs';
import { namespaceUids, type NamespaceUids } from './namespace-uids';
import { Run } from './run';
import { logsThatMatter, readTails, type Tails } from './tails';

const GET_TIMEOUT_MS = 3 * SECOND;

function withAdditions({ trainwatch, evidence, ...record }: JobRecord, { logs, actions }: Notes): JobRecord {
  const restsOn = [...new Set([...trainwatch.restsOn, ...(actions.length > 0 ? [EVENTS.resource] : [])])];
  return {
    trainwatch: { ...trainwatch, restsOn },
    ...record,
    evidence: {
      ...evidence,
      logs: mergeLogs([...evidence.logs, ...logs]),
      actions: mergeActions([...evidence.actions, ...actions]),
    },
  };
}

export class RecordMaker {
  /** What a server has seen of the run. A command has seen nothing. */
  runOf: (subject: Subject) => Run | undefined = () => undefined;
  readonly namespaceUids: NamespaceUids;

  /** An action saves twice for one verdict, and the job may be gone by the second time. */
  private readonly byVerdict = new WeakMap<Verdict, Run>();

  constructor(
    private readonly client: KubeClient,
    readonly setting: Setting,
    /** Undefined with `--history off`. */
    private readonly archive?: Archive,
    /** A server gives its fleet's. */
    private readonly logs = new LogReader(client),
  ) {
    this.namespaceUids = namespaceUids(client);
  }

  /** The job's record as of now, with the last lines of the logs that matter. Nothing is stored. */
  async recordNow(verdict: Verdict, { readsLogs = true } = {}): Promise<{ record: JobRecord; problem?: string }> {
    const notes = this.notesOn(verdict);
    const [wholeJob, { logs, problem }, namespaceUid, uid] = await Promise.all([
      this.wholeJob(notes),
      this.tails(verdict, readsLogs ? logsThatMatter(verdict) : []),
      this.namespaceUids(notes.subject.namespace),
      this.uidFor(notes.subject),
    ]);
    const earlier = await this.archive?.read(this.archive.fileNameOf({ uid, job: notes.subject })).catch(() => undefined);
    const known = { ...notes, wholeJob, namespaceUid, logs: [...notes.logs, ...logs] };
    return { record: await this.recordFrom(uid, known, earlier), problem };
  }

  notesOn(verdict: Verdict): Notes {
    const run = this.runOf(verdict.subject) ?? this.byVerdict.get(verdict) ?? new Run(verdict);
    this.byVerdict.set(verdict, run);
    return run;
  }

  tails(verdict: Verdict, targets: LogTarget[]): Promise<Tails> {
    return readTails(this.logs, verdict, targets, () => this.setting.now());
  }

  async wholeJob({ subject: { job } }: Notes): Promise<Fields | undefined> {
    if (!job) return undefined;
    return this.client.json({ path: pathOf(job, job.name), idleMs: GET_TIMEOUT_MS }).then(fields, () => undefined);
  }

  /** Orphans go into the record of the job that left them, if there is one. */
  async uidFor({ job, namespace, kind, name, pods }: Subject): Promise<string> {
    if (job) return job.uid;
    const uids = new Set(pods.map(({ uid }) => uid));
    const namesakes = [...(this.archive?.entries.values() ?? [])].filter(
      ({ head }) => head.job.name === name && head.job.namespace === namespace && head.job.resource === kind.resource,
    );
    for (const { fileName, head } of namesakes.sort((a, b) => b.head.savedAt.localeCompare(a.head.savedAt))) {
      const record = await this.archive?.read(fileName).catch(() => undefined);
      if (record?.items.some((raw) => uids.has(uidIn(raw)))) return head.uid;
    }
    return `orphans-${pods[0]?.uid}`;
  }

  async recordFrom(uid: string, notes: Notes, earlier: JobRecord | undefined): Promise<JobRecord> {
    const isOfTheirJob = !notes.subject.job && earlier?.trainwatch.job.state !== 'Deleted';
    // Delete ends after the job has gone, with notes that do not know it.
    const isLate = earlier?.trainwatch.goneAt && notes.goneAt === undefined && notes.actions.length > 0;
    return earlier && (isOfTheirJob || isLate) ? withAdditions(earlier, notes) : assemble(uid, notes, earlier, this.setting);
  }
}
