// Says who did what: in the log, and in an Event on the job.
import { ACTIONS, type ActionResult, type Plan } from '@/lib/api/actions';
import { messageOf } from '@/lib/util/errors';
import type { Subject } from '@/lib/model/subject';
import type { HttpsClient } from '@/lib/sources/cluster/https-client';
import type { Log } from '@/lib/util/log';
import { postEvent } from './events';

const MAX_EVENT_LENGTH = 1024;
/** The person waits for the result, so a silent connection must not hold it up for long. */
const EVENT_TIMEOUT_MS = 5000;

/** `policy` is automatic clean-up. */
export type Actor = 'person' | 'policy';

export interface ActionRecord {
  user: string;
  actor?: Actor;
  plan: Plan;
  subject: Subject;
}

export type Outcome = Pick<ActionResult, 'outcome' | 'message' | 'steps'>;

/** The operator's part counts only where the action waits to see it. */
export function gpusFreedBy({ action, gpusFreed, gpusFreedByOperator }: Plan, { outcome }: Outcome): number {
  return outcome === 'done' ? gpusFreed + (action === 'suspend' || action === 'abort' ? gpusFreedByOperator : 0) : 0;
}

function fieldsOf({ user, actor = 'person', plan, subject }: ActionRecord): Record<string, unknown> {
  const { kind, namespace, name, job } = subject;
  const { cluster, override, pods, id: planId } = plan;
  return {
    user,
    actor,
    action: ACTIONS[plan.action].slug,
    cluster,
    namespace,
    resource: kind.resource,
    name,
    uid: job?.uid,
    orphans: !job,
    override,
    planId,
    pods,
  };
}

/** Comes before the first write, so that the log names the person even if the process is killed. */
export function logStart(log: Log, record: ActionRecord): void {
  log('action-started', fieldsOf(record));
}

export function logEnd(log: Log, record: ActionRecord, outcome: Outcome): void {
  log('action', { ...fieldsOf(record), ...outcome, gpusFreed: gpusFreedBy(record.plan, outcome) });
}

export async function createEvent(client: HttpsClient, record: ActionRecord, result: Outcome): Promise<ActionResult['audit']> {
  const { user, plan, subject } = record;
  const { kind, namespace, name, job } = subject;
  const { label } = ACTIONS[plan.action];
  const event = {
    metadata: { generateName: `${name}.trainwatch-` },
    involvedObject: { apiVersion: job?.apiVersion ?? kind.apiVersion, kind: kind.kind, namespace, name, uid: job?.uid },
    type: result.outcome === 'done' ? 'Normal' : 'Warning',
    reason: `Trainwatch${label.replace(/\W+(\w)/g, (_, first: string) => first.toUpperCase())}`,
    message: `${user} ran ${label}${plan.override ? ' with an override' : ''}. ${result.message}`.slice(0, MAX_EVENT_LENGTH),
  };
  return postEvent(client, event, EVENT_TIMEOUT_MS).then(
    () => ({ recorded: true }),
    (error: unknown) => ({ recorded: false, detail: messageOf(error) }),
  );
}
