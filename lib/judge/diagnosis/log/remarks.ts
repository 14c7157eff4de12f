// Keeps a log's last lines that look like errors and that no table knows, without those that it had said and survived before.
import { MINUTE } from '@/lib/model/time';
import type { Clue } from './clue';

const MAX_REMARKS = 40;
const MAX_FORMS = 1000;
const FORMS_KEPT = 100;

type When = Pick<Clue, 'at' | 'stepsBefore'>;

/** A map keeps its keys in the order of their setting. */
function setNewest<T>(map: Map<string, T>, key: string, value: T, size: number): void {
  map.delete(key);
  map.set(key, value);
  if (map.size > size) map.delete(map.keys().next().value ?? key);
}

export class RemarkReader {
  private readonly remarks = new Map<string, Clue>();
  private readonly firstSaid = new Map<string, When>();

  clues(): Clue[] {
    return [...this.remarks.values()];
  }

  forms(): string[] {
    return [...this.firstSaid.keys()].slice(-FORMS_KEPT);
  }

  add(process: string, form: string, clue: Clue): void {
    const first = this.firstSaid.get(form) ?? { at: clue.at, stepsBefore: clue.stepsBefore };
    setNewest(this.firstSaid, form, first, MAX_FORMS);
    const key = `${process} ${form}`;
    const wasSurvived = clue.stepsBefore > first.stepsBefore || (clue.at ?? 0) - (first.at ?? 0) > MINUTE;
    clue.times += this.remarks.get(key)?.times ?? 0;
    if (wasSurvived) this.remarks.delete(key);
    else setNewest(this.remarks, key, clue, MAX_REMARKS);
  }

  withdraw(isHandled: (clue: Clue) => boolean): void {
    const [key, last] = [...this.remarks].at(-1) ?? [];
    if (key && last && isHandled(last)) this.remarks.delete(key);
  }
}
