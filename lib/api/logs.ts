/**
 * `GET JOB/logs` takes:
 *
 * - `pod` (repeatable) or `type`: whose logs. With neither, all the job's pods.
 * - `container`: by default the training container; in a download, every container.
 * - `previous=true`: the container's run before its last restart.
 * - `follow=true`: keep sending.
 * - `tail`: how many lines back each pod's log starts. Without it, a download has all that the node serves.
 * - `runs=true`: send a LogRun each time that a pod's log is opened.
 * - `download=true`: a text file, uncut, one log after another. Otherwise the reply is one LogMessage a line,
 *   merged by time, with empty lines as heartbeats.
 */
export const LOG_LIMITS = {
  defaultTail: 1000,
  maxTail: 10_000,
  lineLength: 8192,
  podsPerRequest: 20,
  streamsPerServer: 200,
} as const;

/** In a download, a line with `[trainwatch] `, this and the cause stands for a log that could not be read to its end. */
export const LOG_IS_MISSING = 'This log is missing or cut short:';

/** The same, before a log that is empty or begins late. A node serves only the newest of a log's files. */
export const LOG_MAY_LACK_START = 'This may be only the end of the log:';

export interface LogStart {
  kind: 'start';
  /** The pods that are read. */
  pods: string[];
  /** What was asked for and is not read, in sentences. */
  leftOut: string[];
}

export interface LogLine {
  kind: 'line';
  pod: string;
  /** In UTC with nine decimals, so that text order is time order. Empty if the log gave none. */
  at: string;
  /** With its ANSI sequences. Of a line that carriage returns redrew, the last state. */
  text: string;
  /** How many characters were cut from its end. */
  cut?: number;
  /** It has not ended yet: this pod's next line takes its place. */
  open?: boolean;
}

/** A pod's log has been opened, and its next lines are of this run. */
export interface LogRun {
  kind: 'run';
  pod: string;
  /** Tells a replacement from the earlier pod of that name. */
  podCreatedAt?: string;
  container?: string;
  /** How many restarts came before this run. */
  run: number;
}

/** One pod's log could not be read, or broke off. In a merged follow it is tried again. */
export interface LogProblem {
  kind: 'problem';
  pod: string;
  message: string;
}

/** Every log has ended. A reply that stops without this was cut off. */
export interface LogEnd {
  kind: 'end';
}

export type LogMessage = LogStart | LogRun | LogLine | LogProblem | LogEnd;
