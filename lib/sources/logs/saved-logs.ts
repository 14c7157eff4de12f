// Opens the logs of a dump or a record as the API server would open a cluster's.
import type { PodView } from '@/lib/api/jobs';
import { TrainwatchError } from '@/lib/util/errors';
import type { StoredLogs } from '../dumps/logs';
import { LogBudget } from './budget';
import { untilKubeletError } from './kubelet-error';
import type { LogSource, OpenLog } from './log-source';

const CHUNK_BYTES = 64 * 1024;
const NEWLINE = 0x0a;

function tailOf(log: Buffer, lines: number): Buffer {
  let start = log.length - 1;
  for (let count = 0; count < lines && start >= 0; count++) start = start > 0 ? log.lastIndexOf(NEWLINE, start - 1) : -1;
  return log.subarray(start + 1);
}

async function* chunksOf(log: Buffer): AsyncGenerator<Buffer> {
  for (let start = 0; start < log.length; start += CHUNK_BYTES) yield log.subarray(start, start + CHUNK_BYTES);
}

export class SavedLogs implements LogSource {
  readonly isLive = false;
  readonly streams = new LogBudget();

  constructor(private readonly files?: StoredLogs) {}

  get isEmpty(): boolean {
    return this.files?.isEmpty ?? true;
  }

  opener(namespace: string, pods: readonly PodView[]): OpenLog {
    return async ({ pod, container, previous }, { tail }) => {
      const training = pods.find(({ name }) => name === pod)?.trainingContainer ?? '';
      const name = container ?? training;
      const file = previous ? undefined : await this.files?.fileOf?.(namespace, pod, name, name === training);
      if (file) return untilKubeletError((tail === undefined ? file : await file.lastLines(tail)).chunks(), pod);
      const log = previous
        ? this.files?.readPrevious?.(namespace, pod, name)
        : await this.files?.read(namespace, pod, name, name === training);
      if (!log) throw new TrainwatchError('no-logs', `No ${previous ? 'previous ' : ''}log of ${name} in ${pod} was saved.`, 404);
      return untilKubeletError(chunksOf(tail === undefined ? log : tailOf(log, tail)), pod);
    };
  }
}
