// The flags that all commands share, and how they are read.
import { openDumpFiles, type DumpFleet } from '@/lib/fleet/dump-fleet';
import type { JobRef } from '@/lib/api/jobs';
import { CATALOG } from '@/lib/model/kinds/catalog';
import { DEFAULT_ACCELERATORS } from '@/lib/model/objects/accelerators';
import { DEFAULT_NAMING } from '@/lib/model/objects/ownership';
import { parseLabelSelector, type LabelTest } from '@/lib/util/label-selector';
import { otherResourceNamed } from '@/lib/model/workloads/kind';
import type { ClusterScope } from '@/lib/fleet/store/cluster-source';
import { openCluster } from '@/lib/server/origin';
import type { ClusterConnection } from '@/lib/sources/cluster/connection';
import { flagsLeadingTo, oneClusterOf } from './clusters';
import { usageError, type Flags, type FlagTable } from './flags';

export const COMMON_FLAGS = {
  kubeconfig: {
    value: 'PATH',
    repeats: 'unsaid',
    help: "The kubeconfig. Default: $KUBECONFIG, ~/.kube/config, or the pod's own account.",
  },
  context: { value: 'NAME', repeats: 'unsaid', help: "The kubeconfig's context." },
  namespace: { value: 'NAME', short: 'n', repeats: true, help: 'Only this namespace. Default: all.' },
  'all-namespaces': { short: 'A', help: 'All namespaces, which is the default.', noVariable: true },
  file: { value: 'PATH', short: 'f', repeats: true, help: 'Read a dump, a folder of them, or - for standard input.' },
  now: { value: 'TIME', help: "Judge at this time, as in 2026-01-31T09:00:00Z. Default: now, or a file's time." },
  grace: { value: 'DURATION', help: 'How long a finding must last before it counts. Default: 60s.' },
  'all-batch-jobs': { help: 'Show batch Jobs that have no sign of training, too.' },
  accelerator: {
    value: 'GLOB',
    repeats: true,
    help: 'Resources and DRA drivers that count as GPUs, in place of the usual ones.',
  },
  'owner-label': { value: 'KEY', repeats: true, help: "The label or annotation that names a job's owner. Default: owner." },
  'team-label': { value: 'KEY', repeats: true, help: "The label or annotation that names a job's team. Default: team." },
  'group-label': { value: 'KEY', repeats: true, help: "The label or annotation that names a job's sweep. Default: Katib's." },
  'tracking-label': {
    value: 'KEY',
    repeats: true,
    help: 'A label by which Argo CD or a like tool marks its jobs. Run Again leaves it out.',
  },
  'cluster-name': { value: 'NAME', help: "The cluster's name as shown. Default: the context's." },
} satisfies FlagTable;

/** For a command that reads several clusters with `clustersOf`. It comes after the common flags. */
export const SEVERAL_CLUSTERS_FLAGS = {
  kubeconfig: {
    value: '[NAME=]PATH',
    repeats: true,
    help: `${COMMON_FLAGS.kubeconfig.help} With NAME=, the file of that cluster.`,
  },
  context: {
    value: '[NAME=]CONTEXT',
    repeats: true,
    help: "The kubeconfig's context, once for each cluster. NAME is shown in its place. in-cluster is the pod's own account.",
  },
} satisfies FlagTable;

/** For a command that needs a live cluster. */
export const CLUSTER_FLAGS = {
  ...COMMON_FLAGS,
  file: { ...COMMON_FLAGS.file, isHidden: true },
  now: { ...COMMON_FLAGS.now, isHidden: true },
} satisfies FlagTable;

/** For a command about one job on a live cluster. */
export const ONE_JOB_FLAGS = {
  ...CLUSTER_FLAGS,
  namespace: { ...COMMON_FLAGS.namespace, repeats: 'unsaid', help: "The job's namespace. Default: the context's." },
  'all-namespaces': { ...COMMON_FLAGS['all-namespaces'], isHidden: true },
} satisfies FlagTable;

export type CommonFlags = Flags<keyof typeof COMMON_FLAGS>;

export const isNamespace = (name: string): boolean => /^[a-z0-9]([a-z0-9-]*[a-z0-9])?$/.test(name);

