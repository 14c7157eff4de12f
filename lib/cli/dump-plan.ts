import { planFor } from '@/lib/actions/plan';
import type { ActionName, Plan } from '@/lib/api/actions';
import type { DumpFleet } from '@/lib/fleet/dump-fleet';
import type { Subject } from '@/lib/model/subject';
import { usageError } from './flags';

export function planInDump(action: ActionName, dump: DumpFleet, subject: Subject, override: boolean): Plan {
  if (action === 'runAgain') throw usageError('run-again reads the manifest from the cluster, so it cannot be used with --file.');
  return planFor(action, dump.judge(subject, { user: 'a person' }), override, { cluster: dump.name }).plan;
}
