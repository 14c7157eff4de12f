// Puts the notifications together for a cluster, with their metrics and their lines in the log.
import { Counter, Gauge, type Registry } from 'prom-client';
import type { WatchedFleet } from '@/lib/fleet/watched-fleet';
import { FileMemory, NO_MEMORY } from '@/lib/notify/memory';
import { Notifier, type NotifierOptions } from '@/lib/notify/notifier';
import { RESULTS } from '@/lib/notify/receiver';
import { tellsOf, type NotifySettings } from '@/lib/notify/settings';
import type { Opened } from './origin';

interface Surroundings extends Opened, Pick<NotifierOptions, 'isToldElsewhere'> {
  fleet: WatchedFleet;
  registry: Registry;
}

function measure(receivers: () => Notifier['receivers'], registry: Registry): void {
  const gauge = (name: string, help: string, valueOf: (receiver: Notifier['receivers'][number]) => number): Gauge =>
    new Gauge({
      name: `trainwatch_${name}`,
      help,
      labelNames: ['receiver'],
      registers: [registry],
      collect() {
        for (const receiver of receivers()) this.set({ receiver: receiver.name }, valueOf(receiver));
      },
    });
  gauge('receiver_up', '0 while a receiver of notifications fails or is slow.', ({ isUp }) => Number(isUp));
  gauge('notifications_waiting', 'Beginnings and ends of incidents that a receiver has not taken yet.', ({ waiting }) => waiting);
}

/** With no receiver its metrics are there all the same, as the alert rules name them. */
export function startNotifications(
  settings: NotifySettings | undefined,
  { fleet, folder, registry, log, tell, isToldElsewhere }: Surroundings,
): Notifier | undefined {
  const report = (problem: string): void => {
    log('notify-problem', { problem });
    tell(problem);
  };
  const results = new Counter({
    name: 'trainwatch_notifications_total',
    help: 'Beginnings and ends of incidents, by what became of them.',
    labelNames: ['receiver', 'result'],
    registers: [registry],
  });
  if (!settings || !tellsOf(settings, fleet.place.cluster)) return void measure(() => [], registry);
  const notifier = new Notifier(fleet, settings, {
    ...fleet.place,
    isToldElsewhere,
    memory: folder === undefined ? NO_MEMORY : new FileMemory(folder, report),
    onResult: (receiver, result, amount) => results.inc({ receiver, result }, amount),
    onProblems(problems) {
      for (const problem of problems) if (!fleet.notifyProblems?.includes(problem)) report(problem);
      if (problems.length === 0) tell('Notifications are delivered again.');
      fleet.notifyProblems = problems.length > 0 ? problems : undefined;
    },
    onError: (message) => log('error', { message }),
  });
  measure(() => notifier.receivers, registry);
  // Start each series at 0, or Prometheus would miss its first increase.
  for (const { name } of notifier.receivers) for (const result of RESULTS) results.inc({ receiver: name, result }, 0);
  return notifier;
}
