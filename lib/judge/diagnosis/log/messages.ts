// Gathers the lines that belong to one message: an exception's further lines, and the text between two of Open MPI's rules.
import type { Ms } from '@/lib/model/objects/types';
import { SECOND } from '@/lib/model/time';
import type { Groups } from '../../programs/program';
import { isStackFrame } from './error-words';
import { advanceIn } from './match';

const MAX_LINES = 12;
const MAX_LENGTH = 2000;
/** With its empty lines and stack frames. */
const MAX_LINES_READ = 200;
const MAX_OPEN = 256;
const RULE = /^[-=*#_~]{10,200}$/;
const OPEN_MPI_RULE = '-'.repeat(74);
/** A time, a level, or anything else with which only a new message begins. */
const NEW_MESSAGE =
  /^(?:\[?[IWEF]\d{3,4} |\[[IWEF] |.{0,25}\d\d:\d\d:\d\d|.{0,40}\b(?:DEBUG|INFO|WARN|WARNING|ERROR|FATAL|CRITICAL)\b|.{0,200}Warning: |Exception raised from |terminate called |wandb: |\+ |\{)/;
const LIST_ITEM = /^(?:\s{2}|- )/;

export interface Message {
  at?: Ms;
  facts?: Groups;
  more?: string[];
}

interface Open {
  message: Message;
  room: number;
  until: number;
  /** Only indented lines are part of it, and one that follows a colon. */
  isStrict: boolean;
  last: string;
  followsFrame?: boolean;
  isInList?: boolean;
}

/** NCCL's own words for the error that PyTorch raises. */
export function lastErrorOf({ more = [] }: Message): string | undefined {
  const place = more.indexOf('Last error:');
  return place < 0 ? undefined : more[place + 1];
}

const isSoonAfter = (first: { at?: Ms }, at: Ms | undefined): boolean => (at ?? 0) - (first.at ?? 0) <= SECOND;

export class MessageReader {
  private readonly open = new Map<string, Open>();
  private newest?: Open;
  private box?: { at?: Ms; lines: number };
  private lineNumber = 0;

  /** Counts the line, and says where it stands in one of Open MPI's boxes. */
  advance(text: string, at: Ms | undefined): 'rule' | 'first' | 'inside' | undefined {
    this.lineNumber += 1;
    if (this.box && (!isSoonAfter(this.box, at) || this.box.lines > MAX_LINES_READ)) this.box = undefined;
    if (text === OPEN_MPI_RULE) {
      this.box = this.box?.lines ? undefined : { at, lines: 0 };
      this.end(undefined);
      return 'rule';
    }
    return this.box && (this.box.lines++ === 0 ? 'first' : 'inside');
  }

  /** `process` is undefined for a line with no prefix, which continues the newest message of any process. */
  begin(process: string | undefined, message: Message, text: string, isStrict: boolean): void {
    this.newest = { message, room: MAX_LENGTH, until: this.lineNumber + MAX_LINES_READ, isStrict, last: text };
    if (this.open.size >= MAX_OPEN) this.open.clear();
    if (process !== undefined) this.open.set(process, this.newest);
  }

  end(process: string | undefined): void {
    const open = this.openFor(process);
    if (open) open.until = 0;
  }

  /** Adds the line to the message that it continues, and returns whether there is one. */
  continues(process: string | undefined, text: string, at: Ms | undefined): boolean {
    const open = this.openFor(process);
    if (!open) return false;
    // What a message lists after a colon may have times and levels of its own.
    open.isInList = LIST_ITEM.test(text) && (open.isInList === true || open.last.endsWith(':'));
    const isPart =
      open.isInList || (!NEW_MESSAGE.test(text) && (!open.isStrict || open.last.endsWith(':') || /^\s|^Caused by: /.test(text)));
    if (!isPart || !isSoonAfter(open.message, at) || RULE.test(text) || advanceIn(text)) {
      open.until = 0;
      return false;
    }
    const more = (open.message.more ??= []);
    const isSource = open.followsFrame === true && text.startsWith('    ');
    open.followsFrame = text.includes(' File "');
    if (isSource || isStackFrame(text) || text === open.last || more.length >= MAX_LINES || open.room <= 0) return true;
    const room = Math.min(open.room, MAX_LENGTH / 2);
    more.push(text.length > room ? `${text.slice(0, room - 1)}…` : text);
    open.room -= Math.min(room, text.length);
    open.last = text;
    return true;
  }

  /** The host that the open message is about. */
  hostOf(process: string | undefined): string | undefined {
    return this.openFor(process)?.message.facts?.host;
  }

  private openFor(process: string | undefined): Open | undefined {
    const open = process === undefined ? this.newest : this.open.get(process);
    return open && this.lineNumber <= open.until ? open : undefined;
  }
}
