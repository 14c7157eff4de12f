// What the logs add to the plans of Restart and Run Again. They inform the person, and decide no write.
import type { ActionName, Plan } from '@/lib/api/actions';
import type { Progress } from '@/lib/api/diagnosis';
import { FINDINGS, type FindingCode } from '@/lib/api/findings';
import type { Recipe } from '@/lib/model/steps';
import { formatCount, formatDuration, formatExact, plural } from '@/lib/util/format';
import { currentLogs, leadingLog, saysDone } from '../diagnosis/live-logs';
import { pauseOf } from '../diagnosis/pause';
import { progressOf } from '../diagnosis/progress';
import type { Verdict } from '../judge';

export type TrainingNotes = Pick<Plan, 'blamedNode' | 'restart' | 'warnings'>;

const OWN_CHECKPOINTS = 'The new pods continue only if the program loads its own checkpoint.';

export const progressIn = ({ reading, findings, diagnosis }: Verdict): Progress | undefined =>
  reading && progressOf(reading, findings, diagnosis);

export const hasFinding = ({ findings }: Verdict, code: FindingCode): boolean => findings.some((one) => one.code === code);

/** Undefined if no log was read. */
export function isTrainingDone({ reading }: Verdict): boolean | undefined {
  const logs = reading?.context.signals?.logs?.value;
  if (!logs || currentLogs(logs).length === 0) return undefined;
  const { step, total, epoch } = leadingLog(logs)?.track ?? {};
  return saysDone(currentLogs(logs)) || (step !== undefined && step === total && epoch === undefined);
}

/** The log shows that a save began, and neither its end nor a later step. */
export function isSaving({ reading }: Verdict): boolean {
  const logs = reading?.context.signals?.logs?.value;
  return logs !== undefined && reading !== undefined && pauseOf(logs, reading)?.sideWork?.what === 'save';
}

/** Steps that count within one epoch cannot be subtracted from one another. */
function stepsLostIn({ step, epoch, at, isLowerBound, lastSave }: Progress): number | undefined {
  if (step === undefined || lastSave?.step === undefined || epoch !== undefined) return undefined;
  if (step > lastSave.step) return step - lastSave.step;
  // A lower step that came after the save is on another count.
  const mayHaveGoneOn = isLowerBound || (step < lastSave.step && !(Date.parse(at ?? '') <= Date.parse(lastSave.at ?? '')));
  return mayHaveGoneOn ? undefined : 0;
}

function lossInWords(seen: Verdict, progress: Progress = {}): string {
  const { step, at, isLowerBound, lastSave } = progress;
  if (isTrainingDone(seen) === undefined) return `Its log was not read, so it is not known how much work is lost.`;
  if (!lastSave)
    return `The log that was read shows no finished save, so it is not known how much work is lost.${step ? ` The last step is ${formatCount(step)}.` : ''}`;
  const lost = stepsLostIn(progress);
  const ms = Date.parse(at ?? '') - Date.parse(lastSave.at ?? '');
  const time = ms >= 1000 ? formatDuration(ms) : undefined;
  const ofStep = lastSave.step === undefined ? '' : ` of step ${formatCount(lastSave.step)}`;
  const save = `The log shows a save${ofStep}${lastSave.at ? ` at ${formatExact(lastSave.at)}` : ''}.`;
  if (lost === undefined || step === undefined)
    return `The work since the last save is lost${time ? `: ${time} of training` : ''}. ${save}`;
  if (lost === 0) return `The log shows no step since its last save, at step ${formatCount(lastSave.step ?? step)}.`;
  const amount = `${isLowerBound ? 'At least ' : ''}${plural(lost, 'step is', 'steps are')} lost${time ? ` (${time} of training)` : ''}`;
  return `${amount}: the log shows step ${formatCount(step)}, and its last save at step ${formatCount(step - lost)}.`;
}

function doubtAbout(seen: Verdict, progress: Progress | undefined): string | undefined {
  if (isTrainingDone(seen))
    return 'The log says that the training is done. A restart may run it again, and overwrite its result.';
  if (hasFinding(seen, 'loss-not-finite') || progress?.lossNotFinite)
    return 'The newest checkpoint may already hold the NaN, and the new pods would load it. Check it first, and move it away if it does.';
  const isAdvancing = !hasFinding(seen, 'training-stalled') && progress?.at !== undefined && !progress.pause;
  return isAdvancing ? `The job is not known to hang: its last step was at ${formatExact(progress.at ?? '')}.` : undefined;
}

function aboutSave(seen: Verdict): string | undefined {
  if (!isSaving(seen)) return undefined;
  return hasFinding(seen, 'training-stalled')
    ? 'It hangs inside a save, so the newest checkpoint may be incomplete. Check it first, as the new pods may load it.'
    : 'It is saving a checkpoint, which a restart may leave incomplete. Wait until the save has ended.';
}

function aboutOperator({ findings, reading }: Verdict, { steps }: Recipe): string | undefined {
  const undone = findings.find(({ code }) => FINDINGS[code].isOperatorsWork);
  if (!undone || !steps.some((step) => step.op === 'patch' && step.onceGone)) return undefined;
  return `Check first that ${reading?.model.operator} runs, as the job has the finding "${FINDINGS[undone.code].title}". If it is down, it stops the pods whenever it is back, and nothing resumes the job.`;
}

/** `seen` is the job with what this person may know of its logs. */
export function trainingNotesFor(
  action: ActionName,
  recipe: Recipe | undefined,
  seen: Verdict,
  avoidNode?: string,
): TrainingNotes {
  const blamedNode = seen.diagnosis?.blamesNode && seen.diagnosis.node;
  const blame = `The diagnosis blames node ${blamedNode}.`;
  if (action === 'runAgain')
    return {
      blamedNode,
      warnings: recipe && blamedNode && blamedNode !== avoidNode ? [`${blame} The copy may run on it again.`] : [],
    };
  if (action !== 'restart' || !recipe) return { warnings: [] };
  const progress = progressIn(seen);
  const { step, lastSave } = progress ?? {};
  const stepsLost = progress && stepsLostIn(progress);
  const warnings = [
    aboutSave(seen),
    aboutOperator(seen, recipe),
    doubtAbout(seen, progress),
    `${lossInWords(seen, progress)} ${OWN_CHECKPOINTS}`,
    blamedNode && `${blame} The new pods may run on it again. Cordon it first, or use Run Again, which can keep a copy off it.`,
  ];
  return {
    blamedNode,
    restart: { queuesAgain: recipe.queuesAgain ?? false, step, savedStep: lastSave?.step, savedAt: lastSave?.at, stepsLost },
    warnings: warnings.filter((warning) => warning !== undefined),
  };
}
