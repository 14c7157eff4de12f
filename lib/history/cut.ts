// A record without what one person may not read.
import type { FindingSummary, JobSummary } from '@/lib/api/jobs';
import type { Catalog } from '@/lib/model/catalog';
import { fields, text } from '@/lib/model/objects/loose';
import { PODS } from '@/lib/model/objects/resources';
import { POD_LOGS } from '@/lib/judge/signals';
import type { JobRecord, RecordHead } from '@/lib/sources/dumps/record';

const HIDDEN = 'The evidence is hidden from you.';

/** Whether a sentence in the record could quote something hidden. */
export const isAffected = ({ restsOn }: RecordHead, hidden: readonly string[]): boolean =>
  restsOn.some((resource) => hidden.includes(resource));

function bare<T extends FindingSummary>(findings: T[], hidden: readonly string[]): T[] {
  if (hidden.includes(PODS.resource)) return [];
  return findings.map((finding) => ({ ...finding, message: HIDDEN, nodes: undefined }));
}

export function summaryWithout(head: RecordHead, hidden: readonly string[]): JobSummary {
  if (!isAffected(head, hidden)) return head.job;
  const { id, apiVersion, kind, kindLabel, resource, operator, namespace, name, createdAt, state, phase, stateSince } = head.job;
  const { replicas, nodes, gpusHeld, actions, findings } = head.job;
  return {
    ...{ id, apiVersion, kind, kindLabel, resource, operator, namespace, name, createdAt, state, phase, stateSince, actions },
    ...(hidden.includes(PODS.resource) ? { replicas: [], gpusHeld: 0 } : { replicas, nodes, gpusHeld }),
    disagrees: false,
    gpusWasted: 0,
    findings: bare(findings, hidden),
  };
}

export function recordWithout(record: JobRecord, hidden: readonly string[], catalog: Catalog): JobRecord {
  const { trainwatch, evidence, items } = record;
  if (!isAffected(trainwatch, hidden)) return record;
  const isShown = ({ apiVersion, kind }: { apiVersion?: unknown; kind?: unknown }): boolean =>
    !hidden.includes(catalog.watchedTypeOf({ apiVersion: text(apiVersion) ?? '', kind: text(kind) ?? '' })?.resource ?? '');
  const seesPods = !hidden.includes(PODS.resource);
  return {
    trainwatch: { ...trainwatch, job: summaryWithout(trainwatch, hidden) },
    evidence: {
      listed: evidence.listed.filter(isShown),
      findings: bare(evidence.findings, hidden),
      // Who did what is otherwise told by an Event.
      actions: hidden.includes('events') ? [] : evidence.actions.map((action) => ({ ...action, message: '' })),
      deleted: seesPods ? evidence.deleted : {},
      earlierPods: seesPods ? evidence.earlierPods : [],
      logs: seesPods && !hidden.includes(POD_LOGS) ? evidence.logs : [],
    },
    items: items.filter((item) => isShown(item) && isShown(fields(item.involvedObject))),
  };
}
