import { expect, test } from 'vitest';
import { ruleGives } from './role-rules';

const STATUS = { verb: 'patch', resource: 'tfjobs.kubeflow.org', subresource: 'status' };
const RULE = { verbs: ['patch'], apiGroups: ['kubeflow.org'], resources: ['tfjobs/status'] };

test.each([
  [{}, true],
  [{ verbs: ['*'], apiGroups: ['*'], resources: ['*'] }, true],
  [{ resources: ['*/status'] }, true],
  [{ resources: ['tfjobs'] }, false],
  [{ resources: ['tfjobs/*'] }, false],
  [{ apiGroups: [''] }, false],
  [{ verbs: ['update'] }, false],
  [{ resourceNames: ['one'] }, false],
  [{ apiGroups: undefined, resources: undefined }, false],
])('a rule with %j gives the right to patch a status: %s', (change, gives) => {
  expect(ruleGives({ ...RULE, ...change }, STATUS)).toBe(gives);
});
