// A board of jobs in many namespaces, and people whose rights and whose clock a test controls.
import { afterEach, beforeEach, vi } from 'vitest';
import { rightName } from '@/lib/model/steps';
import { scene } from '@/lib/judge/scene.fixture';
import { boardOn } from '@/lib/fleet/board/board.fixture';
import { Projections } from './projection';
import { Reviewer } from '@/lib/access/reviewer';
import { Viewer } from '@/lib/access/viewer';

export function fakeClockForEachTest() {
  beforeEach(() => void vi.useFakeTimers());
  afterEach(() => void vi.useRealTimers());
}

export const pass = (seconds) => vi.advanceTimersByTimeAsync(seconds * 1000);

export const namespaces = (count) => Array.from({ length: count }, (_, index) => `team-${index}`);

/** A copy of a case's objects in another namespace. */
export function copyInto(namespace, { items }) {
  const text = JSON.stringify(items)
    .replace(/"namespace":"[^"]*"/g, `"namespace":"${namespace}"`)
    .replace(/"uid":"/g, `"uid":"${namespace}-`);
  return JSON.parse(text);
}

export function teamOn(where, { one = scene('pytorchjob-healthy-running'), watchesRbac = false, place = undefined } = {}) {
  const fleet = boardOn({ now: one.now, items: where.flatMap((namespace) => copyInto(namespace, one)) }, place);
  const grants = new Set();
  const reviews = [];
  const authorizer = { state: 'answers' };
  const rbac = {
    stalledAt: undefined,
    ageMs: () => performance.now() - (rbac.stalledAt ?? performance.now()),
    scopesOf: (subjects, right) =>
      new Set(
        [...grants]
          .filter(({ user, isByRbac, except }) => isByRbac && subjects.has(`User ${user}`) && !except?.test(rightName(right)))
          .map(({ namespace }) => namespace),
      ),
    onChange: () => {},
  };
  const reviewer = new Reviewer(
    async (question, person) => {
      reviews.push({ ...question, user: person?.user });
      if (authorizer.state === 'hangs') await new Promise((resolve) => setTimeout(resolve, 5000));
      if (authorizer.state !== 'answers') throw new Error('no answer');
      const grant = [...grants].find(
        ({ user, namespace, except }) =>
          user === person?.user && [undefined, question.namespace].includes(namespace) && !except?.test(rightName(question)),
      );
      return { allowed: !person || grant !== undefined, isByRbac: grant?.isByRbac ?? false };
    },
    watchesRbac ? rbac : undefined,
  );
  setInterval(() => reviewer.tick(), 1000);

  /** Gives every right but those that match `except`, and returns how to take them away. */
  const grant = (user, namespace = undefined, { except = undefined, isByRbac = true } = {}) => {
    const given = { user, namespace, except, isByRbac };
    const tell = () => isByRbac && rbac.stalledAt === undefined && rbac.onChange({ subjects: [`User ${user}`], namespace });
    grants.add(given);
    tell();
    return ({ isTold = true } = {}) => grants.delete(given) && isTold && tell();
  };
  const viewerOf = (user) => new Viewer({ reviewer, isInstalled: () => true }, { user, groups: [] });
  const cluster = { fleet: fleet.board, projections: new Projections(fleet.board) };
  const askedBy = (user) => ({ cluster, viewer: viewerOf(user) });
  return { ...fleet, cluster, projections: cluster.projections, reviews, authorizer, rbac, grant, viewerOf, askedBy };
}