export function scopeOf(flags: CommonFlags): ClusterScope {
  const accelerators = flags.list('accelerator');
  const namespaces = flags.isOn('all-namespaces') ? [] : [...new Set(flags.words('namespace'))];
  const wrong = namespaces.find((namespace) => !isNamespace(namespace));
  if (wrong !== undefined) throw usageError(`"${wrong}" is not the name of a namespace.`);
  const keysOf = (flag: 'owner-label' | 'team-label' | 'group-label', fallback: readonly string[]): readonly string[] =>
    flags.list(flag).length > 0 ? flags.list(flag) : fallback;
  const { owner, team, sweep } = DEFAULT_NAMING;
  return {
    namespaces,
    naming: { owner: keysOf('owner-label', owner), team: keysOf('team-label', team), sweep: keysOf('group-label', sweep) },
    accelerators: accelerators.length > 0 ? accelerators : DEFAULT_ACCELERATORS,
    showsEveryJob: flags.isOn('all-batch-jobs'),
    trackingLabels: flags.list('tracking-label'),
  };
}

/** A job that is named is found, also if it has no sign of training. */
export const scopeForOneJob = (flags: CommonFlags): ClusterScope => ({ ...scopeOf(flags), showsEveryJob: true });

export const graceOf = (flags: CommonFlags): number => flags.durationMs('grace', '60s');

export function nowOf(flags: CommonFlags): number | undefined {
  const value = flags.text('now');
  if (value === undefined) return undefined;
  const time = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:?\d\d)$/i.test(value) ? Date.parse(value) : NaN;
  if (Number.isNaN(time)) throw usageError(`--now must be a time with its zone, such as 2026-01-31T09:00:00Z, not "${value}".`);
  return time;
}

/** All of its selectors must match. */
export function selectorOf(flags: Flags<'selector'>): LabelTest {
  const tests = flags.list('selector').map(parseLabelSelector);
  return (labels) => tests.every((matches) => matches(labels));
}

export function refuseArguments({ positionals }: CommonFlags): void {
  if (positionals[0] !== undefined)
    throw usageError(`"${positionals[0]}" is not a flag. To read a dump, put --file before each path.`);
}

/** Reads `KIND/NAME` or `KIND NAME`. */
export function jobNamedIn({ positionals }: CommonFlags): { resource: string; name: string } {
  const [type = '', name, ...rest] = positionals.flatMap((word) => word.split('/'));
  if (!name || rest.length > 0) throw usageError('Name one job, as in tfjob/resnet.');
  const resource = CATALOG.kindByAnyName(type)?.resource ?? otherResourceNamed(type);
  if (!resource)
    throw usageError(
      `"${type}" is not a kind of training job. Use one of ${CATALOG.kinds.map((kind) => kind.resource).join(', ')}, pod, or KIND.GROUP for another workload.`,
    );
  return { resource, name };
}

export function jobRefIn(flags: CommonFlags, defaultNamespace = 'default'): JobRef {
  const job = jobNamedIn(flags);
  const [namespace = defaultNamespace, ...others] = scopeOf(flags).namespaces;
  if (others.length > 0 || flags.isOn('all-namespaces')) throw usageError('A job is in one namespace: give -n once.');
  return { namespace, ...job };
}

export const connectTo = (flags: CommonFlags): Promise<ClusterConnection> => openCluster(oneClusterOf(flags));

/** As it is shown. */
export const nameOf = (flags: CommonFlags, { config }: ClusterConnection): string => oneClusterOf(flags).name ?? config.name;

/** Those of `-n`, none for `-A`, or else the context's. */
export function namespacesOrOwn(flags: CommonFlags, { config }: ClusterConnection): readonly string[] {
  const { namespaces } = scopeOf(flags);
  return namespaces.length > 0 || flags.isOn('all-namespaces') ? namespaces : [config.namespace ?? 'default'];
}

export const clusterFlagsOf = (flags: CommonFlags): string[] => flagsLeadingTo(oneClusterOf(flags), flags);

/** Undefined without `--file`. */
export async function openDump(
  flags: CommonFlags,
  scope = scopeOf(flags),
  graceMs = graceOf(flags),
): Promise<DumpFleet | undefined> {
  const files = flags.list('file');
  return files.length > 0 ? openDumpFiles({ files, now: nowOf(flags) }, { ...scope, graceMs }) : undefined;
}
