// What a log announces beside its steps: a save, an evaluation, the end of the training.
import type { Ms } from '@/lib/model/objects/types';
import { SECOND } from '@/lib/model/time';
import { PROGRAMS } from '../../programs';
import type { Advance, SideWork, Stage } from '../../programs/program';
import { ROUNDING_MS } from './losses';

export interface Stages {
  /** Since the last step. `endedAt`: the log has said that it is over. */
  sideWork?: { what: SideWork; at: Ms; endedAt?: Ms };
  /** When the program said that the training is done. */
  doneAt?: Ms;
  drawnBy?: Advance['drawnBy'];
}

const ANNOUNCEMENTS = PROGRAMS.flatMap(({ announcements = [] }) => announcements);
const ANY_ANNOUNCEMENT = new RegExp(ANNOUNCEMENTS.map(({ pattern }) => pattern.source).join('|'), 'i');
/** An evaluation that has a figure is over. */
const RESULT = /(?:loss|acc|accuracy|perplexity) ?[:=] ?\d/i;
const READ_LENGTH = 300;

/** A line that says that the training is done may go on to announce the last save. */
export function stagesIn(text: string): Stage[] {
  const start = text.slice(0, READ_LENGTH);
  const [first, next] = ANY_ANNOUNCEMENT.test(start) ? ANNOUNCEMENTS.filter(({ pattern }) => pattern.test(start)) : [];
  if (first?.stage === 'evaluation' && RESULT.test(start)) return [];
  return [first, first?.stage === 'done' ? next : undefined].flatMap((one) => one?.stage ?? []);
}

export function noteStage(stages: Stages, stage: Exclude<Stage, 'begins'>, at: Ms): void {
  const { sideWork, doneAt } = stages;
  if (stage === 'lightning') stages.drawnBy = stage;
  else if (stage === 'done') Object.assign(stages, { doneAt: at, sideWork: undefined });
  else if (stage === 'over' || (stage === 'weights' && doneAt !== undefined))
    stages.sideWork = sideWork && { ...sideWork, endedAt: at };
  else stages.sideWork = { what: stage === 'weights' ? 'save' : stage, at };
}

/** A step ends what came before it. A bar's draws from before an announcement can reach the log after it. */
export function noteStepAfterStages(stages: Stages, at: Ms, isDraw: boolean): void {
  const stepAt = isDraw ? at - ROUNDING_MS : at + SECOND;
  if (stepAt > (stages.sideWork?.at ?? Infinity)) stages.sideWork = undefined;
  if (stepAt > (stages.doneAt ?? Infinity)) stages.doneAt = undefined;
}
