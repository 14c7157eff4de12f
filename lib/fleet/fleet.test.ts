import fc from 'fast-check';
import { expect, test } from 'vitest';
import { CASE_NAMES, OTHER_CASE_NAMES, scene } from '@/lib/judge/scene.fixture';
import { detailOf } from '@/lib/judge/views/detail';
import { CATALOG } from '@/lib/model/kinds/catalog';
import { DEFAULT_ACCELERATORS } from '@/lib/model/objects/accelerators';
import { Fleet } from './fleet';
import { Store } from './store/store';

const GPU = 'nvidia.com/gpu';
const stamp = (time) => new Date(time).toISOString();

function fleetAt(clock) {
  const isListed = () => true;
  const store = new Store(isListed, { accelerators: DEFAULT_ACCELERATORS, showsEveryJob: false }, CATALOG);
  const source = { store, isListed, isWithheld: () => false, hasStatusSubresource: () => true, serverMinor: () => 34 };
  const fleet = new Fleet({ ...source, now: () => clock.now }, { graceMs: 60_000 });
  const put = (raw) => {
    const type = CATALOG.watchedTypeOf(raw);
    const item = store.admit(raw, type, raw.apiVersion);
    if (item) store.put(item);
    else store.remove(raw, type);
  };
  // As a source lists them: owners before pods before Events.
  const order = ({ kind }) => Number(kind === 'Pod') + 2 * Number(kind === 'Event');
  const list = (objects) => objects.toSorted((a, b) => order(a) - order(b)).forEach(put);
  return { fleet, put, list, remove: (raw) => store.remove(raw, CATALOG.watchedTypeOf(raw)) };
}

/** Each gets a copy of an object, another object of its kind, and the time. */
const EDITS = [
  (raw) => (raw.metadata.annotations = { ...raw.metadata.annotations, unread: raw.metadata.resourceVersion }),
  (raw, other) => (raw.status = other.status),
  (raw, other) => (raw.metadata.labels = other.metadata.labels),
  (raw) => delete raw.metadata.ownerReferences,
  (raw, other) => (raw.metadata.ownerReferences = other.metadata.ownerReferences),
  (raw, _, now) => (raw.metadata.deletionTimestamp = stamp(now)),
  (raw, _, now) => raw.kind === 'Event' && Object.assign(raw, { count: 9, lastTimestamp: stamp(now) }),
  ...['Pending', 'Running', 'Succeeded', 'Failed'].map(
    (phase) => (raw) => raw.kind === 'Pod' && (raw.status = { ...raw.status, phase }),
  ),
  ...['a', 'b'].map((nodeName) => (raw) => {
    if (raw.kind === 'Pod') Object.assign(raw.spec, { nodeName }).containers[0].resources = { limits: { [GPU]: '1' } };
  }),
  ...['0', '1', '2'].map((left) => (raw) => raw.kind === 'Node' && (raw.status = { allocatable: { [GPU]: left } })),
];

const NODES = ['a', 'b'].map((name) => ({
  apiVersion: 'v1',
  kind: 'Node',
  metadata: { name, uid: name },
  status: { allocatable: { [GPU]: '1' } },
}));

const step = fc.record({
  does: fc.constantFrom('edit', 'edit', 'edit', 'edit', 'remove', 'restore', 'wait'),
  prefersPod: fc.boolean(),
  object: fc.nat(),
  other: fc.nat(),
  edit: fc.constantFrom(...EDITS),
  isJudged: fc.boolean(),
});

/** Only a fleet that saw it happen knows since when GPUs were wasted, and that the pods which now stop were idle. */
const withoutMemory = ({ wastedSince, gpusWasted, beingFreed, ...job }) => withoutBirth(job);

/** Nor which pod was the first of a workload that is known only by its pods. */
const withoutBirth = (job) => (job.knownByPods ? { ...job, uid: undefined, createdAt: undefined } : job);

/** Nor can one that starts later know why a job failed, once a pod or an Event that showed it has gone. */
const withoutCause = ({ diagnosis, firstFailure, logsUnread, note, findings, ...job }) => ({
  ...job,
  findings: findings.map(({ message, evidence, nextStep, ...finding }) => finding),
});

const witnessesIn = (fleet) =>
  shownBy(fleet).flatMap(({ row, detail: { pods, events } }) =>
    [...pods.map(({ name, deletionAt }) => `${name} ${deletionAt}`), ...events.map(({ id }) => id)].map(
      (one) => `${row.id} ${one}`,
    ),
  );

function shownBy(fleet, hasLostWitness = false) {
  const known = (job) => withoutMemory(hasLostWitness ? withoutCause(job) : job);
  const rows = [...fleet.rows].sort(([a], [b]) => (a < b ? -1 : 1));
  return rows.map(([, { summary }]) => ({
    row: known(summary),
    detail: known(detailOf(fleet.verdictOf({ ...summary, orphans: summary.state === 'Deleted' }), [])),
  }));
}

/** A pod with no accelerator is kept or not by what came before it. */
const withGpus = (raw) => {
  if (raw.kind === 'Pod') raw.spec.containers.at(-1).resources = { limits: { [GPU]: '1' } };
  return raw;
};

test.each([
  ['jobs', CASE_NAMES, (raw) => raw],
  ['other workloads', OTHER_CASE_NAMES, withGpus],
])('after any sequence of changes to %s, each verdict is the one judged from nothing', (_, all, prepare) => {
  const names = fc.uniqueArray(fc.constantFrom(...all), { minLength: 1, maxLength: 2 });
  fc.assert(
    fc.property(names, fc.array(step, { minLength: 8, maxLength: 24 }), (cases, steps) => {
      const scenes = cases.map((name) => scene(name));
      const known = [...scenes.flatMap(({ items }) => items.map(prepare)), ...NODES].filter((raw) => CATALOG.watchedTypeOf(raw));
      const originals = [
        ...new Map(known.map((raw) => [`${raw.kind} ${raw.metadata.namespace} ${raw.metadata.name}`, raw])).values(),
      ];
      const present = new Map(originals.map((raw) => [raw, raw]));
      const clock = { now: scenes[0].now };
      const live = fleetAt(clock);
      live.list(originals);
      live.fleet.update();
      const seen = new Set(witnessesIn(live.fleet));
      let hasLostWitness = false;

      for (const [version, { does, prefersPod, object, other, edit, isJudged }] of steps.entries()) {
        const choice = originals.filter(({ kind }) => ['Node', prefersPod ? 'Pod' : kind].includes(kind));
        const original = choice[object % choice.length];
        const peers = originals.filter(({ kind }) => kind === original.kind);
        const raw = structuredClone((does !== 'restore' && present.get(original)) || original);
        raw.metadata.resourceVersion = `v${version}`;
        if (does === 'edit') edit(raw, peers[other % peers.length], clock.now);
        if (does === 'wait') clock.now += (other % 20) * 50_000;
        else if (does !== 'remove') live.put(present.set(original, raw).get(original));
        else if (present.delete(original)) live.remove(raw);
        if (!isJudged && version < steps.length - 1) continue;

        live.fleet.update();
        const fresh = fleetAt(clock);
        fresh.list([...present.values()]);
        fresh.fleet.update();
        const witnesses = witnessesIn(fresh.fleet);
        for (const one of witnesses) seen.add(one);
        hasLostWitness ||= seen.size > witnesses.length;
        expect(shownBy(live.fleet, hasLostWitness)).toEqual(shownBy(fresh.fleet, hasLostWitness));
      }
    }),
    { seed: 19, numRuns: 200 },
  );
});
