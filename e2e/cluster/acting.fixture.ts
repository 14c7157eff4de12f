// A cluster and a server on it, with the few moves that the tests of actions are made of.
import { afterAll, beforeAll, expect } from 'vitest';
import { jobUrl } from '../../lib/api/paths';
import { watchedTypeOf } from '../../lib/jobs/catalog';
import { keepAsRecorded, replay } from '../../lib/sandbox/recording';
import { ADMIN_USER, startCluster, waitFor } from '../support/cluster';
import { startTrainwatch } from '../support/trainwatch';

let namespaces = 0;

export function serverForSuite(clusterOptions = {}, args = []) {
  const site = { cluster: undefined, server: undefined };
  beforeAll(async () => {
    site.cluster = await startCluster({ audit: true, ...clusterOptions });
    site.server = await startTrainwatch(['serve', '--kubeconfig', site.cluster.kubeconfig, ...args]);
    await waitFor('the first sync', async () => (await fetch(`${site.server.url}readyz`)).ok);
  });
  afterAll(async () => {
    await site.server?.stop();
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
export async function stage({ cluster, server }, scene, namespace = `scene-${++namespaces}`) {
  await cluster.restore(
    keepAsRecorded(replay({ items: scene.items, now: new Date(scene.now).toISOString() }, Date.now(), namespace)),
  );
  const { name } = scene.label.job;
  const { resource } = watchedTypeOf(scene.label.job);
  const url = (below, query, orphans) => server.url + jobUrl({ namespace, resource, name, orphans }, below, query);
  const job = {
    namespace,
    name,
    resource,
    url,
    plan: async (action, { override = false, orphans = false } = {}) =>
      (await fetch(url(`actions/${action}`, { override: String(override) }, orphans))).json(),
    confirm: (action, plan, { override = false, orphans = false } = {}) =>
      post(url(`actions/${action}`, {}, orphans), { planId: plan.id, override }),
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
