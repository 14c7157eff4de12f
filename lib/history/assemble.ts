// Makes a job's record from the notes on it and the record that it had.
import type { Progress } from '@/lib/api/diagnosis';
import type { FindingSpan, PastAction } from '@/lib/api/history';
import type { JobSummary } from '@/lib/api/jobs';
import type { ClusterScope } from '@/lib/fleet/store/cluster-source';
import { bestDiagnosis } from '@/lib/judge/diagnosis/best';
import { evictionsIn, isAboutPod } from '@/lib/judge/diagnosis/evictions';
import { POD_LOGS } from '@/lib/judge/signals';
import { resourcesBehind } from '@/lib/model/catalog';
import { isFinished } from '@/lib/model/job';
import { CATALOG } from '@/lib/model/kinds/catalog';
import { fields, isBlank, text, time, type Fields } from '@/lib/model/objects/loose';
import { DEFAULT_NAMING } from '@/lib/model/objects/ownership';
import { EVENTS, NODES, PODS } from '@/lib/model/objects/resources';
import type { TrimRules } from '@/lib/model/objects/trim';
import type { Ms } from '@/lib/model/objects/types';
import { namingAnnotations, withoutSecrets } from '@/lib/model/objects/without-secrets';
import type { Subject } from '@/lib/model/subject';
import { iso, latest, MINUTE, SECOND } from '@/lib/model/time';
import { RECORD_FORMAT, uidIn, type Evidence, type JobRecord, type SampledFinding } from '@/lib/sources/dumps/record';
import { distinct } from '@/lib/util/collections';
import { inSlice, mapInSlices } from '@/lib/util/slices';
import { MAX_SPANS, WENT_WITH_JOB_MS, type JobNotes } from './job-notes';
import { mergeLogs } from './merge-logs';
import { restore } from './restore';
import { withRun } from './runs/recorded';

const MAX_EVENTS = 2000;
const MAX_EARLIER_PODS = 1024;
/** An eviction from longer before a pod went was refused. */
const SHUTDOWN_MS = 3 * MINUTE;

export interface RecordSettings extends ClusterScope {
  cluster: string;
  now: () => Ms;
}

interface GoneItem {
  item: Fields;
  at: Ms;
}

const isPod = ({ kind }: Fields): boolean => kind === PODS.kind;
const isEndedPod = (item: Fields): boolean => isPod(item) && ['Succeeded', 'Failed'].includes(`${fields(item.status).phase}`);
const nameOf = ({ apiVersion, kind, metadata }: Fields): string =>
  `${text(apiVersion)?.split('/')[0]}/${kind}/${fields(metadata).name}`;

const mergeActions = (actions: readonly PastAction[]): PastAction[] =>
  distinct(actions, (action) => JSON.stringify(action)).slice(-MAX_SPANS);

/** Who did what is otherwise told by an Event, so it needs the same right. */
const rightsForActions = ({ actions }: JobNotes): string[] => (actions.length > 0 ? [EVENTS.resource] : []);

/** After a restart, a finding that was open is either the same one again, or ended while nobody watched. */
function mergeSpans(earlier: readonly FindingSpan[], spans: readonly FindingSpan[], now: Ms): FindingSpan[] {
  const left = earlier.flatMap((old) => {
    const isKnown = spans.some(({ code, since }) => code === old.code && (since === old.since || !old.endedAt));
    return isKnown ? [] : { ...old, endedAt: old.endedAt ?? iso(now) };
  });
  return [...left, ...spans].slice(-MAX_SPANS);
}

/** An older release kept more of a child's spec. */
function withSafeSpec(item: Fields, rules: TrimRules): Fields {
  const { annotations, spec } = withoutSecrets(item, {}, rules);
  return { ...item, metadata: { ...fields(item.metadata), annotations }, spec };
}

/** The pods and children that the job has lost, the first to go first. */
function goneItems(
  { job, children, pods }: Subject,
  earlier: JobRecord | undefined,
  noted: GoneItem[],
  rules: TrimRules,
): GoneItem[] {
  const present = new Set([job, ...children, ...pods].map((member) => member?.uid));
  const recorded = [...(earlier?.items ?? []), ...(earlier?.evidence.earlierPods ?? [])]
    .filter(({ kind }) => kind !== EVENTS.kind && kind !== NODES.kind)
    .map((item) => (isPod(item) ? item : withSafeSpec(item, rules)))
    .map((item) => ({ item, at: time(earlier?.evidence.deleted[uidIn(item)] ?? earlier?.trainwatch.savedAt) ?? 0 }));
  return distinct([...recorded, ...noted], ({ item }) => uidIn(item))
    .filter(({ item }) => !present.has(uidIn(item)))
    .sort((a, b) => a.at - b.at);
}

