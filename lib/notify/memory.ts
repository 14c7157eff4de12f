// What has been told, and what is still to be sent, in one file beside the history's records. It holds no address.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { AtomicFiles } from '@/lib/history/atomic-files';
import { jsonIn } from '@/lib/util/input';
import { AlertmanagerState } from './alertmanager';
import { TrackerState } from './tracker';
import { WebhookState } from './webhook';

/** The readers of records skip a name that starts with a dot. */
export const FILE_NAME = '.notifications.json';

const State = z.object({
  format: z.literal(1),
  tracker: TrackerState,
  webhook: WebhookState.optional(),
  /** By the receiver's name. */
  alertmanagers: z.record(z.string(), AlertmanagerState),
});
export type State = z.infer<typeof State>;

export interface Memory {
  /** Undefined at a first start. */
  readonly earlier?: State;
  /** A sentence, while it cannot be written. */
  readonly problem?: string;
  /** Resolves when the state, as it is now or later, is on disk or has failed to be. */
  save(stateOf: () => State): Promise<void>;
}

export const NO_MEMORY: Memory = { save: async () => {} };

export class FileMemory implements Memory {
  readonly earlier?: State;
  problem?: string;

  private readonly files: AtomicFiles;
  private last = Promise.resolve();
  private next?: Promise<void>;

  /** It reads at once, as the first rows must find it ready. */
  constructor(folder: string, report: (problem: string) => void) {
    this.files = new AtomicFiles(folder);
    const path = join(folder, FILE_NAME);
    try {
      this.earlier = State.parse(jsonIn(readFileSync(path, 'utf8')));
    } catch (error) {
      const { code = 'it is damaged, or from a newer Trainwatch' } = error as NodeJS.ErrnoException;
      if (code !== 'ENOENT') report(`${path} cannot be read (${code}), so notifications begin as at a first start.`);
    }
  }

  save(stateOf: () => State): Promise<void> {
    return (this.next ??= this.last =
      this.last.then(async () => {
        this.next = undefined;
        try {
          await this.files.write(FILE_NAME, [Buffer.from(JSON.stringify(stateOf()))]);
          this.problem = undefined;
        } catch (error) {
          const { code } = error as NodeJS.ErrnoException;
          this.problem = `What was sent cannot be saved in the history's folder (${code}). A restart may repeat or lose messages.`;
        }
      }));
  }
}
