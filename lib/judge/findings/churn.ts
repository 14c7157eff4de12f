// A pod that is recreated repeatedly, so that no fault lasts long enough to show.
import { groupBy } from '@/lib/util/collections';
import type { Ms } from '@/lib/model/objects/types';
import type { Reading } from '@/lib/model/subject';
import { earliest, latest, MINUTE } from '@/lib/model/time';
import { lineEach } from '@/lib/util/words';
import { describeJob, RECENTLY, REPEATS, type Rule } from './candidate';

/** A large job's Events are folded into one, "(combined from similar events): …", whose count is of many names. */
const CREATED = /^Created (worker )?pod: /;

interface Tally {
  name: string;
  times: number;
  firstAt?: Ms;
  lastAt?: Ms;
  evidence: string;
}

function talliesInEvents({ subject }: Reading): Tally[] {
  const creations = subject.events.filter(({ reason, message }) => reason === 'SuccessfulCreatePod' && CREATED.test(message));
  return [...groupBy(creations, ({ message }) => message.replace(CREATED, ''))].map(([name, events]) => {
    const times = events.reduce((sum, { count }) => sum + count, 0);
    return {
      name,
      times,
      firstAt: earliest(events.map(({ firstAt }) => firstAt)),
      lastAt: latest(events.map(({ lastAt }) => lastAt)),
      evidence: `SuccessfulCreatePod Events count ${times} for ${name}.`,
    };
  });
}

function talliesTold({ subject: { kind, events } }: Reading): Tally[] {
  const told = kind.recreatedBy ? groupBy(events, (event) => kind.recreatedBy?.(event) ?? '') : [];
  return [...told].flatMap(([name, own]) => {
    const times = own.reduce((sum, { count }) => sum + count, 0);
    const [firstAt, lastAt] = [earliest(own.map((one) => one.firstAt)), latest(own.map((one) => one.lastAt))];
    const evidence = `${own.at(-1)?.reason} Events count ${times} for ${name}. The last says: ${own.at(-1)?.message}`;
    return name ? { name, times: times + 1, firstAt, lastAt, evidence } : [];
  });
}

function talliesSeen({ subject, context: { gonePods = [] } }: Reading): Tally[] {
  if (gonePods.length === 0 || subject.kind.recreatedBy) return [];
  return [...groupBy([...gonePods, ...subject.pods], ({ name }) => name)].map(([name, pods]) => {
    const made = pods.map(({ createdAt }) => createdAt);
    const evidence = `Trainwatch has seen ${pods.length} pods named ${name}.`;
    return { name, times: pods.length, firstAt: earliest(made), lastAt: latest(made), evidence };
  });
}

export const podChurn: Rule = (reading) => {
  const { subject, model, live, context } = reading;
  if (!live) return undefined;
  const holds = ({ times, lastAt = 0 }: Tally): boolean => {
    // Each resume recreates every pod, which is normal.
    const isResume = lastAt <= (model.resumedAt ?? -Infinity) + MINUTE;
    return times >= REPEATS && !isResume && !context.clock.hasPassed(lastAt + RECENTLY);
  };
  const tallies = [...talliesInEvents(reading), ...talliesTold(reading), ...talliesSeen(reading)]
    .filter(holds)
    .sort((a, b) => b.times - a.times);
  const churning = [...groupBy(tallies, ({ name }) => name).values()].flatMap(([highest]) => highest ?? []);
  const [first] = churning;
  if (!first) return undefined;
  const names = new Set(churning.map(({ name }) => name));
  return {
    code: 'pod-churn',
    message:
      churning.length === 1
        ? `${first.name} has been created ${first.times} times.`
        : `${churning.length} pods have been recreated repeatedly.`,
    since: earliest(tallies.map(({ firstAt }) => firstAt)),
    pods: subject.pods.filter(({ name }) => names.has(name)),
    evidence: lineEach(churning, ({ evidence }) => evidence),
    rule: 'Each new pod looks healthy, so no fault lasts long enough to show.',
    nextStep: "Read the job's Events for why the pod ends.",
    command: describeJob(reading),
  };
};
