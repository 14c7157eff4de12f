// Reads a role's rules, to guess what a review would say.
import * as z from 'zod';
import { splitResource } from '@/lib/model/objects/resources';
import type { Right } from '@/lib/model/steps';

const names = z.array(z.string()).nullish();

export const roleRule = z.object({ verbs: names, apiGroups: names, resources: names, resourceNames: names });

export type RoleRule = z.infer<typeof roleRule>;

export function ruleGives(rule: RoleRule, { verb, resource, subresource }: Right): boolean {
  const { plural, group } = splitResource(resource);
  const paths = subresource ? [`${plural}/${subresource}`, `*/${subresource}`] : [plural];
  const covers = (listed: RoleRule['verbs'], wanted: string[]): boolean =>
    listed?.some((name) => name === '*' || wanted.includes(name)) ?? false;
  // A review names no object.
  if (rule.resourceNames?.length) return false;
  return covers(rule.verbs, [verb]) && covers(rule.apiGroups, [group]) && covers(rule.resources, paths);
}
