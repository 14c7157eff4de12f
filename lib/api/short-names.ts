import { tableOf } from '@/lib/util/collections';

const BY_KIND = tableOf({
  'appwrappers.workload.codeflare.dev': ['aw'],
  'jobsets.jobset.x-k8s.io': ['js'],
  'mpijobs.kubeflow.org': ['mj', 'mpij'],
  'jobs.batch.volcano.sh': ['vcjob', 'vcjobs', 'vj'],
  pods: ['po'],
  'workflows.argoproj.io': ['wf'],
  'skypilotclusters.skypilot.co': ['skypilot', 'sky'],
  'leaderworkersets.leaderworkerset.x-k8s.io': ['lws'],
});

/** As kubectl takes them. They are here, and not with each kind, because the page's search knows them too. */
export const shortNamesOf = (resource: string): readonly string[] => BY_KIND[resource] ?? [];
