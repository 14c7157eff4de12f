import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { afterAll, afterEach, beforeAll, beforeEach, expect } from 'vitest';
import type { JobSummary } from '../../lib/api/jobs';
import { jobCondition, type KubeflowJob } from '../../lib/sandbox/kubeflow-jobs';
import { MINUTE, timestamp } from '../../lib/sandbox/objects';
import { inParallel } from '../../lib/sandbox/waiting';
import { ApiProxy } from './api-proxy';
import { type Cluster, type ClusterOptions, type RunningJobOptions, startCluster } from './cluster';
import { openStream, type Viewer } from './stream';
import { runTrainwatch, startTrainwatch, type Trainwatch } from './trainwatch';

export const NAMESPACE = 'faults';
export const GRACE_SECONDS = 5;
const MAX_MOVES = 3;
/** A watch may be waiting out its back-off, or a refused list its turn. */
const CATCH_UP_MS = 30_000;
/** These tests count and break the requests for pods, which those for logs would look like. */
const NO_LOGS = ['--logs', 'off'];
const GRACE = ['--grace', `${GRACE_SECONDS}s`];

/** Long enough for a wrong finding to show, were there one. */
export const outlastGrace = (): Promise<void> => sleep((GRACE_SECONDS + 2) * 1000);

/** Without the dates of findings, which a live view takes from first sight. */
function essence(jobs: Iterable<JobSummary>) {
  const rows = [...jobs].map(({ id, apiVersion, createdAt, state, disagrees, gpusHeld, replicas, findings, actions, error }) => {
    const offered = [actions.complete.offered, actions.cleanUp.offered];
    return [
      id,
      {
        apiVersion,
        createdAt,
        state,
        disagrees,
        gpusHeld,
        replicas,
        findings: findings.map(({ code }) => code).sort(),
        offered,
        error,
      },
    ];
  });
  return Object.fromEntries(rows);
}

/** A cluster in which nothing acts but the test, and a Trainwatch that watches it with one viewer who never reconnects. */
export class Scene {
  cluster!: Cluster;
  proxy!: ApiProxy;
  server!: Trainwatch;
  viewer!: Viewer;
  /** `JOB: CODE` for each finding that is true at some time in the test. Any other that the viewer is shown fails it. */
  readonly trueFindings = new Set<string>();
  private shown = new Set<string>();
  private readonly servers: Trainwatch[] = [];

  /** By default it reaches the cluster through `proxy`, with every right. */
  async serve(
    options: { kubeconfig?: string; args?: string[]; env?: Record<string, string>; untilLive?: boolean } = {},
  ): Promise<Trainwatch> {
    const { kubeconfig = this.cluster.kubeconfigFor({ port: this.proxy.port }), args = [], env, untilLive = true } = options;
    this.server = await startTrainwatch(['serve', '--kubeconfig', kubeconfig, ...GRACE, ...NO_LOGS, ...args], env);
    this.servers.push(this.server);
    const viewer = await openStream(this.server.url);
    const { shown } = this;
    viewer.onEvent = () => {
      for (const job of viewer.jobs.values()) for (const { code } of job.findings) shown.add(`${job.name}: ${code}`);
    };
    this.viewer = viewer;
    if (untilLive) await this.untilSync('live');
    return this.server;
  }

  async untilSync(state: string, timeoutMs?: number): Promise<void> {
    await this.viewer.until(`the view to be ${state}`, ({ sync }) => sync?.state === state, timeoutMs);
  }

  /** `check` must succeed, and the view must come to equal it. It is run again only to see whether the truth has moved. */
  async expectViewToEqualCheck(): Promise<void> {
    const view = () => ({ state: this.viewer.sync?.state, jobs: essence(this.viewer.jobs.values()) });
    await this.untilSync('live');
    let truth = await this.check();
    for (let moves = 0; moves < MAX_MOVES; moves++) {
      for (const until = Date.now() + 3000; Date.now() < until && !isDeepStrictEqual(view(), truth);) await sleep(50);
      if (isDeepStrictEqual(view(), truth)) break;
      // A grace period may have ended since.
      const earlier = truth;
      truth = await this.check();
      if (isDeepStrictEqual(truth, earlier)) break;
    }
    await expect.poll(view, { timeout: CATCH_UP_MS }).toEqual(truth);
    expect(this.viewer.closed).toBe(false);
  }

