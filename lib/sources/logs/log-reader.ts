// Every read of a cluster's logs goes through this.
import type { PodView } from '@/lib/api/jobs';
import type { LogTarget } from '@/lib/model/samples';
import type { KubeClient } from '../cluster/client';
import { createLogBudget } from './budget';
import type { LogSource, OpenLog } from './log-source';
import { logReader, type LogText, type Range, type ReadLog } from './read-log';
import { logOpener } from './upstream';

export class LogReader implements LogSource {
  readonly isEmpty = false;
  readonly isLive = true;
  readonly streams = createLogBudget();
  private readonly readLog: ReadLog;

  constructor(private readonly client: KubeClient) {
    this.readLog = logReader(client);
  }

  opener(namespace: string, _: readonly PodView[], signal: AbortSignal): OpenLog {
    return logOpener(this.client, namespace, signal);
  }

  readonly read = (target: LogTarget, range: Range): Promise<LogText> => this.readLog(target, range);
}
