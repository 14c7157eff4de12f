import { type MouseEvent, type ReactNode, useState } from 'react';
import { apiFetch } from '@/lib/browser/api';
import { messageOf } from '@/lib/util/errors';

/** A browser tells the page nothing of a download that fails. So the page asks first, and then leaves the file to the browser. */
async function download(url: string): Promise<void> {
  const response = await apiFetch(`${url}&tail=0`);
  await response.body?.cancel();
  Object.assign(document.createElement('a'), { href: url, download: '' }).click();
}

export function DownloadLink({ url, className, children }: { url: string; className: string; children: ReactNode }): ReactNode {
  const [busy, setBusy] = useState(false);
  const [failure, setFailure] = useState<string>();

  async function start(event: MouseEvent): Promise<void> {
    event.preventDefault();
    if (busy) return;
    setBusy(true);
    setFailure(undefined);
    await download(url).catch((error: unknown) => setFailure(messageOf(error)));
    setBusy(false);
  }

  return (
    <>
      <a download href={url} aria-disabled={busy} className={className} onClick={start}>
        {children}
      </a>
      {failure && (
        <span role="alert" className="block basis-full text-xs text-danger wrap-anywhere">
          The download failed. {failure}
        </span>
      )}
    </>
  );
}
