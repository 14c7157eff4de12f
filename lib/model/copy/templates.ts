// Puts a job's pod templates back to how they were submitted.
import { fields, isFields, list, text, type Fields } from '../objects/loose';
import { isControllerMark, metadataWithout } from './marks';

const KUEUE = 'kueue.x-k8s.io/';

/** The labels and annotations by which a pod joins a gang that someone else created. */
const POD_GROUP_KEYS = [
  'scheduling.k8s.io/group-name',
  'scheduling.volcano.sh/group-name',
  'scheduling.x-k8s.io/pod-group',
  'pod-group.scheduling.sigs.k8s.io',
];

const isTemplate = (value: Fields): boolean => Array.isArray(fields(value.spec).containers);

const marksOn = ({ metadata }: Fields): Fields => ({
  ...fields(fields(metadata).labels),
  ...fields(fields(metadata).annotations),
});

/** At admission, Kueue adds its flavor's selector and tolerations, and marks. The Workload has the template from before that. */
function asSubmitted(template: Fields, podSet: Fields | undefined): Fields {
  const submitted = podSet ? fields(podSet.template) : template;
  const { nodeSelector, tolerations, schedulingGates } = fields(submitted.spec);
  const gates = list(schedulingGates).filter(({ name }) => !text(name)?.startsWith(KUEUE));
  const isMark = (key: string): boolean => isControllerMark(key) || (key.startsWith(KUEUE) && !(key in marksOn(submitted)));
  const metadata = template.metadata && {
    ...fields(template.metadata),
    creationTimestamp: undefined,
    ...metadataWithout(template.metadata, isMark),
  };
  return {
    ...template,
    metadata,
    spec: { ...fields(template.spec), nodeSelector, tolerations, schedulingGates: gates.length > 0 ? gates : undefined },
  };
}

/** Kueue names a pod set after the replica type, Job or group that holds the template. */
function podSetFor(path: readonly string[], podSets: readonly Fields[]): Fields | undefined {
  if (podSets.length === 1) return podSets[0];
  const names = path.map((part) => part.toLowerCase().replace(/^(head|submitter)(groupspec|podtemplate)$/, '$1'));
  return podSets.find(({ name }) => names.includes(String(name)));
}

/** `path` has the keys that lead to the template, or where a part has a name, that. */
export function mapTemplates(spec: Fields, change: (template: Fields, path: readonly string[]) => Fields): Fields {
  const visit = (value: unknown, path: readonly string[]): unknown => {
    if (Array.isArray(value)) return value.map((item: unknown) => visit(item, path));
    if (!isFields(value)) return value;
    if (isTemplate(value)) return change(value, path);
    const name = text(value.name) ?? text(value.groupName);
    return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, visit(part, [...path, name ?? key])]));
  };
  return fields(visit(spec, []));
}

export const withTemplatesAsSubmitted = (spec: Fields, podSets: readonly Fields[]): Fields =>
  mapTemplates(spec, (template, path) => asSubmitted(template, podSetFor(path, podSets)));

function podGroupsOf(template: Fields): string[] {
  const { schedulingGroup, workloadRef } = fields(template.spec);
  const marked = POD_GROUP_KEYS.map((key) => marksOn(template)[key]);
  return [...marked, fields(schedulingGroup).podGroupName, fields(workloadRef).podGroup].flatMap((name) => text(name) ?? []);
}

export function podGroupsIn(value: unknown): string[] {
  if (typeof value !== 'object' || value === null) return [];
  if (isFields(value) && isTemplate(value)) return podGroupsOf(value);
  return [...new Set(Object.values(value).flatMap(podGroupsIn))];
}
