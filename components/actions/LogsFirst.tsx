import { type MouseEvent, type ReactNode, useEffect, useState } from 'react';
import { logsDownloadUrl } from '@/components/job/logs/urls';
import { Icon } from '@/components/ui/Icon';
import type { Plan } from '@/lib/api/actions';
import { downloadText } from '@/lib/browser/download';
import { useSession } from '@/lib/browser/session';
import { fileNamePart, formatCount, plural } from '@/lib/util/format';
import { fetchLogs, type MissingLog, podsToSave, type Shortfall } from './logs-download';

interface Props {
  plans: Plan[];
  /** The confirmation must wait while this is true, or the pods would be deleted before their logs are read. */
  onBusy(isBusy: boolean): void;
}

const SHORTFALLS = {
  missing: { tone: 'text-danger', label: 'Missing logs', words: 'are missing or incomplete' },
  doubtful: { tone: 'text-warn', label: 'Logs that may lack lines', words: 'may lack their earlier lines' },
};

function Lacking({ kind, logs, total }: { kind: keyof Shortfall; logs: MissingLog[]; total: number }): ReactNode {
  const { tone, label, words } = SHORTFALLS[kind];
  if (logs.length === 0) return null;
  return (
    <div role="alert" className={`basis-full ${tone}`}>
      <b className="font-semibold">
        The logs of {formatCount(logs.length)} of {plural(total, 'pod')} {words}.
      </b>
      <ul tabIndex={0} aria-label={label} className="max-h-20 overflow-y-auto wrap-anywhere">
        {logs.map(({ pod, why }, position) => (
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
  const [{ missing, doubtful = [] } = {}, setShortfall] = useState<Partial<Shortfall>>();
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
    setShortfall(undefined);
    onBusy(true);
    const result = await fetchLogs(pods, started.signal, () => setDone((count) => count + 1)).catch(() => undefined);
    if (result && result.missing.length < pods.length) downloadText(fileName, result.file);
    setShortfall({ missing: result?.missing, doubtful: result?.doubtful });
    setDownload(undefined);
    onBusy(false);
  }

  return (
    <div className="flex flex-wrap items-center gap-x-3 gap-y-1 border-t px-5 py-2 text-xs">
      <a
        href={logsDownloadUrl(first.job)}
        aria-disabled={download !== undefined}
        className="link inline-flex items-center gap-1"
        onClick={(event) =>
          start(
            event,
            `${plans.length === 1 ? fileNamePart([first.job.cluster, first.job.name].filter(Boolean).join('-')) : `${plans.length}-jobs`}.log`,
          )
        }
      >
        <Icon name={download ? 'spinner' : 'download'} size={13} />
        Download their logs first
      </a>
      <span aria-live="polite" className="text-muted">
        {download && `${formatCount(done)} of ${plural(pods.length, 'pod')} read. You can confirm when all are.`}
        {!download && !missing && 'Trainwatch keeps no more than their last lines.'}
        {missing?.length === 0 &&
          (doubtful.length > 0
            ? 'All that the nodes serve is downloaded.'
            : `The logs of ${plural(pods.length, 'pod')} are downloaded.`)}
      </span>
      {download && (
        <button type="button" className="link" onClick={() => download.abort()}>
          Stop the download
        </button>
      )}
      <Lacking kind="missing" logs={missing ?? []} total={pods.length} />
      <Lacking kind="doubtful" logs={doubtful} total={pods.length} />
    </div>
  );
}
