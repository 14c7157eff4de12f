// Keeps one Alertmanager's alerts equal to the incidents. It holds them only in memory, so they are sent again and again.
import * as z from 'zod';
import { FINDINGS } from '@/lib/api/findings';
import type { Ms } from '@/lib/model/objects/types';
import { HOUR, iso, MINUTE } from '@/lib/model/time';
import { News, type Incident } from './incident';
import { MAX_WAITING, RETRIED_FOR_MS, type Receiver, type Surroundings } from './receiver';
import { bodyOf, headlineOf, PLAIN, slackTextOf } from './text';

const RESEND_MS = MINUTE;
/** Alertmanager resolves an alert that is not renewed. This outlasts an hour without Trainwatch. */
const LEASE_MS = 90 * MINUTE;
/** A failure never recovers. Its alert is a notice that runs out. */
const FAILURE_FIRES_MS = HOUR;
/** Alertmanager tells nobody of an alert that it has not seen firing. So one that ended before it arrived fires for this long. */
const LATE_FIRES_MS = MINUTE;
/** An end is sent for this long, as one that is ahead of Alertmanager's clock counts as firing. */
const END_SENT_FOR_MS = 5 * MINUTE;
const ALERTS_AT_ONCE = 200;
const FAILURE_NOTE = 'This alert runs out after an hour. That does not mean that the job has recovered.';

const Entry = z.object({
  news: News,
  queuedAt: z.number(),
  /** Its last change has not been delivered. */
  isNew: z.boolean(),
  /** When Alertmanager first took it. */
  firedAt: z.number().optional(),
  firesUntil: z.number().optional(),
});
type Entry = z.infer<typeof Entry>;

export const AlertmanagerState = z.array(Entry);

export function alertsUrl(base: string): URL {
  const url = new URL(base);
  url.pathname = `${url.pathname.replace(/\/*(api\/v2\/alerts\/*)?$/, '')}/api/v2/alerts`;
  return url;
}

/** They are the alert's identity, so each is the same on every replica. `job` and `instance` are Prometheus's own. */
export function labelsOf({ cluster, namespace, job, kind, uid, owner, team, cause, finding, since }: Incident): object {
  return {
    alertname: finding ? 'TrainingJobFinding' : 'TrainingJobFailed',
    severity: !finding || FINDINGS[finding].wastesGpus ? 'critical' : 'warning',
    cluster,
    namespace,
    job_name: job,
    kind,
    uid,
    owner,
    team,
    cause,
    failed_at: finding ? undefined : since,
  };
}

function annotationsOf(news: News): object {
  const { finding, diagnosis, rank, pod, node, gpusWasted, nextStep, link, ending } = news;
  return {
    summary: headlineOf(news, PLAIN),
    description: bodyOf(news, PLAIN),
    slack_text: slackTextOf(news),
    diagnosis,
    rank: rank?.toString(),
    pod,
    node,
    gpus_wasted: String(gpusWasted),
    next_step: PLAIN.words(nextStep),
    link,
    ending: ending?.how,
    note: finding ? undefined : FAILURE_NOTE,
  };
}

function endsAtOf({ news, firesUntil }: Entry, now: Ms): Ms {
  if (!news.finding) return firesUntil ?? now + FAILURE_FIRES_MS;
  if (!news.ending) return now + LEASE_MS;
  return firesUntil ?? now + LATE_FIRES_MS;
}

function alertOf(entry: Entry, now: Ms): object {
  const { news } = entry;
  const endsAt = endsAtOf(entry, now);
  return {
    labels: labelsOf(news),
    annotations: annotationsOf(news),
    startsAt: iso(Math.min(Date.parse(news.since), endsAt, now)),
    endsAt: iso(endsAt),
    generatorURL: news.link,
  };
}

export class Alertmanager implements Receiver {
  private readonly entries = new Map<string, Entry>();
  private resendAt: Ms = 0;
  private hasNews = false;

  constructor(
    private readonly surroundings: Surroundings,
    earlier: Entry[],
    /** Those that this receiver may not know, if it is new. */
    findings: readonly Incident[],
  ) {
    this.add(findings);
    for (const entry of earlier) this.entries.set(entry.news.id, entry);
  }

  get state(): Entry[] {
    return [...this.entries.values()];
  }

  get waiting(): number {
    return this.state.filter(({ isNew }) => isNew).length;
  }

  add(all: readonly News[]): void {
    const queuedAt = this.surroundings.now();
    for (const news of all) {
      const { id, finding, ending } = news;
      if (ending && !finding) continue;
      const firedAt = ending && this.entries.get(id)?.firedAt;
      const firesUntil = ending && firedAt ? Date.parse(ending.at) : undefined;
      this.entries.delete(id);
      this.entries.set(id, { news, queuedAt, isNew: true, firedAt, firesUntil });
      this.hasNews = true;
    }
    if (this.entries.size > MAX_WAITING) this.drop(this.passing().slice(0, -MAX_WAITING), 'overflow');
  }

  async work(): Promise<void> {
    const { endpoint, now, save } = this.surroundings;
    const isResend = now() >= this.resendAt;
    if (!endpoint.isReady || !(isResend || this.hasNews)) return;
    this.hasNews = false;
    this.forgetOver();
    const fresh = this.state.filter(({ isNew }) => isNew);
    const due = isResend ? [...fresh, ...this.state.filter(({ isNew }) => !isNew)] : fresh;
    // An empty list is sent too, so that a wrong address shows before the first fault.
    do {
      if (await this.send(due.splice(0, ALERTS_AT_ONCE))) continue;
      this.resendAt = 0;
      return this.drop(
        this.passing().filter(({ queuedAt }) => now() - queuedAt > RETRIED_FOR_MS),
        'expired',
      );
    } while (due.length > 0);
    if (isResend) this.resendAt = now() + RESEND_MS;
    if (fresh.length > 0) await save();
  }

  private async send(entries: Entry[]): Promise<boolean> {
    const { endpoint, now, count } = this.surroundings;
    const sentAt = now();
    const outcome = await endpoint.send(entries.map((entry) => alertOf(entry, sentAt)));
    if (outcome === 'failed') return false;
    count(outcome, entries.filter(({ isNew }) => isNew).length);
    for (const entry of entries) {
      entry.isNew = false;
      entry.firedAt ??= sentAt;
      if (entry.news.ending || !entry.news.finding) entry.firesUntil ??= endsAtOf(entry, sentAt);
    }
    return true;
  }

  /** Failures and ends. A finding that holds is never dropped: there is at most one of each code for a job. */
  private passing(): Entry[] {
    return this.state.filter(({ news }) => news.ending || !news.finding);
  }

  private forgetOver(): void {
    const now = this.surroundings.now();
    for (const { news, isNew, firesUntil = Infinity } of this.passing())
      if (!isNew && now > firesUntil + (news.ending ? END_SENT_FOR_MS : 0)) this.entries.delete(news.id);
  }

  private drop(entries: Entry[], result: 'expired' | 'overflow'): void {
    for (const { news } of entries) this.entries.delete(news.id);
    this.surroundings.count(result, entries.filter(({ isNew }) => isNew).length);
  }
}
