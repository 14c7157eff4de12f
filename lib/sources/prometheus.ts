// Asks Prometheus for the use of every pod's GPUs, as NVIDIA's DCGM exporter reports it: three queries for the whole fleet.
import { readFile } from 'node:fs/promises';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { z } from 'zod';
import { IDLE_FOR, type GpuSamples, type PodGpuUse } from '@/lib/model/samples';
import { messageOf } from '@/lib/util/errors';
import { SECOND } from '@/lib/model/time';
import { jsonIn, readAtMost } from '@/lib/util/input';

const TIMEOUT_MS = 15 * SECOND;
const MAX_REPLY_BYTES = 64 * 1024 * 1024;
/** In the idle window: one every two minutes. With fewer, work could have gone unseen. */
const LEAST_SAMPLES = 15;

export interface PrometheusSettings {
  url: string;
  /** Read for each round, as a projected token is replaced. */
  tokenFile?: string;
  caFile?: string;
}

/** By namespace. */
export type FleetGpuSamples = ReadonlyMap<string, GpuSamples>;

/** A site may export either. Each has its value at full use. */
const METRICS = [
  { name: 'DCGM_FI_DEV_GPU_UTIL', full: 100 },
  { name: 'DCGM_FI_PROF_GR_ENGINE_ACTIVE', full: 1 },
];
const POD_LABELS = 'namespace, pod, exported_namespace, exported_pod';
const WINDOW = `${IDLE_FOR / SECOND}s`;

const eitherMetric = (query: (name: string, full: number) => string): string =>
  METRICS.map(({ name, full }) => `(${query(name, full)})`).join(' or ');

/** DCGM reports a missing value as a huge number. That drops a present sample, and makes a peak too high to be idle. */
const QUERIES = {
  now: `max by (${POD_LABELS}, UUID, gpu, GPU_I_ID) (${eitherMetric((name, full) => `(${name} <= ${full}) / ${full}`)})`,
  sampledAt: `min by (${POD_LABELS}) (${eitherMetric((name) => `timestamp(${name})`)})`,
  peak: `max by (${POD_LABELS}) (${eitherMetric(
    (name, full) =>
      `max_over_time(${name}[${WINDOW}]) / ${full} and ${name} offset ${WINDOW} and count_over_time(${name}[${WINDOW}]) >= ${LEAST_SAMPLES}`,
  )})`,
};

const Reply = z.object({
  data: z.object({
    result: z.array(z.object({ metric: z.record(z.string(), z.string()), value: z.tuple([z.number(), z.string()]) })),
  }),
});

interface Sample {
  namespace: string;
  pod: string;
  value: number;
}

function samplesIn(body: Buffer | undefined): Sample[] {
  if (!body) throw new Error('its reply is larger than 64 MB');
  const reply = Reply.safeParse(jsonIn(body.toString())).data;
  if (!reply) throw new Error("its reply is not that of Prometheus's query API");
  return reply.data.result.flatMap(({ metric, value: [, text] }) => {
    // Without honorLabels, `pod` and `namespace` are the exporter's own.
    const pod = metric.exported_pod ?? metric.pod;
    const namespace = metric.exported_namespace ?? metric.namespace;
    const value = Number(text);
    return pod && namespace && value >= 0 ? [{ namespace, pod, value }] : [];
  });
}

async function query(url: string, expression: string, options: https.RequestOptions): Promise<Sample[]> {
  const target = new URL(url);
  target.pathname = `${target.pathname.replace(/\/$/, '')}/api/v1/query`;
  target.searchParams.set('query', expression);
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    (target.protocol === 'https:' ? https : http).get(target, options, resolve).on('error', reject);
  });
  if (response.statusCode === 200) return samplesIn(await readAtMost(response, MAX_REPLY_BYTES));
  response.destroy();
  throw new Error(`it answered ${response.statusCode} ${response.statusMessage}`);
}

/** Throws with a sentence that holds no credential. */
export async function readGpuUse({ url, tokenFile, caFile }: PrometheusSettings): Promise<FleetGpuSamples> {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  try {
    const headers = tokenFile ? { Authorization: `Bearer ${(await readFile(tokenFile, 'utf8')).trim()}` } : {};
    const options = { signal, headers, agent: false, ca: caFile ? await readFile(caFile) : undefined };
    const ask = (expression: string): Promise<Sample[]> => query(url, expression, options);
    const [now, times, peaks] = await Promise.all([ask(QUERIES.now), ask(QUERIES.sampledAt), ask(QUERIES.peak)]);
    const fleet = new Map<string, Map<string, PodGpuUse>>();
    for (const { namespace, pod, value } of now) {
      const pods = fleet.get(namespace) ?? new Map<string, PodGpuUse>();
      fleet.set(namespace, pods.set(pod, { now: [...(pods.get(pod)?.now ?? []), value], sampledAt: 0 }));
    }
    const entryOf = ({ namespace, pod }: Sample): Partial<PodGpuUse> => fleet.get(namespace)?.get(pod) ?? {};
    for (const sample of times) entryOf(sample).sampledAt = sample.value * SECOND;
    for (const sample of peaks) entryOf(sample).peak = sample.value;
    return fleet;
  } catch (error) {
    const cause = signal.aborted ? `no answer in ${TIMEOUT_MS / SECOND} s` : messageOf(error);
    throw new Error(`GPU use is not known. Prometheus at ${new URL(url).host} could not be read: ${cause}.`);
  }
}
