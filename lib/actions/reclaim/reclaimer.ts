// Automatic clean-up. It runs the same plans as a person does, one job at a time.
import { POLICY_USER } from '@/lib/api/history';
import type { Viewer } from '@/lib/access/viewer';
import type { Actions } from '../actions';
import type { ActionRequest } from '../planner';
import type { Conclusion } from '../runner';
import { ACTIONS } from '@/lib/api/actions';
import { parseJobId } from '@/lib/api/paths';
import type { HttpsClient } from '@/lib/sources/cluster/https-client';
import { messageOf } from '@/lib/util/errors';
import type { Verdict } from '@/lib/judge/judge';
import type { KubeObject } from '@/lib/model/objects/types';
import { gpusHeldBy } from '@/lib/model/pods';
import { HOUR, MINUTE, SECOND } from '@/lib/model/time';
import type { Log } from '@/lib/util/log';
import type { WatchedFleet } from '@/lib/fleet/watched-fleet';
import { Brake, waitsForController } from './brake';
import { claim, claimName } from './claim';
import { HourlyLimit } from './hourly-limit';
import { logStatesOf } from './log-check';
import { Schedule, type Entry } from './schedule';
import { intentFor, isSameIntent } from './select';
import type { ReclaimSettings } from './settings';

const NO_LONGER_APPLIES = 'The job was read again, and no longer qualifies for automatic clean-up.';
const EMPTY_LOG = "A pod's log is empty, as just after a rotation. It will be read once more.";
const TICK_MS = 500;
const MAX_QUIET_MS = 30 * MINUTE;
const MAX_RETRY_MS = 5 * MINUTE;

export interface ReclaimerParts {
  fleet: WatchedFleet;
  actions: Actions;
  client: HttpsClient;
  /** Where the hourly limit is counted. */
  ownNamespace: string;
  /** Trainwatch's own account. */
  viewer: Viewer;
  log: Log;
  onConclusion(request: ActionRequest, conclusion: Conclusion): void;
  onStop(cause: string): void;
}

export class Reclaimer {
  private readonly schedule: Schedule;
  private readonly brake = new Brake();
  private readonly limit: HourlyLimit;
  private readonly ownClaims = new Set<string>();
  private readonly timer: NodeJS.Timeout;
  private isWorking = false;
  private isClosed = false;

  constructor(
    private readonly settings: ReclaimSettings,
    private readonly parts: ReclaimerParts,
  ) {
    const { fleet } = parts;
    this.schedule = new Schedule(fleet, settings);
    this.limit = new HourlyLimit(parts.client, parts.ownNamespace, settings);
    fleet.subscribe(({ transitions }) => {
      for (const { id, uid, gone } of transitions) {
        const ref = !gone && this.brake.hasRunOn(uid) ? parseJobId(id) : undefined;
        const verdict = ref && fleet.verdictOf(ref);
        if (verdict) this.brake.notePods(verdict);
      }
    });
    this.timer = setInterval(() => void this.tick(), TICK_MS).unref();
  }

  /** Until the server is restarted. */
  get stoppedBecause(): string | undefined {
    return this.brake.stoppedBecause;
  }

  close(): void {
    this.isClosed = true;
    clearInterval(this.timer);
  }

  private get mayAct(): boolean {
    const { fleet } = this.parts;
    return !this.isClosed && !this.stoppedBecause && fleet.isReady && fleet.sync().state === 'live';
  }

  /** A log must have been silent this long. */
  private get quietMs(): number {
    return Math.min(Math.max(this.settings.afterMs, this.parts.fleet.graceMs, SECOND), MAX_QUIET_MS);
  }

  private async tick(): Promise<void> {
    this.schedule.setLive(this.mayAct);
    if (this.stoppedBecause) {
      this.close();
      this.parts.log('reclaim-stopped', { message: this.stoppedBecause });
      return this.parts.onStop(this.stoppedBecause);
    }
    if (this.isWorking) return;
    this.isWorking = true;
    for (const entry of this.schedule.due()) {
      if (this.mayAct && this.schedule.has(entry))
        await this.reclaim(entry).catch((error: unknown) => this.fail(entry, messageOf(error)));
    }
    this.isWorking = false;
  }

