import { type MouseEvent, type ReactNode, useEffect, useState } from 'react';
import { logsDownloadUrl } from '@/components/job/logs/urls';
import { Icon } from '@/components/ui/Icon';
import type { Plan } from '@/lib/api/actions';
import { downloadText } from '@/lib/browser/download';
import { useSession } from '@/lib/browser/session';
import { formatCount, plural } from '@/lib/util/format';
import { fetchLogs, type MissingLog, podsToSave } from './logs-download';

interface Props {
  plans: Plan[];
  /** The confirmation must wait while this is true, or the pods would be deleted before their logs are read. */
  onBusy(isBusy: boolean): void;
}

function Missing({ missing, total }: { missing: MissingLog[]; total: number }): ReactNode {
  return (
    <div role="alert" className="basis-full text-danger">
      <b className="font-semibold">
        The logs of {formatCount(missing.length)} of {plural(total, 'pod')} are missing or incomplete.
      </b>
      <ul tabIndex={0} aria-label="Missing logs" className="max-h-20 overflow-y-auto wrap-anywhere">
        {missing.map(({ pod, why }, position) => (
          <li key={position}>
            {pod}: {why}
          </li>
        ))}
      </ul>
    </div>
  );
}

/** Logs are deleted with their pods. This is beside the button that confirms, so that it is always in view. */
export function LogsFirst({ plans, onBusy }: Props): ReactNode {
  const source = useSession()?.source;
  const [download, setDownload] = useState<AbortController>();
  const [done, setDone] = useState(0);
  const [missing, setMissing] = useState<MissingLog[]>();
  useEffect(() => () => download?.abort(), [download]);
  const pods = podsToSave(plans);
  const [first] = pods;
  if (!first || source === 'file' || source === 'recorded') return null;

  async function start(event: MouseEvent, fileName: string): Promise<void> {
    event.preventDefault();
    if (download) return;
    const started = new AbortController();
    setDownload(started);
    setDone(0);
    setMissing(undefined);
    onBusy(true);
    const result = await fetchLogs(pods, started.signal, () => setDone((count) => count + 1)).catch(() => undefined);
    if (result && result.missing.length < pods.length) downloadText(fileName, result.file);
    setMissing(result?.missing);
    setDownload(undefined);
    onBusy(false);
  }

  return (
    <div className="flex flex-wrap items-center gap-x-3 gap-y-1 border-t px-5 py-2 text-xs">
      <a
        href={logsDownloadUrl(first.job)}
        aria-disabled={download !== undefined}
        className="link inline-flex items-center gap-1"
        onClick={(event) => start(event, `${plans.length === 1 ? first.job.name : `${plans.length}-jobs`}.log`)}
      >
        <Icon name={download ? 'spinner' : 'download'} size={13} />
        Download their logs first
      </a>
      <span aria-live="polite" className="text-muted">
        {download && `${formatCount(done)} of ${plural(pods.length, 'pod')} read. You can confirm when all are.`}
        {!download && !missing && 'Trainwatch keeps no more than their last lines.'}
        {missing?.length === 0 && `The logs of ${plural(pods.length, 'pod')} are downloaded.`}
      </span>
      {download && (
        <button type="button" className="link" onClick={() => download.abort()}>
          Stop the download
        </button>
      )}
      {missing && missing.length > 0 && <Missing missing={missing} total={pods.length} />}
    </div>
  );
}
