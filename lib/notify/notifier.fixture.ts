// A notifier on a board whose clock the test moves. Its receivers are functions, and its memory goes through JSON.
import { afterEach, beforeEach, vi } from 'vitest';
import { boardOn } from '@/lib/fleet/board/board.fixture';
import { Notifier } from './notifier';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const SETTINGS = { alertmanagerUrls: ['http://alertmanager'], webhookUrl: 'http://webhook', quotes: false };

/** `earlier` is the server that this one follows, and which is killed. */
export function serverOn({ now, items }, earlier = undefined, { isToldElsewhere, ...place } = { cluster: 'prod' }) {
  vi.clearAllTimers();
  const fleet = boardOn({ now, items }, place);
  const server = { ...fleet, messages: [], alerts: [], tries: 0, answers: {}, results: {}, problems: [], saved: earlier?.saved };
  const connect =
    ({ hostname }) =>
    async (json) => {
      if (hostname === 'webhook') server.tries++;
      const answer = (await server.answers[hostname]?.()) ?? { status: 200 };
      if (answer.status === 200) server[hostname === 'webhook' ? 'messages' : 'alerts'].push(...[JSON.parse(json)].flat());
      return answer;
    };
  new Notifier(fleet.board, SETTINGS, {
    ...place,
    isToldElsewhere,
    connect,
    memory: {
      earlier: server.saved && JSON.parse(server.saved),
      save: async (stateOf) => void (server.saved = JSON.stringify(stateOf())),
    },
    onResult: (name, result, amount) =>
      (server.results[`${name} ${result}`] = amount + (server.results[`${name} ${result}`] ?? 0)),
    onProblems: (problems) => (server.problems = problems),
    onError: (message) => {
      throw new Error(message);
    },
  });
  server.pass = async (seconds, step = seconds > 100 ? 10 : 0.5) => {
    for (let passed = 0; passed < seconds; passed += step) {
      fleet.world.time += step * 1000;
      fleet.board.update();
      await vi.advanceTimersByTimeAsync(200);
    }
  };
  server.told = () =>
    server.messages.flatMap(({ incidents }) =>
      incidents.map(({ finding, ending }) => `${finding ?? 'failed'} ${ending?.how ?? 'began'}`),
    );
  /** By the last that was sent of each alert. */
  server.firing = () =>
    [...new Map(server.alerts.map((alert) => [JSON.stringify(alert.labels), alert])).values()]
      .filter(({ endsAt }) => Date.parse(endsAt) > fleet.world.time)
      .map(({ labels }) => labels.cause);
  return server;
}
