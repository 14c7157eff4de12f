// An AppWrapper that finds a component's name taken fails, and then deletes the object of that name, whoever owns it.
// So every component of a copy gets a new name.
import { ownMetadata } from '../../copy/marks';
import { nameOfPart } from '../../copy/names';
import type { CopiedSpec, SpecCopier } from '../../copy/rules';
import type { JobKind } from '../../job';
import { fields, list, text, type Fields } from '../../objects/loose';
import { isOfType, PODS } from '../../objects/resources';
import type { Refusal } from '../../steps';
import { copyClusterSpec } from '../ray/copy';
import { RAY_CLUSTERS } from '../ray/job';

const unchanged: SpecCopier = (spec) => ({ spec });

const nameOf = (template: Fields): string | undefined => text(fields(template.metadata).name);

function copierOf(template: Fields, kinds: readonly JobKind[]): SpecCopier | undefined {
  const type = { apiVersion: String(template.apiVersion), kind: String(template.kind) };
  if (isOfType(type, RAY_CLUSTERS)) return copyClusterSpec;
  return isOfType(type, PODS) ? unchanged : kinds.find((kind) => isOfType(type, kind))?.copySpec;
}

/** Its `spec` is the whole component. Kueue writes to `podSetInfos`, and leaves the template as it was submitted. */
function copyComponent(component: Fields, copier: SpecCopier, to: string): CopiedSpec | Refusal {
  const template = fields(component.template);
  const from = nameOf(template);
  const copied = copier(fields(template.spec), { from: from ?? to, to, podSets: [] });
  if ('refusal' in copied) return copied;
  const metadata = { ...fields(template.metadata), ...ownMetadata(template.metadata), name: from && to };
  const spec = template.spec && copied.spec;
  // Also without hosts, its old name is looked for in the copy.
  const hosts = copied.hosts ?? (from ? [{ from, to, groups: [] }] : []);
  return { ...copied, hosts, spec: { ...component, podSetInfos: undefined, template: { ...template, metadata, spec } } };
}

export function specCopierAround(kinds: readonly JobKind[]): SpecCopier {
  return (spec, { to }) => {
    const components = list(spec.components);
    const copies: CopiedSpec[] = [];
    for (const [position, component] of components.entries()) {
      const template = fields(component.template);
      const name = nameOf(template);
      const copier = copierOf(template, kinds);
      if (!copier && name && components.length > 1)
        return {
          refusal: `It wraps ${text(template.kind)} ${name}, which other components may refer to by name. Under the same name, a copy would fail and delete it. Submit the manifest again with new names.`,
        };
      const copied = copyComponent(component, copier ?? unchanged, name ? nameOfPart(name, position, to) : to);
      if ('refusal' in copied) return copied;
      copies.push(copied);
    }
    return {
      spec: { ...spec, components: copies.map((copy) => copy.spec) },
      hosts: copies.flatMap(({ hosts = [] }) => hosts),
      warnings: copies.flatMap(({ warnings = [] }) => warnings),
    };
  };
}
