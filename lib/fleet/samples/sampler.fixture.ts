// A log sampler on fake timers. Replies are cut and stamped by the stand-in kubelet's code.
import { Readable } from 'node:stream';
import { vi } from 'vitest';
import { START } from '@/lib/judge/diagnosis/run.fixture';
import { LogCutter, LogPrinter, newestFile } from '@/lib/sandbox/stand-ins/log-file';
import { boardOn } from '../board/board.fixture';
import { LogReader } from '@/lib/sources/logs/log-reader';
import { LogSampler } from './log-sampler';

export function named(run, name) {
  return JSON.parse(JSON.stringify([run.job, ...run.pods]).replace(/"(train|job|pod)(?=["-])/g, `"${name}-$1`));
}

/** `print` gives what a pod writes in one second, and `printOther` what it writes to its other stream. */
export function sampled(items, print, { open = [], requestsPerSecond = 5, follows = true, maxFileBytes, printOther } = {}) {
  const { board, world, put, remove } = boardOn({ items: [], now: START });
  const files = new Map();
  const site = { requests: [], fault: undefined, put, remove, board, world };
  const second = () => Math.floor((Date.now() - START) / 1000);
  const stream = async ({ path, query, signal }) => {
    const pod = path.split('/').at(-2);
    site.requests.push({ pod, at: second() });
    if (site.fault === 'fail') throw new Error('the node is down');
    if (site.hangs?.(pod)) await new Promise((_, reject) => signal.addEventListener('abort', reject));
    const file = files.get(pod) ?? { cutter: new LogCutter(), entries: [], until: 0 };
    files.set(pod, file);
    for (; file.until <= second(); file.until++) {
      const text = print(pod, file.until);
      if (text) file.entries.push(...file.cutter.write({ at: START + file.until * 1000, text }));
      const other = printOther?.(pod, file.until);
      if (other) file.entries.push(...file.cutter.write({ at: START + file.until * 1000, text: other, stream: 'stderr' }));
    }
    const search = new URLSearchParams({ ...query, sinceTime: query.sinceTime ?? '' });
    site.beforeReply?.(query, file);
    return Readable.from([new LogPrinter(search, Date.now()).printBacklog(newestFile(file.entries, Date.now(), maxFileBytes))]);
  };
  /** As for a new container. */
  site.newLog = (pod) => files.set(pod, { cutter: new LogCutter(), entries: [], until: second() });
  site.sampler = new LogSampler(board, new LogReader({ stream }, { requestsPerSecond }));
  if (follows) site.sampler.follow(() => open);
  items.forEach(put);
  site.row = (name = 'train') => [...board.rows.values()].find(({ summary }) => summary.name === name).summary;
  /** Runs on to that second, and returns every finding that showed on the way. */
  site.until = async (seconds) => {
    const shown = new Set();
    while (second() < seconds) {
      world.time = Date.now();
      board.update();
      for (const { summary } of board.rows.values()) for (const { code } of summary.findings) shown.add(code);
      await vi.advanceTimersByTimeAsync(1000);
    }
    return [...shown];
  };
  return site;
}

export const objectsOf = ({ job, pods }) => [job, ...pods];
export const stepping = (pod, isWorking) => (name, second) =>
  name.endsWith(pod) && isWorking(second) ? `step ${second}/90000 loss=2\n` : '';
