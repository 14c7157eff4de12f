// The shape of a program's table. Patterns run on untrusted text, so linear-time.test.ts refuses one that can backtrack far.
import type { Cause } from '@/lib/api/diagnosis';

/** The process only noticed trouble elsewhere. */
export type FollowerRole =
  | 'timeout' // It waited for its peers in a collective.
  | 'lost-peer' // A connection closed.
  | 'waiting' // It waited for the others to join.
  | 'unreachable' // It could not reach the place where the ranks meet.
  | 'link'; // A transfer failed, which either end can cause.

export type Role =
  | FollowerRole
  | 'root' // The trouble began in this process.
  | 'exit' // A process ended, with `code` or `signal`.
  | 'finished' // Its program ran to the end.
  | 'reason' // It says why the error that `explains` matches, which comes later, happened.
  | 'bystander' // It knows of trouble, and may be its cause or not.
  | 'stopping' // A launcher stops the process `pid`, so that its exit tells nothing.
  | 'placement' // `rank` runs on `host`.
  | 'quote' // The next lines are those of `rank` or `host`.
  | 'wrapper' // An exception that only carries another one.
  | 'caught' // The program handles the error just before or after this line.
  | 'harmless';

/**
 * A pattern's named groups say whom the line is about, if not its own process (`rank`, `host`, `task`, `pid`), whom it points at
 * (`peer`, `peerRank`, `peerTask`), who is known to be late (`lateRank`),
 * how a process ended (`code`, `signal`) and how far it got (`group`, `enqueued`, `completed`).
 */
export type Signature = {
  /** It takes no flags. */
  pattern: RegExp;
  /** For a message of several lines: adds the groups of one of the next lines. */
  continues?: RegExp;
  explains?: RegExp;
  /** It says what the exception just before it means, and counts in its place. */
  isDetail?: true;
  /** Groups that every such line has. */
  implies?: Groups;
  examples: string[];
} & (
  | {
      role: 'root';
      cause: Cause;
      /** The process never continues after this line. Other roots are fatal only in an uncaught exception. */
      isFatal?: true;
    }
  | { role: Exclude<Role, 'root'>; cause?: undefined; isFatal?: undefined }
);

/** What to do about an error. Its pattern is tried on all the lines of the error that a diagnosis quotes, and takes no flags. */
export interface Advice {
  pattern: RegExp;
  /** The diagnoses that it is right for. By default, `program-error`. */
  causes?: Cause[];
  nextStep: string;
  examples: string[];
}

export type Groups = Partial<Record<string, string>>;

export interface Advance {
  /**
   * `unnamed` is a bar that does not say what it counts. `other` is work beside the training, such as an evaluation.
   * `pulse` shows that the training moves, and is not its step.
   */
  of: 'training' | 'unnamed' | 'other' | 'pulse';
  step?: number;
  total?: number;
  epoch?: number;
  loss?: number;
  hasNanGradient?: true;
  secondsLeft?: number;
  /** Only a bar has it: the seconds since the bar began. */
  elapsed?: number;
  /** A program that draws its bar in a way of its own. */
  drawnBy?: 'lightning' | 'keras';
  /** The bar is drawn below the first row. */
  isNested?: boolean;
}

export type SideWork = 'save' | 'evaluation';

/**
 * `saved`: the save has ended. `over`: other side work has. `weights`: they are written, and until the training is `done`, the optimizer's
 * state follows in silence. `lightning`: Lightning has started.
 */
export type Stage = SideWork | 'saved' | 'over' | 'weights' | 'begins' | 'done' | 'lightning';

interface Announcement {
  stage: Stage;
  /** It takes the flag `i`. */
  pattern: RegExp;
  examples: string[];
}

interface ProgressFormat {
  pattern: RegExp;
  read(groups: Groups, line: string): Advance | undefined;
  examples: [line: string, advance: Advance][];
}

/** What a launcher or a library puts before each line. Its groups are `rank`, `host` and `pid`. */
interface Prefix {
  pattern: RegExp;
  examples: [line: string, groups: Groups][];
}

export interface Program {
  name: string;
  prefixes?: Prefix[];
  /** The first that matches counts. */
  signatures?: Signature[];
  /** The first that matches counts. */
  advice?: Advice[];
  progress?: ProgressFormat[];
  announcements?: Announcement[];
  /** Lines that look like trouble or like training, and are neither. */
  noise?: string[];
}
