// A run without what a person may not read. Without pods there is none at all.
import type { Use } from '@/lib/api/runs';
import { POD_LOGS } from '@/lib/judge/signals';
import { PODS } from '@/lib/model/objects/resources';
import type { Fault, Run, RunIncident, Usage, UsageSpan } from '@/lib/sources/dumps/recorded-run';

/** The others are shown by findings, whose codes and ages anyone may see, or by the job's status. */
const SHOWN_BY_LOGS: readonly Use[] = ['training', 'redone', 'starting'];

/** As for a record's row: a diagnosis may rest on any of the objects, and its message may quote a log. */
function faultWithout<Kept extends Fault | RunIncident>(fault: Kept, hidden: readonly string[]): Kept {
  const keepsCause = !fault.fromLogs && hidden.every((resource) => resource === POD_LOGS);
  const blanks = keepsCause ? {} : { cause: fault.cause && 'unknown', pod: undefined, node: undefined, blamesNode: undefined };
  return { ...fault, ...blanks, message: undefined };
}

export function runWithout(run: Run, hidden: readonly string[]): Run | undefined {
  if (hidden.length === 0) return run;
  if (hidden.includes(PODS.resource)) return undefined;
  const cut = <Item extends { fault?: Fault }>(item: Item): Item => ({
    ...item,
    fault: item.fault && faultWithout(item.fault, hidden),
  });
  const lacksLogs = hidden.includes(POD_LOGS);
  const noSteps = lacksLogs && { marks: [], startingUntil: undefined, quietUntil: undefined };
  return {
    ...cut(run),
    attempts: run.attempts.map((attempt) => ({ ...cut(attempt), ...noSteps })),
    wastes: run.wastes.map(cut),
    origin: run.origin && { ...cut(run.origin), reached: lacksLogs ? undefined : run.origin.reached },
  };
}

export function usageWithout(usage: Usage, hidden: readonly string[]): Usage | undefined {
  if (hidden.length === 0) return usage;
  if (hidden.includes(PODS.resource)) return undefined;
  const incidents = usage.incidents.map((incident) => faultWithout(incident, hidden));
  if (!hidden.includes(POD_LOGS)) return { ...usage, incidents };
  return {
    spans: usage.spans.map((span): UsageSpan =>
      SHOWN_BY_LOGS.includes(span[2]) ? [span[0], span[1], 'unknown', span[3]] : span,
    ),
    incidents: incidents.map((incident) => ({ ...incident, recoveredAt: undefined })),
  };
}
