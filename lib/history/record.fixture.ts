import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { DEFAULT_ACCELERATORS } from '@/lib/model/objects/accelerators';
import { parseRecord, recordInPieces } from '@/lib/sources/dumps/record';

/** Never change this file: it stands for the records that people have on disk. */
export const FORMAT_1 = fileURLToPath(new URL('./formats/format-1.json', import.meta.url));

export const SCOPE = { showsEveryJob: false, accelerators: DEFAULT_ACCELERATORS, namespaces: [] };

const SAMPLE = parseRecord(readFileSync(FORMAT_1, 'utf8'), FORMAT_1);

/** The sample under another uid, deleted at this time. */
export function recordOf(uid, goneAt, job = {}) {
  const head = SAMPLE.trainwatch;
  return { ...SAMPLE, trainwatch: { ...head, uid, goneAt: new Date(goneAt).toISOString(), job: { ...head.job, ...job } } };
}

export const asJson = async (record) => Buffer.concat(await recordInPieces(record)).toString();
