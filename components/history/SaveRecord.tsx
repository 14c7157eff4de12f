import type { ReactNode } from 'react';
import { urlBelow } from '@/components/job/logs/urls';
import { Button } from '@/components/ui/Button';
import { Icon } from '@/components/ui/Icon';
import type { JobDetail } from '@/lib/api/jobs';
import { apiFetch } from '@/lib/browser/api';
import { downloadText } from '@/lib/browser/download';
import { useWrite } from '@/lib/browser/write';

async function download(job: JobDetail): Promise<void> {
  const response = await apiFetch(urlBelow(job, 'record', {}));
  const fileName = /filename="(.+)"/.exec(response.headers.get('Content-Disposition') ?? '')?.[1];
  downloadText(fileName ?? `${job.name}.json`, await response.text(), 'application/json');
}

export function SaveRecord({ job }: { job: JobDetail }): ReactNode {
  const { start, isPending, error } = useWrite(() => download(job));
  return (
    <span className="relative mt-0.5">
      <Button
        variant="ghost"
        size="sm"
        title="One file with the job’s objects, Events and last log lines, for a ticket"
        className="@max-md:gap-0 @max-md:text-[0px]"
        aria-disabled={isPending}
        onClick={() => start()}
      >
        <Icon name={isPending ? 'spinner' : 'download'} />
        Save record
      </Button>
      {error && (
        <span role="alert" className="absolute top-full right-0 z-10 w-60 rounded-md border bg-canvas p-2 text-xs text-danger">
          The record was not saved. {error.message}
        </span>
      )}
    </span>
  );
}
