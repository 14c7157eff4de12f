import type { SpecCopier } from '../../copy/rules';
import { withTemplatesAsSubmitted } from '../../copy/templates';
import { count, fields, text } from '../../objects/loose';

export const copySpec: SpecCopier = (spec, { podSets }) => {
  if (spec.manualSelector === true)
    return { refusal: "The Job has a manual selector, so a copy would select the old Job's pods." };
  // Under partial admission, Kueue lowers the parallelism, and the completions too where they were equal.
  const { parallelism, completions } = spec;
  const [podSet] = podSets;
  const submitted = count(podSet?.minCount) === undefined ? undefined : count(podSet?.count);
  const service = text(fields(fields(spec.template).spec).subdomain);
  return {
    spec: {
      ...withTemplatesAsSubmitted(spec, podSets),
      selector: undefined,
      parallelism: submitted ?? parallelism,
      completions: completions === parallelism ? (submitted ?? completions) : completions,
    },
    warnings: service
      ? [`Its pods get their host names from the Service ${service}, which is not copied. Check that it selects the copy's pods.`]
      : [],
  };
};
