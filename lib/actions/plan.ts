import { createHash } from 'node:crypto';
import type { ActionName, Plan } from '@/lib/api/actions';
import { contextOf, idAt, type NamedCluster } from '@/lib/api/clusters';
import { jobId } from '@/lib/api/paths';
import type { Verdict } from '@/lib/judge/judge';
import type { Decision } from '@/lib/judge/plans/decide';
import { decisionFor } from '@/lib/judge/plans/decide';
import { previewOf } from '@/lib/judge/plans/preview';
import { hasFinding, isSaving, trainingNotesFor } from '@/lib/judge/plans/training-notes';
import { rightsOf, type Right } from '@/lib/model/steps';
import { idOf } from '@/lib/model/subject';
import { toYaml } from '@/lib/util/yaml';

export interface Planned {
  plan: Plan;
  decision: Decision;
  verdict: Verdict;
  rights: Right[];
}

/** Covers all that the person confirms. It leaves out times and resourceVersions, which change while the plan stays the same. */
function idFor(
  action: ActionName,
  decision: Decision,
  { subject, reading }: Verdict,
  seen: Verdict,
  place: NamedCluster,
): string {
  const effects = decision.offered && {
    steps: decision.recipe.steps.map((step) => [step.description, step.op === 'create' ? step.body : step.target.uid]),
    pods: [decision.pods, decision.podsToFollow].map((pods) => pods.map(({ uid }) => uid)),
    warnings: decision.recipe.warnings,
    isOverride: decision.isOverride,
  };
  // Steps may advance meanwhile, but a job that has recovered, or has begun a save, is not the one whose restart was confirmed.
  const training = action === 'restart' && [hasFinding(seen, 'training-stalled'), isSaving(seen)];
  // A cluster that was restored from another's backup has the same uids.
  const essence = [action, idAt(place, idOf(subject)), subject.job?.uid, reading?.model.state, effects, training];
  return idAt(place, createHash('sha256').update(JSON.stringify(essence)).digest('hex').slice(0, 24));
}

function copyIn(decision: Decision, place: NamedCluster): Plan['copy'] {
  const step = decision.offered ? decision.recipe.steps.find((one) => one.op === 'create') : undefined;
  return step?.body && { job: idAt(place, jobId(step.target)), manifest: toYaml(step.body) };
}

/** `seen` is the job with what the person may know of its logs. A fresh read has none of that. */
export function planFor(action: ActionName, verdict: Verdict, override: boolean, place: NamedCluster, seen = verdict): Planned {
  const decision = decisionFor(action, verdict, override);
  const preview = previewOf(action, decision, verdict, contextOf(place));
  const avoidNode = verdict.reading?.context.original?.avoidNode;
  const notes = trainingNotesFor(action, decision.offered ? decision.recipe : undefined, seen, avoidNode);
  const { owner, team } = verdict.subject.job?.ownership ?? {};
  return {
    plan: {
      id: idFor(action, decision, verdict, seen, place),
      job: idAt(place, idOf(verdict.subject)),
      cluster: place.cluster,
      owner,
      team,
      ...preview,
      ...notes,
      warnings: [...notes.warnings, ...preview.warnings],
      avoidNode,
      copy: copyIn(decision, place),
    },
    decision,
    verdict,
    rights: decision.offered ? decision.recipe.steps.flatMap(rightsOf) : [],
  };
}
