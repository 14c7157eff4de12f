import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Capacity, GpuDemand, KueueQuota } from '@/lib/api/capacity';
import { isPast } from '@/lib/api/history';
import type { BlockedByWaste, JobDetail } from '@/lib/api/jobs';
import { splitId } from '@/lib/api/paths';
import { getJson } from '@/lib/browser/api';
import { MAY_BE_PASSED } from '@/lib/judge/triage/capacity-words';
import { blockInWords, placeInWords } from '@/lib/judge/triage/line';
import { plural } from '@/lib/util/format';
import { displayName } from '../../actions/wording';
import { CapacityLink } from '../../capacity/links';
import { RunAnchor } from '../../history/RunAnchor';
import { RelativeTime } from '../../ui/RelativeTime';
import { urlBelow } from '../logs/urls';
import { Fact, Facts } from './Facts';

const REFRESH_MS = 10_000;
const REMARK = 'text-xs text-muted';

const describeDemand = ({ resource, total, largestPod }: GpuDemand): string =>
  `${total} ${resource}${largestPod === undefined ? '' : `, up to ${largestPod} in one pod`}.`;

function Unknown({ why }: { why: string }): ReactNode {
  return <span className="text-muted">Not known. {why}</span>;
}

function Supply({ nodes }: { nodes: NonNullable<Capacity['nodes']> }): ReactNode {
  if ('unknown' in nodes) return <Unknown why={nodes.unknown} />;
  return (
    <>
      {nodes.gpus.map(({ resource, free, total, mostOnOneNode, tainted }) => (
        <p key={resource}>
          {total === 0
            ? `No node that it can use has ${resource}.`
            : `${free} of ${total} ${resource} free, at most ${mostOnOneNode} on one node.`}
          {tainted && ` Nodes with ${tainted.gpus} more have a taint that it does not tolerate: ${tainted.taints.join(', ')}.`}
        </p>
      ))}
      <p className={REMARK}>
        On nodes that report no fault and are not cordoned, <RelativeTime time={nodes.readAt} ago />. Selectors may exclude more,
        and so may taints while the job has no pods.
      </p>
    </>
  );
}

function Quota({ queue: { clusterQueue, cohort, quotas, holders } }: { queue: KueueQuota }): ReactNode {
  return (
    <>
      {quotas.length === 0 && <p>{clusterQueue} has no GPU quota.</p>}
      {quotas.map(({ flavor, resource, nominal, reserved }) => (
        <p key={`${flavor} ${resource}`}>{`${clusterQueue}: ${reserved} of ${nominal} ${resource} in use (flavor ${flavor}).`}</p>
      ))}
      {cohort && <p className={REMARK}>It shares quota with cohort {cohort}.</p>}
      {holders.length > 0 && (
        <p className={REMARK}>
          The largest jobs in it that you can see:{' '}
          {holders.map(({ namespace, name, gpus }) => `${namespace}/${name} (${gpus})`).join(', ')}.
        </p>
      )}
    </>
  );
}

function InTheWay({ blocked }: { blocked: BlockedByWaste }): ReactNode {
  return (
    <>
      {blockInWords(blocked)}.
      <ul aria-label="Jobs that waste them" className="flex flex-wrap gap-x-4 *:py-0.5">
        {blocked.jobs.map((id) => (
          <li key={id}>
            <RunAnchor id={id} className="link">
              {displayName(splitId(id).id)}
            </RunAnchor>
          </li>
        ))}
        {blocked.otherJobs ? <li className="text-muted">{plural(blocked.otherJobs, 'job')} not named here</li> : null}
      </ul>
    </>
  );
}

function Figures({ asks, nodes, queue }: Capacity): ReactNode {
  return (
    <>
      <Fact name="Waits for">{asks.map(describeDemand).join(' ')}</Fact>
      {nodes && (
        <Fact name="Nodes">
          <Supply nodes={nodes} />
        </Fact>
      )}
      {queue && <Fact name="Queue">{'unknown' in queue ? <Unknown why={queue.unknown} /> : <Quota queue={queue} />}</Fact>}
    </>
  );
}

/** For a job that a queue or the scheduler keeps waiting for GPUs. */
export function CapacityCard({ job }: { job: JobDetail }): ReactNode {
  const isQueued = job.findings.some(({ code }) => code === 'waiting-in-queue');
  const waits = !isPast(job) && (isQueued || job.pods.some(({ phase, node, gpus }) => phase === 'Pending' && !node && gpus > 0));
  const { data, error } = useQuery({
    queryKey: ['capacity', job.id],
    queryFn: ({ signal }) => getJson<Capacity>(urlBelow(job, 'capacity'), signal),
    enabled: waits,
    refetchInterval: REFRESH_MS,
  });
  const { line, blockedByWaste } = job;
  const hasFigures = waits && (error !== null || Boolean(data?.asks.length));
  if (isPast(job) || (!hasFigures && !line && !blockedByWaste)) return null;
  return (
    <article aria-label="Why it waits" className="rounded-md border">
      <Facts>
        {line && (
          <Fact name="Place">
            <b className="font-semibold">{placeInWords(line)}.</b> {line.mayBePassed && MAY_BE_PASSED}
          </Fact>
        )}
        {blockedByWaste && (
          <Fact name="In the way">
            <InTheWay blocked={blockedByWaste} />
          </Fact>
        )}
        {hasFigures && error && (
          <Fact name="Free GPUs">
            <Unknown why={error.message} />
          </Fact>
        )}
        {hasFigures && !error && data && <Figures {...data} />}
      </Facts>
      <p className="border-t px-3 py-1.5 text-xs">
        <CapacityLink job={job.id} className="link">
          All GPUs and queues
        </CapacityLink>
      </p>
    </article>
  );
}
