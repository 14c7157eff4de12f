// The webhook's queue. A message is on disk before it is sent, and is sent in order until the receiver has taken it.
import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import { SECOND } from '@/lib/model/time';
import { completeGroups, Gathered, stillRecent } from './gathering';
import { News } from './incident';
import { MAX_WAITING, RETRIED_FOR_MS, type Receiver, type Result, type Surroundings } from './receiver';
import { slackTextOf, slackTextOfMany } from './text';

/** A receiver that works has answered by then. */
const ANSWER_DUE_MS = 2 * SECOND;
/** About 400 KB of JSON. */
const MOST_IN_A_MESSAGE = 500;

const Message = z.object({
  id: z.string(),
  queuedAt: z.number(),
  node: z.string().optional(),
  operator: z.string().optional(),
  incidents: z.tuple([News], News),
  /** It is on its way to a receiver that seems to work. If the server dies now, it has most likely arrived. */
  isLeaving: z.boolean().optional(),
});
type Message = z.infer<typeof Message>;

export const WebhookState = z.object({ gathered: z.array(Gathered), queue: z.array(Message) });
type WebhookState = z.infer<typeof WebhookState>;

function bodyOf({ id, node, operator, incidents }: Message): object {
  const [first] = incidents;
  const text = incidents.length === 1 ? slackTextOf(first) : slackTextOfMany(incidents, { node, operator });
  return { id, event: first.ending ? 'ended' : 'began', text, unfurl_links: false, node, operator, incidents };
}

export class Webhook implements Receiver {
  private gathered: Gathered[];
  private queue: Message[];
  private recent: Gathered[] = [];

  constructor(
    private readonly surroundings: Surroundings,
    earlier: WebhookState | undefined,
    private readonly expectsMoreOn: (node: string) => boolean,
  ) {
    this.gathered = earlier?.gathered ?? [];
    this.queue = earlier?.queue ?? [];
    this.remove(({ isLeaving }) => isLeaving === true, 'unconfirmed');
  }

  get state(): WebhookState {
    return { gathered: this.gathered, queue: this.queue };
  }

  get waiting(): number {
    return this.queue.reduce((sum, { incidents }) => sum + incidents.length, this.gathered.length);
  }

  /** Call it often, also with no news: it queues the messages that are complete. */
  add(all: readonly News[]): void {
    const at = this.surroundings.now();
    for (const news of all) if (news.ending?.how !== 'replaced') this.gathered.push({ news, at });
    this.recent = stillRecent(this.recent, at);
    const groups = completeGroups(this.gathered, this.recent, at, this.expectsMoreOn);
    if (groups.length === 0) return;
    const taken = new Set(groups.flatMap(({ members }) => members));
    this.recent = this.recent.concat([...taken]);
    this.gathered = this.gathered.filter((one) => !taken.has(one));
    for (const { members, ...common } of groups)
      while (members.length > 0) {
        const [first, ...rest] = members.splice(0, MOST_IN_A_MESSAGE).map(({ news }) => news);
        if (first) this.queue.push({ id: randomUUID(), queuedAt: at, ...common, incidents: [first, ...rest] });
      }
    let excess = this.waiting - MAX_WAITING;
    this.remove(({ incidents }) => (excess -= incidents.length) + incidents.length > 0, 'overflow');
  }

  async work(): Promise<void> {
    const { endpoint, now, save } = this.surroundings;
    const [message] = this.queue;
    if (!message || !endpoint.isReady) return;
    message.isLeaving = !endpoint.problem;
    await save();
    const overdue = setTimeout(() => {
      message.isLeaving = false;
      void save();
    }, ANSWER_DUE_MS);
    const outcome = await endpoint.send(bodyOf(message), { 'Idempotency-Key': message.id });
    clearTimeout(overdue);
    message.isLeaving = false;
    if (outcome === 'failed') this.remove(({ queuedAt }) => now() - queuedAt > RETRIED_FOR_MS, 'expired');
    else this.remove((one) => one === message, outcome);
    await save();
  }

  private remove(isMeant: (message: Message) => boolean, result: Result): void {
    this.queue = this.queue.filter((message) => {
      if (!isMeant(message)) return true;
      this.surroundings.count(result, message.incidents.length);
      return false;
    });
  }
}