  private async check() {
    const args = ['check', '--kubeconfig', this.cluster.kubeconfig, '--output', 'json', ...GRACE];
    const { stdout, stderr, code } = await runTrainwatch(args);
    expect([0, 1], stderr).toContain(code);
    return { state: 'live', jobs: essence(JSON.parse(stdout).jobs) };
  }

  async addJobs(names: string[], options: Partial<RunningJobOptions> = {}): Promise<void> {
    await inParallel(names, (name) =>
      this.cluster.addPyTorchJob({ namespace: NAMESPACE, name, runPolicy: { cleanPodPolicy: 'Running' }, ...options }),
    );
  }

  /** The master ended long ago, and no operator noticed. */
  async breakJob(name: string): Promise<void> {
    this.trueFindings.add(`${name}: completion-not-recorded`);
    await this.cluster.endPod(NAMESPACE, `${name}-master-0`, { exitCode: 0, at: Date.now() - 2 * MINUTE });
  }

  async recordSuccess(name: string, at = Date.now()): Promise<void> {
    const job = await this.cluster.get<KubeflowJob>('pytorchjobs', NAMESPACE, name);
    if (!job) throw new Error(`There is no job ${name}.`);
    const earlier = (job.status?.conditions ?? []).map((condition) =>
      condition.type === 'Running' ? { ...condition, status: 'False' } : condition,
    );
    const conditions = [...earlier, jobCondition(job, 'Succeeded', at)];
    await this.cluster.admin.writeStatus(job, { ...job.status, conditions, completionTime: timestamp(at) });
  }

  /** What a healthy operator does at the end. Either half of it, seen without the other, is a disagreement. */
  async finishJob(name: string): Promise<void> {
    await this.cluster.endPod(NAMESPACE, `${name}-master-0`);
    await this.recordSuccess(name);
    await this.deletePods(`training.kubeflow.org/job-name=${name},training.kubeflow.org/replica-type=worker`);
  }

  async deleteJob(name: string): Promise<void> {
    await this.cluster.delete('pytorchjobs', NAMESPACE, name);
    await this.deletePods(`training.kubeflow.org/job-name=${name}`);
  }

  /** One job ends well, one goes, one comes and one goes wrong. It needs the jobs of `JOBS`. */
  async changeEverything(): Promise<void> {
    await this.finishJob('finishes');
    await this.deleteJob('goes');
    await this.addJobs(['comes']);
    await this.breakJob('breaks');
  }

  async expectEveryChange(): Promise<void> {
    await this.expectViewToEqualCheck();
    const states = Object.fromEntries(
      [...this.viewer.jobs.values()].map(({ name, state, disagrees }) => [name, disagrees ? 'disagrees' : state]),
    );
    expect(states).toEqual({ stays: 'Running', finishes: 'Succeeded', comes: 'Running', breaks: 'disagrees' });
  }

  async deletePods(labelSelector = ''): Promise<void> {
    const path = `/api/v1/namespaces/${NAMESPACE}/pods?${new URLSearchParams({ labelSelector })}`;
    await this.cluster.admin.send('DELETE', path, { body: { gracePeriodSeconds: 0 } });
  }

  /** From now on its findings would be false ones. */
  forgetFindingsOf(name: string): void {
    for (const finding of this.trueFindings)
      if (finding.startsWith(`${name}: `) && this.trueFindings.delete(finding)) this.shown.delete(finding);
  }

  async endTest(): Promise<void> {
    const falseFindings = [...this.shown].filter((finding) => !this.trueFindings.has(finding));
    // This test's viewer may still get an event, which must not count against the next test.
    this.shown = new Set();
    this.trueFindings.clear();
    await Promise.all(this.servers.splice(0).map((server) => server.kill()));
    this.proxy.close();
    this.cluster.thawApiServer();
    await this.cluster.plane.startApiServer();
    for (const job of await this.cluster.list('pytorchjobs')) await this.cluster.admin.remove(job);
    await this.deletePods();
    expect(falseFindings, 'false findings were shown').toEqual([]);
  }
}

export const JOBS = ['stays', 'finishes', 'goes', 'breaks'];

/** Sets up one cluster for the file, and clears it after each test. */
export function sceneForEachTest(options: ClusterOptions = {}): Scene {
  const scene = new Scene();
  beforeAll(async () => {
    scene.cluster = await startCluster({ crds: ['pytorchjobs'], controllers: false, standIns: false, ...options });
  });
  beforeEach(async () => {
    scene.proxy = await ApiProxy.start(scene.cluster);
  });
  afterEach(() => scene.endTest());
  afterAll(() => scene.cluster?.stop());
  return scene;
}
