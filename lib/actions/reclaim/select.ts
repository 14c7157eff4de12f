// Which jobs automatic clean-up may act on. It is pure, and is asked again on a fresh read before every write.
import { codesWhere, FINDINGS, type FindingCode } from '@/lib/api/findings';
import { globPattern } from '@/lib/util/glob';
import type { Verdict } from '@/lib/judge/judge';
import type { Ms, Pod } from '@/lib/model/objects/types';
import { decisionFor } from '@/lib/judge/plans/decide';
import { isKept, keepEndedAt } from '@/lib/judge/plans/keep';
import type { ReclaimSettings } from './settings';

export interface Intent {
  action: 'cleanUp' | 'complete';
  /** It deletes pods that the policy keeps. */
  override: boolean;
  finding: FindingCode;
  /** The countdown runs from here: the finding's start, or a later Stop Keeping. */
  since: Ms;
  keepEndedAt: Ms;
  /** Those that it deletes, or that the operator then deletes. */
  pods: Pod[];
}

interface Rule extends Pick<Intent, 'action' | 'override'> {
  needs?: ReclaimSettings['also'][number];
  findings: FindingCode[];
}

/** The first that applies is done. Each rests on the objects alone, never on logs or metrics. */
const RULES: Rule[] = [
  { action: 'cleanUp', override: false, findings: codesWhere(({ reclaim }) => reclaim === 'duePods') },
  { action: 'cleanUp', override: true, needs: 'kept', findings: codesWhere(({ reclaim }) => reclaim === 'keptPods') },
  { action: 'complete', override: false, needs: 'complete', findings: codesWhere(({ reclaim }) => reclaim === 'complete') },
];

export const RECLAIMED_FINDINGS: ReadonlySet<FindingCode> = new Set(RULES.flatMap(({ findings }) => findings));

function isOffLimits({ subject: { job, namespace }, reading, error, findings }: Verdict, settings: ReclaimSettings): boolean {
  if (!job || !reading || error || !reading.seesPods) return true;
  const { retryDenied, successMissed, alsoSucceeded, outcome, removal } = reading.model;
  return (
    !globPattern(settings.namespaces).test(namespace) ||
    isKept(job) ||
    job.deletionAt !== undefined ||
    findings.some(({ code }) => FINDINGS[code].doubtsOutcome) ||
    // The same, where its finding is still within the grace period.
    Boolean(retryDenied ?? successMissed ?? alsoSucceeded) ||
    Boolean(outcome?.isInferred) ||
    Boolean(removal.stillWorking)
  );
}

export function intentFor(verdict: Verdict, settings: ReclaimSettings): Intent | undefined {
  const { job } = verdict.subject;
  if (!job || isOffLimits(verdict, settings)) return undefined;
  for (const { action, override, needs, findings } of RULES) {
    const finding = verdict.findings.find(({ code }) => findings.includes(code));
    if (!finding || (needs && !settings.also.includes(needs))) continue;
    const decision = decisionFor(action, verdict, override);
    if (!decision.offered || (decision.isOverride && !decision.onlyBeyondPolicy)) continue;
    const times = { since: Math.max(finding.since, keepEndedAt(job)), keepEndedAt: keepEndedAt(job) };
    return { action, override, finding: finding.code, ...times, pods: [...decision.pods, ...decision.podsToFollow] };
  }
  return undefined;
}

export const isSameIntent = (a: Intent | undefined, b: Intent): boolean =>
  a?.action === b.action && a.override === b.override && a.keepEndedAt === b.keepEndedAt;
