// Makes a job's record from what is known now and the record that it had.
import type { Diagnosis } from '@/lib/api/diagnosis';
import type { FindingSpan, PastAction } from '@/lib/api/history';
import type { JobSummary } from '@/lib/api/jobs';
import { distinct } from '@/lib/util/collections';
import { bestDiagnosis } from '@/lib/judge/diagnosis/best';
import { resourcesBehind } from '@/lib/model/catalog';
import { isFinished } from '@/lib/model/job';
import { fields, text, type Fields } from '@/lib/model/objects/loose';
import { trim } from '@/lib/model/objects/trim';
import { EVENTS } from '@/lib/model/objects/resources';
import type { ClusterEvent, ClusterNode, Member, Ms, Pod, Trimmed } from '@/lib/model/objects/types';
import { hasEnded } from '@/lib/model/pods';
import { POD_LOGS } from '@/lib/judge/signals';
import type { Subject } from '@/lib/model/subject';
import { iso, latest, MINUTE } from '@/lib/model/time';
import { summaryOf } from '@/lib/judge/views/summary';
import { RECORD_FORMAT, UNNAMED_GPU, type JobRecord, type RecordedLog, type SampledFinding } from '@/lib/sources/dumps/record';
import { resourcesIn } from '@/lib/fleet/verdicts';
import { judgeRecord, type Rules } from './judge-record';
import { mergeLogs, withQuotedLines } from './merge-logs';
import { restore } from './restore';

/** A pod that was deleted within this time before the end counts as deleted with the job. */
export const WENT_WITH_JOB_MS = MINUTE;
const MAX_EVENTS = 2000;
const MAX_EARLIER_PODS = 1024;
const MAX_SPANS = 200;

export interface Gone {
  member: Member;
  at: Ms;
  events: ClusterEvent[];
}

/** What is known about one run of a job, and is perhaps not in its record yet. */
export interface Notes {
  subject: Subject;
  summary: JobSummary;
  restsOn: readonly string[];
  /** The resources behind its kind that could not be listed. */
  lacking: readonly string[];
  diagnosis?: Diagnosis;
  gone: Gone[];
  findings: FindingSpan[];
  sampled?: SampledFinding[];
  actions: PastAction[];
  logs: RecordedLog[];
  /** The job as the API server gave it, for its spec. */
  wholeJob?: Fields;
  goneAt?: Ms;
  namespaceUid?: string;
}

export interface Setting extends Rules {
  cluster: string;
  now(): Ms;
}

const metadataOf = (raw: Fields | undefined): Fields => fields(raw?.metadata);
export const uidIn = (raw: Fields): string => text(metadataOf(raw).uid) ?? '';

export function trimmedFrom(raws: readonly Fields[], { catalog, accelerators }: Rules): Trimmed[] {
  const rules = catalog.trimRules([...accelerators, UNNAMED_GPU]);
  return raws.flatMap((raw) => {
    const apiVersion = text(raw.apiVersion) ?? '';
    const type = catalog.watchedTypeOf({ apiVersion, kind: text(raw.kind) ?? '' });
    return type ? trim(raw, type, apiVersion, rules) : [];
  });
}

export function mergeActions(actions: readonly PastAction[]): PastAction[] {
  return distinct(actions, (action) => JSON.stringify(action)).slice(-MAX_SPANS);
}

/** After a restart, a finding that was open is either the same one again, or ended while nobody watched. */
function mergeSpans(earlier: readonly FindingSpan[], spans: readonly FindingSpan[], now: Ms): FindingSpan[] {
  const left = earlier.flatMap((old) => {
    const isKnown = spans.some(({ code, since }) => code === old.code && (since === old.since || !old.endedAt));
    return isKnown ? [] : { ...old, endedAt: old.endedAt ?? iso(now) };
  });
  return [...left, ...spans].slice(-MAX_SPANS);
}

