import { type ReactNode, useMemo } from 'react';
import type { JobDetail } from '@/lib/api/jobs';
import { formatCount } from '@/lib/util/format';
import { byIndex } from '@/lib/api/log-choice';
import { replicaTypes, shortName } from './pods';

interface Props {
  job: JobDetail;
  label: string;
  /** With neither, the job itself. */
  value: { pod?: string; type?: string };
  /** What can be chosen besides one pod. */
  also?: 'job' | 'types';
  onChange(value: { pod?: string; type?: string }): void;
}

export function PodSelect({ job, label, value: { pod, type }, also, onChange }: Props): ReactNode {
  const groups = useMemo(
    () =>
      replicaTypes(job)
        .filter(({ pods }) => pods.length > 0)
        .map(({ type, pods }) => (
          <optgroup key={type} label={type}>
            {also === 'types' && <option value={`type/${type}`}>{`${type}: all ${formatCount(pods.length)}, merged`}</option>}
            {pods.toSorted(byIndex).map(({ name, reason }) => (
              <option key={name} value={`pod/${name}`}>
                {shortName(name, job.name) + (reason === 'Running' ? '' : ` (${reason})`)}
              </option>
            ))}
          </optgroup>
        )),
    [job, also],
  );
  const value = type ? `type/${type}` : pod ? `pod/${pod}` : '';
  const isGone = value !== '' && !job.pods.some((one) => (type ? one.type === type : one.name === pod));

  function choose(chosen: string): void {
    const name = chosen.slice(chosen.indexOf('/') + 1) || undefined;
    onChange(chosen.startsWith('type/') ? { type: name } : { pod: name });
  }

  return (
    <select aria-label={label} className="field max-w-60" value={value} onChange={(event) => choose(event.target.value)}>
      {also === 'job' && <option value="">{`${job.kindLabel} ${job.name}`}</option>}
      {isGone && <option value={value}>{`${type ?? shortName(pod ?? '', job.name)} (gone)`}</option>}
      {groups}
    </select>
  );
}
