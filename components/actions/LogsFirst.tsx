import { type ReactNode, useEffect, useState } from 'react';
import { logsDownloadUrl } from '@/components/job/logs/urls';
import { Icon } from '@/components/ui/Icon';
import type { Plan } from '@/lib/api/actions';
import { downloadText } from '@/lib/browser/download';
import { useSession } from '@/lib/browser/session';
import { onCluster } from '@/lib/judge/triage/clusters';
import { fileNamePart, formatCount, plural } from '@/lib/util/format';
import { fetchLogs, podsToSave, type PodToSave, type SavedLog } from './logs-download';

interface Props {
  plans: Plan[];
  /** The confirmation must wait while this is true, or the pods would be deleted before their logs are read. */
  onBusy(isBusy: boolean): void;
}

const CLOSED = 'closed';

const SHORTFALLS = {
  missing: { tone: 'text-danger', label: 'Missing logs', words: 'are missing or incomplete' },
  doubtful: { tone: 'text-warn', label: 'Logs that may lack lines', words: 'may lack their earlier lines' },
};

function Lacking({ kind, logs, total }: { kind: keyof typeof SHORTFALLS; logs: SavedLog[]; total: number }): ReactNode {
  const { tone, label, words } = SHORTFALLS[kind];
  if (logs.length === 0) return null;
  return (
    <div role="alert" className={`basis-full ${tone}`}>
      <b className="font-semibold">
        The logs of {formatCount(logs.length)} of {plural(total, 'pod')} {words}.
      </b>
      <ul tabIndex={0} aria-label={label} className="max-h-20 overflow-y-auto wrap-anywhere">
        {logs.map(({ job, pod, why, doubt }, position) => (
          <li key={position}>
            {onCluster(pod, job.cluster)}: {why ?? doubt}
          </li>
        ))}
      </ul>
    </div>
  );
}

/** Logs are deleted with their pods. This is beside the button that confirms, so that it is always in view. */
export function LogsFirst({ plans, onBusy }: Props): ReactNode {
  const source = useSession()?.source;
  const [download, setDownload] = useState<{ control: AbortController; total: number }>();
  const [done, setDone] = useState(0);
  const [saved, setSaved] = useState<{ logs: SavedLog[]; files: number }>();
  useEffect(() => () => download?.control.abort(CLOSED), [download]);
  const pods = podsToSave(plans);
  const [first] = pods;
  if (!first || source === 'file' || source === 'recorded') return null;
  const name =
    plans.length === 1 ? fileNamePart([first.job.cluster, first.job.name].filter(Boolean).join('-')) : `${plans.length}-jobs`;
  const missing = saved?.logs.filter(({ why }) => why) ?? [];
  const complete = saved?.logs.filter(({ why }) => !why) ?? [];
  const doubtful = complete.filter(({ doubt }) => doubt);

  /** `earlier` is what the files so far hold. Each try gives a file of its own. */
  async function start(wanted: PodToSave[], earlier = { logs: [] as SavedLog[], files: 0 }): Promise<void> {
    if (download) return;
    const control = new AbortController();
    setDownload({ control, total: wanted.length });
    setDone(0);
    setSaved(undefined);
    onBusy(true);
    const { file, logs } = await fetchLogs(wanted, control.signal, () => setDone((count) => count + 1));
    if (control.signal.reason === CLOSED) return;
    if (file) downloadText(`${name}${earlier.files > 0 ? `-part-${earlier.files + 1}` : ''}.log`, file);
    setSaved({ logs: [...earlier.logs, ...logs], files: earlier.files + (file ? 1 : 0) });
    setDownload(undefined);
    onBusy(false);
  }

  return (
    <div className="flex flex-wrap items-center gap-x-3 gap-y-1 border-t px-5 py-2 text-xs">
      <a
        href={logsDownloadUrl(first.job)}
        aria-disabled={download !== undefined}
        className="link inline-flex items-center gap-1"
        onClick={(event) => {
          event.preventDefault();
          void start(pods);
        }}
      >
        <Icon name={download ? 'spinner' : 'download'} size={13} />
        Download their logs first
      </a>
      <span aria-live="polite" className="text-muted">
        {download && `${formatCount(done)} of ${plural(download.total, 'pod')} read. You can confirm when all are.`}
        {!download && !saved && 'Trainwatch keeps no more than their last lines.'}
        {saved &&
          missing.length === 0 &&
          `${doubtful.length > 0 ? 'All that the nodes serve is' : `The logs of ${plural(pods.length, 'pod')} are`} downloaded${saved.files > 1 ? `, in ${saved.files} files` : ''}.`}
      </span>
      {download && (
        <button type="button" className="link" onClick={() => download.control.abort()}>
          Stop the download
        </button>
      )}
      {saved && missing.length > 0 && (
        <button type="button" className="link" onClick={() => start(missing, { ...saved, logs: complete })}>
          Try the {plural(missing.length, 'missing log')} again
        </button>
      )}
      <Lacking kind="missing" logs={missing} total={pods.length} />
      <Lacking kind="doubtful" logs={doubtful} total={pods.length} />
    </div>
  );
}
