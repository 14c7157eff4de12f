// Asks /healthz as a liveness probe does. It has a thread of its own, so that a busy benchmark adds nothing to the wait.
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { limitRow, type Result } from './report';

const PROBE = `const { parentPort, workerData: url } = require('node:worker_threads');
const { get } = require('node:http');
let longest = 0;
let askedAt;
const ask = () => {
  askedAt = performance.now();
  const again = (wasAnswered) => {
    if (wasAnswered) longest = Math.max(longest, performance.now() - askedAt);
    askedAt = undefined;
    setTimeout(ask, 100);
  };
  get(url, (reply) => reply.resume().on('end', () => again(true))).on('error', () => again(false));
};
ask();
parentPort.on('message', () => parentPort.postMessage(Math.max(longest, performance.now() - (askedAt ?? Infinity))));`;

/** Returns how to stop, which gives the longest wait in ms. */
export function watchHealth(url: string): () => Promise<number> {
  const worker = new Worker(PROBE, { eval: true, workerData: `${url}healthz` });
  worker.unref();
  return async () => {
    worker.postMessage('stop');
    const [longestMs] = (await once(worker, 'message')) as [number];
    await worker.terminate();
    return longestMs;
  };
}

export const healthRow = (load: string, longestMs: number): Result =>
  limitRow(`The longest wait for /healthz ${load}`, 'ms', longestMs, 250);
