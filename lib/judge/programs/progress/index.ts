import type { Program } from '../program';
import { deepspeedEngine } from './deepspeed-engine';
import { huggingFace } from './hugging-face';
import { keras } from './keras';
import { megatron } from './megatron';
import { tqdm } from './tqdm';
import { trainingLoop } from './training-loop';
import { xgboost } from './xgboost';

/** The first pattern that matches a line counts, so the general table comes last. */
export const TRAINERS: readonly Program[] = [deepspeedEngine, keras, tqdm, huggingFace, megatron, xgboost, trainingLoop];
