import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Reviewer } from './reviewer';
import { Viewer } from './viewer';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const pass = (seconds) => vi.advanceTimersByTimeAsync(seconds * 1000);
const JOBS = 'tfjobs.kubeflow.org';
const PATCH = { verb: 'patch', resource: JOBS };
const NAMESPACES = Array.from({ length: 200 }, (_, index) => `team-${index}`);

/** `roles` are the namespaces in which RBAC gives the verbs. `other` is what an authorizer that does not show itself says, before RBAC. */
function listOf({ roles, verbs = ['list', 'patch'], other = () => undefined }) {
  const reviews = [];
  const scopesOf = (_, { verb }) => new Set(verbs.includes(verb) ? roles : []);
  const send = async (question, person) => {
    if (!person) return { allowed: true, isByRbac: true };
    reviews.push(question);
    const isByRbac = other(question) === undefined && scopesOf([], question).has(question.namespace);
    return { allowed: other(question) ?? isByRbac, isByRbac };
  };
  const reviewer = new Reviewer(send, { ageMs: () => 0, scopesOf, isOnlyAuthorizer: true });
  const viewer = new Viewer({ reviewer, isInstalled: () => true }, { user: 'ana', groups: [] });
  const answerIn = (namespace) => viewer.recall(JOBS, namespace, 'data', false);
  const button = () => viewer.recallDenial([PATCH], 'team-0', false).denied;
  const read = () => {
    for (const namespace of NAMESPACES.filter((one) => answerIn(one) === 'allowed')) {
      for (const part of ['pods', 'events']) viewer.recall(part, namespace, 'data', false);
      viewer.recall('rayjobs.ray.io', namespace, 'note', false);
      viewer.recallDenial([PATCH], namespace, false);
    }
  };
  viewer.subscribe(() => {});
  read();
  setInterval(() => reviewer.tick(), 1000);
  setInterval(read, 1000);
  const seen = () => NAMESPACES.filter((namespace) => answerIn(namespace) === 'allowed');
  return { viewer, reviews, answerIn, button, seen };
}

test.each([[['list', 'patch']], [['list']]])(
  'a person who may %j in 2 of 200 namespaces costs at most 12 reviews in every minute, from the first',
  async (verbs) => {
    const list = listOf({ roles: ['team-0', 'team-1'], verbs });
    for (let minute = 0; minute < 8; minute++) {
      await pass(60);
      expect(list.reviews.splice(0).length).toBeLessThanOrEqual(12);
    }
    expect([list.seen(), list.answerIn('team-199')]).toEqual([['team-0', 'team-1'], 'denied']);
  },
);

test('a role lets no data out before a review, nor against one', async () => {
  const list = listOf({ roles: ['team-0', 'team-1'], other: ({ namespace }) => (namespace === 'team-1' ? false : undefined) });
  expect(list.answerIn('team-0')).toBe('asking');
  await pass(1);
  expect([list.answerIn('team-0'), list.answerIn('team-1')]).toEqual(['allowed', 'denied']);
});

test('a button follows the roles until a review says otherwise, and a click is always reviewed', async () => {
  const list = listOf({ roles: ['team-0'], other: ({ verb }) => (verb === 'patch' ? false : undefined) });
  await pass(1);
  expect(list.button()).toBeUndefined();
  expect(await list.viewer.denial([PATCH], 'team-0', true)).toContain('You lack the right to patch');
  expect(list.button()).toContain('You lack the right to patch');
});

test('a button that no role gives says so, until opening the job finds the right', async () => {
  const list = listOf({ roles: ['team-0'], verbs: ['list'], other: ({ verb }) => verb === 'patch' || undefined });
  await pass(1);
  expect(list.button()).toContain('You lack the right to patch');
  expect([await list.viewer.denial([PATCH], 'team-0'), list.button()]).toEqual([undefined, undefined]);
});

test.each([
  ['has no role', [], ['team-199'], 2],
  ['has a role too', ['team-0'], NAMESPACES.slice(1), 60],
])('a person who %s sees what another authorizer gives, soon after the first sign of it', async (_, roles, given, seconds) => {
  const list = listOf({ roles, other: ({ namespace }) => given.includes(namespace) || undefined });
  await pass(seconds);
  expect(list.seen()).toEqual([...roles, ...given]);
});

test('a namespace that the person names is reviewed at once', async () => {
  const list = listOf({ roles: ['team-0'], other: ({ namespace }) => namespace === 'team-199' || undefined });
  expect(list.viewer.recall(JOBS, 'team-199', 'data', true)).toBe('asking');
  await pass(1.5);
  expect(list.answerIn('team-199')).toBe('allowed');
});

test('a person whose renewals exceed the pace is still searched for', async () => {
  const list = listOf({ roles: NAMESPACES.slice(0, 198), other: ({ namespace }) => namespace === 'team-199' || undefined });
  await pass(180);
  expect(list.seen()).toContain('team-199');
});
