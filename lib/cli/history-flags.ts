import { accessSync, constants, mkdirSync } from 'node:fs';
import { resolve } from 'node:path';
import { messageOf } from '@/lib/util/errors';
import { OFF, type HistorySettings } from '@/lib/history/settings';
import { usageError, type Flags, type FlagTable } from './flags';

const MAX_DAYS = 36_500;
const POWERS = ['', 'k', 'm', 'g', 't'];

const DEFAULT_FOLDER = "Default: the cluster's folder in $XDG_STATE_HOME/trainwatch.";
/** The place cannot be written to now. Node reports ENOENT for a folder whose parent cannot be made on a read-only disk. */
const NO_ROOM = ['ENOSPC', 'EDQUOT', 'EROFS', 'EACCES', 'ENOENT'];

export const HISTORY_FLAGS = {
  history: { value: 'DIR|off', help: `Where the records of jobs are kept. ${DEFAULT_FOLDER}` },
  'history-days': { value: 'NUMBER', help: 'How many days a record is kept. Default: 30.' },
  'history-size': { value: 'SIZE', help: "The maximum size of each cluster's records, such as 500MB or 2Gi. Default: 1GB." },
} satisfies FlagTable;

/** For a command that destroys logs. */
export const SAVE_LOGS_FLAGS = {
  history: {
    value: 'DIR|off',
    help: `Where the job's record is saved first, with the last log lines of the pods to delete. ${DEFAULT_FOLDER}`,
  },
} satisfies FlagTable;

function bytesOf(size: string): number {
  const [, amount, unit = '', binary] = /^(\d+(?:\.\d+)?) ?(?:([kmgt])(i)?)?b?$/.exec(size.trim().toLowerCase()) ?? [];
  const bytes = Math.floor(Number(amount) * (binary ? 1024 : 1000) ** POWERS.indexOf(unit));
  if (!(bytes >= 1000)) throw usageError(`--history-size must be a size of 1KB or more, such as 500MB or 2Gi, not "${size}".`);
  return bytes;
}

/** Makes the folder, so that a wrong path is reported at once and not when the first job ends. */
export function writableFolder(flag: string, path: string, tolerated = ['ENOSPC']): string {
  try {
    mkdirSync(path, { recursive: true, mode: 0o700 });
    accessSync(path, constants.R_OK | constants.W_OK | constants.X_OK);
  } catch (error) {
    if (!tolerated.includes((error as NodeJS.ErrnoException).code ?? ''))
      throw usageError(`--${flag} needs a folder that can be written to: ${messageOf(error)}`);
  }
  return resolve(path);
}

export function historySettingsOf(flags: Flags<keyof typeof HISTORY_FLAGS | 'file'>): HistorySettings {
  const folder = flags.text('history');
  const days = flags.whole('history-days', 30, MAX_DAYS);
  if (days === 0) throw usageError('--history-days must be 1 or more.');
  const maxBytes = bytesOf(flags.text('history-size') ?? '1GB');
  if (folder !== undefined && folder !== OFF && flags.list('file').length > 0)
    throw usageError('--history records a cluster, so it cannot be used with --file. To open a record, give it as the --file.');
  return { folder: folder === OFF ? OFF : folder ? writableFolder('history', folder, NO_ROOM) : undefined, days, maxBytes };
}
