// A job's diagnosis, progress and GPU use, as lines of `check`.
import type { Diagnosis, GpuUse, Progress } from '@/lib/api/diagnosis';
import { formatDuration } from '@/lib/util/format';
import { describePause, isFirstDraw } from '@/lib/judge/triage/progress';
import { describePendingLogs } from '@/lib/judge/triage/trouble';
import type { JobReport } from '@/lib/judge/views/detail';

function diagnosisLines(diagnosis: Diagnosis): string[] {
  const { cause, certainty, message, pod, node, evidence, nextStep, command } = diagnosis;
  return [
    [`diagnosis (${cause}, ${certainty}): ${message}`, describePendingLogs(diagnosis)].filter(Boolean).join(' '),
    ...(pod ? [`  pod: ${pod}${node ? ` on ${node}` : ''}`] : []),
    ...evidence.flatMap(({ pod: source, line, more = [] }) => [`  ${source}: ${line}`, ...more.map((text) => `    ${text}`)]),
    ...(nextStep ? [`  next: ${nextStep}`] : []),
    ...(command ? [`  run: ${command}`] : []),
  ];
}

function progressLines(progress: Progress, now: number): string[] {
  const { epoch, step, total, isLowerBound, percent, loss, lossNotFinite, secondsLeft, at, pause, cannotTell } = progress;
  const steps = `step ${step}${total === undefined ? '' : ` of ${total}`}${isLowerBound ? ' or later' : ''}`;
  const parts = [
    percent !== undefined && `${percent}%`,
    epoch !== undefined && `epoch ${epoch}`,
    step !== undefined && (isFirstDraw(progress) ? 'step not known' : steps),
    (loss ?? lossNotFinite) !== undefined && `loss ${loss ?? lossNotFinite}`,
    secondsLeft !== undefined && `${formatDuration(secondsLeft * 1000)} left at that rate`,
    at !== undefined && `last advanced ${formatDuration(now - Date.parse(at))} ago`,
  ];
  const remarks = [pause && `${describePause(pause)}.`, cannotTell].flatMap((remark) => (remark ? `  ${remark}` : []));
  return [`progress: ${parts.filter(Boolean).join(', ') || 'not known'}`, ...remarks];
}

function gpuLine({ mean, idle, oddPod, watts, restingSince }: GpuUse, now: number): string {
  const power = watts === undefined ? '' : ` at ${watts} W`;
  const rest = restingSince ? `; not computing for ${formatDuration(now - Date.parse(restingSince))}` : '';
  return `GPU use: ${Math.round(mean * 100)}%${power}, ${idle} idle${oddPod ? `, only in ${oddPod}` : ''}${rest}`;
}

export function sampledLines({ diagnosis, progress, gpuUse }: JobReport, now: number): string[] {
  return [
    ...(diagnosis ? diagnosisLines(diagnosis) : []),
    ...(progress ? progressLines(progress, now) : []),
    ...(gpuUse ? [gpuLine(gpuUse, now)] : []),
  ];
}
