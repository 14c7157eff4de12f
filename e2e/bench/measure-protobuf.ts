// Whether reading pods as protobuf pays for its code.
import { CATALOG } from '../../lib/model/kinds/catalog';
import { DEFAULT_ACCELERATORS } from '../../lib/model/objects/accelerators';
import { PODS } from '../../lib/model/objects/resources';
import { trim } from '../../lib/model/objects/trim';
import { connect } from '../../lib/sources/cluster/connection';
import { HttpsClient, type ApiRequest } from '../../lib/sources/cluster/https-client';
import { listAll } from '../../lib/sources/cluster/list';
import type { BenchCluster } from './cluster';
import type { Options } from './options';
import { untilQuiet } from './quiet';
import { median, ratioRow, repeat, type Result } from './report';

class JsonClient extends HttpsClient {
  override stream(request: ApiRequest): ReturnType<HttpsClient['stream']> {
    return super.stream({ ...request, headers: { ...request.headers, Accept: 'application/json' } });
  }
}

async function listPods(client: HttpsClient, count: number): Promise<{ cpuMs: number; wallMs: number }> {
  await untilQuiet();
  const rules = CATALOG.trimRules(DEFAULT_ACCELERATORS);
  const [cpu, started] = [process.cpuUsage(), performance.now()];
  const { items } = await listAll(client, { apiVersion: 'v1', resource: PODS.resource }, (raw) => trim(raw, PODS, 'v1', rules));
  const { user, system } = process.cpuUsage(cpu);
  if (items.length < count) throw new Error(`Only ${items.length} pods were listed.`);
  return { cpuMs: (user + system) / 1000, wallMs: performance.now() - started };
}

export async function measureProtobuf({ kubeconfig, pods }: BenchCluster, { repeats }: Options): Promise<Result[]> {
  const { client, config } = connect({ kubeconfig });
  const jsonClient = new JsonClient(config, () => config);
  const rounds = await repeat(repeats, async () => ({
    json: await listPods(jsonClient, pods),
    ours: await listPods(client, pods),
  }));
  for (const one of [client, jsonClient]) one.close();
  const row = (measure: string, key: 'cpuMs' | 'wallMs'): Result =>
    ratioRow(
      measure,
      'ms',
      median(rounds.map(({ ours }) => ours[key])),
      ['as JSON', median(rounds.map(({ json }) => json[key]))],
      0.8,
    );
  return [
    row('CPU time to list and trim every pod as protobuf', 'cpuMs'),
    row("Time to list and trim every pod as protobuf, with the API server's part", 'wallMs'),
  ];
}