function goneMembers(notes: Notes, before: Trimmed[], earlier: JobRecord | undefined): Gone[] {
  const { job, children, pods } = notes.subject;
  const present = new Set([job, ...children, ...pods].map((member) => member?.uid));
  const recorded = before.flatMap((member): Gone[] => {
    if (!earlier || (member.is !== 'pod' && member.is !== 'object')) return [];
    return [{ member, at: Date.parse(earlier.evidence.deleted[member.uid] ?? earlier.trainwatch.savedAt), events: [] }];
  });
  return distinct([...recorded, ...notes.gone], ({ member }) => member.uid)
    .filter(({ member }) => !present.has(member.uid))
    .sort((a, b) => a.at - b.at);
}

/** For a finished job with no pod left, it is when the last one went. Later, its pods as last seen would look overdue. */
function timeOf({ subject, summary, goneAt }: Notes, gone: Gone[], now: Ms): Ms {
  const lastPodAt = gone.findLast(({ member }) => member.is === 'pod')?.at;
  const end = goneAt ?? now;
  if (subject.pods.length > 0 || lastPodAt === undefined || !isFinished(summary.state)) return end;
  return Math.min(end, latest([lastPodAt, Date.parse(summary.stateSince ?? '') || undefined]) ?? end);
}

function listedKinds({ subject: { kind }, lacking }: Notes, { catalog }: Setting): JobRecord['evidence']['listed'] {
  const wanted = resourcesBehind(kind);
  return catalog.watchedTypes
    .filter(({ resource }) => wanted.includes(resource) && !lacking.includes(resource))
    .map((type) => ({
      apiVersion: catalog.kindOf(type.resource)?.apiVersion ?? (type.group ? `${type.group}/v1` : 'v1'),
      kind: type.kind,
    }));
}

type Contents = Pick<JobRecord, 'items'> & { asOf: Ms; evidence: Omit<JobRecord['evidence'], 'diagnosis'> };

function contentsOf(notes: Notes, earlier: JobRecord | undefined, setting: Setting): Contents {
  const { subject, goneAt } = notes;
  const now = setting.now();
  const rules = setting.catalog.trimRules(setting.accelerators);
  const before = trimmedFrom([...(earlier?.items ?? []), ...(earlier?.evidence.earlierPods ?? [])], setting);
  const gone = goneMembers(notes, before, earlier);
  const asOf = timeOf(notes, gone, now);

  const hasFinished = isFinished(notes.summary.state);
  const isOver = hasFinished || goneAt !== undefined || subject.job?.deletionAt !== undefined;
  const belongs = ({ member, at }: Gone): boolean =>
    isOver && (asOf - at <= WENT_WITH_JOB_MS || (hasFinished && member.is === 'pod' && hasEnded(member)));
  const members = distinct(
    [...gone.filter(belongs).map(({ member }) => member), ...subject.children, ...subject.pods],
    ({ resource, name }) => `${resource}/${name}`,
  );
  const judgedUids = new Set(members.map((member) => member.uid));
  const allLogs = mergeLogs([...(earlier?.evidence.logs ?? []), ...notes.logs]);
  const withLogs = new Set(allLogs.map(({ podUid }) => podUid));
  const earlierPods = gone
    .flatMap(({ member }): Pod[] =>
      member.is === 'pod' && !judgedUids.has(member.uid) && withLogs.has(member.uid) ? [member] : [],
    )
    .slice(-MAX_EARLIER_PODS);
  const kept = new Set([...judgedUids, ...earlierPods.map((pod) => pod.uid)]);

  // Kubernetes removes an Event after an hour.
  const events = distinct(
    [...before.filter((one) => one.is === 'event'), ...notes.gone.flatMap((one) => one.events), ...subject.events],
    (event) => event.uid,
  )
    .sort((a, b) => Number(a.type !== 'Normal') - Number(b.type !== 'Normal') || (a.lastAt ?? 0) - (b.lastAt ?? 0))
    .slice(-MAX_EVENTS);
  const earlierNodes = hasFinished ? before.filter((one) => one.is === 'node') : [];
  const nodes = distinct([...earlierNodes, ...(subject.unhealthyNodes ?? [])], ({ name }) => name);
  const { job } = subject;
  const itemOf = (object: Member | ClusterEvent | ClusterNode): Fields => restore(object, rules);
  return {
    asOf,
    items: [...(job ? [itemOf(job)] : []), ...[...members, ...events, ...nodes].map(itemOf)],
    evidence: {
      listed: listedKinds(notes, setting),
      findings: mergeSpans(earlier?.evidence.findings ?? [], notes.findings, now),
      sampled: isOver ? undefined : notes.sampled,
      actions: mergeActions([...(earlier?.evidence.actions ?? []), ...notes.actions]),
      deleted: Object.fromEntries(gone.flatMap(({ member, at }) => (kept.has(member.uid) ? [[member.uid, iso(at)]] : []))),
      earlierPods: earlierPods.map(itemOf),
      logs: allLogs.filter(({ podUid }) => kept.has(podUid)),
    },
  };
}

