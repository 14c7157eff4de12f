// How the report and a run's cost are worded, on the page and by the command.
import { titleOfLoss, type Report } from '@/lib/api/report';
import { heldIn, isLoss, lostIn, USE_NAMES, type RunView, type Use } from '@/lib/api/runs';
import { formatCount, formatDuration, formatExact, formatHours, plural } from '@/lib/util/format';
import { joined } from '@/lib/util/words';
import { onCluster } from './clusters';

const GAPS_NAMED = 3;
const GAP_WORTH_NAMING_MS = 60_000;

const LOST_TO: Partial<Record<Use, string>> = {
  starting: 'while starting',
  stalled: 'while stalled',
  redone: 'on steps done twice',
  afterEnd: 'after the end',
};

export const gpuHours = (seconds: number): string => (seconds === 0 ? '0' : formatHours(seconds / 3600));

/** It never rounds a part up to the whole, or down to nothing. */
export function formatShare(share: number | undefined): string {
  if (share === undefined) return '';
  return share > 0 && share < 0.005 ? '<1%' : `${share < 1 ? Math.min(99, Math.round(share * 100)) : 100}%`;
}

export function groupName({ by }: Pick<Report, 'by'>, key: string): string {
  if (key !== '') return by === 'cause' ? titleOfLoss(key) : key;
  return by === 'cause' ? 'No loss' : by === 'node' ? 'No node at fault' : `No ${by}`;
}

export function totalsInWords({ totals: { jobs, gpuSecondsHeld: held, gpuSeconds, trainedShare } }: Report): string {
  if (held === 0) return 'No job that you can see held a GPU in this period.';
  const unknown = gpuSeconds.unknown > 0 ? `, and ${formatShare(gpuSeconds.unknown / held)} is not known` : '';
  const lost = formatShare(lostIn(gpuSeconds) / held);
  return `${plural(jobs, 'job')} held ${gpuHours(held)} GPU-hours. ${formatShare(trainedShare)} of that trained, ${lost} was lost${unknown}.`;
}

export function recoveryInWords({ recovery: { faults, recovered, medianSeconds, longestSeconds = 0 } }: Report): string {
  if (faults === 0) return 'No fault was seen.';
  if (recovered === 0) return `${plural(faults, 'fault')}. No step was seen after ${faults === 1 ? 'it' : 'them'}.`;
  const [median, longest] = [medianSeconds ?? 0, longestSeconds].map((seconds) => formatDuration(seconds * 1000));
  const time = median === longest ? `after ${median}` : `after a median of ${median}, and ${longest} at most`;
  return `${formatCount(recovered)} of ${plural(faults, 'fault')} ended in new steps${medianSeconds === undefined ? '' : `, ${time}`}.`;
}

export function freedInWords({ freed: { jobs, gpus, gpusByPolicy } }: Report): string {
  if (gpus === 0) return 'Clean Up freed no GPU.';
  const automatic = gpusByPolicy > 0 ? ` (${formatCount(gpusByPolicy)} automatically)` : '';
  return `Clean Up freed ${plural(gpus, 'GPU')}${automatic} from ${plural(jobs, 'job')}.`;
}

export function unseenInWords({ unseen: { seconds, periods }, since, until }: Report): string {
  if (seconds === 0) return 'Trainwatch saw all of this period.';
  const lengthOf = ({ from, to }: { from: string; to: string }): number => Date.parse(to) - Date.parse(from);
  const long = periods.filter((one) => lengthOf(one) >= GAP_WORTH_NAMING_MS).sort((a, b) => lengthOf(b) - lengthOf(a));
  const named = periods.filter((one) => long.slice(0, GAPS_NAMED).includes(one));
  const gaps = named.map((one) => onCluster(`${formatDuration(lengthOf(one))} from ${formatExact(one.from)}`, one.cluster));
  const share = formatShare(Math.min(1, (seconds * 1000) / lengthOf({ from: since, to: until })));
  const when = gaps.length > 0 ? `: ${joined(long.length > GAPS_NAMED ? [...gaps, 'shorter times'] : gaps)}` : '';
  if (periods.some(({ cluster }) => cluster)) return `For ${share} of this period, Trainwatch did not see every cluster${when}.`;
  return `Trainwatch did not see ${share} of this period${when}.`;
}

/** One in which the amount is not rounded to nothing. */
const unitFor = (seconds: number): [name: string, seconds: number] =>
  seconds < 600 ? ['GPU-seconds', 1] : seconds < 7200 ? ['GPU-minutes', 60] : ['GPU-hours', 3600];

/** What a run's stalls, restarts and repeated steps cost. */
export function costInWords({ gpuSeconds, attempts = [], stepsRedone }: RunView): string | undefined {
  const restarts = attempts.reduce((sum, { count = 1 }) => sum + count, -1);
  const started =
    restarts > 0 ? `It was started again ${restarts === 1 ? 'once' : `${formatCount(restarts)} times`}.` : undefined;
  const redone = stepsRedone && `At least ${plural(stepsRedone, 'step was', 'steps were')} done twice.`;
  const held = gpuSeconds ? heldIn(gpuSeconds) : 0;
  if (!gpuSeconds || held === 0) return [started, redone].filter(Boolean).join(' ') || undefined;
  const [lostUnit, size] = unitFor(lostIn(gpuSeconds));
  const amount = (seconds: number): string => (size === 1 ? formatCount(seconds) : formatHours(seconds / size));
  const [heldUnit, heldSize] = unitFor(held);
  const all = `It held ${formatHours(held / heldSize)} ${heldUnit}`;
  const losses = USE_NAMES.filter((use) => isLoss(use) && gpuSeconds[use] > 0).sort((a, b) => gpuSeconds[b] - gpuSeconds[a]);
  const parts = losses.map((use) => `${losses.length > 1 ? `${amount(gpuSeconds[use])} ` : ''}${LOST_TO[use]}`);
  const lost = `lost ${amount(lostIn(gpuSeconds))} ${lostUnit}${losses.length > 1 ? ':' : ''} ${joined(parts)}`;
  const cost = losses.length > 0 ? `${all}, and ${lost}.` : `${all}, and no loss was seen.`;
  const unknown =
    gpuSeconds.unknown / held >= 0.05 &&
    `For ${formatShare(gpuSeconds.unknown / held)} of the time, it is not known what its GPUs did.`;
  return [started, cost, redone, unknown].filter(Boolean).join(' ');
}
