import { type ReactNode, useEffect, useMemo } from 'react';
import type { JobDetail, PodView } from '@/lib/api/jobs';
import { formatCount } from '@/lib/util/format';
import { useShortcuts } from '@/lib/browser/shortcuts';
import { setView, useViewParam } from '@/lib/browser/view';
import { groupAlike, likenessOf } from '@/lib/api/log-choice';
import { Button } from '../../ui/Button';
import { Kbd } from '../../ui/Kbd';
import { useLogAccess } from '../logs/access';
import { Toggle } from '../logs/Toggle';
import { NoPods } from '../NoPods';
import { describeSort, markedFirst, oddPods, replicaTypes, shortName, type Standout, standouts } from '../pods';
import { NO_LOG_CHOSEN, showPod } from '../tabs';
import { useWidth } from '../useWidth';
import { CellGlyph, cellId, Cells, lookOf, swatchClass } from './Cells';
import { nextAmong, rowsByIndex, rowsByNode } from './model';
import { PodCard } from './PodCard';

const LABEL_PX = 34;
const GAP_PX = 2;

/** Rows of 8, 16, 32 or 48, as ranks come eight to a node, with cells as large as then fit. */
function layoutFor(width: number, pods: number): { columns: number; cellPx: number } {
  const largest = pods > 512 ? 14 : pods > 64 ? 18 : 24;
  const room = (columns: number): number => Math.floor((width - LABEL_PX) / columns) - GAP_PX;
  const columns = (pods > 512 ? [64, 48, 32, 16] : pods > 64 ? [32, 16] : [16]).find((count) => room(count) >= 12) ?? 8;
  return { columns, cellPx: Math.min(largest, room(columns)) };
}

function select(pod: string | undefined): void {
  if (pod) setView({ ...NO_LOG_CHOSEN, pod });
}

/** The key to the cells, and a way to step through the pods of each sort. */
function Legend({
  jobName,
  pods,
  odd,
  marked,
  selected,
}: {
  jobName: string;
  pods: PodView[];
  odd: Set<string>;
  marked: Map<string, Standout>;
  selected?: string;
}): ReactNode {
  const groups = useMemo(
    () => [
      ...pods.filter(({ name }) => marked.has(name)).map((pod) => [pod]),
      ...groupAlike(pods.filter(({ name }) => !marked.has(name))),
    ],
    [pods, marked],
  );
  return groups.map((group) => {
    const [pod] = group;
    if (!pod) return null;
    const isOdd = group.every(({ name }) => odd.has(name));
    const standout = marked.get(pod.name);
    const look = lookOf(pod, standout);
    return (
      <Button
        key={standout?.reason ?? likenessOf(pod)}
        size="sm"
        variant="ghost"
        title="Select the next of these"
        onClick={() => select(nextAmong(group, selected)?.name)}
      >
        <span aria-hidden className={`${swatchClass(look, isOdd)} [--cell:14px]`}>
          <CellGlyph look={look} standout={standout} />
        </span>
        {standout ? `${shortName(pod.name, jobName)}: ${standout.words}` : `${formatCount(group.length)} ${describeSort(pod)}`}
      </Button>
    );
  });
}

export function ReplicaGrid({ job }: { job: JobDetail }): ReactNode {
  const [ref, width] = useWidth();
  const byNode = useViewParam('gridByNode') === 'true';
  const selected = useViewParam('pod');
  const opens = useLogAccess(job) === 'allowed' ? 'logs' : 'yaml';
  const { columns, cellPx } = layoutFor(width, job.pods.length);
  const marked = useMemo(() => standouts(job), [job]);
  const odd = useMemo(() => oddPods(job), [job]);
  const oddOnes = useMemo(
    () =>
      markedFirst(
        job,
        job.pods.filter(({ name }) => odd.has(name)),
      ),
    [job, odd],
  );
  const sections = useMemo(
    () =>
      byNode
        ? [{ type: 'Nodes', wanted: 0, pods: job.pods, rows: rowsByNode(job.pods, odd) }]
        : replicaTypes(job).map((type) => ({ ...type, rows: rowsByIndex(type, columns) })),
    [job, odd, byNode, columns],
  );

  function selectNextOdd(): void {
    const next = nextAmong(oddOnes, selected);
    if (!next) return;
    select(next.name);
    document.getElementById(cellId(next.name))?.closest<HTMLElement>('[role=listbox]')?.focus({ preventScroll: true });
  }

  useShortcuts({ n: selectNextOdd });
  const isDrawn = width > 0;
  useEffect(() => {
    if (selected && isDrawn) document.getElementById(cellId(selected))?.scrollIntoView({ block: 'nearest' });
  }, [selected, isDrawn]);

  if (job.pods.length === 0) return <NoPods job={job} />;
  const pod = job.pods.find(({ name }) => name === selected);
  return (
    <>
      <div className="flex flex-wrap items-center gap-x-3 gap-y-1 border-b px-4 py-2">
        {oddOnes.length > 0 && (
          <Button aria-keyshortcuts="n" onClick={selectNextOdd}>
            {oddOnes.length === 1 ? 'Find the pod that differs' : `Next of ${formatCount(oddOnes.length)} pods that differ`}
            <Kbd hint>n</Kbd>
          </Button>
        )}
        {oddOnes.length === 0 && <span className="text-muted">No pod differs from the others of its type.</span>}
        <span className="ml-auto">
          <Toggle name="gridByNode" checked={byNode}>
            Group by node
          </Toggle>
        </span>
      </div>
      <div ref={ref} className="grid flex-1 grid-cols-1 content-start gap-4 px-4 py-3">
        {isDrawn &&
          sections.map(({ type, wanted, pods, rows }) => (
            <div key={type}>
              <div className="mb-2 flex flex-wrap items-center gap-x-1">
                <h3 className="mr-1 font-semibold wrap-anywhere">{type}</h3>
                <Legend jobName={job.name} {...{ pods, odd, marked, selected }} />
                {wanted > pods.length && (
                  <span className="px-2 text-xs text-muted">{formatCount(wanted - pods.length)} without a pod</span>
                )}
              </div>
              <Cells
                {...{ rows, byNode, odd, marked, selected }}
                label={byNode ? 'Pods by node' : `${type} replicas`}
                cellPx={byNode ? 16 : cellPx}
                onSelect={select}
                onOpen={(name) => showPod(opens, name)}
              />
            </div>
          ))}
      </div>
      <div className="sticky bottom-0 border-t bg-subtle px-4 py-2.5">
        {pod ? (
          <PodCard job={job} pod={pod} />
        ) : (
          <p className="text-muted">
            {selected ? `${selected} is gone.` : 'Pick a pod to see it here.'}
            <span className="max-sm:hidden"> The arrows move, and Enter opens its {opens === 'logs' ? 'log' : 'YAML'}.</span>
          </p>
        )}
      </div>
    </>
  );
}
