import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { NAMESPACE, outlastGrace, sceneForEachTest } from '../support/faults';

const SEED = Number(process.env.TRAINWATCH_TEST_SEED ?? 1);
const ROUNDS = Number(process.env.TRAINWATCH_TEST_ROUNDS ?? 6);
const NAMES = Array.from({ length: 12 }, (_, index) => `job-${index}`);

const scene = sceneForEachTest({ audit: true });

/** As eager as it can be. Only `completion-not-recorded` lasts here, and it is not asked to act on that. */
const RECLAIM = ['--reclaim', 'on', '--reclaim-namespace', '*', '--reclaim-after', '0s', '--reclaim-also', 'kept'];

const refuse = (refusal) => (resource) => {
  scene.proxy.intercept = (request) => (!resource || request.resource === resource ? refusal : undefined);
  scene.proxy.drop(resource);
};

/** Each begins a fault for one resource or for all, and may give a step to take before the link is restored. */
const FAULTS = {
  reset: (resource) => scene.proxy.drop(resource),
  stall: (resource) => (resource ? [resource] : ['pods', 'pytorchjobs', '']).forEach((name) => scene.proxy.stall(name)),
  fail: refuse({ status: 500 }),
  throttle: refuse({ status: 429, retryAfterSeconds: 1 }),
  forbid: refuse({ status: 403 }),
  expire(resource) {
    refuse({ status: 502 })(resource);
    return () => scene.cluster.restartApiServer();
  },
  freeze: () => async () => {
    scene.cluster.freezeApiServer();
    await sleep(2000);
    scene.cluster.thawApiServer();
  },
};

type State = 'absent' | 'running' | 'broken' | 'finished';

const start = (name, workers) => scene.addJobs([name], { workers }).then(() => 'running');
const remove = (name) => scene.deleteJob(name).then(() => 'absent');
const replace = (name, workers) => remove(name).then(() => start(name, workers));
const finish = (name) => scene.finishJob(name).then(() => 'finished');
/** Its workers have been idle for minutes, so they are a finding from the job's finish until they are deleted. */
const finishLate = (name) => {
  scene.trueFindings.add(`${name}: pods-outlive-job`);
  return finish(name);
};
const goWrong = (name) => scene.breakJob(name).then(() => 'broken');
const relabel = (name, value) =>
  scene.cluster
    .patch('pods', NAMESPACE, `${name}-worker-0`, { metadata: { labels: { noise: String(value) } } })
    .then(() => 'running');

/** What may happen to a job in each state. Each change gives the next state. */
const CHANGES = {
  absent: [start],
  running: [finish, finish, goWrong, remove, replace, relabel],
  broken: [finishLate, remove, replace],
  finished: [remove, replace],
};

const round = fc.record({
  fault: fc.constantFrom(...Object.keys(FAULTS)),
  resource: fc.constantFrom('pods', 'pytorchjobs', undefined),
  outlastsGrace: fc.boolean(),
  restMs: fc.integer({ min: 0, max: 2000 }),
  changes: fc.array(fc.record({ name: fc.constantFrom(...NAMES), choice: fc.nat(59), workers: fc.integer({ min: 1, max: 4 }) }), {
    minLength: 6,
    maxLength: 12,
  }),
});

test(
  `${ROUNDS} rounds of random changes and faults leave the true view, and automatic clean-up makes no wrong write (seed ${SEED})`,
  { timeout: 180_000 + ROUNDS * 60_000 },
  async () => {
    const states = new Map<string, State>(NAMES.map((name) => [name, 'running']));
    const apply = async (changes) => {
      for (const { name, choice, workers } of changes) {
        const possible = CHANGES[states.get(name)];
        states.set(name, await possible[choice % possible.length](name, workers));
      }
    };
    const expectTheTruth = async () => {
      await scene.expectViewToEqualCheck();
      const seen = (job) =>
        !job ? 'absent' : job.disagrees ? 'broken' : { Running: 'running', Succeeded: 'finished' }[job.state];
      expect(new Map(NAMES.map((name) => [name, seen(scene.viewer.job(name))]))).toEqual(states);
      // Whatever was true of a job that has since been put right would now be false.
      for (const name of NAMES) if (states.get(name) !== 'broken') scene.forgetFindingsOf(name);
    };
    await scene.addJobs(NAMES);
    await scene.serve({ args: RECLAIM });

    for (const [index, { fault, resource, outlastsGrace, restMs, changes }] of fc
      .sample(round, { seed: SEED, numRuns: ROUNDS, unbiased: true })
      .entries()) {
      await apply(changes.slice(0, 2));
      const beforeRestoring = FAULTS[fault](resource);
      await apply(changes.slice(2));
      await beforeRestoring?.();
      if (outlastsGrace) await outlastGrace();
      scene.proxy.restore();
      // Often the next fault comes before Trainwatch has got over this one.
      await sleep(restMs);
      if (index % 4 === 3) await expectTheTruth();
    }
    await expectTheTruth();
    expect(scene.cluster.audit.writes()).toEqual([]);

    // After all that, it still does its work.
    await scene.addJobs(['left-running']);
    scene.trueFindings.add('left-running: pods-outlive-job');
    await scene.cluster.endPod(NAMESPACE, 'left-running-master-0');
    await scene.recordSuccess('left-running');
    const deleted = () => scene.cluster.audit.writes().flatMap(({ verb, name }) => (verb === 'delete' ? name : []));
    await expect.poll(() => deleted().sort(), { timeout: 90_000 }).toEqual(['left-running-worker-0', 'left-running-worker-1']);
  },
);
