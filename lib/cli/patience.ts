// How long a command waits for a cluster, when other clusters' answers or an assistant wait with it.
import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND } from '@/lib/model/time';
import type { ClusterConnection } from '@/lib/sources/cluster/connection';
import { TrainwatchError } from '@/lib/util/errors';
import { canAskAtTerminal } from '@/lib/util/terminal';

const SILENT_MS = 15 * SECOND;
/** A person may be logging in. */
const LOGIN_AT_TERMINAL_MS = 60 * SECOND;
const PROBE_EVERY_MS = 3 * SECOND;

/** A large cluster takes its time. One that falls silent would cost a timeout for each list and each log, so it is given up. */
export async function whileItAnswers<T>({ client, config }: ClusterConnection, work: Promise<T>): Promise<T> {
  const done = new AbortController();
  const { signal } = done;
  const probe = async (): Promise<never> => {
    for (;;) {
      await client.bytes({ path: '/version', idleMs: SILENT_MS, signal }).catch((error: unknown) => {
        // A refusal is an answer too.
        if (error instanceof TrainwatchError && error.code === 'unreachable') throw error;
      });
      await sleep(PROBE_EVERY_MS, undefined, { signal });
    }
  };
  const login = async (): Promise<T> => {
    const limitMs = canAskAtTerminal() ? LOGIN_AT_TERMINAL_MS : SILENT_MS;
    await sleep(limitMs, undefined, { signal });
    if (!client.isLoggingIn) return work;
    const message = `The login of ${config.userName} did not finish in ${limitMs / SECOND} s. Log in with kubectl first.`;
    throw new TrainwatchError('no-credentials', message);
  };
  try {
    return await Promise.race([work, probe(), login()]);
  } finally {
    done.abort();
  }
}
