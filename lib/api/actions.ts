import { counted } from '@/lib/util/words';
import type { Time } from './time';

/** By JSON key: the name in routes and on the command line, and the word on the button. */
export const ACTIONS = {
  complete: { slug: 'complete', label: 'Complete' },
  cleanUp: { slug: 'clean-up', label: 'Clean Up' },
  completeAndCleanUp: { slug: 'complete-and-clean-up', label: 'Complete and Clean Up' },
  markFailed: { slug: 'mark-failed', label: 'Mark Failed' },
  restart: { slug: 'restart', label: 'Restart' },
  abort: { slug: 'abort', label: 'Abort' },
  revive: { slug: 'revive', label: 'Revive' },
  suspend: { slug: 'suspend', label: 'Suspend' },
  resume: { slug: 'resume', label: 'Resume' },
  forceRemove: { slug: 'force-remove', label: 'Force-remove' },
  keep: { slug: 'keep', label: 'Keep' },
  stopKeeping: { slug: 'stop-keeping', label: 'Stop Keeping' },
  runAgain: { slug: 'run-again', label: 'Run Again' },
  delete: { slug: 'delete', label: 'Delete' },
} as const;

export type ActionName = keyof typeof ACTIONS;

export const ACTION_NAMES = Object.keys(ACTIONS) as ActionName[];

/** These apply to healthy jobs too, so Trainwatch suggests one only where a finding calls for it. */
export const ROUTINE_ACTIONS: readonly ActionName[] = [
  'restart',
  'suspend',
  'resume',
  'keep',
  'stopKeeping',
  'runAgain',
  'delete',
];

export function isSuggested(action: ActionName, offer: Offer | undefined): boolean {
  return offer !== undefined && offer.offered && (offer.calledFor === true || !ROUTINE_ACTIONS.includes(action));
}

/** The longest that Restart and Run Again wait for the old job's pods to stop, beyond their shutdown period. */
export const DEPARTURE_WAIT_MS = 4 * 60_000;

export function actionBySlug(slug: string): ActionName | undefined {
  return ACTION_NAMES.find((name) => ACTIONS[name].slug === slug);
}

export interface Offer {
  /** Whether the job's lifecycle allows the action without an override. It says nothing of who is asking. */
  offered: boolean;
  /** Why it is offered, or why not. Left out of lists. */
  reason?: string;
  /** The pods to delete. Left out of lists. */
  pods?: string[];
  /** Not offered, but an override would be. Lists have it only together with `kept` or `calledFor`. */
  overridable?: boolean;
  /** For Restart and Resume: a finding calls for it, whether or not it is offered. */
  calledFor?: true;
  /** For Clean Up: the running pods that a finished job's policy keeps, and that an override deletes. */
  kept?: { pods: number; gpus: number; mayStillWork?: true };
  /** Why this person cannot run it here: a missing right, by name, or a read-only server. */
  denied?: string;
}

/** Complete and Clean Up are always present. A remedy is present where it applies; lists have only those that a finding calls for. */
export type Offers = Record<'complete' | 'cleanUp', Offer> & Partial<Record<ActionName, Offer>>;

export interface PlanStep {
  description: string;
  /** The same write, for a POSIX shell. */
  command: string;
}

/** What a Restart costs. The plan's `reason` and `warnings` say the same in words. */
export interface RestartCost {
  /** It gives up its place, and waits in its queue again. */
  queuesAgain: boolean;
  /** The last step that the log shows, and that of the last save. Each is absent where it is not known. */
  step?: number;
  savedStep?: number;
  savedAt?: Time;
  stepsLost?: number;
}

export interface Plan {
  /** Changes whenever what the plan would do changes. */
  id: string;
  action: ActionName;
  /** The id of the job's row. */
  job: string;
  cluster: string;
  /** Whose job it is. */
  owner?: string;
  team?: string;
  offered: boolean;
  reason: string;
  /** This plan is an override. */
  override: boolean;
  /** This plan is not offered, but `?override=true` would be. */
  overridable: boolean;
  /** This override only deletes running pods that the policy keeps, and nothing suggests that they do wanted work. */
  onlyBeyondPolicy?: true;
  /** How many running pods the policy keeps, which the same plan with an override would delete too. */
  podsKeptByPolicy?: number;
  /** How many pods this plan deletes although the policy keeps them. */
  podsBeyondPolicy?: number;
  /** The person must type the job's name: an override, orphans, or an action that stops a run. */
  confirmByName: boolean;
  denied?: string;
  /** This person may not read the logs of the pods to delete. */
  logsHidden?: true;
  /** The pods that this plan removes. */
  pods: string[];
  /** The pods that the operator deletes because of this plan, ended ones too. */
  podsRemovedByOperator: string[];
  podsKept: { name: string; why: string }[];
  /** Freed by deleting `pods`. It leaves out GPUs that a lost node still holds, and those that new pods take again. */
  gpusFreed: number;
  /** Freed only if the operator deletes `podsRemovedByOperator`. */
  gpusFreedByOperator: number;
  steps: PlanStep[];
  /** For Run Again: the id that the copy's row will have, and its manifest in YAML. */
  copy?: { job: string; manifest: string };
  /** For Restart and Run Again: the node that the diagnosis blames. */
  blamedNode?: string;
  /** For Run Again: the node that the copy is kept off, as `?avoidNode=` asked. */
  avoidNode?: string;
  restart?: RestartCost;
  warnings: string[];
}

export const beyondPolicyWarnings = (pods: number): string[] =>
  pods > 0 ? [`This removes ${counted(pods, 'pod')} that the policy keeps.`] : [];

export interface StepOutcome {
  description: string;
  /** `unconfirmed`: the write was accepted, but reading back did not show its effect. `skipped`: not needed, or not reached. */
  outcome: 'done' | 'unconfirmed' | 'skipped' | 'failed';
  detail?: string;
}

/** The pods whose logs an action destroys, and whether their last lines are in the history. */
export interface SavedLogs {
  saved: number;
  missing: string[];
  /** The job's record could not be written at all. */
  noRecord?: true;
  /** Why something is missing. */
  detail?: string;
}

export function savedLogsInWords({ saved, missing, noRecord, detail = '' }: SavedLogs): string {
  const pods = (count: number): string => (count === 1 ? '1 pod' : `${count} pods`);
  if (noRecord)
    return `The job's record${missing.length > 0 ? ` and the logs of ${pods(missing.length)} were` : ' was'} not kept. ${detail}`;
  if (saved + missing.length === 0) return "The job's record was saved to the history.";
  if (missing.length === 0) return `The last log lines of ${pods(saved)} were saved to the history.`;
  return `The logs of ${pods(missing.length)}${saved > 0 ? ` of ${saved + missing.length}` : ''} were not saved. ${detail}`;
}

export interface ActionResult {
  outcome: 'done' | 'unconfirmed' | 'failed';
  message: string;
  finishedAt: Time;
  /** Of the pods that were read back as deleted. */
  gpusFreed: number;
  steps: StepOutcome[];
  /** Whether the audit Event was written, and if not, why. */
  audit: { recorded: boolean; detail?: string };
  /** For Run Again: the id of the copy's row, if it was created. */
  created?: string;
  /** For Run Again: the copy as YAML, if it may not have been created. The job that it came from may be deleted. */
  manifest?: string;
  /** Absent if the action destroys neither a log nor the job. */
  logs?: SavedLogs;
  /** The Clean Up that follows a Complete or Mark Failed, if it is offered or overridable. */
  next?: Plan;
}
