// A job's record: a Kubernetes List with two more keys. Programs rely on these types, and every later release must read format 1.
import { setImmediate as nextTurn } from 'node:timers/promises';
import * as z from 'zod';
import type { Diagnosis, DiagnosisSummary } from '@/lib/api/diagnosis';
import type { FindingSpan, PastAction, RecordTimes } from '@/lib/api/history';
import type { JobSummary, Time } from '@/lib/api/jobs';
import { fields, textOrEmpty, type Fields } from '@/lib/model/objects/loose';
import { groupBy } from '@/lib/util/collections';
import { TrainwatchError } from '@/lib/util/errors';
import { jsonIn } from '@/lib/util/input';
import { freedShape, runShape, usageShape, type Freed, type Run, type Usage } from './recorded-run';

/** A new optional field does not change it. A change that an older reader would misread does. */
export const RECORD_FORMAT = 1;

const PIECE_LENGTH = 1024 * 1024;

/** Stands for accelerators whose resource name was not kept. */
export const UNNAMED_GPU = 'trainwatch/gpu';

/** All that a list needs. It is the file's first line. */
export interface RecordHead extends RecordTimes {
  format: number;
  cluster: string;
  /** Absent where the namespace could not be read. */
  namespaceUid?: string;
  savedAt: Time;
  /** The resources, besides the job's own, whose content may be in the record's sentences. */
  restsOn: string[];
  job: JobSummary;
  /** What the objects alone show, where the row's diagnosis is from logs. */
  diagnosisWithoutLogs?: DiagnosisSummary;
  /** Those of the job's that name its owner, team or sweep. The row has its labels. */
  annotations?: Fields;
  /** For the report. They follow from the evidence's `run` and `actions`. */
  usage?: Usage;
  freed?: Freed[];
}

export interface RecordedLog {
  pod: string;
  podUid: string;
  container: string;
  /** How many restarts came before this run. */
  run: number;
  /** The run had ended, so these are its very last lines. */
  ended: boolean;
  readAt: Time;
  /** With the kubelet's timestamps. */
  text: string;
}

/** A finding from logs or GPU samples that still held. Times are in milliseconds. */
export interface SampledFinding {
  code: FindingSpan['code'];
  since: number;
  message: string;
  evidence: string[];
  rule: string;
  nextStep: string;
  command?: string;
  sample: { at: number; runs: readonly string[] };
  /** The uids of the pods that do no work. */
  idle: string[];
}

export interface Evidence {
  /** The kinds that were listed, so that an object which is not in the record did not exist. */
  listed: { apiVersion: string; kind: string }[];
  diagnosis?: Diagnosis;
  findings: FindingSpan[];
  sampled?: SampledFinding[];
  actions: PastAction[];
  run?: Run;
  /** By uid: when an object of the record was seen to be deleted. */
  deleted: Record<string, Time>;
  /** Pods that were deleted long before `asOf`, or whose name a later pod took. They are kept for their logs, and are not judged. */
  earlierPods: Fields[];
  logs: RecordedLog[];
}

export interface JobRecord {
  trainwatch: RecordHead;
  evidence: Evidence;
  items: Fields[];
}

const text = z.string();
const time = text.refine((value) => !Number.isNaN(Date.parse(value)));
const finding = z.object({ code: text, severity: text, since: time, message: text });
const objects = z.array(z.object({ apiVersion: text, kind: text, metadata: z.object({ name: text, uid: text }) }));

const headShape = z.object({
  format: z.literal(RECORD_FORMAT),
  uid: text,
  cluster: text,
  namespaceUid: text.optional(),
  savedAt: time,
  asOf: time,
  goneAt: time.optional(),
  restsOn: z.array(text),
  job: z.object({
    id: text,
    namespace: text,
    resource: text,
    name: text,
    state: text,
    replicas: z.array(z.object({ type: text })),
    findings: z.array(finding),
  }),
  usage: usageShape.optional(),
  freed: freedShape.optional(),
});

const bodyShape = z.object({
  items: objects,
  evidence: z.object({
    listed: z.array(z.object({ apiVersion: text, kind: text })),
    findings: z.array(finding),
    sampled: z
      .array(
        z.object({
          ...{ code: text, since: z.number(), message: text, evidence: z.array(text), rule: text, nextStep: text },
          sample: z.object({ at: z.number(), runs: z.array(text) }),
          idle: z.array(text),
        }),
      )
      .optional(),
    actions: z.array(z.object({ action: text, user: text, at: time, outcome: text, message: text })),
    run: runShape.optional(),
    deleted: z.record(text, time),
    earlierPods: objects,
    logs: z.array(z.object({ pod: text, podUid: text, container: text, run: z.number(), readAt: time, text })),
  }),
});

