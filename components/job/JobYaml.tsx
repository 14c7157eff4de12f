import { useQuery } from '@tanstack/react-query';
import { Fragment, memo, type ReactNode } from 'react';
import { isPast } from '@/lib/api/history';
import type { JobDetail } from '@/lib/api/jobs';
import { apiFetch, isMissing } from '@/lib/browser/api';
import { setView, useViewParam } from '@/lib/browser/view';
import { CopyButton } from '../ui/CopyButton';
import { Empty, ErrorState, Loading } from '../ui/states';
import { urlBelow } from './logs/urls';
import { PodSelect } from './PodSelect';

const KEY = /^( *(?:- )*)([\w./-]+)(:(?: .*)?)$/;
const MOST_LINES_COLOURED = 5000;

const Coloured = memo(function Coloured({ yaml }: { yaml: string }): ReactNode {
  const lines = yaml.split('\n');
  if (lines.length > MOST_LINES_COLOURED) return yaml;
  return lines.map((line, number) => {
    const [, indent, key, rest = line] = KEY.exec(line) ?? [];
    return (
      <Fragment key={number}>
        {indent}
        {key && <span className="text-accent">{key}</span>}
        {`${rest}\n`}
      </Fragment>
    );
  });
});

export function JobYaml({ job }: { job: JobDetail }): ReactNode {
  // Orphans have no job to show, and of another workload only the pods are read.
  const hasOnlyPods = job.state === 'Deleted' || job.knownByPods;
  const pod = useViewParam('pod') ?? (hasOnlyPods ? job.pods[0]?.name : undefined);
  const { data, error, refetch } = useQuery({
    // Below the job's own key, so that it is read again whenever the job is.
    queryKey: ['job', job.id, 'yaml', job.uid, pod],
    queryFn: async ({ signal }) => (await apiFetch(urlBelow(job, 'yaml', pod ? { pod } : {}), { signal })).text(),
    gcTime: 0,
  });

  return (
    <>
      <div className="flex items-center gap-3 border-b px-4 py-2">
        <PodSelect
          job={job}
          label="Object"
          also={hasOnlyPods ? undefined : 'job'}
          value={{ pod }}
          onChange={(chosen) => setView({ pod: chosen.pod })}
        />
        <span className="text-xs text-muted @max-md:hidden">
          {isPast(job) ? 'As saved, without commands, variables’ values and other free text' : 'Without managedFields'}
        </span>
        {data !== undefined && !error && <CopyButton text={data} label="Copy YAML" size="md" className="ml-auto" />}
      </div>
      {isMissing(error) && <Empty title={pod ? 'This pod is gone' : 'This job is gone'}>{error.message}</Empty>}
      {error && !isMissing(error) && <ErrorState title="The YAML could not be read" error={error} onRetry={refetch} />}
      {!error && data === undefined && <Loading />}
      {!error && data !== undefined && (
        <pre
          role="region"
          aria-label="YAML"
          tabIndex={0}
          className="min-h-0 flex-1 overflow-auto bg-subtle px-4 py-3 font-mono text-xs leading-4.5 -outline-offset-2"
        >
          <Coloured yaml={data} />
        </pre>
      )}
    </>
  );
}
