import { useEffect, useState } from 'react';
import { parseJobId } from '@/lib/api/paths';
import { type AddressBar, dashboardAddress, followAddressBar, isUnderDashboard } from './dashboard-address';
import { closeJob, viewParam } from './view';

/** In the Kubeflow Central Dashboard, `namespace` is its choice; none means all. */
export type Embedding = { mode: 'unknown' } | { mode: 'standalone' } | { mode: 'kubeflow'; namespace?: string };

const PARENT_PATIENCE_MS = 1500;

export function readParentMessage(data: unknown): Embedding | undefined {
  const { type, value } = (data ?? {}) as { type?: unknown; value?: unknown };
  if (type === 'namespace-selected' && typeof value === 'string' && value) return { mode: 'kubeflow', namespace: value };
  return type === 'all-namespaces' ? { mode: 'kubeflow' } : undefined;
}

/** A link to this view, for a colleague. */
export function shareableUrl(embedding: Embedding): string {
  if (embedding.mode !== 'kubeflow' || !isUnderDashboard()) return location.href;
  const namespace = parseJobId(viewParam('job') ?? '')?.namespace ?? embedding.namespace;
  return location.origin + dashboardAddress(location.pathname, location.search, namespace);
}

export function useEmbedding(): Embedding {
  const [embedding, setEmbedding] = useState<Embedding>({ mode: 'unknown' });

  useEffect(() => {
    const framed = window.parent !== window;
    const fallback = setTimeout(() => setEmbedding({ mode: 'standalone' }), framed ? PARENT_PATIENCE_MS : 0);
    if (!framed) return () => clearTimeout(fallback);

    let chosen: { namespace?: string } | undefined;
    let bar: AddressBar | undefined;
    function onMessage(event: MessageEvent): void {
      if (event.source !== window.parent || event.origin !== location.origin) return;
      const next = readParentMessage(event.data);
      if (next?.mode !== 'kubeflow') return;
      clearTimeout(fallback);
      // Neither the first message nor one that follows Back is a new choice, so they must not close the job in the address.
      const isPicked = chosen && (bar ? bar.namespace() : chosen.namespace) !== next.namespace;
      if (isPicked) closeJob({ scope: null, namespace: null }, { push: false });
      if (isUnderDashboard()) bar ??= followAddressBar(next.namespace);
      bar?.showNamespace(next.namespace);
      setEmbedding((chosen = next));
    }
    window.addEventListener('message', onMessage);
    window.parent.postMessage({ type: 'iframe-connected' }, location.origin);
    return () => {
      clearTimeout(fallback);
      window.removeEventListener('message', onMessage);
      bar?.stop();
    };
  }, []);

  return embedding;
}
