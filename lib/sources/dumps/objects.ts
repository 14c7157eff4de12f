import { createHash } from 'node:crypto';
import { fields, isFields, textOrEmpty, type Fields } from '@/lib/model/objects/loose';
import { documentsIn } from './documents';
import type { Page } from './pages';
import { isRecord, recordIn, type JobRecord } from './record';
import { excerpt, refusal } from './refusal';
import type { DumpText } from './text';

export interface Sighting {
  object: Fields;
  /** The type of the watch event that carried it. */
  event?: string;
}

export interface Contents {
  sightings: Sighting[];
  pages: Page[];
  records: JobRecord[];
  warnings: string[];
}

const WATCH_EVENTS = ['ADDED', 'MODIFIED', 'DELETED', 'BOOKMARK', 'ERROR'];

/** The Kubernetes objects of one file, out of whatever lists, arrays and watch events hold them. */
export function contentsOf(dump: DumpText): Contents {
  const contents: Contents = { sightings: [], pages: [], records: [], warnings: [] };
  let offset = 0;
  let strayDocument: number | undefined;
  let strayItems = 0;
  const refuse = (cause: string): Error => refusal('bad-dump', `${dump.place(offset)}: ${cause}`);

  function add(value: unknown, listed?: Fields, event?: string): void {
    if (Array.isArray(value)) return value.forEach((item) => add(item, listed ?? {}));
    const found = fields(value);
    const kind = textOrEmpty(found.kind) || textOrEmpty(listed?.kind);
    const apiVersion = textOrEmpty(found.apiVersion) || textOrEmpty(listed?.apiVersion);
    const name = textOrEmpty(fields(found.metadata).name) || (kind && apiVersion && nameManifest(found));

    if (kind === 'Status' && !name)
      throw refuse(`this is the API server's error, not data: ${excerpt(textOrEmpty(found.message), 200)}`);
    if (kind === 'Table' && !name) throw refuse('this is a table from the API server, not the objects themselves.');
    if (kind.startsWith('PartialObjectMetadata')) throw refuse('these objects were saved with only their metadata.');
    if (!kind && WATCH_EVENTS.includes(textOrEmpty(found.type)) && isFields(found.object))
      return addEvent(textOrEmpty(found.type), found.object);
    if (!name && ('items' in found || kind.endsWith('List'))) return addList(found, kind, apiVersion);

    if (kind && apiVersion && name)
      contents.sightings.push({ object: asCoreEvent(Object.assign(found, { apiVersion, kind })), event });
    else if (listed) strayItems++;
    else strayDocument ??= offset;
  }

  /** The API server would end the name at random. Here the end follows from the content, which keeps two manifests apart. */
  function nameManifest(manifest: Fields): string {
    const metadata = fields(manifest.metadata);
    const prefix = textOrEmpty(metadata.generateName);
    if (!prefix) return '';
    const name = prefix + createHash('sha256').update(JSON.stringify(manifest)).digest('hex').slice(0, 5);
    Object.assign(metadata, { name });
    contents.warnings.push(`${dump.name}: a manifest has generateName and no name, so it is called ${excerpt(name)} here.`);
    return name;
  }

  function addEvent(type: string, object: Fields): void {
    if (type === 'ERROR')
      contents.warnings.push(
        `${dump.name}: the watch broke, and may have missed changes: ${excerpt(textOrEmpty(object.message))}`,
      );
    else if (type !== 'BOOKMARK') add(object, undefined, type);
  }

  function addList(list: Fields, listKind: string, apiVersion: string): void {
    const items = list.items === null ? [] : list.items;
    if (!Array.isArray(items) || (listKind && !listKind.endsWith('List'))) throw refuse('the list is cut off or damaged.');
    const kind = listKind.slice(0, -'List'.length);
    const metadata = fields(list.metadata);
    contents.pages.push({
      file: dump.name,
      apiVersion,
      kind,
      version: textOrEmpty(metadata.resourceVersion),
      size: items.length,
      continues: Boolean(metadata.continue),
      remaining: typeof metadata.remainingItemCount === 'number' ? metadata.remainingItemCount : undefined,
    });
    add(items, kind ? { apiVersion, kind } : {});
  }

  for (const document of documentsIn(dump, contents.warnings)) {
    offset = document.offset;
    if (isRecord(document.value)) contents.records.push(recordIn(document.value, dump.name));
    add(document.value);
  }

  const lacks = 'no apiVersion, kind or metadata.name';
  const holdsNoObject = contents.sightings.length === 0;
  if (strayDocument !== undefined) {
    const code = holdsNoObject && !dump.text.includes('"uid"') && !dump.text.includes(' uid: ') ? 'not-a-dump' : 'bad-dump';
    throw refusal(
      code,
      `${dump.place(strayDocument)}: this is not a Kubernetes object, or is only part of one: it has ${lacks}.`,
    );
  }
  if (strayItems > 0 && holdsNoObject)
    throw refusal('not-a-dump', `${dump.name}: the items are not Kubernetes objects: they have ${lacks}.`);
  if (strayItems > 0)
    contents.warnings.push(`${dump.name}: left out ${strayItems === 1 ? 'an item' : `${strayItems} items`} with ${lacks}.`);
  return contents;
}

/** `events.k8s.io` serves the same Events as the core group, under other field names. */
function asCoreEvent(object: Fields): Fields {
  if (object.kind !== 'Event' || !textOrEmpty(object.apiVersion).startsWith('events.k8s.io/')) return object;
  const {
    regarding,
    note,
    reportingController,
    deprecatedSource,
    deprecatedCount,
    deprecatedFirstTimestamp,
    deprecatedLastTimestamp,
    ...rest
  } = object;
  return {
    ...rest,
    apiVersion: 'v1',
    involvedObject: regarding,
    message: note,
    reportingComponent: reportingController,
    source: deprecatedSource,
    count: deprecatedCount,
    firstTimestamp: deprecatedFirstTimestamp,
    lastTimestamp: deprecatedLastTimestamp,
  };
}
