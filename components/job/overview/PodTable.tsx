import { useVirtualizer } from '@tanstack/react-virtual';
import { type ReactNode, useMemo, useRef, useState } from 'react';
import type { JobDetail, PodView } from '@/lib/api/jobs';
import { formatCount } from '@/lib/util/format';
import { byIndex } from '@/lib/api/log-choice';
import { Button } from '../../ui/Button';
import { cx } from '../../ui/cx';
import { Icon } from '../../ui/Icon';
import { KeepEnd } from '../../ui/KeepEnd';
import { type MarkedPhase, PHASE_LOOKS, PhaseMark } from '../../ui/marks';
import { RelativeTime } from '../../ui/RelativeTime';
import { PodLink } from '../PodLink';
import { describeSort, markedFirst, markOf, type ReplicaType, shortNode } from '../pods';

const ROW_PX = 26;
const MOST_UNFOLDED = 10;
const SHOWN_WHEN_FOLDED = 5;
const NUMBER = 'pr-3 text-right tabular-nums';

function PodRow({ job, pod, position }: { job: JobDetail; pod: PodView; position: number }): ReactNode {
  const mark = markOf(pod);
  return (
    <tr
      aria-rowindex={position + 2}
      style={{ height: ROW_PX }}
      className={cx('hover:bg-hover', pod.superseded && 'text-muted italic')}
    >
      <td className="pr-2">
        <PodLink job={job} pod={pod} className="block" />
      </td>
      <td className="pr-2" title={[describeSort(pod), pod.message].filter(Boolean).join('\n')}>
        <span className="flex items-center gap-1">
          <PhaseMark phase={mark} />
          <span className="truncate">{pod.reason}</span>
        </span>
      </td>
      <td className={cx(NUMBER, !!pod.exitCode && 'text-danger')} title={pod.exitMeaning}>
        {pod.exitCode}
      </td>
      <td className={cx(NUMBER, pod.restarts > 0 ? 'font-medium text-warn' : 'text-muted')}>{pod.restarts}</td>
      <td className="text-muted @md:pr-2" title={pod.node}>
        <KeepEnd>{shortNode(pod.node ?? 'none')}</KeepEnd>
      </td>
      <td className="text-right text-muted @max-md:hidden">
        <RelativeTime time={pod.createdAt} />
      </td>
    </tr>
  );
}

function Counts({ pods, wanted }: { pods: PodView[]; wanted: number }): ReactNode {
  const counts: Partial<Record<MarkedPhase, number>> = { Missing: wanted - pods.filter((pod) => !pod.superseded).length };
  for (const pod of pods) counts[markOf(pod)] = (counts[markOf(pod)] ?? 0) + 1;
  return (Object.keys(PHASE_LOOKS) as MarkedPhase[])
    .filter((phase) => (counts[phase] ?? 0) > 0)
    .map((phase) => (
      <PhaseMark key={phase} phase={phase}>
        {formatCount(counts[phase] ?? 0)} {phase === 'Missing' ? 'without a pod' : phase}
      </PhaseMark>
    ));
}

export function PodTable({ job, type, wanted, pods }: ReplicaType & { job: JobDetail }): ReactNode {
  const [unfolded, setUnfolded] = useState(false);
  const isLarge = pods.length > MOST_UNFOLDED;
  const scrolls = isLarge && unfolded;
  const rows = useMemo(
    () => (isLarge && !unfolded ? markedFirst(job, pods).slice(0, SHOWN_WHEN_FOLDED) : pods.toSorted(byIndex)),
    [job, pods, isLarge, unfolded],
  );
  const scroller = useRef<HTMLDivElement>(null);
  // eslint-disable-next-line react-hooks/incompatible-library
  const virtual = useVirtualizer({
    count: rows.length,
    enabled: scrolls,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_PX,
    overscan: 10,
  });
  const first = scrolls ? (virtual.getVirtualIndexes()[0] ?? 0) : 0;
  const end = scrolls ? (virtual.getVirtualIndexes().at(-1) ?? 0) + 1 : rows.length;

  return (
    <div role="group" aria-label={type}>
      <div className="flex flex-wrap items-center gap-x-3">
        <h4 className="font-semibold wrap-anywhere">{type}</h4>
        <Counts pods={pods} wanted={wanted} />
        {wanted > 0 && <span className="ml-auto text-xs text-muted">{formatCount(wanted)} wanted</span>}
      </div>
      {pods.length > 0 && (
        <div ref={scroller} className="max-h-96 scroll-pt-6 overflow-auto">
          <table aria-label={`${type} pods`} aria-rowcount={pods.length + 1} className="w-full table-fixed">
            <thead className="sticky top-0 bg-canvas text-left text-xs text-muted">
              <tr aria-rowindex={1} className="h-6 *:font-normal">
                <th>Pod</th>
                <th className="w-[28%] @md:w-[27%]">Status</th>
                <th className={`w-9 ${NUMBER}`}>Exit</th>
                <th className={`w-15 ${NUMBER}`}>Restarts</th>
                <th className="w-[19%] @md:w-[22%]">Node</th>
                <th className="w-12 text-right @max-md:hidden">Age</th>
              </tr>
            </thead>
            <tbody>
              <tr aria-hidden style={{ height: first * ROW_PX }} />
              {rows.slice(first, end).map((pod, offset) => (
                <PodRow key={pod.name} job={job} pod={pod} position={first + offset} />
              ))}
              <tr aria-hidden style={{ height: (rows.length - end) * ROW_PX }} />
            </tbody>
          </table>
        </div>
      )}
      {isLarge && (
        <p className="mt-1 flex items-center gap-2 text-xs text-muted">
          <Button size="sm" aria-expanded={unfolded} onClick={() => setUnfolded(!unfolded)}>
            <Icon name={unfolded ? 'chevronDown' : 'chevronRight'} />
            All {formatCount(pods.length)} pods
          </Button>
          {unfolded ? 'By index' : `Showing ${SHOWN_WHEN_FOLDED}, those that differ first`}
        </p>
      )}
    </div>
  );
}
