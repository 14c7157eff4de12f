// How long a diagnosis takes to reach the receivers.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Incident } from '../../lib/notify/incident';
import type { KubeflowJob } from '../../lib/sandbox/kubeflow-jobs';
import type { Pod } from '../../lib/sandbox/objects';
import { waitFor } from '../../lib/sandbox/waiting';
import { startAlertmanager } from '../support/alertmanager';
import { startReceiver } from '../support/receiver';
import { openStream } from '../support/stream';
import type { BenchCluster } from './cluster';
import { startKubelet } from './kubelet';
import { failure, JOBS } from './measure-failures';
import type { Options } from './options';
import { limitRow, type Result } from './report';
import { type Server, withServer } from './server';

const FAILURES = 10;
const APART_MS = 1500;
const LIMIT_SECONDS = 5;

/** At the default size, 10 of 1,000 jobs fail one after another. Each counts from when a viewer has its final diagnosis. */
export async function measureNotify(fleet: BenchCluster, { jobs }: Options): Promise<Result[]> {
  await fleet.growTo(Math.floor(jobs / 2));
  const { admin } = fleet.plane;
  const running = (await admin.list<KubeflowJob>(JOBS)).filter(({ metadata }) => metadata.name.startsWith('train-'));
  const pods = await admin.list<Pod>('pods');
  const kubelet = await startKubelet(fleet);
  const alertmanager = await startAlertmanager();
  const webhook = await startReceiver<{ incidents: Incident[] }>();
  const cause = 'gpu-out-of-memory';

  const measure = async (server: Server): Promise<Result[]> => {
    const viewer = await openStream(server.url);
    const delaysOf = async (job: KubeflowJob, place: number): Promise<[number, number]> => {
      const { name } = job.metadata;
      await sleep(place * APART_MS);
      const own = pods.filter(({ metadata }) => metadata.ownerReferences?.[0]?.name === name);
      await fleet.etcd.put(failure(job, own, kubelet.logs, Date.now()));
      const isDiagnosed = (): boolean =>
        [...viewer.jobs.values()].some((row) => row.name === name && row.diagnosis?.fromLogs && !row.diagnosis.logsPending);
      while (!isDiagnosed()) await sleep(10);
      const diagnosedAt = Date.now();
      const alert = await alertmanager.waitForAlert({ job_name: name, cause });
      const post = await waitFor(`the message on ${name}`, () =>
        webhook.posts.find(({ body }) => body.incidents.some((one) => one.job === name && one.cause === cause)),
      );
      return [alert.at - diagnosedAt, post.at - diagnosedAt];
    };
    const delays = await Promise.all(running.slice(0, FAILURES).map(delaysOf)).finally(() => viewer.close());
    return ["Alertmanager's receiver, with no group_wait", 'the webhook'].map((where, index) => {
      const slowest = Math.max(...delays.map((pair) => pair[index] ?? NaN)) / 1000;
      return limitRow(`From a failure's diagnosis to ${where}, the slowest of ${delays.length}`, 's', slowest, LIMIT_SECONDS);
    });
  };
  return withServer(fleet, measure, { args: ['--alertmanager-url', alertmanager.url, '--webhook-url', webhook.url] }).finally(
    () => {
      webhook.stop();
      return Promise.all([kubelet.stop(), alertmanager.stop()]);
    },
  );
}
