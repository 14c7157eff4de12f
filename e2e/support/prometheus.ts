// A real Prometheus that scrapes a stand-in for NVIDIA's DCGM exporter. No GPU is measured.
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { freePort } from '../../lib/sandbox/control-plane';
import { Workspace } from '../../lib/sandbox/workspace';
import { MINUTE } from '../../lib/sandbox/objects';
import { waitFor } from '../../lib/sandbox/waiting';
import { findTools } from './tools';

/** The first scrape tells of this many past minutes, with one sample each, so that no test has to wait for them. */
const PAST_MINUTES = 40;

/** One series of a pod's one GPU. */
export interface StandInGpu {
  namespace: string;
  pod: string;
  metric: 'DCGM_FI_DEV_GPU_UTIL' | 'DCGM_FI_PROF_GR_ENGINE_ACTIVE' | 'DCGM_FI_DEV_POWER_USAGE' | 'DCGM_FI_PROF_SM_ACTIVE';
  /** More labels, as text. */
  labels?: string;
  /** By default the pod's own card, on node-1. */
  card?: { uuid: string; host: string };
  /** Whether Prometheus keeps the exporter's `pod` and `namespace`, or renames them `exported_…`. */
  honorLabels: boolean;
  /** Undefined for no sample. */
  valueAt(minutesAgo: number): number | undefined;
}

export async function startPrometheus(gpus: StandInGpu[]): Promise<{ url: string; stop(): Promise<void> }> {
  const scrapes = { '/honored': 0, '/renamed': 0 };
  const exporter = createServer((request, response) => {
    const path = request.url === '/honored' ? '/honored' : '/renamed';
    const past = Array.from({ length: scrapes[path]++ === 0 ? PAST_MINUTES : 0 }, (_, place) => PAST_MINUTES - place);
    const now = Date.now();
    const lines = [...past, 0].flatMap((minutesAgo) =>
      gpus.flatMap(({ namespace, pod, metric, labels = '', card: given, honorLabels, valueAt }) => {
        const value = honorLabels === (path === '/honored') ? valueAt(minutesAgo) : undefined;
        const { uuid, host } = given ?? { uuid: pod, host: 'node-1' };
        const card = `gpu="0",UUID="GPU-${uuid}",modelName="NVIDIA H100 80GB HBM3",Hostname="${host}"`;
        const owner = `container="pytorch",namespace="${namespace}",pod="${pod}"`;
        return value === undefined ? [] : `${metric}{${card},${owner},${labels}} ${value} ${now - minutesAgo * MINUTE}\n`;
      }),
    );
    response.end(lines.join(''));
  });
  await once(exporter.listen(0, '127.0.0.1'), 'listening');

  const target = {
    targets: [`127.0.0.1:${(exporter.address() as AddressInfo).port}`],
    labels: { namespace: 'gpu-operator', pod: 'dcgm-exporter-x7k2p' },
  };
  const config = {
    global: { scrape_interval: '250ms' },
    scrape_configs: [
      { job_name: 'honored', metrics_path: '/honored', honor_labels: true, static_configs: [target] },
      { job_name: 'renamed', metrics_path: '/renamed', static_configs: [target] },
    ],
  };
  const { prometheus } = await findTools();
  const workspace = new Workspace(tmpdir(), 'trainwatch-prometheus-');
  const address = `127.0.0.1:${await freePort()}`;
  writeFileSync(join(workspace.folder, 'prometheus.yml'), JSON.stringify(config));
  const program = workspace.run(prometheus, [`--web.listen-address=${address}`]);
  const stop = async (): Promise<void> => {
    await workspace.close();
    exporter.close().closeAllConnections();
  };
  await waitFor(
    'Prometheus to scrape the past',
    () => {
      if (!program.isAlive()) throw new Error(`Prometheus exited:\n${program.lastOutput()}`);
      return Object.values(scrapes).every((count) => count > 2);
    },
    120_000,
  ).catch((error: unknown) => stop().then(() => Promise.reject(error)));
  return { url: `http://${address}`, stop };
}
