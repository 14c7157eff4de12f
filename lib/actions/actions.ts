// Plans and runs actions. The page, the bulk dialog and the command line all come through here.
import { ACTIONS, type ActionResult, type Plan, type SavedLogs } from '@/lib/api/actions';
import type { NamedCluster } from '@/lib/api/clusters';
import type { ClusterConnection } from '@/lib/sources/cluster/connection';
import { TrainwatchError } from '@/lib/util/errors';
import type { Verdict } from '@/lib/judge/judge';
import type { Pod } from '@/lib/model/objects/types';
import { isActive } from '@/lib/model/pods';
import { iso } from '@/lib/model/time';
import type { Log } from '@/lib/util/log';
import type { Fleet } from '@/lib/fleet/fleet';
import { keyOf } from '@/lib/fleet/store/graph';
import type { Selection } from '@/lib/fleet/store/store';
import type { RecordWriter } from '@/lib/history/record-writer';
import { createEvent, gpusFreedBy, type ActionRecord, type Outcome } from './audit';
import { Confirmations, type Asker, type Confirmation } from './confirmations';
import { FreshReader } from './fresh-read';
import { LogSight } from './log-sight';
import { Planner, type ActionRequest } from './planner';
import { runConfirmed, type Conclusion } from './runner';
import { Waiter } from './waiter';
import { write } from './write';

function notSaved(pods: Pod[]): SavedLogs {
  const missing = pods.filter(({ node }) => node).map(({ name }) => name);
  return { saved: 0, missing, noRecord: true, detail: 'The history is off.' };
}

export class Actions {
  private readonly planner: Planner;
  private readonly confirmations = new Confirmations();
  private readonly closing = new AbortController();
  private readonly waiter = new Waiter(this.closing.signal);

  constructor(
    private readonly connection: ClusterConnection,
    selection: Selection,
    place: NamedCluster,
    private readonly log: Log,
    private readonly records?: RecordWriter,
    followed?: Fleet,
  ) {
    this.planner = new Planner(new FreshReader(connection.client, selection), place, new LogSight(connection.client, followed));
  }

  /** Writes nothing. */
  async preview(request: ActionRequest): Promise<Plan> {
    const asker = await this.askerOf(request);
    const { plan } = await this.planner.plan(request, asker.user);
    this.confirmations.planShown(asker, plan.id);
    return plan;
  }

  async run(request: ActionRequest, confirmation: Confirmation): Promise<Conclusion> {
    const { log, waiter } = this;
    const asker = await this.askerOf(request);
    const { user } = asker;
    return this.confirmations.run(asker, confirmation, () =>
      runConfirmed(confirmation.planId, {
        user,
        actor: request.policy ? 'policy' : 'person',
        log,
        waiter,
        plan: async () => {
          if (this.closing.signal.aborted) throw new TrainwatchError('closing', 'Trainwatch is shutting down.', 503);
          return this.planner.plan(request, user, confirmation.planId);
        },
        saveLogs: async (verdict, pods) => this.records?.saveNow(verdict, pods) ?? notSaved(pods),
        write: (step) => write(this.connection.client, step, waiter),
        finish: (record, outcome, verdict) => this.finish(request, record, outcome, verdict),
      }),
    );
  }

  /** Stops waiting for controllers, withdraws the commands that none has taken, and lets the writes under way finish. */
  async close(): Promise<void> {
    this.closing.abort();
    await this.confirmations.idle();
  }

  private async askerOf({ viewer, ref, action, policy }: ActionRequest): Promise<Asker> {
    return {
      user: policy ?? viewer.person?.user ?? (await this.connection.user()),
      job: keyOf(ref.namespace, ref),
      action,
    };
  }

  private async finish(request: ActionRequest, record: ActionRecord, outcome: Outcome, verdict: Verdict): Promise<ActionResult> {
    const { client } = this.connection;
    const [audit, next] = await Promise.all([
      createEvent(client, record, outcome),
      outcome.outcome === 'failed' ? undefined : this.cleanUpAfter(request, record.user),
      this.records?.noteAction(verdict, {
        action: ACTIONS[record.plan.action].slug,
        user: record.user,
        at: iso(client.clock.now()),
        override: record.plan.override,
        outcome: outcome.outcome,
        message: outcome.message,
        gpusFreed: gpusFreedBy(record.plan, outcome),
      }),
    ]);
    // Creating the copy is the last step.
    const created = outcome.steps.at(-1)?.outcome === 'done' ? record.plan.copy?.job : undefined;
    return {
      ...outcome,
      finishedAt: iso(client.clock.now()),
      gpusFreed: gpusFreedBy(record.plan, outcome),
      audit,
      created,
      manifest: created ? undefined : record.plan.copy?.manifest,
      next,
    };
  }

  private async cleanUpAfter(request: ActionRequest, user: string): Promise<Plan | undefined> {
    if (request.policy) return undefined;
    if (request.action !== 'complete' && request.action !== 'markFailed') return undefined;
    const next = await this.planner.plan({ ...request, action: 'cleanUp', override: false }, user).catch(() => undefined);
    const isOfUse = next?.plan.offered || (next?.plan.overridable && next.verdict.subject.pods.some(isActive));
    return isOfUse ? next?.plan : undefined;
  }
}
