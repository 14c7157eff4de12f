import { fields, type Fields } from '@/lib/model/objects/loose';

const RFC_3339 = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d/;
/** These hold what the author wrote, which says nothing of when the dump was taken. */
const AUTHORED = new Set(['spec', 'labels', 'annotations', 'data', 'fieldsV1']);
/** These are set ahead of time. */
const PLANNED = /^(deletionTimestamp|requeueAt|next|expir)/;

export function isTimeField(key: string): boolean {
  return /(^time|Time|Timestamp|At)$/.test(key);
}

/** The newest moment, up to `notAfter`, that had passed when the object was saved. -Infinity if it names none. */
export function newestTimestampIn(object: Fields, notAfter = Infinity): number {
  let newest = -Infinity;
  const consider = (time: number): void => {
    if (time > newest && time <= notAfter) newest = time;
  };
  const visit = (part: Fields): void => {
    for (const key in part) {
      const value = part[key];
      if (typeof value === 'string') {
        if (RFC_3339.test(value) && isTimeField(key) && !PLANNED.test(key)) consider(Date.parse(value));
      } else if (typeof value === 'object' && value !== null && !AUTHORED.has(key)) {
        visit(value as Fields);
      }
    }
  };
  visit(object);

  // A deletion was asked for one grace period before its timestamp.
  const { deletionTimestamp, deletionGracePeriodSeconds } = fields(object.metadata);
  if (typeof deletionTimestamp === 'string' && typeof deletionGracePeriodSeconds === 'number') {
    consider(Date.parse(deletionTimestamp) - deletionGracePeriodSeconds * 1000);
  }
  return newest;
}
