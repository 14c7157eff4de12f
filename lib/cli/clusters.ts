// Which clusters the flags name.
import { existsSync } from 'node:fs';
import type { ClusterChoice } from '@/lib/server/settings';
import { contextsIn, IN_CLUSTER, isSameServer, whyNoCluster, type Destination } from '@/lib/sources/cluster/config/contexts';
import { broken, isInPod } from '@/lib/sources/cluster/config/files';
import { usageError, type Flags } from './flags';

type ClusterFlags = Flags<'kubeconfig' | 'context' | 'cluster-name'>;

interface Named {
  name?: string;
  value: string;
}

/** Reads `[NAME=]VALUE`. A path or a context may have `=` or `,` in it, so one that exists is taken whole. */
function namedValues(flags: ClusterFlags, flag: 'kubeconfig' | 'context', exists: (value: string) => boolean): Named[] {
  const whole = flags.text(flag);
  const given = !flags.isGiven(flag) && whole?.includes(',') && exists(whole) ? [whole] : [...new Set(flags.list(flag))];
  // As in kubectl, an empty value is none.
  if (given.join() === '') return [];
  return given.map((text) => {
    const [, name, value = text] = (text.includes('=') && !exists(text) && /^(.*?)=(.*)$/s.exec(text)) || [];
    if (text === '') throw usageError(`One --${flag} is empty.`);
    if (name === '' || value === '') throw usageError(`--${flag} ${text} needs something on both sides of the =.`);
    return { name, value };
  });
}

/** Where the variables set several clusters, as in the chart's pod, those that the flags pick keep their names there. */
function namedByVariables(flags: ClusterFlags, picked: readonly ClusterChoice[]): ClusterChoice[] | undefined {
  if (!flags.isGiven('context') || flags.isGiven('kubeconfig') || flags.isGiven('cluster-name')) return undefined;
  const known = chosenBy(flags.variables);
  if (known.length === 1) return undefined;
  return picked.map((one) => {
    const same = known.find(({ name, kubeconfig, context = name }) => kubeconfig === one.kubeconfig && context === one.context);
    return { ...one, name: one.name ?? same?.name };
  });
}

/** As they are given, without asking whether the kubeconfig has them. */
export function chosenBy(flags: ClusterFlags): ClusterChoice[] {
  const given = namedValues(flags, 'kubeconfig', existsSync);
  // As in kubectl the last one counts, except for a command that writes.
  const last = flags.isGiven('kubeconfig') && !flags.isStrict('kubeconfig') && given.findLast(({ name }) => name === undefined);
  const files = given.filter((file) => file.name !== undefined || !last || file === last);
  const twice = files.find(({ name }, index) => files.findIndex((other) => other.name === name) < index);
  if (twice)
    throw usageError(
      twice.name === undefined
        ? '--kubeconfig is given twice. To read a cluster from each file, name them: --kubeconfig NAME=PATH.'
        : `--kubeconfig is given twice for ${twice.name}.`,
    );
  const fileOf = (name?: string): string | undefined => files.find((file) => file.name === name)?.value;
  const contexts = namedValues(flags, 'context', (value) => contextsIn(fileOf()).destinations.has(value));
  const ofContexts = contexts.map(({ name, value }) => ({ name, kubeconfig: fileOf(name ?? value) ?? fileOf(), context: value }));
  // A flag wins over a variable, so the files that a variable names add no cluster to those of --context.
  const ofFiles = (flags.isGiven('context') && !flags.isGiven('kubeconfig') ? [] : files)
    .filter(({ name }) =>
      name === undefined ? contexts.length === 0 : !contexts.some((one) => (one.name ?? one.value) === name),
    )
    .map(({ name, value }) => ({ name, kubeconfig: value }));
  const [first = { name: undefined }, ...others] = [...ofContexts, ...ofFiles];
  const picked = namedByVariables(flags, [first, ...others]);
  if (picked) return picked;
  const name = flags.text('cluster-name');
  if (first.name && flags.isGiven('cluster-name') && first.name !== name)
    throw usageError(`--cluster-name ${name} names the first cluster, which is called ${first.name} already.`);
  return [{ ...first, name: first.name ?? name }, ...others];
}

/** Its context is settled now, so that a printed command still goes there after `kubectl config use-context`. */
function located(choice: ClusterChoice): { cluster: ClusterChoice; destination: Destination } {
  const { current, destinations } = contextsIn(choice.kubeconfig);
  const context = choice.context ?? current;
  const cluster = { ...choice, context, name: choice.name || context };
  if (context === IN_CLUSTER && !destinations.has(context) && isInPod())
    return { cluster, destination: { server: "the pod's own API server", authority: '', route: '' } };
  const destination = destinations.get(context ?? '');
  if (destination) return { cluster, destination };
  throw broken(`${choice.kubeconfig ? `${choice.kubeconfig}: ` : ''}${whyNoCluster(context, destinations.keys())}`);
}

/** At least one. Of several, each has a name and a context, and is known to be a cluster of its own as far as the kubeconfig shows. */
export function clustersOf(flags: ClusterFlags): ClusterChoice[] {
  const chosen = chosenBy(flags);
  if (chosen.length === 1) return chosen;
  const all = chosen.map(located);
  for (const [index, { cluster, destination }] of all.entries())
    for (const earlier of all.slice(0, index)) {
      if (earlier.cluster.name === cluster.name)
        throw usageError(`Two clusters are called ${cluster.name}. Give each its own name: --context NAME=CONTEXT.`);
      if (isSameServer(earlier.destination, destination))
        throw usageError(
          `${earlier.cluster.name} and ${cluster.name} are one cluster (${destination.server}), so each job would be recorded and cleaned up twice. Give one of them, and choose namespaces with -n.`,
        );
    }
  return all.map(({ cluster }) => cluster);
}

/** For a command that is about one job, or that writes. */
export function oneClusterOf(flags: ClusterFlags): ClusterChoice {
  const all = chosenBy(flags);
  const [only = {}] = all;
  if (all.length === 1) return only;
  const names = all.map(({ name, context, kubeconfig }) => name ?? context ?? kubeconfig).join(', ');
  const how = flags.isGiven('context') || flags.isGiven('kubeconfig') ? 'are given' : 'are set by variables';
  throw usageError(`This command works on one cluster, and ${all.length} ${how}: ${names}. Give --context once.`);
}

/** For a command that is printed to be pasted: it must go to the same cluster, under the name that its records have. */
export function flagsLeadingTo({ name, kubeconfig, context }: ClusterChoice, flags: ClusterFlags): string[] {
  const isRenamed = name !== (flags.text('cluster-name') ?? context);
  const values = { kubeconfig, context, 'cluster-name': isRenamed ? name : undefined };
  return Object.entries(values).flatMap(([flag, value]) => (value ? [`--${flag}=${value}`] : []));
}
