// Starts the readers of logs and GPU use that the settings ask for.
import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeClient } from '@/lib/sources/cluster/client';
import type { Log } from '@/lib/util/log';
import { GpuSampler } from './gpu-sampler';
import { LogSampler } from './log-sampler';
import { logReader } from '@/lib/sources/logs/read-log';
import type { SignalSettings } from './settings';
import type { Board } from '../board/board';

interface Surroundings {
  board: Board;
  client: KubeClient;
  isOpen(id: string): boolean;
  log: Log;
  onGpuNote(note: string | undefined): void;
}

export interface Samplers {
  /** Undefined with `--logs off`. */
  logs?: LogSampler;
  /** Waits for the budget to have room for one more log request. */
  logTurn(): Promise<void>;
  stop(): void;
}

/** With `--logs off` there is no budget, and this is the pause between two requests. */
const PAUSE_MS = 200;

export function startSamplers(settings: SignalSettings, { board, client, isOpen, log, onGpuNote }: Surroundings): Samplers {
  const { logRequestsPerSecond: requestsPerSecond, prometheus } = settings;
  const logs = requestsPerSecond ? new LogSampler(board, { readLog: logReader(client), requestsPerSecond, isOpen }) : undefined;
  const gpus = prometheus && new GpuSampler(board, prometheus, log, onGpuNote);
  return {
    logs,
    logTurn: () => logs?.borrowTurn() ?? sleep(PAUSE_MS),
    stop: () => {
      logs?.stop();
      gpus?.stop();
    },
  };
}
