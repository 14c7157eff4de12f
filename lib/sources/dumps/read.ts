import { fields } from '@/lib/model/objects/loose';
import { TrainwatchError } from '@/lib/util/errors';
import { DumpLogs } from './logs';
import { NewestVersions } from './merge';
import { contentsOf, type Contents } from './objects';
import { refuseMissingPages, type Page } from './pages';
import type { JobRecord } from './record';
import type { Run } from './recorded-run';
import { excerpt, MAX_BYTES, refusal } from './refusal';
import { findSources, readSource, type Source } from './sources';
import { decode, type DumpText } from './text';
import { newestTimestampIn } from './timestamps';

export interface Dump {
  /** Each has an apiVersion, a kind and a metadata.name. Of an object that was saved twice, the newer. */
  objects: Record<string, unknown>[];
  logs: DumpLogs;
  /** Of the records among the files, by the job's uid. */
  runs: Map<string, Run | undefined>;
  /** The kinds that typed lists name, even empty ones. */
  listedKinds: { apiVersion: string; kind: string }[];
  /** In ms: the newest modification time of the files, or now for standard input and other pipes. A record has its own. */
  takenAt: number;
  timeSource: 'file' | 'stdin' | 'record';
  /** The dump's own newest past timestamp, in ms. */
  newestTimestamp(notAfter: number): number | undefined;
  /** What was left out or is in doubt. Show them beside the verdict. */
  warnings: string[];
}

const FILES_NAMED = 5;
const FAR_APART_MS = 10 * 60_000;

/** Reads files, folders and `-`, for standard input, as one dump. */
export async function readDump(paths: string[]): Promise<Dump> {
  const { sources, logs, leftOut } = await findSources(paths);
  const versions = new NewestVersions();
  const pages: Page[] = [];
  const warnings: string[] = [];
  const used: Source[] = [];
  const records: JobRecord[] = [];
  let firstRefusal: TrainwatchError | undefined;
  let room = MAX_BYTES;

  // A function of its own, so that the bytes are freed before the text is parsed.
  async function textOf(source: Source): Promise<DumpText> {
    const bytes = await readSource(source, room);
    room -= bytes.length;
    return decode(source.name, bytes);
  }

  for (const source of sources) {
    let contents: Contents;
    try {
      contents = contentsOf(await textOf(source));
    } catch (error) {
      if (!source.inFolder || !(error instanceof TrainwatchError) || error.code !== 'not-a-dump') throw error;
      firstRefusal ??= error;
      leftOut.push(source.name);
      continue;
    }
    used.push(source);
    records.push(...contents.records);
    for (const page of contents.pages) pages.push(page);
    for (const warning of new Set(contents.warnings)) warnings.push(warning);
    if (versions.add(contents.sightings, source.file?.modifiedAt ?? Infinity)) {
      warnings.push(
        `${source.name} contains several versions of one object. The newest is used, but an object that was deleted meanwhile still shows.`,
      );
    }
  }

  if (used.length === 0) throw firstRefusal ?? refusal('not-a-dump', `There is no JSON or YAML file in ${paths.join(', ')}.`);
  refuseMissingPages(pages);

  const objects = versions.objects();
  const areRecords = records.length >= used.length;
  const times = areRecords
    ? records.map(({ trainwatch }) => Date.parse(trainwatch.asOf))
    : used.map(({ file }) => file?.modifiedAt ?? Date.now());
  times.sort((a, b) => a - b);
  const takenAt = Math.ceil(times.at(-1) ?? 0);
  const spread = takenAt - (times[0] ?? 0);
  if (spread > FAR_APART_MS)
    warnings.push(
      `The files were saved up to ${Math.round(spread / 60_000)} minutes apart, so they may disagree where the cluster did not.`,
    );
  if (leftOut.length > 0) warnings.push(`Left out, because no dump was found there: ${nameSome(leftOut)}.`);
  if (objects.length > 0 && objects.every((object) => !object.status && !fields(object.metadata).uid)) {
    warnings.push('No object has a uid or a status. These look like manifests to apply, not a dump of a cluster.');
  }

  const typed = [...pages, ...records.flatMap(({ evidence }) => evidence.listed)].filter(
    ({ apiVersion, kind }) => apiVersion && kind,
  );
  return {
    objects,
    logs: new DumpLogs(
      logs,
      records.flatMap(({ evidence }) => evidence.logs),
      objects,
    ),
    runs: new Map(records.map(({ trainwatch, evidence }) => [trainwatch.uid, evidence.run])),
    listedKinds: [...new Map(typed.map(({ apiVersion, kind }) => [`${apiVersion}/${kind}`, { apiVersion, kind }])).values()],
    takenAt,
    timeSource: areRecords ? 'record' : used.every(({ file }) => file) ? 'file' : 'stdin',
    newestTimestamp(notAfter) {
      const newest = objects.reduce((time, object) => Math.max(time, newestTimestampIn(object, notAfter)), -Infinity);
      return Number.isFinite(newest) ? newest : undefined;
    },
    warnings,
  };
}

function nameSome(files: string[]): string {
  const named = files.slice(0, FILES_NAMED).map((file) => excerpt(file, 200));
  return named.join(', ') + (files.length > FILES_NAMED ? ` and ${files.length - FILES_NAMED} more` : '');
}