  private async reclaim(entry: Entry): Promise<void> {
    const { fleet, log } = this.parts;
    const verdict = fleet.verdictOf(entry.ref);
    const job = verdict?.subject.job;
    if (!verdict || !job) return;
    const isOn = this.settings.mode === 'on';
    if (isOn && this.limit.isKnownToExclude(entry.uid)) return this.holdForLimit(entry);
    const objection = await this.objectionFromLogs(entry, verdict);
    if (objection) return this.hold(entry, objection);
    // Reading the logs takes time.
    if (!this.mayAct || !this.schedule.has(entry)) return;
    if (isOn) return this.run(entry, verdict, job);
    log('reclaim-report', this.fieldsOf(entry));
    this.schedule.hold(entry, '', Infinity);
  }

  private holdForLimit(entry: Entry): void {
    this.hold(entry, `It has reached its limit of ${this.settings.maxJobsPerHour} jobs an hour.`);
  }

  /** What the job's own policy deletes would be deleted whatever the logs said, so only `kept` needs them to be readable. */
  private async objectionFromLogs({ intent, held }: Entry, verdict: Verdict): Promise<string | undefined> {
    const states = await logStatesOf(this.parts.fleet, verdict, intent.pods, this.quietMs);
    if (states.has('advancing')) return 'A pod is still writing to its log.';
    if (states.has('unknown') && intent.override) return "A pod's log could not be read, so it may still be working.";
    return states.has('empty') && held?.why !== EMPTY_LOG ? EMPTY_LOG : undefined;
  }

  private requestFor(entry: Entry): ActionRequest {
    const { ref, uid, intent } = entry;
    // The logs were read for these pods, and no others.
    const checked = new Set(intent.pods.map((pod) => pod.uid));
    const objection = (fresh: Verdict): string | undefined => {
      const now = fresh.subject.job?.uid === uid ? intentFor(fresh, this.settings) : undefined;
      const isSame = isSameIntent(now, intent) && now?.pods.every((pod) => checked.has(pod.uid));
      return isSame && this.mayAct ? undefined : NO_LONGER_APPLIES;
    };
    return {
      ref,
      action: intent.action,
      override: intent.override,
      viewer: this.parts.viewer,
      policy: POLICY_USER,
      objection,
    };
  }

  private async run(entry: Entry, verdict: Verdict, job: KubeObject): Promise<void> {
    const { actions, client, fleet, onConclusion } = this.parts;
    const request = this.requestFor(entry);
    const plan = await actions.preview(request);
    if (!plan.offered || plan.denied === NO_LONGER_APPLIES) return this.hold(entry, NO_LONGER_APPLIES);
    if (plan.denied) return this.fail(entry, plan.denied);
    if (!(await this.limit.take(job))) return this.holdForLimit(entry);
    const name = claimName(entry.uid, entry.intent);
    const isOurs = (await claim(client, job, entry.intent)) || this.ownClaims.has(name);
    if (!isOurs) return this.hold(entry, 'Another Trainwatch server has taken this job.');
    this.ownClaims.add(name);
    setTimeout(() => this.ownClaims.delete(name), HOUR).unref();

    this.brake.noteRun(verdict, fleet.now());
    const conclusion = await actions.run(request, { planId: plan.id });
    onConclusion(request, conclusion);
    if (conclusion.is !== 'ran') {
      const { denied } = conclusion.plan;
      return denied && denied !== NO_LONGER_APPLIES ? this.fail(entry, denied) : this.hold(entry, NO_LONGER_APPLIES);
    }
    if (waitsForController(request.action, conclusion.result, fleet.verdictOf(entry.ref)))
      return this.hold(entry, "The job's controller has not answered Complete. Check that it is running.");
    if (conclusion.result.outcome !== 'done') return this.fail(entry, conclusion.result.message);
    this.brake.noteResult(true);
    // The watches may not have brought the change yet.
    this.hold(entry, '');
  }

  private hold(entry: Entry, why: string): void {
    if (why && why !== entry.held?.why) this.parts.log('reclaim-held', { ...this.fieldsOf(entry), message: why });
    this.schedule.hold(entry, why, this.parts.fleet.now() + Math.min(this.quietMs, MAX_RETRY_MS));
  }

  private fail(entry: Entry, message: string): void {
    this.parts.log('reclaim-failed', { ...this.fieldsOf(entry), message });
    this.brake.noteResult(false);
    // The cause may name what a viewer may not see.
    this.hold(entry, "Its last attempt did not succeed. The server's log has the cause.");
  }

  private fieldsOf({ ref: { namespace, resource, name }, uid, intent }: Entry): Record<string, unknown> {
    const { action, override, finding, pods } = intent;
    const going = { pods: pods.map((pod) => pod.name), gpus: gpusHeldBy(pods) };
    return { user: POLICY_USER, action: ACTIONS[action].slug, override, finding, namespace, resource, name, uid, ...going };
  }
}
