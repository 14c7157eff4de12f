// A cluster and a server on it, with the few moves that the tests of actions are made of.
import { afterAll, beforeAll, expect } from 'vitest';
import { jobUrl } from '../../lib/api/paths';
import { CATALOG } from '../../lib/model/kinds/catalog';
import { scene } from '../../lib/judge/scene.fixture';
import { keepAsRecorded, replay } from '../../lib/sandbox/recording';
import { ApiProxy } from '../support/api-proxy';
import { ADMIN_USER, MARKS, startCluster, waitFor } from '../support/cluster';
import { startTrainwatch } from '../support/trainwatch';

let namespaces = 0;

/** With `proxied`, the server reaches the cluster through `site.proxy`. */
export function serverForSuite({ proxied = false, ...clusterOptions } = {}, args = []) {
  const site = { cluster: undefined, server: undefined, proxy: undefined };
  beforeAll(async () => {
    site.cluster = await startCluster({ audit: true, ...clusterOptions });
    site.proxy = proxied ? await ApiProxy.start(site.cluster) : undefined;
    const kubeconfig = site.cluster.kubeconfigFor({ port: site.proxy?.port });
    site.server = await startTrainwatch(['serve', '--kubeconfig', kubeconfig, ...args]);
    await waitFor('the first sync', async () => (await fetch(`${site.server.url}readyz`)).ok);
  });
  afterAll(async () => {
    await site.server?.stop();
    site.proxy?.close();
    await site.cluster?.stop();
  });
  return site;
}

export async function post(url, body, headers = {}) {
  const reply = await fetch(url, {
    method: 'POST',
    headers: { 'Content-Type': 'application/json', ...headers },
    body: JSON.stringify(body),
  });
  return { status: reply.status, body: await reply.json() };
}

/** Puts a scene into a namespace of its own, unless one is named. */
export async function stage({ cluster, server }, one, namespace = `scene-${++namespaces}`) {
  await cluster.restore(
    keepAsRecorded(replay({ items: one.items, now: new Date(one.now).toISOString() }, Date.now(), namespace)),
  );
  const { name } = one.label.job;
  const { resource } = CATALOG.watchedTypeOf(one.label.job);
  const url = (below, query, orphans) => server.url + jobUrl({ namespace, resource, name, orphans }, below, query);
  const job = {
    namespace,
    name,
    resource,
    url,
    plan: async (action, { override = false, orphans = false } = {}) =>
      (await fetch(url(`actions/${action}`, { override: String(override) }, orphans))).json(),
    confirm: (action, plan, { override = false, orphans = false, confirmationId } = {}) =>
      post(url(`actions/${action}`, {}, orphans), { planId: plan.id, override, confirmationId }),
    object: () => cluster.get(resource, namespace, name),
    condition: async (type) => (await job.object()).status.conditions.find((condition) => condition.type === type),
    /** Trainwatch's own writes in this namespace. */
    writes: () => cluster.audit.writes().filter((write) => write.namespace === namespace && write.user === ADMIN_USER),
    podsBecome: (patterns) =>
      expect
        .poll(() => cluster.podNames(namespace), { timeout: 30_000 })
        .toEqual(patterns.map((part) => expect.stringContaining(part))),

    async run(action, options = {}) {
      const plan = await job.plan(action, options);
      expect(plan, plan.reason).toMatchObject({ offered: true });
      const { status, body } = await job.confirm(action, plan, options);
      expect({ status, ...body }, JSON.stringify(body)).toMatchObject({ status: 200, outcome: options.outcome ?? 'done' });
      return { plan, result: body };
    },
  };
  return job;
}

export const FRAMEWORKS = [
  ['TFJob', 'tfReplicaSpecs', 'tensorflow'],
  ['PyTorchJob', 'pytorchReplicaSpecs', 'pytorch'],
  ['XGBoostJob', 'xgbReplicaSpecs', 'xgboost'],
  ['PaddleJob', 'paddleReplicaSpecs', 'paddle'],
  ['JAXJob', 'jaxReplicaSpecs', 'jax'],
  ['MXJob', 'mxReplicaSpecs', 'mxnet'],
];

/** A healthy job of this kind, made from the PyTorchJob's recording. */
export function running([kind, specKey, container]) {
  const one = scene('pytorchjob-healthy-running').spec({
    runPolicy: { cleanPodPolicy: 'All' },
    pytorchReplicaSpecs: { Worker: { restartPolicy: 'Never' } },
  });
  if (kind === 'JAXJob') one.spec({ pytorchReplicaSpecs: { Master: null } }).drop('Pod', 'master');
  if (kind === 'MXJob') one.spec({ jobMode: 'MXTrain' });
  let text = JSON.stringify(one.items).replaceAll('PyTorchJob', kind).replaceAll('pytorchReplicaSpecs', specKey);
  text = text.replaceAll('pytorchjob', kind.toLowerCase()).replaceAll('"pytorch"', `"${container}"`);
  if (kind === 'MXJob') text = text.replaceAll('Master', 'Scheduler').replaceAll('master', 'scheduler');
  one.label.job.kind = kind;
  return one.with(() => (one.items = JSON.parse(text)));
}

/** A stand-in runs the job, as its operator would. */
export const driven = (one) =>
  one.with(({ job }) => (job.metadata.annotations = { ...job.metadata.annotations, [MARKS.driven]: 'true' }));
