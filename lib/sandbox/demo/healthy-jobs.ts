import type { Admin } from '../admin';
import { type JobOutline, kubeflowJob, podTemplate } from '../kubeflow-jobs';
import { type KubeObject, MARKS } from '../objects';
import type { World } from '../stand-ins/world';
import { inParallel } from '../waiting';
import { MODELS } from './nodes';
import { withOwner } from './owners';
import { volcanoJob } from './volcano-jobs';

interface Series {
  namespace: string;
  name: string;
  runSeconds: number;
  make(namespace: string, name: string, podAnnotations: Record<string, string>): KubeObject;
}

/** How long after its expected end a job is replaced by the next. */
const LINGER_MS = 45_000;

const annotations = { [MARKS.driven]: 'true' };
const model = MODELS.l40s;

const kubeflow =
  (kind: JobOutline['kind'], replicas: JobOutline['replicas'], gpus: number): Series['make'] =>
  (namespace, name, podAnnotations) =>
    kubeflowJob({
      kind,
      namespace,
      name,
      replicas,
      gpus,
      annotations,
      podAnnotations,
      model,
      runPolicy: { cleanPodPolicy: 'Running' },
    });

const volcano: Series['make'] = (namespace, name, podAnnotations) => {
  const job = volcanoJob(
    namespace,
    name,
    'simulation',
    3,
    podTemplate('trainer', `${namespace}/trainer`, 2, podAnnotations, model),
  );
  return { ...job, metadata: { ...job.metadata, annotations } };
};

const indexed: Series['make'] = (namespace, name, podAnnotations) => {
  const { metadata, spec } = podTemplate('trainer', `${namespace}/trainer`, 1, podAnnotations, model);
  return {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: { namespace, name },
    spec: {
      completionMode: 'Indexed',
      completions: 4,
      parallelism: 4,
      template: { metadata, spec: { ...spec, restartPolicy: 'Never' } },
    },
  };
};

const SERIES: Series[] = [
  { namespace: 'recsys', name: 'click-model', runSeconds: 25, make: kubeflow('XGBoostJob', { Master: 1, Worker: 2 }, 0) },
  { namespace: 'vision', name: 'vit-sweep', runSeconds: 70, make: kubeflow('PyTorchJob', { Master: 1, Worker: 3 }, 1) },
  { namespace: 'recsys', name: 'two-tower', runSeconds: 150, make: kubeflow('TFJob', { Chief: 1, PS: 2, Worker: 4 }, 1) },
  { namespace: 'llm', name: 'reward-model', runSeconds: 240, make: kubeflow('JAXJob', { Worker: 4 }, 4) },
  { namespace: 'robotics', name: 'sim-rollouts', runSeconds: 110, make: volcano },
  { namespace: 'llm', name: 'eval-suite', runSeconds: 50, make: indexed },
];

async function launch(admin: Admin, series: Series, round: number): Promise<KubeObject> {
  await admin.ensureNamespace(series.namespace);
  return admin.create(
    withOwner(series.make(series.namespace, `${series.name}-${round}`, { [MARKS.runSeconds]: String(series.runSeconds) })),
  );
}

/** Keeps one job of each series in the cluster: it starts, runs, finishes, and is replaced by the next. */
export async function startHealthyJobs(world: World): Promise<void> {
  const { admin } = world;
  const current: { series: Series; round: number; job: KubeObject }[] = [];
  await inParallel(SERIES, async (series) => current.push({ series, round: 1, job: await launch(admin, series, 1) }));
  world.reconcile(
    () => current,
    async (entry) => {
      const age = Date.now() - Date.parse(entry.job.metadata.creationTimestamp ?? '');
      if (age < entry.series.runSeconds * 1000 + LINGER_MS) return;
      await admin.remove(entry.job);
      entry.job = await launch(admin, entry.series, ++entry.round);
    },
  );
}