/** A pod is kept as it was before its deletion. An eviction counts only if it was carried out, so that deletion is put back. */
function withEviction({ item, at }: GoneItem, { events }: Subject): Fields {
  const metadata = fields(item.metadata);
  const pod = { uid: uidIn(item), createdAt: time(metadata.creationTimestamp) };
  const told = isPod(item) && !metadata.deletionTimestamp ? evictionsIn(events).get(text(metadata.name) ?? '') : undefined;
  const askedAt = told?.findLast((event) => isAboutPod(event, pod))?.lastAt;
  if (askedAt === undefined || at - askedAt > SHUTDOWN_MS) return item;
  const deletionGracePeriodSeconds = Math.max(0, Math.floor((at - askedAt) / SECOND));
  return { ...item, metadata: { ...metadata, deletionTimestamp: iso(at), deletionGracePeriodSeconds } };
}

/** For a finished job with no pod left, it is when the last one went. Later, its pods as last seen would look overdue. */
function timeOf({ subject, summary, goneAt }: JobNotes, gone: GoneItem[], now: Ms): Ms {
  const lastPodAt = gone.findLast(({ item }) => isPod(item))?.at;
  const end = goneAt ?? now;
  if (subject.pods.length > 0 || lastPodAt === undefined || !isFinished(summary.state)) return end;
  return Math.min(end, latest([lastPodAt, time(summary.stateSince)]) ?? end);
}

function listedKinds({ subject: { kind }, lacks }: JobNotes): Evidence['listed'] {
  const listed = resourcesBehind(kind).filter((resource) => resource === kind.resource || lacks?.(resource) === false);
  return CATALOG.watchedTypes
    .filter(({ resource }) => listed.includes(resource))
    .map((type) => ({
      apiVersion: CATALOG.kindOf(type.resource)?.apiVersion ?? (type.group ? `${type.group}/v1` : 'v1'),
      kind: type.kind,
    }));
}

function sampledIn({ sampled, isOver }: JobNotes): SampledFinding[] | undefined {
  const findings = sampled.flatMap(({ code, since, message, evidence = [], rule, nextStep, command, sample, idle = [] }) =>
    sample ? { code, since, message, evidence, rule, nextStep, command, sample, idle: idle.map(({ uid }) => uid) } : [],
  );
  return findings.length > 0 && !isOver ? findings : undefined;
}

async function contentsOf(notes: JobNotes, earlier: JobRecord | undefined, settings: RecordSettings, now: Ms) {
  const { subject, isOver } = notes;
  const hasFinished = isFinished(notes.summary.state);
  const rules = CATALOG.trimRules(settings.accelerators, settings.naming);
  const outline = subject.kind.knownByPods && subject.job;
  const restored = (objects: readonly Parameters<typeof restore>[0][]): Promise<Fields[]> =>
    mapInSlices(objects, (one) => restore(one, rules, outline));
  const recorded = (kind: string): Fields[] => earlier?.items.filter((item) => item.kind === kind) ?? [];

  const noted = await mapInSlices(notes.gone, ({ member, at }) => ({ item: restore(member, rules, outline), at }));
  const gone = await inSlice(() => goneItems(subject, earlier, noted, rules));
  const asOf = timeOf(notes, gone, now);
  const belonging = gone.filter(({ item, at }) => isOver && (asOf - at <= WENT_WITH_JOB_MS || (hasFinished && isEndedPod(item))));
  const members = distinct(
    [...belonging.map((one) => withEviction(one, subject)), ...(await restored([...subject.children, ...subject.pods]))],
    nameOf,
  );
  const judged = new Set(members.map(uidIn));
  const logs = mergeLogs([...(earlier?.evidence.logs ?? []), ...notes.logs]);
  const withLogs = new Set(logs.map(({ podUid }) => podUid));
  const earlierPods = gone
    .map(({ item }) => item)
    .filter((item) => !judged.has(uidIn(item)) && withLogs.has(uidIn(item)))
    .slice(-MAX_EARLIER_PODS);
  const kept = new Set([...judged, ...earlierPods.map(uidIn)]);

  // Kubernetes removes an Event after an hour.
  const events = distinct(
    [...recorded(EVENTS.kind), ...(await restored([...notes.gone.flatMap((one) => one.events), ...subject.events]))],
    uidIn,
  )
    .map((item) => ({ item, weight: Number(item.type !== 'Normal'), at: time(item.lastTimestamp) ?? 0 }))
    .sort((a, b) => a.weight - b.weight || a.at - b.at)
    .slice(-MAX_EVENTS);
  const nodes = distinct(
    [...(hasFinished ? recorded(NODES.kind) : []), ...(await restored(subject.unhealthyNodes ?? []))],
    nameOf,
  );
  return {
    asOf,
    items: [
      ...(await restored(subject.job && !outline ? [subject.job] : [])),
      ...members,
      ...events.map(({ item }) => item),
      ...nodes,
    ],
    deleted: Object.fromEntries(gone.flatMap(({ item, at }) => (kept.has(uidIn(item)) ? [[uidIn(item), iso(at)]] : []))),
    earlierPods,
    logs: logs.filter(({ podUid }) => kept.has(podUid)),
  };
}

