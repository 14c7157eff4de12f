// Whose a pod's series are. A Prometheus can hold several clusters, and each can have a pod of the same name.
import type { Ms, Pod } from '@/lib/model/objects/types';
import { HOUR, MINUTE } from '@/lib/model/time';
import { groupBy } from '@/lib/util/collections';

/** As Thanos, Mimir, VictoriaMetrics, OpenTelemetry and the cloud vendors name a cluster. */
export const CLUSTER_LABELS = [
  'cluster',
  'cluster_name',
  'cluster_id',
  'k8s_cluster',
  'k8s_cluster_name',
  'kube_cluster',
  'kubernetes_cluster',
] as const;

export const HOST_LABELS = ['Hostname', 'hostname'] as const;

/** An exporter and Prometheus each take a while to show a new pod. Until then they show an earlier one of its name. */
export const NEW_POD_MS = 2 * MINUTE;
/** As long as the power's past, which stays mixed. */
const REMEMBERED_MS = 24 * HOUR;

type Labels = Partial<Record<string, string>>;
export type SampledPod = Pick<Pod, 'namespace' | 'name' | 'node' | 'startedAt'>;

/** The newest series of one GPU. */
export interface Sighting {
  labels: Labels;
  sampledAt: Ms;
}

const hostIn = (labels: Labels): string | undefined => HOST_LABELS.map((label) => labels[label]).find(Boolean);

const distinct = (sightings: readonly Sighting[], read: (labels: Labels) => string | undefined): string[] => [
  ...new Set(sightings.flatMap(({ labels }) => read(labels) || [])),
];

/** A label that only some series have was added meanwhile, or by one of two ways to this Prometheus. */
const labelThatDiffers = (sightings: readonly Sighting[]): string | undefined =>
  CLUSTER_LABELS.find((label) => distinct(sightings, (labels) => labels[label]).length > 1);

/** One pod is on one machine. Replicas of Prometheus, and a new exporter under a new host name, show the same cards again. */
function areOnSeveralMachines(sightings: readonly Sighting[]): boolean {
  const cardsOf = (some: readonly Sighting[]): string[] => distinct(some, ({ UUID }) => UUID);
  const slots = groupBy(sightings, ({ labels }) => `${labels.gpu}/${labels.GPU_I_ID}`);
  if ([...slots.values()].some((slot) => slot[0]?.labels.gpu !== undefined && cardsOf(slot).length > 1)) return true;
  const hosts = [...groupBy(sightings, ({ labels }) => hostIn(labels))].flatMap(([host, some]) => (host ? [cardsOf(some)] : []));
  return hosts.slice(1).some((cards) => !cards.some((card) => hosts[0]?.includes(card)));
}

/** Either may be without its domain. */
function isSameHost(host: string, node = ''): boolean {
  const [one, other] = [host.toLowerCase(), node.toLowerCase()];
  return one === other || one.startsWith(`${other}.`) || other.startsWith(`${one}.`);
}

const keyOf = (namespace?: string, name?: string): string => `${namespace}/${name}`;

export class Origins {
  /** The label by which this Prometheus is seen to hold several clusters, and its values. */
  readonly clusters?: { label: string; values: string[] };
  private readonly hosts = new Map<string, string[]>();
  private readonly mixedNow = new Set<string>();
  /** When two pods of a name were last seen to run at once. */
  private readonly mixedAt: Map<string, Ms>;

  constructor(sightings: readonly Sighting[], now: Ms, earlier?: Origins) {
    const label = labelThatDiffers(sightings);
    if (label) this.clusters = { label, values: distinct(sightings, (labels) => labels[label]).sort() };
    this.mixedAt = new Map([...(earlier?.mixedAt ?? [])].filter(([, at]) => now - at < REMEMBERED_MS));
    for (const [key, ofPod] of groupBy(sightings, ({ labels }) => keyOf(labels.of_namespace, labels.of_pod))) {
      if (label) this.hosts.set(key, distinct(ofPod, hostIn));
      if (!labelThatDiffers(ofPod) && !areOnSeveralMachines(ofPod)) continue;
      this.mixedNow.add(key);
      const at = ofPod.reduce((oldest, { sampledAt }) => Math.min(oldest, sampledAt), Infinity);
      this.mixedAt.set(key, Math.max(at, this.mixedAt.get(key) ?? 0));
    }
  }

  /**
   * Why the series of this name may not be this pod's. `replaced`: those of an earlier pod linger, which needs no remedy.
   * Among several clusters a name proves nothing, so only series from the pod's own node are taken.
   */
  doubtOf({ namespace, name, node, startedAt = 0 }: SampledPod): 'mixed' | 'elsewhere' | 'replaced' | undefined {
    const key = keyOf(namespace, name);
    if ((this.mixedAt.get(key) ?? 0) > startedAt + NEW_POD_MS) return 'mixed';
    if (this.mixedNow.has(key)) return 'replaced';
    const hosts = this.hosts.get(key);
    return hosts && !hosts.some((host) => isSameHost(host, node)) ? 'elsewhere' : undefined;
  }
}
