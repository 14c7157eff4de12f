// A next step names an action only if the action can be run.
import { ACTIONS, type ActionName } from '@/lib/api/actions';
import { decide } from '../plans/decide';
import type { Reading } from '@/lib/model/subject';

/** `effect` completes "Restart …". Where the action is refused, this says why instead. */
export function remedy(reading: Reading, action: ActionName, effect: string): string {
  const { label } = ACTIONS[action];
  const plain = decide(action, reading, false);
  if (plain.offered) return `${label} ${effect}.`;
  const forced = decide(action, reading, true);
  return forced.offered
    ? `${label} with an override ${effect}. ${plain.reason}`
    : `${label} is not possible now. ${forced.reason}`;
}