export function pastProgress({ secondsLeft, pause, cannotTell, ...progress }: Progress = {}): Progress | undefined {
  const { checkedAt, pod, ...reached } = progress;
  return Object.values(reached).some((value) => value !== undefined) ? progress : undefined;
}

/** A row of the past has every finding that the job ever had, and nothing that speaks of the present. */
export function pastRow({ reclaim, wastedSince, gpuUse, beingFreed, ...row }: JobSummary, spans: FindingSpan[]): JobSummary {
  return {
    ...row,
    progress: pastProgress(row.progress),
    disagrees: false,
    gpusWasted: 0,
    findings: distinct(spans, ({ code }) => code).map(({ endedAt, ...finding }) => finding),
    actions: { complete: { offered: false }, cleanUp: { offered: false } },
  };
}

/** It holds what the live fleet concluded, and judges nothing. */
export async function assemble(
  uid: string,
  notes: JobNotes,
  earlier: JobRecord | undefined,
  settings: RecordSettings,
): Promise<JobRecord> {
  const now = settings.now();
  const { asOf, items, ...contents } = await contentsOf(notes, earlier, settings, now);
  const findings = mergeSpans(earlier?.evidence.findings ?? [], notes.findings, now);
  const job = items.find((item) => (notes.subject.kind.knownByPods ? isPod(item) : uidIn(item) === uid));
  const annotations = namingAnnotations(fields(job?.metadata).annotations, settings.naming ?? DEFAULT_NAMING);
  const record: JobRecord = {
    trainwatch: {
      format: RECORD_FORMAT,
      uid,
      cluster: settings.cluster,
      namespaceUid: earlier?.trainwatch.namespaceUid ?? notes.namespaceUid,
      savedAt: iso(now),
      asOf: iso(asOf),
      goneAt: iso(notes.goneAt),
      restsOn: [
        ...new Set([
          ...(earlier?.trainwatch.restsOn ?? []),
          ...notes.restsOn,
          ...(notes.run?.restsOn ?? []),
          ...rightsForActions(notes),
          POD_LOGS,
        ]),
      ],
      job: pastRow(notes.summary, findings),
      annotations: isBlank(annotations) ? undefined : annotations,
    },
    evidence: {
      listed: listedKinds(notes),
      diagnosis: bestDiagnosis(notes.diagnosis, isFinished(notes.summary.state) ? earlier?.evidence.diagnosis : undefined),
      findings,
      sampled: sampledIn(notes),
      actions: mergeActions([...(earlier?.evidence.actions ?? []), ...notes.actions]),
      ...contents,
    },
    items,
  };
  return withRun(record, notes.run?.current() ?? earlier?.evidence.run);
}

/** For notes that know less of the job than its record does. */
export function withAdditions({ trainwatch, evidence, items }: JobRecord, notes: JobNotes): JobRecord {
  const record = {
    trainwatch: { ...trainwatch, restsOn: [...new Set([...trainwatch.restsOn, ...rightsForActions(notes)])] },
    evidence: {
      ...evidence,
      logs: mergeLogs([...evidence.logs, ...notes.logs]),
      actions: mergeActions([...evidence.actions, ...notes.actions]),
    },
    items,
  };
  return withRun(record, notes.run?.uid === trainwatch.uid ? (notes.run.current() ?? evidence.run) : evidence.run);
}
