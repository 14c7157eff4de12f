// The deployment tools that create a job again from their own source.
import type { KubeObject } from './types';

export const ARGO_CD_TRACKING = 'argocd.argoproj.io/tracking-id';

/** Argo CD comes first, as it also deploys Helm charts. */
export function deployerOf({ labels, allLabels = {} }: KubeObject): { tool: string; when: string } | undefined {
  if (ARGO_CD_TRACKING in labels || 'argocd.argoproj.io/instance' in allLabels) return { tool: 'Argo CD', when: 'sync' };
  if ('kustomize.toolkit.fluxcd.io/name' in allLabels || 'helm.toolkit.fluxcd.io/name' in allLabels)
    return { tool: 'Flux', when: 'reconciliation' };
  return allLabels['app.kubernetes.io/managed-by'] === 'Helm' ? { tool: 'Helm', when: 'upgrade' } : undefined;
}
