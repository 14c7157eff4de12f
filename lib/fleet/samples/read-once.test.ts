import { expect, test } from 'vitest';
import { Run, stamped, START, steps } from '@/lib/judge/diagnosis/run.fixture';
import { boardOn } from '../board/board.fixture';
import { judgeIn } from '../verdicts';
import { readLogsOnce } from './read-once';

const NOW = START + 3600_000;

function jobOf(name, gpus) {
  const { job, pods } = new Run({ size: 2, gpus });
  return JSON.parse(JSON.stringify([job, ...pods]).replace(/"(train|job|pod)(?=["-])/g, `"${name}-$1`));
}

test('it reads the largest jobs first, stops at its limit, and says which it did not reach', async () => {
  const { board, store } = boardOn({ items: [jobOf('small', 1), jobOf('large', 8), jobOf('silent', 4)].flat(), now: NOW });
  const subjects = store.graph.keys().flatMap((key) => store.graph.subjectsAt(key));
  const judge = (subject, logs) => judgeIn(subject, { world: board.source, graceMs: 0, signals: { logs } });
  const asked = [];
  const readLog = async ({ pod }) => {
    asked.push(pod.name.split('-')[0]);
    if (pod.name.startsWith('silent')) await new Promise(() => {});
    return { text: stamped(steps(1, 100)), lines: 100, isCut: false };
  };
  const { signals, unreached } = await readLogsOnce(subjects, {
    readLog,
    judge,
    now: () => NOW,
    requestsPerSecond: 200,
    limitMs: 3000,
  });
  expect([...new Set(asked)]).toEqual(['large', 'silent', 'small']);
  expect([...unreached].map(({ name }) => name)).toEqual(['silent-train']);
  expect([...signals].map(([subject, logs]) => judge(subject, logs).findings[0]?.code)).toEqual([
    'training-stalled',
    undefined,
    'training-stalled',
  ]);
});
