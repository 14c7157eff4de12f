import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Capacity, GpuDemand, KueueQuota } from '@/lib/api/capacity';
import { isPast } from '@/lib/api/history';
import type { JobDetail } from '@/lib/api/jobs';
import { getJson } from '@/lib/browser/api';
import { RelativeTime } from '../../ui/RelativeTime';
import { urlBelow } from '../logs/urls';
import { Fact, Facts } from './Facts';

const REFRESH_MS = 30_000;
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
        On nodes that are Ready and not cordoned, <RelativeTime time={nodes.readAt} ago />. Selectors may exclude more, and so may
        taints while the job has no pods.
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
  if (!waits || (!error && !data?.asks.length)) return null;
  return (
    <article aria-label="Why it waits" className="rounded-md border">
      <Facts>
        {error || !data ? (
          <Fact name="Free GPUs">
            <Unknown why={error?.message ?? ''} />
          </Fact>
        ) : (
          <>
            <Fact name="Waits for">{data.asks.map(describeDemand).join(' ')}</Fact>
            {data.nodes && (
              <Fact name="Nodes">
                <Supply nodes={data.nodes} />
              </Fact>
            )}
            {data.queue && (
              <Fact name="Queue">
                {'unknown' in data.queue ? <Unknown why={data.queue.unknown} /> : <Quota queue={data.queue} />}
              </Fact>
            )}
          </>
        )}
      </Facts>
    </article>
  );
}
