import { type ReactNode, useMemo } from 'react';
import { isPast } from '@/lib/api/history';
import type { JobDetail } from '@/lib/api/jobs';
import { useNow } from '@/lib/browser/clock';
import { formatDuration, formatExact } from '@/lib/util/format';
import { isCostly } from '@/lib/judge/triage/problem';
import { cx } from '../../ui/cx';
import { SeverityMark } from '../../ui/marks';
import { RelativeTime } from '../../ui/RelativeTime';
import { PodLink } from '../PodLink';
import { useWidth } from '../useWidth';
import { type Axis, buildAxis, ticksOf } from './axis';
import { eventLanes, jobLane, momentsOf, podLanes } from './lanes';
import { LaneTrack, percent } from './LaneTrack';

const TICK_PX = 76;
/** The word "now" stands to the left of the axis's end. */
const NOW_PX = 24;
const DAY_MS = 86_400_000;
/** On a phone a lane's name stands above it, so that the lane has the whole width. */
const ROW = 'grid grid-cols-1 items-start @lg:grid-cols-[var(--names)_minmax(0,1fr)]';

function Scale({ axis, width, now, end }: { axis: Axis; width: number; now: number; end: string }): ReactNode {
  const label = (time: number): string =>
    now - time > DAY_MS ? formatExact(time).slice(5, 16) : formatExact(time).slice(11, 19);
  return (
    <div aria-hidden className="relative h-9 text-[0.6875rem] leading-4 text-muted tabular-nums">
      {ticksOf(axis, TICK_PX / width, 1 - NOW_PX / width).map((time) => (
        <span
          key={time}
          title={formatExact(time)}
          style={{ left: percent(axis.place(time)) }}
          className="absolute top-0 h-6.5 border-l border-line-strong pl-1 whitespace-nowrap"
        >
          {label(time)}
        </span>
      ))}
      <span className="absolute top-0 right-0 h-6.5 border-r border-line-strong pr-1">{end}</span>
      {axis.stretches.map(({ from, to, left, width: share, folded }) => (
        <span
          key={from}
          style={{ left: percent(left), width: percent(share) }}
          className={cx('absolute top-6.5 flex h-0 items-center justify-center border-t border-faint', folded && 'border-dashed')}
        >
          {folded && <span className="bg-canvas px-1 whitespace-nowrap">{formatDuration(to - from)}</span>}
        </span>
      ))}
    </div>
  );
}

export function Timeline({ job }: { job: JobDetail }): ReactNode {
  const [track, width] = useWidth();
  const present = useNow(5000);
  const clock = isPast(job) ? Date.parse(job.asOf) : present;
  const groups = useMemo(
    () =>
      [
        { title: job.knownByPods ? 'Its state, by its pods' : 'The job says', lanes: [jobLane(job)] },
        { title: 'Its pods show', lanes: podLanes(job) },
        { title: 'Events', lanes: eventLanes(job) },
      ].filter(({ lanes }) => lanes.length > 0),
    [job],
  );
  const shaded = job.findings.find(({ severity }) => severity !== 'info');
  const moments = [...momentsOf(groups.flatMap(({ lanes }) => lanes)), ...(shaded ? [Date.parse(shaded.since)] : [])];
  // The clock here moves in steps, and a node's may run ahead of it.
  const now = moments.reduce((latest, time) => Math.max(latest, time + 1000), clock);
  const axis = buildAxis(moments, now);
  const isRed = shaded !== undefined && isCostly(shaded, job);

  return (
    <figure aria-label="Timeline" className="px-4 py-3 [--names:8.5rem] @3xl:[--names:10rem]">
      <ul className="mb-3 grid gap-1 empty:hidden">
        {job.findings.map((finding) => (
          <li key={finding.code} className="flex gap-2 font-medium wrap-anywhere">
            <SeverityMark severity={finding.severity} isCostly={isCostly(finding, job)} className="mt-0.75" />
            {finding.message}
          </li>
        ))}
      </ul>
      <div className={ROW}>
        <span className="self-start text-[0.6875rem] leading-4 text-muted @max-lg:hidden">UTC</span>
        <div ref={track}>{width > 0 && <Scale axis={axis} width={width} now={now} end={isPast(job) ? 'end' : 'now'} />}</div>
      </div>
      <div className={cx('relative pb-1', shaded && '@max-lg:pt-5')}>
        {shaded && (
          <div className="absolute inset-0 @lg:left-(--names)">
            <div
              data-testid="shaded"
              style={{ left: percent(axis.place(Date.parse(shaded.since))) }}
              className={cx(
                'absolute inset-y-0 right-0 border-l',
                isRed ? 'border-danger/35 bg-danger/8' : 'border-warn/35 bg-warn/8',
              )}
            />
            <p className={cx('absolute top-1 right-1.5 text-xs font-medium', isRed ? 'text-danger' : 'text-warn')}>
              {shaded.severity === 'disagreement' ? 'Status is wrong' : 'Warning'} for <RelativeTime time={shaded.since} />
            </p>
          </div>
        )}
        {groups.map(({ title, lanes }) => (
          <div key={title} className="relative not-last:mb-2 not-last:border-b not-last:pb-2">
            <h3 className="eyebrow w-fit py-1">{title}</h3>
            <ul aria-label={title}>
              {lanes.map((lane) => (
                <li key={lane.key} className={ROW}>
                  <div className="flex h-7 min-w-0 items-center gap-1.5 pr-3 @max-lg:-mb-1.5 @max-lg:h-6 @max-lg:text-xs">
                    {lane.pod ? (
                      <PodLink job={job} pod={lane.pod} />
                    ) : (
                      <span title={lane.label} className="truncate">
                        {lane.label}
                      </span>
                    )}
                    {lane.flag && <span className="shrink-0 text-xs font-medium text-danger">{lane.flag}</span>}
                    {lane.pod && !lane.flag && !lane.label.toLowerCase().includes(lane.pod.type.toLowerCase()) && (
                      <span className="max-w-1/2 shrink-0 truncate text-xs text-muted">{lane.pod.type}</span>
                    )}
                  </div>
                  <LaneTrack lane={lane} axis={axis} width={width} />
                </li>
              ))}
            </ul>
          </div>
        ))}
      </div>
      <figcaption className="mt-3 text-xs text-muted">
        {axis.stretches.some(({ folded }) => folded) && 'Where the axis is dashed, nothing changed, and time is drawn shorter. '}
        {job.state === 'Deleted' && 'A deletion leaves no timestamp, so the time shown for it may be wrong. '}
        {job.hidden.includes('events') && 'Events are hidden from you. '}
        Times are in UTC.
      </figcaption>
    </figure>
  );
}
