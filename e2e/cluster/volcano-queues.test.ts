import { expect, test } from 'vitest';
import { scene } from '../../lib/judge/scene.fixture';
import { waitFor } from '../support/cluster';
import { openStream } from '../support/stream';
import { startTrainwatch } from '../support/trainwatch';
import { serverForSuite, stage } from './acting.fixture';

const site = serverForSuite({ crds: ['volcano'], controllers: false, standIns: false });

test("a job follows its Queue, and only those who may list Queues see the Queue's figures", async () => {
  const job = await stage(site, scene('vcjob-waiting-in-queue').patch('PodGroup', '', { spec: { minResources: { cpu: '64' } } }));
  const viewer = await openStream(site.server.url, { query: `namespace=${job.namespace}` });
  const server = await startTrainwatch(['serve', '--kubeconfig', site.cluster.kubeconfig, '--auth', 'header']);
  const rowSays = (words) => viewer.until(words, () => viewer.job(job.name)?.findings[0]?.message.includes(words));
  try {
    await rowSays('queue default does not exist');
    const spec = { weight: 1, capability: { cpu: '32' } };
    await site.cluster.create({
      apiVersion: 'scheduling.volcano.sh/v1beta1',
      kind: 'Queue',
      metadata: { name: 'default' },
      spec,
    });
    await rowSays('which is 32');

    const view = { apiGroups: ['*'], resources: ['*'], verbs: ['get', 'list', 'watch'] };
    await site.cluster.grant('admin', [view]);
    await site.cluster.grant('member', [view], job.namespace);
    await waitFor('the first sync', async () => (await fetch(`${server.url}readyz`)).ok);
    const seenBy = async (user, path) => (await fetch(server.url + path, { headers: { 'kubeflow-userid': user } })).text();
    const paths = [`api/jobs?namespace=${job.namespace}`, `api/jobs/${viewer.job(job.name).id}`];
    for (const path of paths) {
      await waitFor('the figure', async () => (await seenBy('admin', path)).includes('which is 32'));
      const seen = await seenBy('member', path);
      expect(seen).toContain('Waiting in Volcano queue default');
      expect(seen).not.toContain('which is 32');
    }

    await site.cluster.patch('queues', undefined, 'default', { spec: { capability: { cpu: '64' } } });
    await rowSays('Waiting in Volcano queue default');
    await waitFor('the advice', async () => (await seenBy('admin', paths[1])).includes('Its queue is open'));
    expect(await seenBy('member', paths[1])).toContain('Check that the queue is open');
    await site.cluster.patch('queues', undefined, 'default/status', { status: { state: 'Closed' } });
    await rowSays('is Closed');
  } finally {
    viewer.close();
    await server.stop();
  }
});