export function damagedRecord(name: string, cause: string): TrainwatchError {
  return new TrainwatchError('damaged-record', `The record ${name} is damaged: ${cause}.`, 422);
}

function check(shape: z.ZodType, value: unknown, name: string): void {
  const [issue] = shape.safeParse(value).error?.issues ?? [];
  if (issue) throw damagedRecord(name, `its field ${issue.path.join('.') || 'trainwatch'} is missing or wrong`);
}

export const isRecord = (document: unknown): boolean => 'trainwatch' in fields(document);

function headIn(document: unknown, name: string): RecordHead {
  const head = fields(document).trainwatch;
  const { format } = fields(head);
  if (typeof format === 'number' && format > RECORD_FORMAT) {
    const message = `The record ${name} has format ${format}, and this Trainwatch reads format ${RECORD_FORMAT}. Open it with a newer Trainwatch.`;
    throw new TrainwatchError('newer-record', message, 422);
  }
  check(headShape, head, name);
  return head as RecordHead;
}

export function recordIn(document: unknown, name: string): JobRecord {
  headIn(document, name);
  check(bodyShape, document, name);
  return document as JobRecord;
}

export function parseRecord(json: string, name: string): JobRecord {
  const document = jsonIn(json);
  if (document === undefined) throw damagedRecord(name, 'it is cut off, or is not JSON');
  return recordIn(document, name);
}

/** The file's bytes. Other work gets a turn after each megabyte, as the logs alone can be 16 of them. */
export async function recordInPieces(record: JobRecord): Promise<Buffer[]> {
  const pieces: Buffer[] = [];
  let piece = '';
  for (const json of jsonOf(record)) {
    piece += json;
    if (piece.length < PIECE_LENGTH) continue;
    pieces.push(Buffer.from(piece));
    piece = '';
    await nextTurn();
  }
  return [...pieces, Buffer.from(piece)];
}

function* jsonOf({ trainwatch, evidence: { logs, ...evidence }, items }: JobRecord): Generator<string> {
  yield `{"apiVersion":"v1","kind":"List","trainwatch":${JSON.stringify(trainwatch)},\n`;
  yield `"evidence":${JSON.stringify(evidence).slice(0, -1)},"logs":[`;
  for (const [index, log] of logs.entries()) yield (index > 0 ? ',' : '') + JSON.stringify(log);
  yield ']},\n"items":[\n';
  for (const [index, item] of items.entries()) yield (index > 0 ? ',\n' : '') + JSON.stringify(item);
  yield '\n]}\n';
}

export const uidIn = (item: Fields): string => textOrEmpty(fields(item.metadata).uid);

/** An earlier pod whose name another pod took is called `NAME~UID`, with the start of its uid. */
export function withPodsToldApart({ items, evidence }: JobRecord): Pick<Evidence, 'earlierPods' | 'logs'> {
  const nameIn = (pod: Fields): string => textOrEmpty(fields(pod.metadata).name);
  const namesakes = groupBy([...items.filter(({ kind }) => kind === 'Pod'), ...evidence.earlierPods], nameIn);
  const earlierPods = evidence.earlierPods.map((pod) => {
    const name = nameIn(pod) + (namesakes.get(nameIn(pod))?.length === 1 ? '' : `~${uidIn(pod).slice(0, 8)}`);
    return { ...pod, metadata: { ...fields(pod.metadata), name } };
  });
  const names = new Map(earlierPods.map((pod) => [uidIn(pod), nameIn(pod)]));
  return { earlierPods, logs: evidence.logs.map((log) => ({ ...log, pod: names.get(log.podUid) ?? log.pod })) };
}

/** Undefined if a tool such as jq has laid the file out in another way. */
export function headInFirstLine(line: string, name: string): RecordHead | undefined {
  const document = jsonIn(line.replace(/,\s*$/, '}'));
  return document === undefined ? undefined : headIn(document, name);
}

/** Safe in a header and on any file system. */
export function recordFileName({ uid, job }: { uid: string; job: JobName }): string {
  return `${recordFilePrefix(job)}${inFileName(uid)}.json`;
}

export interface JobName {
  namespace: string;
  name: string;
}

const inFileName = (part: string): string => part.replace(/[^a-zA-Z0-9.-]/g, '-').slice(0, 63);

/** The records of all jobs of this name start so. */
export const recordFilePrefix = ({ namespace, name }: JobName): string => `${inFileName(namespace)}_${inFileName(name)}_`;
