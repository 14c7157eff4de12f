import { accelerators } from './accelerators';
import { c10d } from './c10d';
import { deepspeed } from './deepspeed';
import { gloo } from './gloo';
import { jax } from './jax';
import { libraries } from './libraries';
import { lightning } from './lightning';
import { mpich } from './mpich';
import { native } from './native';
import { nccl } from './nccl';
import { openMpi } from './open-mpi';
import { paddle } from './paddle';
import { processGroupNccl } from './process-group-nccl';
import type { Program } from './program';
import { TRAINERS } from './progress';
import { python } from './python';
import { pytorch } from './pytorch';
import { ray } from './ray';
import { system } from './system';
import { tensorflow } from './tensorflow';
import { torchrun } from './torchrun';

/** The first pattern that matches a line counts, so the general tables come last. */
export const PROGRAMS: readonly Program[] = [
  nccl,
  lightning,
  pytorch,
  processGroupNccl,
  gloo,
  c10d,
  torchrun,
  openMpi,
  mpich,
  deepspeed,
  tensorflow,
  jax,
  ray,
  paddle,
  accelerators,
  libraries,
  ...TRAINERS,
  python,
  native,
  system,
];
