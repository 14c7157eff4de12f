import type { Finding, JobDetail } from '@/lib/api/jobs';

/** A time on the fixtures' day, as `HH:MM:SS`. */
export const at = (clock: string) => `2026-01-01T${clock}Z`;
export const ms = (clock: string) => Date.parse(at(clock));

export function job(changes: Partial<JobDetail> = {}): JobDetail {
  return {
    id: 'ml/pytorchjobs.kubeflow.org/train',
    apiVersion: 'kubeflow.org/v1',
    kind: 'PyTorchJob',
    kindLabel: 'PyTorchJob',
    resource: 'pytorchjobs.kubeflow.org',
    operator: 'training-operator',
    namespace: 'ml',
    name: 'train',
    createdAt: at('10:00:00'),
    state: 'Running',
    disagrees: false,
    gpusHeld: 0,
    gpusWasted: 0,
    replicas: [{ type: 'Worker', wanted: changes.pods?.length ?? 0, phases: {} }],
    findings: [],
    actions: { complete: { offered: false }, cleanUp: { offered: false } },
    conditions: [],
    pods: [],
    policy: [],
    events: [],
    eventsLeftOut: 0,
    children: [],
    hidden: [],
    ...changes,
  };
}

export function finding(changes: Partial<Finding> = {}): Finding {
  return {
    code: 'completion-not-recorded',
    severity: 'disagreement',
    since: at('10:30:00'),
    message: 'The master succeeded, and the job still says Running.',
    evidence: ['train-master-0 exited 0.'],
    rule: 'It succeeds when its master does.',
    nextStep: 'Complete it.',
    pods: [],
    ...changes,
  };
}