interface Conclusions {
  summary: JobSummary;
  diagnosis?: Diagnosis;
  restsOn: readonly string[];
}

function recordOf(
  uid: string,
  notes: Notes,
  { asOf, items, evidence }: Contents,
  concluded: Conclusions,
  setting: Setting,
): JobRecord {
  const { summary, diagnosis, restsOn } = concluded;
  // Who did what is otherwise told by an Event, so it needs the same right.
  const forActions = notes.actions.length > 0 ? [EVENTS.resource] : [];
  return {
    trainwatch: {
      format: RECORD_FORMAT,
      uid,
      cluster: setting.cluster,
      namespaceUid: notes.namespaceUid,
      savedAt: iso(setting.now()),
      asOf: iso(asOf),
      goneAt: iso(notes.goneAt),
      restsOn: [...new Set([...restsOn, ...notes.restsOn, ...forActions, POD_LOGS])],
      job: {
        ...summary,
        beingFreed: undefined,
        progress: notes.summary.progress ?? summary.progress,
        findings: distinct(evidence.findings, ({ code }) => code).map(({ endedAt, ...finding }) => finding),
        actions: { complete: { offered: false }, cleanUp: { offered: false } },
      },
    },
    evidence: { ...evidence, diagnosis, logs: withQuotedLines(evidence.logs, diagnosis) },
    items,
  };
}

export async function assemble(uid: string, notes: Notes, earlier: JobRecord | undefined, setting: Setting): Promise<JobRecord> {
  const contents = contentsOf(notes, earlier, setting);
  const verdict = await judgeRecord({ ...contents, trainwatch: { uid, asOf: iso(contents.asOf) } }, setting);
  const before = isFinished(notes.summary.state) ? earlier?.evidence.diagnosis : undefined;
  const diagnosis = bestDiagnosis(notes.diagnosis, verdict.diagnosis, before);
  const concluded = {
    summary: summaryOf({ ...verdict, findings: [], diagnosis }),
    diagnosis,
    restsOn: [...(earlier?.trainwatch.restsOn ?? []), ...resourcesIn(verdict.subject, verdict.reading?.context.signals)],
  };
  return recordOf(
    uid,
    { ...notes, namespaceUid: earlier?.trainwatch.namespaceUid ?? notes.namespaceUid },
    contents,
    concluded,
    setting,
  );
}

/** A job's first record, from what the server concluded. Judging it again would take most of the time. */
export function assembleQuickly(uid: string, notes: Notes, setting: Setting): JobRecord {
  const { reclaim, wastedSince, gpuUse, ...row } = notes.summary;
  const concluded = { summary: { ...row, disagrees: false, gpusWasted: 0 }, diagnosis: notes.diagnosis, restsOn: [] };
  return recordOf(uid, notes, contentsOf(notes, undefined, setting), concluded, setting);
}
