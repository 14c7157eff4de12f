// When findings showed a job's GPUs doing no work.
import type { FindingCode } from '@/lib/api/findings';
import type { DatedFinding } from '@/lib/judge/findings';
import type { Verdict } from '@/lib/judge/judge';
import type { Ms } from '@/lib/model/objects/types';
import { gpusHeldBy } from '@/lib/model/pods';
import { SECOND } from '@/lib/model/time';
import type { Run, Waste } from '@/lib/sources/dumps/recorded-run';
import { faultIn } from './faults';

const MAX_WASTES = 100;
const SAME_TIME = 5 * SECOND;

/** After a restart of the server, a finding comes again with its old date. */
function wasteOf(wastes: Waste[], { code, since }: DatedFinding, gpus: number | undefined, now: Ms): Waste {
  const last = wastes.findLast((one) => one.code === code);
  const isSame = last !== undefined && since < (last.to ?? Infinity) - SAME_TIME;
  if (isSame && last.gpus === gpus) return last;
  if (isSame) last.to ??= now;
  const waste = { code, raisedAt: now, from: isSame ? (last.to ?? now) : Math.max(Math.min(since, now), last?.to ?? 0), gpus };
  wastes.push(waste);
  return waste;
}

/** `shown` are the codes that the job's row shows. Returns whether a waste has begun or ended. */
export function noteWastes(run: Run, verdict: Verdict, shown: readonly { code: FindingCode }[], now: Ms, goneAt: Ms): boolean {
  const { findings, diagnosis, subject } = verdict;
  if (findings.length + run.wastes.length === 0) return false;
  const before = run.wastes.filter(({ to }) => to === undefined);
  const lostNode = findings.find(({ code }) => code === 'node-lost')?.nodes?.[0];
  const present = findings
    .filter(({ code, idle }) => idle?.length && shown.some((one) => one.code === code))
    .map((finding) => {
      const gpus = gpusHeldBy(finding.idle ?? []);
      const waste = wasteOf(run.wastes, finding, gpus < gpusHeldBy(subject.pods) ? gpus : undefined, now);
      // Nothing has shown it since then, so the time after that is not known.
      waste.to = finding.lastSeenAt === undefined ? undefined : Math.max(finding.lastSeenAt, waste.to ?? 0);
      const isBetter = diagnosis && (diagnosis.cause !== 'unknown' || (waste.fault?.cause ?? 'unknown') === 'unknown');
      if (finding.code === 'training-stalled' && isBetter) waste.fault = faultIn(diagnosis, waste.from);
      if (lostNode) waste.fault ??= { at: waste.from, cause: 'evicted', node: lostNode, blamesNode: true };
      return waste;
    });
  for (const waste of before) if (!present.includes(waste)) waste.to = Math.max(waste.from, goneAt);
  if (run.wastes.length > MAX_WASTES) {
    const lengths = run.wastes.map(({ from, to = Infinity }) => to - from);
    run.wastes.splice(lengths.indexOf(Math.min(...lengths)), 1);
  }
  const open = present.filter(({ to }) => to === undefined);
  return open.length !== before.length || open.some((waste) => !before.includes(waste));
}
