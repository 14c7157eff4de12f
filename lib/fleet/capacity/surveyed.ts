import type { JobRef } from '@/lib/api/jobs';
import type { Verdict } from '@/lib/judge/judge';
import type { Ms, Pod } from '@/lib/model/objects/types';
import type { PodGpuUse } from '@/lib/model/samples';
import type { BoardRow } from '../board/transitions';
import type { Source } from '../store/source';
import type { Store } from '../store/store';

/** What a survey reads of a fleet. */
export interface Surveyed {
  readonly source: Source;
  readonly store: Store;
  readonly rows: ReadonlyMap<string, BoardRow>;
  now(): Ms;
  verdictOf(ref: JobRef): Verdict | undefined;
  gpuUseOf(pod: Pod): PodGpuUse | undefined;
}

/** No namespace has the empty name, so only a list of the whole cluster covers it. A dump never shows that it is of the whole. */
export const seesAll = ({ source }: Surveyed, resource: string): boolean => !source.isSnapshot && source.isListed(resource, '');
