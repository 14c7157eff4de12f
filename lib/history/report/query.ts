// What a report is asked for, by the API and by the command.
import { GROUPINGS, USUAL_PERIOD, type Grouping } from '@/lib/api/report';
import type { Ms } from '@/lib/model/objects/types';
import { DAY, parseDuration } from '@/lib/model/time';
import { badRequest } from '@/lib/util/errors';
import { joined } from '@/lib/util/words';

const LONGEST_DAYS = 3650;
const DAYS_FIRST = /^(?:(\d{1,6}(?:\.\d{1,6})?)([dw]))?(.{0,40})$/;
const TIME = /^\d{4}-\d\d-\d\d(?:T\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?(?:Z|[+-]\d\d:\d\d))?$/;

export interface ReportQuery {
  since: Ms;
  until: Ms;
  by: Grouping;
  namespaces: readonly string[];
}

function startOf(text: string, now: Ms): Ms {
  if (TIME.test(text)) return Date.parse(text);
  const [, amount = 0, unit, rest] = DAYS_FIRST.exec(text) ?? [];
  return now - Number(amount) * (unit === 'w' ? 7 : 1) * DAY - (rest === '' ? 0 : (parseDuration(rest ?? '') ?? NaN));
}

/** `prefix` goes before a name in an error: `--` for a flag. */
export function reportQuery(
  { since: period = USUAL_PERIOD, by: grouping = GROUPINGS[0] }: { since?: string; by?: string },
  namespaces: readonly string[],
  now: Ms,
  prefix = '',
): ReportQuery {
  const since = startOf(period, now);
  if (!(since < now && since >= now - LONGEST_DAYS * DAY))
    throw badRequest(
      `${prefix}since must be a duration such as 7d or 12h, of ${LONGEST_DAYS} days at most, or a past time such as 2026-01-31T09:00:00Z.`,
    );
  const by = GROUPINGS.find((one) => one === grouping);
  if (!by) throw badRequest(`${prefix}by must be ${joined(GROUPINGS, 'or')}.`);
  return { since, until: now, by, namespaces };
}
