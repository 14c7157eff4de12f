import type { SpecCopier } from '../../copy/rules';
import { withTemplatesAsSubmitted } from '../../copy/templates';
import { fields, text } from '../../objects/loose';
import type { Framework } from './frameworks';

export function specCopierFor({ specKey }: Framework): SpecCopier {
  return (spec, { from, to, podSets }) => {
    const groups = Object.keys(fields(spec[specKey])).map((type) => type.toLowerCase());
    const elastic = fields(spec.elasticPolicy);
    // On a shared rendezvous server, workers with the same id join one run.
    const host = text(elastic.rdzvHost);
    const isShared = host !== undefined && !groups.some((group) => host.startsWith(`${from}-${group}-`));
    return {
      spec: { ...withTemplatesAsSubmitted(spec, podSets), ...(isShared && { elasticPolicy: { ...elastic, rdzvId: to } }) },
      hosts: [{ from, to, groups }],
      warnings: isShared ? [`The copy's rdzvId is ${to}, so that its workers do not join the old run on ${host}.`] : [],
    };
  };
}
