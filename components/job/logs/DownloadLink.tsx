import type { MouseEvent, ReactNode } from 'react';
import { apiFetch } from '@/lib/browser/api';
import { useWrite } from '@/lib/browser/write';

/** A browser tells the page nothing of a download that fails. So the page asks first, and then leaves the file to the browser. */
async function download(url: string): Promise<void> {
  const response = await apiFetch(`${url}&tail=0`);
  await response.body?.cancel();
  Object.assign(document.createElement('a'), { href: url, download: '' }).click();
}

export function DownloadLink({ url, className, children }: { url: string; className: string; children: ReactNode }): ReactNode {
  const { start, isPending, error } = useWrite(() => download(url));

  function onClick(event: MouseEvent): void {
    event.preventDefault();
    start();
  }

  return (
    <>
      <a download href={url} aria-disabled={isPending} className={className} onClick={onClick}>
        {children}
      </a>
      {error && (
        <span role="alert" className="block basis-full text-xs text-danger wrap-anywhere">
          The download failed. {error.message}
        </span>
      )}
    </>
  );
}
