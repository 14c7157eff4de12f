import { severityOf } from '@/lib/api/findings';

export const NOW = Date.parse('2026-03-01T12:00:00Z');

export const minutesAgo = (minutes) => new Date(NOW - minutes * 60_000).toISOString();

export const finding = (code, minutes = 10, more = {}) => ({
  code,
  severity: severityOf(code),
  since: minutesAgo(minutes),
  message: `It has ${code}.`,
  ...more,
});

export function job(name, more = {}) {
  const { namespace = 'vision', findings = [] } = more;
  return {
    id: `${namespace}/tfjobs.kubeflow.org/${name}`,
    apiVersion: 'kubeflow.org/v1',
    kind: 'TFJob',
    kindLabel: 'TFJob',
    resource: 'tfjobs.kubeflow.org',
    operator: 'training-operator',
    namespace,
    name,
    createdAt: minutesAgo(600),
    state: 'Running',
    stateSince: minutesAgo(590),
    disagrees: findings.some(({ severity }) => severity === 'disagreement'),
    gpusHeld: 0,
    gpusWasted: 0,
    replicas: [{ type: 'Worker', wanted: 2, phases: { Running: 2 } }],
    findings,
    actions: { complete: { offered: false }, cleanUp: { offered: false } },
    ...more,
  };
}

export const names = (jobs) => jobs.map(({ name }) => name);
