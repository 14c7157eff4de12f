import type { JobKind } from '../job';
import { appWrapperAround } from './appwrapper';
import { BATCH_JOB } from './batch';
import { JOB_SET } from './jobset';
import { TRAINING_OPERATOR_KINDS } from './kubeflow';
import { MPI_JOB } from './mpi';
import { RAY_JOB } from './ray';
import { TRAIN_JOB } from './trainjob';
import { VOLCANO_JOB } from './volcano';

/** The first kind to claim a pod's labels gets it, so a kind comes before those that it builds on. */
const JOB_KINDS: readonly JobKind[] = [...TRAINING_OPERATOR_KINDS, MPI_JOB, VOLCANO_JOB, TRAIN_JOB, JOB_SET, RAY_JOB, BATCH_JOB];

export const KINDS: readonly JobKind[] = [...JOB_KINDS, appWrapperAround(JOB_KINDS)];
