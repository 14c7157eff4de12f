import { affinityOff, whyPinned, type NodeAvoider } from '../../copy/off-node';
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

const MANAGER = 'trainwatch/avoid-node';

/** Its runtime has the templates. A patch replaces a template's terms, so it repeats those that the old JobSet has. */
export const avoidNode: NodeAvoider = (spec, node, [set]) => {
  if (!set) return { refusal: "Its JobSet cannot be read, so the node affinity of its runtime's pods is not known." };
  const groups = list(fields(set.spec).replicatedJobs).map(({ name, template }) => ({
    name,
    pod: fields(fields(fields(fields(template).spec).template).spec),
  }));
  const pinned = groups.map(({ pod }) => whyPinned(pod, node)).find(Boolean);
  if (pinned) return pinned;
  const changes = groups.map(({ name, pod }) => ({ name, spec: { affinity: affinityOff(pod.affinity, node) } }));
  if (spec.podTemplateOverrides && !spec.runtimePatches) {
    const overrides = changes.map(({ name, ...change }) => ({ targetJobs: [{ name }], ...change }));
    return { spec: { ...spec, podTemplateOverrides: [...list(spec.podTemplateOverrides), ...overrides] } };
  }
  const replicatedJobs = changes.map(({ name, ...template }) => ({ name, template: { spec: { template } } }));
  const others = list(spec.runtimePatches).filter(({ manager }) => manager !== MANAGER);
  const patch = { manager: MANAGER, trainingRuntimeSpec: { template: { spec: { replicatedJobs } } } };
  return { spec: { ...spec, runtimePatches: [...others, patch] } };
};
