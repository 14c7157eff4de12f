// How numbers, ages and times are worded: on the page, in findings and on the command line.
const integers = new Intl.NumberFormat('en-US');

export function formatCount(count: number): string {
  return integers.format(count);
}

/** `1 pod`, `1,024 pods` */
export function plural(count: number, one: string, many = `${one}s`): string {
  return `${formatCount(count)} ${count === 1 ? one : many}`;
}

/** `90 s`, `5 min`, `2 h`, `3 d`, rounded down. A time in the future counts as none. */
export function formatDuration(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  if (seconds < 2 * 60) return `${seconds} s`;
  if (seconds < 2 * 3600) return `${Math.floor(seconds / 60)} min`;
  if (seconds < 2 * 86_400) return `${Math.floor(seconds / 3600)} h`;
  return `${Math.floor(seconds / 86_400)} d`;
}

/** `0.3 s`, `15 s`, `20 min`: the time that a step takes. */
export function formatPace(ms: number): string {
  return ms < 600_000 ? `${ms < 10_000 ? Number((ms / 1000).toPrecision(2)) : Math.round(ms / 1000)} s` : formatDuration(ms);
}

/** `2026-12-25 03:10:00 UTC`: the form that logs and kubectl use. */
export function formatExact(time: string | number): string {
  const date = new Date(time);
  return Number.isNaN(date.getTime()) ? String(time) : `${date.toISOString().slice(0, 19).replace('T', ' ')} UTC`;
}

/** One decimal below ten, where it still tells jobs apart. */
export function formatHours(hours: number): string {
  if (hours > 0 && hours < 0.05) return '<0.1';
  return hours < 9.95 ? hours.toFixed(1) : formatCount(Math.round(hours));
}

export const fileNamePart = (name: string): string => name.replace(/[^\w.-]+/g, '-');

/** `alice (vision)`, or whichever of the two is known. */
export function whoseJob({ owner, team }: { owner?: string; team?: string }): string | undefined {
  return owner && team ? `${owner} (${team})` : (owner ?? team);
}
