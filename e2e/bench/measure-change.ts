// What one pod's change costs, beside the least that any Node program must spend on it.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { ADMIN_USER } from '../../lib/sandbox/control-plane';
import { Arrivals, Churn } from './churn';
import type { BenchCluster } from './cluster';
import { Viewer } from './listeners';
import type { Options } from './options';
import { ratioRow, type Result } from './report';
import { withServer } from './server';

/** Both programs are compiled to machine code meanwhile. */
const WARM_UP_MS = 15_000;
const LATEST_MS = 3000;

const PARSER = `const [url, token] = process.argv.slice(1);
let events = 0;
require('node:https').get(url, { headers: { authorization: 'Bearer ' + token } }, (response) => {
  let rest = '';
  response.setEncoding('utf8').on('data', (chunk) => {
    const lines = (rest + chunk).split('\\n');
    rest = lines.pop();
    for (const line of lines) if (JSON.parse(line).object) events += 1;
  });
  process.send({});
});
process.on('message', () => {
  const { user, system } = process.cpuUsage();
  process.send({ cpuMs: (user + system) / 1000, events });
}).on('disconnect', () => process.exit());`;

/** A process that watches all pods, and only parses each event. */
async function startParser({
  plane,
}: BenchCluster): Promise<{ ask(): Promise<{ cpuMs: number; events: number }>; stop(): void }> {
  const { metadata } = await plane.admin.send('GET', '/api/v1/pods?limit=1');
  const url = `https://127.0.0.1:${plane.port}/api/v1/pods?watch=true&resourceVersion=${metadata.resourceVersion}`;
  const child = spawn(process.execPath, ['-e', PARSER, url, plane.tokenOf(ADMIN_USER)], {
    stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
    env: { ...process.env, NODE_EXTRA_CA_CERTS: plane.certificateFile },
  });
  await once(child, 'message');
  return {
    async ask() {
      child.send('');
      return (await once(child, 'message'))[0];
    },
    stop: () => void child.kill(),
  };
}

export function measureChange(fleet: BenchCluster, { rate, churnSeconds }: Options): Promise<Result[]> {
  return withServer(
    fleet,
    async (server) => {
      const viewer = await Viewer.open(server.url);
      const parser = await startParser(fleet);
      const arrivals = new Arrivals();
      viewer.onJob = (job, state) => arrivals.note(churn, job, state);
      const churn = new Churn(fleet, rate);
      const reading = async (afterMs: number): Promise<{ ours: number; cpuMs: number; events: number }> => {
        await sleep(afterMs);
        const [ours, theirs] = await Promise.all([server.cpuMs(), parser.ask()]);
        return { ours, ...theirs };
      };
      const [before, after] = [await reading(WARM_UP_MS), await reading(churnSeconds * 1000)];
      await churn.stop();
      await sleep(LATEST_MS);
      parser.stop();
      viewer.close();
      await churn.undo();
      if (arrivals.delays.length < churn.count)
        throw new Error(`The viewer got ${arrivals.delays.length} of ${churn.count} changes.`);
      const each = (key: 'ours' | 'cpuMs'): number => (1000 * (after[key] - before[key])) / (after.events - before.events);
      const measure = "CPU for a pod's change that shows, with one viewer";
      return [ratioRow(measure, 'µs', each('ours'), ['only parsing the watch', each('cpuMs')], 2.5)];
    },
    // Logs are read on a timer, whether or not anything changes.
    { args: ['--logs', 'off'] },
  );
}
