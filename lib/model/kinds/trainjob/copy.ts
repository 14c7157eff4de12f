import type { SpecCopier } from '../../copy/rules';
import { fields, list, text, type Fields } from '../../objects/loose';

/** Kueue admits a TrainJob by adding a patch, or in older versions an override, of its own. */
function isFromKueue({ manager, metadata }: Fields): boolean {
  return text(manager)?.startsWith('kueue.x-k8s.io/') ?? 'kueue.x-k8s.io/podset' in fields(fields(metadata).labels);
}

/** Trainer's webhook dates each patch. */
function submitted(patches: unknown): Fields[] | undefined {
  const own = list(patches).filter((patch) => !isFromKueue(patch));
  return own.length > 0 ? own.map((patch) => ({ ...patch, time: undefined })) : undefined;
}

export const copySpec: SpecCopier = (spec, { from, to }) => ({
  spec: { ...spec, runtimePatches: submitted(spec.runtimePatches), podTemplateOverrides: submitted(spec.podTemplateOverrides) },
  hosts: [{ from, to, groups: ['node', 'launcher'], subdomain: from, needsDomain: true }],
});
