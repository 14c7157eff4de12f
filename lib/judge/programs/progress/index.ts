import type { Program } from '../program';
import { deepspeedEngine } from './deepspeed-engine';
import { huggingFace } from './hugging-face';
import { keras } from './keras';
import { lightning } from './lightning';
import { megatron } from './megatron';
import { openMmlab } from './open-mmlab';
import { stepLines } from './step-lines';
import { tqdm } from './tqdm';
import { trainingLoop } from './training-loop';
import { xgboost } from './xgboost';

/** The first pattern that matches a line counts, so the general table comes last. */
export const TRAINERS: readonly Program[] = [
  deepspeedEngine,
  keras,
  tqdm,
  lightning,
  huggingFace,
  megatron,
  openMmlab,
  xgboost,
  stepLines,
  trainingLoop,
];
