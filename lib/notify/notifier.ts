// Hands a fleet's incidents to each receiver. No receiver waits for another, and the fleet waits for none.
import type { NamedCluster } from '@/lib/api/clusters';
import type { Fleet } from '@/lib/fleet/fleet';
import { DAY } from '@/lib/model/time';
import { messageOf } from '@/lib/util/errors';
import { plural } from '@/lib/util/format';
import { Alertmanager, alertsUrl } from './alertmanager';
import { Endpoint, postTo, type Post } from './endpoint';
import type { Voice } from './fault';
import type { Memory, State } from './memory';
import type { Receiver, Result, Surroundings } from './receiver';
import type { NotifySettings } from './settings';
import { Tracker } from './tracker';
import { Webhook } from './webhook';

const TICK_MS = 200;
const LOSS_SHOWN_MS = DAY;

const LOSSES: Record<Exclude<Result, 'delivered'>, string> = {
  refused: 'refused',
  expired: 'could not be reached in time for',
  overflow: 'had no room in its queue for',
  unconfirmed: 'may not have got',
};

export interface NotifierOptions extends NamedCluster, Pick<Voice, 'isToldElsewhere'> {
  memory: Memory;
  onResult(receiver: string, result: Result, amount: number): void;
  /** Sentences for the page, when they change. */
  onProblems(problems: string[]): void;
  onError(message: string): void;
  connect?: (url: URL) => Post;
}

/** A receiver, and how it fares. */
interface Line<Kind extends Receiver = Receiver> {
  /** For metrics: `webhook`, `alertmanager-1`. */
  name: string;
  title: string;
  endpoint: Endpoint;
  receiver: Kind;
  losses: Map<keyof typeof LOSSES, { amount: number; at: number }>;
  working?: Promise<void>;
}

export class Notifier {
  private readonly tracker: Tracker;
  private readonly alertmanagers: Line<Alertmanager>[];
  private readonly webhook?: Line<Webhook>;
  private readonly lines: Line[];
  private readonly ticks = setInterval(() => this.tick(), TICK_MS).unref();
  private readonly unsubscribe: () => void;
  private problems: string[] = [];

  constructor(
    private readonly fleet: Fleet,
    settings: NotifySettings,
    private readonly options: NotifierOptions,
  ) {
    const { alertmanagerUrls: urls, webhookUrl, publicUrl, quotes } = settings;
    const { earlier } = options.memory;
    const tracker = (this.tracker = new Tracker(fleet, { ...options, publicUrl, quotes }, earlier?.tracker));
    this.alertmanagers = urls.map((url, index) => {
      const name = `alertmanager-${index + 1}`;
      const title = urls.length > 1 ? `Alertmanager ${index + 1}` : 'Alertmanager';
      const known = earlier?.alertmanagers[name] ?? [];
      return this.lineTo(alertsUrl(url), name, title, (surroundings) => new Alertmanager(surroundings, known, tracker.findings));
    });
    const webhookIn = (surroundings: Surroundings): Webhook =>
      new Webhook(surroundings, earlier?.webhook, (node) => tracker.expectsMoreOn(node));
    this.webhook = webhookUrl ? this.lineTo(new URL(webhookUrl), 'webhook', 'The webhook', webhookIn) : undefined;
    this.lines = [...this.alertmanagers, ...(this.webhook ? [this.webhook] : [])];
    this.unsubscribe = fleet.subscribe((batch) => tracker.notice(batch));
  }

  get receivers(): { name: string; isUp: boolean; waiting: number }[] {
    return this.lines.map(({ name, endpoint, receiver }) => ({ name, isUp: !endpoint.problem, waiting: receiver.waiting }));
  }

  async close(): Promise<void> {
    clearInterval(this.ticks);
    this.unsubscribe();
    await Promise.all([this.save(), ...this.lines.map(({ working }) => working)]);
  }

  private lineTo<Kind extends Receiver>(url: URL, name: string, title: string, make: (given: Surroundings) => Kind): Line<Kind> {
    const { connect = postTo, onResult } = this.options;
    const now = (): number => this.fleet.now();
    const endpoint = new Endpoint(connect(url), now);
    const losses: Line['losses'] = new Map();
    const count: Surroundings['count'] = (result, amount) => {
      if (amount === 0) return;
      onResult(name, result, amount);
      if (result !== 'delivered') losses.set(result, { amount: amount + (losses.get(result)?.amount ?? 0), at: now() });
    };
    return { name, title, endpoint, losses, receiver: make({ endpoint, now, count, save: () => this.save() }) };
  }

  private tick(): void {
    const { tracker } = this;
    const news = tracker.takeNews();
    for (const { receiver } of this.lines) receiver.add(news);
    if (tracker.hasChanged && this.fleet.isReady) void this.save();
    for (const line of this.lines)
      line.working ??= line.receiver
        .work()
        .catch((error: unknown) => this.options.onError(messageOf(error)))
        .finally(() => (line.working = undefined));
    const problems = [...this.lines.flatMap((line) => this.problemsOf(line)), this.options.memory.problem ?? []].flat();
    if (problems.join() !== this.problems.join()) this.options.onProblems((this.problems = problems));
  }

  private problemsOf({ title, endpoint: { problem }, losses }: Line): string[] {
    for (const [result, { at }] of losses) if (this.fleet.now() - at > LOSS_SHOWN_MS) losses.delete(result);
    return [
      ...(problem ? [`${title} ${problem}. Messages for it are kept for an hour, and tried again.`] : []),
      ...Array.from(losses, ([result, { amount }]) => `${title} ${LOSSES[result]} ${plural(amount, 'notification')}.`),
    ];
  }

  private async save(): Promise<void> {
    const { memory } = this.options;
    // A first start counts only once it knows which failures are old.
    if (!memory.earlier && !this.fleet.isReady) return;
    this.tracker.hasChanged = false;
    await memory.save((): State => ({
      format: 1,
      tracker: this.tracker.state,
      webhook: this.webhook?.receiver.state,
      alertmanagers: Object.fromEntries(this.alertmanagers.map(({ name, receiver }) => [name, receiver.state])),
    }));
  }
}
