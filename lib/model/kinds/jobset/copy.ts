import { NEW_VOLUMES, type SpecCopier } from '../../copy/rules';
import { withTemplatesAsSubmitted } from '../../copy/templates';
import { fields, list, text } from '../../objects/loose';

/** The controller reuses a Service that has the subdomain's name, and that one selects only the old JobSet's pods. */
export const copySpec: SpecCopier = (spec, { from, to, podSets }) => {
  const network = fields(spec.network);
  const groups = list(spec.replicatedJobs).flatMap(({ name }) => text(name) ?? []);
  return {
    spec: { ...withTemplatesAsSubmitted(spec, podSets), network: spec.network && { ...network, subdomain: undefined } },
    hosts: [{ from, to, groups, subdomain: text(network.subdomain) ?? from, needsDomain: true }],
    warnings: [
      ...(text(network.subdomain) ? [`The subdomain ${text(network.subdomain)} is the old JobSet's. The copy's is ${to}.`] : []),
      ...(list(spec.volumeClaimPolicies).length > 0 ? [NEW_VOLUMES] : []),
    ],
  };
};
