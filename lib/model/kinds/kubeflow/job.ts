import * as z from 'zod';
import { groupBy } from '@/lib/util/collections';
import type { Family } from '../../job';
import { fields } from '../../objects/loose';
import { readPart } from '../../objects/schema';
import { roleByName } from '../../roles';
import { jobStatus, replicaSpecs, runPolicy, type JobStatus, type PolicyReplica, type RunPolicy } from './common';
import type { Framework } from './frameworks';
import { eraOf, typeLabelOf, type Era } from './labels';

const commonSpec = runPolicy.extend({
  runPolicy: runPolicy.default({}),
  successPolicy: z.string().optional(),
  enableDynamicWorker: z.boolean().default(false),
  elasticPolicy: z.object({ minReplicas: z.number().optional() }).optional(),
});

/** A job of the Training Operator, with the defaults that the operator applies in memory only. */
export interface TrainingJob extends Family {
  framework: Framework;
  era: Era;
  spec: z.infer<typeof commonSpec>;
  policy: RunPolicy;
  status: JobStatus;
  replicas: PolicyReplica[];
}

export function trainingJobReader(framework: Framework): (family: Family) => TrainingJob {
  const ownSpec = z.object({ [framework.specKey]: replicaSpecs });
  const rank = (type: string): number => framework.types.indexOf(type) >>> 0;
  return (family) => {
    const spec = readPart(family.job, 'spec', commonSpec);
    const era = eraOf(family.pods, family.job.apiVersion);
    const podsByType = groupBy(family.pods, (pod) => typeLabelOf(pod).toLowerCase());
    const specs = readPart(family.job, 'spec', ownSpec)[framework.specKey] ?? {};
    const replicas = Object.entries(specs).map(([key, { replicas: wanted = 1, restartPolicy, template }]): PolicyReplica => {
      const type = framework.types.find((known) => known.toLowerCase() === key.toLowerCase()) ?? key;
      const pods = podsByType.get(key.toLowerCase()) ?? [];
      const needed = type === 'Worker' ? Math.min(wanted, spec.elasticPolicy?.minReplicas ?? wanted) : wanted;
      return {
        type,
        role: roleByName(type),
        wanted,
        pods,
        container: template.containerNames.includes(framework.container) ? framework.container : template.containerNames[0],
        absent: Math.max(0, needed - pods.length),
        startsFreely: spec.elasticPolicy !== undefined || spec.enableDynamicWorker,
        enough: type === 'Worker' && spec.enableDynamicWorker ? Math.min(wanted, 1) : needed,
        restartPolicy: restartPolicy || framework.restartPolicy,
        restartPolicyIsDefault: !restartPolicy,
        terminationGracePeriodSeconds: template.terminationGracePeriodSeconds,
      };
    });
    const flat = era.flatPolicy ? runPolicy.parse(fields(family.job.spec)) : {};
    return {
      ...family,
      framework,
      era,
      spec,
      policy: { ...flat, ...spec.runPolicy },
      status: readPart(family.job, 'status', jobStatus),
      replicas: replicas.sort((a, b) => rank(a.type) - rank(b.type)),
    };
  };
}
