import { NEW_VOLUMES, type SpecCopier } from '../../copy/rules';
import { withTemplatesAsSubmitted } from '../../copy/templates';
import { list, text } from '../../objects/loose';

export const copySpec: SpecCopier = (spec, { from, to, podSets }) => {
  // The controller writes the name of each claim that it creates into the spec.
  const volumes = list(spec.volumes).map((volume) => (volume.volumeClaim ? { ...volume, volumeClaimName: undefined } : volume));
  return {
    spec: { ...withTemplatesAsSubmitted(spec, podSets), volumes: spec.volumes && volumes },
    hosts: [{ from, to, groups: list(spec.tasks).flatMap(({ name }) => text(name) ?? []), subdomain: from, needsDomain: true }],
    warnings: list(spec.volumes).some(({ volumeClaim }) => volumeClaim) ? [NEW_VOLUMES] : [],
  };
};
