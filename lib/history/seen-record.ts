// A record's verdict is cut by its fleet, as a live job's is. This cuts the rest: the sentences of its past, which no judge can write again.
import { FINDINGS } from '@/lib/api/findings';
import type { FindingSummary, JobSummary } from '@/lib/api/jobs';
import type { Verdict } from '@/lib/judge/judge';
import { POD_LOGS } from '@/lib/judge/signals';
import { CATALOG } from '@/lib/model/kinds/catalog';
import { EVENTS, PODS } from '@/lib/model/objects/resources';
import { uidIn, type JobRecord, type RecordHead } from '@/lib/sources/dumps/record';
import { runWithout, usageWithout } from './runs/seen-run';

const seesEveryObject = (hidden: readonly string[]): boolean => hidden.every((resource) => resource === POD_LOGS);

function findingsWithout<T extends FindingSummary>(findings: T[], hidden: readonly string[]): T[] {
  if (hidden.includes(PODS.resource)) return [];
  return findings.map((finding) => {
    // A newer Trainwatch may have written it.
    const { title, restsOn } = Object.hasOwn(FINDINGS, finding.code)
      ? FINDINGS[finding.code]
      : { title: finding.code, restsOn: 'logs' };
    if (restsOn !== 'logs' && seesEveryObject(hidden)) return finding;
    return { ...finding, message: `${title}. The evidence is hidden from you.`, nodes: undefined };
  });
}

/** A list reads no more than a record's first line. `hidden` are those of its `restsOn` that the person may not read. */
export function rowWithout({ job, diagnosisWithoutLogs }: RecordHead, hidden: readonly string[]): JobSummary {
  if (hidden.length === 0) return job;
  const findings = findingsWithout(job.findings, hidden);
  if (seesEveryObject(hidden)) {
    const diagnosis = job.diagnosis?.fromLogs ? diagnosisWithoutLogs : job.diagnosis;
    return { ...job, findings, diagnosis, progress: job.progress?.pod === undefined ? job.progress : undefined };
  }
  const { id, apiVersion, kind, kindLabel, resource, operator, namespace, name, owner, team, labels, createdAt } = job;
  const { state, phase, stateSince, deletionAt, disagrees, gpusWasted, actions, sweep, replicas, nodes, gpusHeld } = job;
  return {
    ...{ id, apiVersion, kind, kindLabel, resource, operator, namespace, name, owner, team, labels, createdAt },
    ...{ state, phase, stateSince, deletionAt, disagrees, gpusWasted, actions, findings, knownByPods: job.knownByPods },
    ...(hidden.includes(PODS.resource)
      ? { replicas: [], gpusHeld: 0 }
      : { sweep, replicas, nodes, gpusHeld, podNames: job.podNames }),
  };
}

/** It has only the objects and the diagnosis of `seen`, the verdict without what is hidden. */
export function recordAsSeen(record: JobRecord, seen: Verdict, hidden: readonly string[]): JobRecord {
  if (hidden.length === 0) return record;
  const { trainwatch, evidence } = record;
  const { job, children, pods, events, unhealthyNodes = [] } = seen.subject;
  const earlierPods = hidden.includes(PODS.resource) ? [] : evidence.earlierPods;
  const uids = new Set([
    ...[job, ...children, ...pods, ...events, ...unhealthyNodes].map((one) => one?.uid),
    ...earlierPods.map(uidIn),
  ]);
  const actions = evidence.actions.map((action) => (seesEveryObject(hidden) ? action : { ...action, message: '' }));
  return {
    trainwatch: {
      ...trainwatch,
      job: rowWithout(trainwatch, hidden),
      diagnosisWithoutLogs: undefined,
      usage: trainwatch.usage && usageWithout(trainwatch.usage, hidden),
      freed: hidden.includes(PODS.resource) ? undefined : trainwatch.freed,
    },
    evidence: {
      listed: evidence.listed.filter((kind) => !hidden.includes(CATALOG.watchedTypeOf(kind)?.resource ?? '')),
      diagnosis: seen.diagnosis,
      findings: findingsWithout(evidence.findings, hidden),
      // Who did what is otherwise told by an Event.
      actions: hidden.includes(EVENTS.resource) ? [] : actions,
      run: evidence.run && runWithout(evidence.run, hidden),
      deleted: Object.fromEntries(Object.entries(evidence.deleted).filter(([uid]) => uids.has(uid))),
      earlierPods,
      logs: hidden.includes(POD_LOGS) ? [] : evidence.logs.filter(({ podUid }) => uids.has(podUid)),
    },
    items: record.items.filter((item) => uids.has(uidIn(item))),
  };
}
