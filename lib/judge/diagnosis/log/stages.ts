// What a log announces beside its steps: a save, an evaluation, the end of the training.
import type { Ms } from '@/lib/model/objects/types';
import { MINUTE, SECOND } from '@/lib/model/time';
import { PROGRAMS } from '../../programs';
import type { Advance, SideWork, Stage } from '../../programs/program';
import { ROUNDING_MS } from './losses';

export interface Save {
  step?: number;
  at: Ms;
}

export interface Stages {
  /** Since the last step. `endedAt`: the log has said that it is over. */
  sideWork?: Save & { what: SideWork; endedAt?: Ms };
  /** The log has said that it ended, or steps have followed it. */
  lastSave?: Save;
  /** When the program said that the training is done. */
  doneAt?: Ms;
  drawnBy?: Advance['drawnBy'];
}

/** For a save or an evaluation that the log announces, and while the GPUs compute. */
export const SIDE_WORK_MAY_TAKE = 30 * MINUTE;

const ANNOUNCEMENTS = PROGRAMS.flatMap(({ announcements = [] }) => announcements);
const ANY_ANNOUNCEMENT = new RegExp(ANNOUNCEMENTS.map(({ pattern }) => pattern.source).join('|'), 'i');
/** An evaluation that has a figure is over. */
const RESULT = /(?:loss|acc|accuracy|perplexity) ?[:=] ?\d/i;
const READ_LENGTH = 300;
const STEP_OF_SAVE = /(?:\bcheckpoint-|step[-_ =]?|\biter(?:ation)?[_ ]{1,8})(\d{1,12})(?!\d)/i;

/** A line that says that the training is done may go on to announce the last save. */
export function stagesIn(text: string): Stage[] {
  const start = text.slice(0, READ_LENGTH);
  const [first, next] = ANY_ANNOUNCEMENT.test(start) ? ANNOUNCEMENTS.filter(({ pattern }) => pattern.test(start)) : [];
  if (first?.stage === 'evaluation' && RESULT.test(start)) return [];
  return [first, first?.stage === 'done' ? next : undefined].flatMap((one) => one?.stage ?? []);
}

export function stepNamedIn(text: string): number | undefined {
  const digits = STEP_OF_SAVE.exec(text.slice(0, READ_LENGTH))?.[1];
  return digits === undefined ? undefined : Number(digits);
}

export function noteStage(stages: Stages, stage: Exclude<Stage, 'begins'>, { at, step }: Save): void {
  const { sideWork, doneAt } = stages;
  const save = { at, step: step ?? (sideWork?.what === 'save' ? sideWork.step : undefined) };
  if (stage === 'saved') stages.lastSave = save;
  // An evaluation that follows a save shows its end, as a step does.
  else if (stage === 'evaluation') noteEndOfSave(stages);
  if (stage === 'lightning') stages.drawnBy = stage;
  else if (stage === 'done') Object.assign(stages, { doneAt: at, sideWork: undefined });
  else if (stage === 'saved' || stage === 'over' || (stage === 'weights' && doneAt !== undefined))
    stages.sideWork = sideWork && { ...sideWork, endedAt: at };
  else stages.sideWork = { what: stage === 'weights' ? 'save' : stage, ...save };
}

function noteEndOfSave(stages: Stages): void {
  const { what, at = 0, step } = stages.sideWork ?? {};
  if (what === 'save' && at >= (stages.lastSave?.at ?? 0)) stages.lastSave = { at, step };
}

/** A step ends what came before it. A bar's draws from before an announcement can reach the log after it. */
export function noteStepAfterStages(stages: Stages, at: Ms, isDraw: boolean): void {
  const stepAt = isDraw ? at - ROUNDING_MS : at + SECOND;
  if (stepAt > (stages.sideWork?.at ?? Infinity)) {
    noteEndOfSave(stages);
    stages.sideWork = undefined;
  }
  if (stepAt > (stages.doneAt ?? Infinity)) stages.doneAt = undefined;
}
