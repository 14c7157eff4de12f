// A job's manifest under a new name, without its status and what controllers and queues added.
import { ANNOTATIONS } from '@/lib/api/annotations';
import { fields, list, type Fields } from '../objects/loose';
import type { Refusal } from '../steps';
import { joined, named } from '@/lib/util/words';
import { fieldsThatName, withHostsRenamed } from './hosts';
import { ownMetadata } from './marks';
import { templatesOffNode, type NodeAvoider } from './off-node';
import { describeReference, referencesIn } from './references';
import type { SpecCopier } from './rules';
import { podGroupsIn } from './templates';

/** What a copy needs that the trimmed objects lack. Only a fresh read for Run Again has it. */
export interface Original {
  job: Fields;
  workload?: Fields;
  /** The names of the namespace's pods, and of its jobs of this kind. */
  takenNames: readonly string[];
  /** The names of this job's copies that exist. */
  copies: readonly string[];
  /** Of the objects that its spec names, as in `Secret keys`: those that are deleted with the job, and those of which that is not known. */
  owned?: readonly string[];
  unread?: readonly string[];
  /** From `--tracking-label`. */
  trackingLabels?: readonly string[];
  /** The node that the person wants the copy kept off. */
  avoidNode?: string;
  /** Those that the kind needs for that. */
  children?: readonly Fields[];
}

export interface Copy {
  manifest: Fields;
  warnings: string[];
}

export function copyOf(
  original: Original,
  kind: { copySpec: SpecCopier; avoidNode?: NodeAvoider },
  name: string,
): Copy | Refusal {
  const { job, workload, owned = [], unread = [], trackingLabels, avoidNode, children = [] } = original;
  const metadata = fields(job.metadata);
  const names = { from: String(metadata.name), to: name };
  const copied = kind.copySpec(fields(job.spec), { ...names, podSets: list(fields(workload?.spec).podSets) });
  if ('refusal' in copied) return copied;

  const { hosts = [] } = copied;
  const { renamed, ...rest } = withHostsRenamed(copied.spec, hosts, String(metadata.namespace));
  const spec = fields(rest.spec);
  const used = referencesIn(spec).map(describeReference);
  const [doomed = [], doubtful = []] = [owned, unread].map((some) => used.filter((one) => some.includes(one)));
  if (doomed.length > 0)
    return {
      refusal: `The copy would use what this job owns, and what is deleted with it: ${joined(doomed)}. Remove the ownerReference there first.`,
    };
  const placed = avoidNode ? (kind.avoidNode ?? templatesOffNode)(spec, avoidNode, children) : { spec };
  if ('refusal' in placed) return placed;
  const runPolicy = spec.runPolicy && { ...fields(spec.runPolicy), suspend: undefined };
  const { labels, annotations } = ownMetadata(metadata, trackingLabels);
  const manifest = {
    apiVersion: job.apiVersion,
    kind: job.kind,
    metadata: { name, namespace: metadata.namespace, labels, annotations: { ...annotations, [ANNOTATIONS.copyOf]: names.from } },
    spec: { ...placed.spec, suspend: undefined, runPolicy },
  };
  const stillNames = (oldName: string): string[] => {
    const leftIn = fieldsThatName(spec, oldName, [name, ...hosts.map(({ to }) => to)]);
    const warning = `The copy still has the text "${oldName}" in ${joined(leftIn)}. Check that it does not point to the old job.`;
    return leftIn.length > 0 ? [warning] : [];
  };
  const oldHosts = named(renamed.map((host) => ({ name: host })));
  const warnings = [
    ...(copied.warnings ?? []),
    ...(doubtful.length > 0
      ? [
          `Trainwatch cannot read who owns ${joined(doubtful)}. The copy needs what is named here, and loses whatever this job owns when the job is deleted.`,
        ]
      : []),
    ...(renamed.length > 0
      ? [`Its commands or variables name the old job's hosts ${oldHosts}. The copy has its own host names there.`]
      : []),
    ...[names, ...hosts].flatMap(({ from }) => stillNames(from)),
    ...podGroupsIn(spec).map((group) => `Its pods name the PodGroup ${group}, which is not copied. The copy joins the same one.`),
  ];
  // This leaves out the fields that are undefined.
  return { manifest: fields(JSON.parse(JSON.stringify(manifest))), warnings: [...new Set(warnings)] };
}
