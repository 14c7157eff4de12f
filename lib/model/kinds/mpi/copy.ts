import type { SpecCopier } from '../../copy/rules';
import { withTemplatesAsSubmitted } from '../../copy/templates';

export const copySpec: SpecCopier = (spec, { from, to, podSets }) => ({
  spec: withTemplatesAsSubmitted(spec, podSets),
  hosts: [{ from, to, groups: ['worker'], singles: ['launcher'], subdomain: from }],
});
