// A record that has no run, as from an older release or a command: its pods show for how long GPUs were held, and no more.
import { CATALOG } from '@/lib/model/kinds/catalog';
import { PODS } from '@/lib/model/objects/resources';
import { trim, type TrimRules } from '@/lib/model/objects/trim';
import type { Pod } from '@/lib/model/objects/types';
import { UNNAMED_GPU } from '@/lib/sources/dumps/record';
import type { Usage } from '@/lib/sources/dumps/recorded-run';
import { inSlice } from '@/lib/util/slices';
import type { Entry, RecordFolder } from '../record-folder';
import { usageOf } from '../runs/account';
import { faultIn } from '../runs/faults';
import { newRun } from '../runs/followed-run';
import { noteHeld } from '../runs/held';
import { unknownAccountOf } from '../runs/view';

export class UsageWithoutRun {
  private readonly known = new WeakMap<Entry, Usage>();
  private readonly rules: TrimRules;

  constructor(
    private readonly folder: RecordFolder,
    accelerators: readonly string[],
  ) {
    this.rules = CATALOG.trimRules([...accelerators, UNNAMED_GPU]);
  }

  of(entry: Entry): Usage | undefined {
    return this.known.get(entry);
  }

  /** Never rejects. The folder notes a record that cannot be read. */
  async read(entry: Entry): Promise<void> {
    const record = this.known.has(entry) ? undefined : await this.folder.read(entry.fileName).catch(() => undefined);
    if (!record) return;
    await inSlice(() => {
      const { asOf, job } = record.trainwatch;
      const run = { ...newRun(), seenUntil: Date.parse(asOf) };
      const pods = record.items
        .filter(({ kind }) => kind === PODS.kind)
        .flatMap((raw) => (trim(raw, PODS, 'v1', this.rules) ?? []) as Pod | []);
      noteHeld(
        run.held,
        pods.map((fresh) => ({ fresh })),
        pods,
        run.seenUntil,
      );
      const fault = job.diagnosis && faultIn(job.diagnosis, Date.parse(job.diagnosis.at ?? '') || run.seenUntil);
      this.known.set(entry, usageOf(unknownAccountOf({ ...run, fault })));
    });
  }
}
