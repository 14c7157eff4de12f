// What a record keeps of a job's past. Times are in milliseconds. It is part of format 1.
import * as z from 'zod';
import type { FindingCode } from '@/lib/api/findings';
import type { Starter, Trouble, Use } from '@/lib/api/runs';
import type { Mark } from '@/lib/model/course';
import type { Ms } from '@/lib/model/objects/types';

export type Interval = [from: Ms, to: Ms];

/** From then on, the job held this many GPUs. */
export type Level = [at: Ms, gpus: number];

export interface Fault extends Trouble {
  at: Ms;
  message?: string;
  /** Only a log shows its cause. */
  fromLogs?: true;
}

export interface RecordedAttempt {
  startedAt: Ms;
  startedBy?: Starter;
  /** When its first training container started. */
  runningAt?: Ms;
  /** The log shows no step before this. */
  startingUntil?: Ms;
  /** The log shows no step between the last mark and this. */
  quietUntil?: Ms;
  /** It lost a container or a pod, and no step has followed. */
  interruptedAt?: Ms;
  /** Who suspended the job, and so begins the next attempt. */
  stoppedBy?: Starter;
  endedAt?: Ms;
  /** Its pods went while nobody watched, so it is dated by when they were last seen. */
  isEndUnseen?: boolean;
  /** The pod that showed its steps has succeeded, so the next steps are another pod's own. */
  isCountOver?: boolean;
  fault?: Fault;
  marks: Mark[];
  count?: number;
}

/** A finding that showed GPUs doing no work. */
export interface Waste {
  code: FindingCode;
  from: Ms;
  /** When it was first shown. */
  raisedAt?: Ms;
  /** Absent while it lasts. */
  to?: Ms;
  /** Absent for all that the job held. */
  gpus?: number;
  fault?: Fault;
}

/** The job that Run Again made this one from. */
export interface Origin {
  name: string;
  uid?: string;
  /** What ended it, and how far it had come. */
  fault?: Fault;
  reached?: Mark;
  /** The uid of the job in which that fault began, if that was an earlier one still. */
  faultOf?: string;
}

/** The facts. All figures are worked out from them. */
export interface Run {
  seenUntil: Ms;
  /** The pods that were then on a node. */
  pods: number;
  held: Level[];
  /** When a server had live data. */
  watched: Interval[];
  attempts: RecordedAttempt[];
  wastes: Waste[];
  /** When the job's work ended. */
  endedAt?: Ms;
  /** Why it failed, if no pod of it was ever seen on a node. */
  fault?: Fault;
  origin?: Origin;
}

/** `incident` is a place in the usage's `incidents`. */
export type UsageSpan = [from: Ms, to: Ms, use: Use, gpuSeconds: number, incident?: number];

export interface RunIncident extends Omit<Fault, 'message'> {
  recoveredAt?: Ms;
  /** Its beginning or the first step after it was not seen, so the time between them is not known. */
  isRough?: boolean;
  /** Its pods were stopped, and nothing shows why. */
  isUnexplained?: true;
  /** It stands for this many. */
  count?: number;
  /** It began in the job that has this uid, and went on in this copy. */
  of?: string;
}

/** All that the report needs of a run. */
export interface Usage {
  spans: UsageSpan[];
  incidents: RunIncident[];
}

export interface Freed {
  at: Ms;
  gpus: number;
  byPolicy?: true;
}

/** What a Date can hold. */
const ms = z.number().min(0).max(8.64e15);
const fault = z.object({ at: ms });
const mark = z.object({ at: ms });

export const runShape = z.object({
  seenUntil: ms,
  pods: z.number(),
  held: z.array(z.tuple([ms, z.number()])),
  watched: z.array(z.tuple([ms, ms])),
  attempts: z.array(z.object({ startedAt: ms, endedAt: ms.optional(), fault: fault.optional(), marks: z.array(mark) })),
  wastes: z.array(z.object({ code: z.string(), from: ms, to: ms.optional(), fault: fault.optional() })),
  endedAt: ms.optional(),
  fault: fault.optional(),
  origin: z.object({ name: z.string(), fault: fault.optional(), reached: mark.optional() }).optional(),
});

export const usageShape = z.object({
  spans: z.array(z.tuple([ms, ms, z.string(), z.number()], z.number())),
  incidents: z.array(z.object({ at: ms, recoveredAt: ms.optional() })),
});

export const freedShape = z.array(z.object({ at: ms, gpus: z.number() }));
