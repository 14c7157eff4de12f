// A job's manifest under a new name, without its status and what controllers and queues added.
import { ANNOTATIONS } from '@/lib/api/annotations';
import type { JobKind } from '../model';
import { fields, list, type Fields } from '../objects/loose';
import type { Refusal } from '../plans/steps';
import { joined, named } from '../words';
import { fieldsThatName, withHostsRenamed } from './hosts';
import { ownMetadata } from './marks';
import { podGroupsIn } from './templates';

/** What a copy needs that the trimmed objects lack. Only a fresh read for Run Again has it. */
export interface Original {
  job: Fields;
  workload?: Fields;
  /** The names of the namespace's pods, and of its jobs of this kind. */
  takenNames: readonly string[];
  /** The names of this job's copies that exist. */
  copies: readonly string[];
}

export interface Copy {
  manifest: Fields;
  warnings: string[];
}

export function copyOf({ job, workload }: Original, kind: JobKind, name: string): Copy | Refusal {
  const metadata = fields(job.metadata);
  const names = { from: String(metadata.name), to: name };
  const copied = kind.copySpec(fields(job.spec), { ...names, podSets: list(fields(workload?.spec).podSets) });
  if ('refusal' in copied) return copied;

  const { hosts = [] } = copied;
  const { renamed, ...rest } = withHostsRenamed(copied.spec, hosts, String(metadata.namespace));
  const spec = fields(rest.spec);
  const runPolicy = spec.runPolicy && { ...fields(spec.runPolicy), suspend: undefined };
  const { labels, annotations } = ownMetadata(metadata);
  const manifest = {
    apiVersion: job.apiVersion,
    kind: job.kind,
    metadata: { name, namespace: metadata.namespace, labels, annotations: { ...annotations, [ANNOTATIONS.copyOf]: names.from } },
    spec: { ...spec, suspend: undefined, runPolicy },
  };
  const stillNames = (oldName: string): string[] => {
    const leftIn = fieldsThatName(spec, oldName, [name, ...hosts.map(({ to }) => to)]);
    const warning = `The copy still has the text "${oldName}" in ${joined(leftIn)}. Check that it does not point to the old job.`;
    return leftIn.length > 0 ? [warning] : [];
  };
  const oldHosts = named(renamed.map((host) => ({ name: host })));
  const warnings = [
    ...(copied.warnings ?? []),
    ...(renamed.length > 0
      ? [`Its commands or variables name the old job's hosts ${oldHosts}. The copy has its own host names there.`]
      : []),
    ...[names, ...hosts].flatMap(({ from }) => stillNames(from)),
    ...podGroupsIn(spec).map((group) => `Its pods name the PodGroup ${group}, which is not copied. The copy joins the same one.`),
  ];
  // This leaves out the fields that are undefined.
  return { manifest: fields(JSON.parse(JSON.stringify(manifest))), warnings: [...new Set(warnings)] };
}
