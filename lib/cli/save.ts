import { listCluster } from '@/lib/fleet/listed-fleet';
import { join } from 'node:path';
import { noSuchJob } from '@/lib/actions/missing-job';
import { recordNow } from '@/lib/history/record-writer';
import { recordFileName } from '@/lib/sources/dumps/record';
import { plain, print, tell } from '@/lib/util/terminal';
import { writerIn } from './acting';
import { connectTo, graceOf, jobRefIn, ONE_JOB_FLAGS, scopeForOneJob } from './common';
import { usageError, type Flags } from './flags';
import { writableFolder } from './history-flags';
import { jobRefOn } from './named-job';
import type { Command } from './program';

const FLAGS = {
  to: { value: 'DIR', help: 'The folder to write the record in. Default: this one.', noVariable: true },
  ...ONE_JOB_FLAGS,
};

async function run(flags: Flags<keyof typeof FLAGS>): Promise<number> {
  jobRefIn(flags);
  if (flags.list('file').length > 0 || flags.text('now') !== undefined)
    throw usageError('save reads a cluster as it is now, so it takes no --file or --now.');
  const folder = writableFolder('to', flags.text('to') ?? '.');
  const connection = await connectTo(flags);
  const ref = await jobRefOn(connection, flags);
  const fleet = await listCluster(connection, { ...scopeForOneJob(flags), namespaces: [ref.namespace], graceMs: graceOf(flags) });
  const { problem: unlisted } = fleet.sync();
  if (unlisted) tell(`trainwatch: ${unlisted}`);
  const subject = fleet.subjectOf(ref);
  if (!subject) throw noSuchJob(ref);

  const writer = writerIn(folder, connection, flags);
  const { record, problem } = await recordNow(fleet.judge(subject), writer.sources, { folder: writer.folder });
  await writer.folder.write(record);
  if (problem) tell(`Note: some logs are missing. ${problem}`);
  await print(plain(join(folder, recordFileName(record.trainwatch))));
  return 0;
}

export const save: Command<keyof typeof FLAGS> = {
  summary: "Save a job's record for a ticket: its objects, its Events and the last lines of its logs.",
  usage: 'KIND/NAME [--to DIR] [flags]',
  details: `It prints the path of one file, which "check --file" and "serve --file" open. Commands, arguments and the values of variables are left out.

Example:
  trainwatch save pytorchjob/sft -n llm --to ticket-4711`,
  flags: FLAGS,
  run,
};
