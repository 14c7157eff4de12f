// The names of a record's pods, for the search. A record's first line has them, unless an older release wrote it.
import pLimit from 'p-limit';
import { packNames } from '@/lib/api/pod-names';
import { fields, textOrEmpty } from '@/lib/model/objects/loose';
import { PODS } from '@/lib/model/objects/resources';
import type { JobRecord, RecordHead } from '@/lib/sources/dumps/record';
import { within } from '@/lib/util/within';
import type { RecordFolder } from './record-folder';

const READS_AT_ONCE = 2;

export function podNamesIn({ items, evidence }: Pick<JobRecord, 'items' | 'evidence'>): string[] {
  const pods = [...items.filter(({ kind }) => kind === PODS.kind), ...evidence.earlierPods];
  return packNames(pods.map(({ metadata }) => textOrEmpty(fields(metadata).name)));
}

/** Reads each older record once, when a search first needs it. */
export class OlderPodNames {
  private readonly names = new WeakMap<RecordHead, string[]>();
  private readonly reads = new WeakMap<RecordHead, Promise<void>>();
  private readonly limit = pLimit(READS_AT_ONCE);

  constructor(private readonly folder: RecordFolder | undefined) {}

  of(head: RecordHead): string[] | undefined {
    return head.job.podNames ?? this.names.get(head);
  }

  /** Gives the number that are not known after `withinMs`. Their reading goes on. */
  async read(heads: readonly RecordHead[], withinMs: number): Promise<number> {
    const lacking = heads.filter((head) => !this.of(head));
    if (lacking.length > 0) await within(withinMs, Promise.all(lacking.map((head) => this.readOnce(head))));
    return lacking.filter((head) => !this.of(head)).length;
  }

  private readOnce(head: RecordHead): Promise<void> {
    const read =
      this.reads.get(head) ??
      this.limit(async () => {
        // The folder has told of one that is damaged.
        const record = await this.folder?.read(this.folder.fileNameOf(head)).catch(() => undefined);
        if (record) this.names.set(head, podNamesIn(record));
      });
    this.reads.set(head, read);
    return read;
  }
}
