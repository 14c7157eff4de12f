// A recorded case that a test can alter before it is judged.
import { readdirSync, readFileSync } from 'node:fs';
import { planFor } from '@/lib/actions/plan';
import { DumpSource } from '@/lib/fleet/store/dump-source';
import { judgeIn } from '@/lib/fleet/verdicts';
import { CATALOG } from '@/lib/model/kinds/catalog';
import { DEFAULT_ACCELERATORS } from '@/lib/model/objects/accelerators';
import { detailOf } from './views/detail';

const FOLDER = new URL('./cases/', import.meta.url);

export const ALL_CASE_NAMES = readdirSync(FOLDER, { withFileTypes: true }).flatMap((entry) =>
  entry.isDirectory() ? entry.name : [],
);

/** Of workloads that are known only by their pods, and of jobs. */
export const OTHER_CASE_NAMES = ALL_CASE_NAMES.filter((name) => name.startsWith('other-'));
export const CASE_NAMES = ALL_CASE_NAMES.filter((name) => !OTHER_CASE_NAMES.includes(name));

export function verdictsOn(
  objects,
  now,
  { isWhole = true, graceMs = 60_000, showsEveryJob = false, serverMinor = undefined } = {},
) {
  const world = new DumpSource(
    { objects },
    { now, isWhole, namespaces: [] },
    { accelerators: DEFAULT_ACCELERATORS, showsEveryJob },
    CATALOG,
  );
  world.serverMinor = () => serverMinor;
  const { graph } = world.store;
  return graph
    .keys()
    .sort()
    .flatMap((key) => graph.subjectsAt(key))
    .map((subject) => judgeIn(subject, { world, graceMs }));
}

function merge(target, patch) {
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) delete target[key];
    else if (typeof value === 'object' && !Array.isArray(value)) merge((target[key] ??= {}), value);
    else target[key] = value;
  }
}

export class Scene {
  constructor(name) {
    const read = (file) => JSON.parse(readFileSync(new URL(`${name}/${file}`, FOLDER), 'utf8'));
    this.label = read('case.json');
    this.items = read('objects.json').items;
    this.now = Date.parse(this.label.now);
  }

  get job() {
    const { kind, name } = this.label.job;
    return this.items.find((item) => item.kind === kind && item.metadata.name === name);
  }

  ago(seconds) {
    return new Date(this.now - seconds * 1000).toISOString().replace('.000', '');
  }

  /** All objects of a kind whose name holds `part`. There must be one at least. */
  all(kind, part = '') {
    const found = this.items.filter((item) => item.kind === kind && item.metadata.name.includes(part));
    if (found.length === 0) throw new Error(`The case has no ${kind} like "${part}".`);
    return found;
  }

  with(change) {
    change(this);
    return this;
  }

  later(seconds) {
    return this.with(() => (this.now += seconds * 1000));
  }

  /** A merge patch. */
  patch(kind, part, patch) {
    return this.with(() => this.all(kind, part).forEach((item) => merge(item, structuredClone(patch))));
  }

  spec(spec) {
    return this.with(() => merge(this.job, { spec }));
  }

  status(status) {
    return this.with(() => merge(this.job, { status }));
  }

  /** Makes a condition of the job true, and Running false. */
  says(type, fields = {}, object = this.job) {
    const others = (object.status?.conditions ?? [])
      .filter((one) => one.type !== type)
      .map((one) => (one.type === 'Running' ? { ...one, status: 'False' } : one));
    const added = {
      type,
      status: 'True',
      reason: 'Recorded',
      message: 'Recorded.',
      lastTransitionTime: this.ago(300),
      ...fields,
    };
    return this.with(() => merge(object, { status: { conditions: [...others, added] } }));
  }

  phase(phase) {
    return this.status({ state: { phase, lastTransitionTime: this.ago(300) } });
  }

  end(part, exitCode = 0, { ago = 300, reason = undefined, podReason = undefined } = {}) {
    for (const { status } of this.all('Pod', part)) {
      Object.assign(status, { phase: exitCode === 0 ? 'Succeeded' : 'Failed', reason: podReason, conditions: [] });
      const terminated = { exitCode, reason: reason ?? (exitCode === 0 ? 'Completed' : 'Error'), finishedAt: this.ago(ago) };
      for (const container of status.containerStatuses)
        Object.assign(container, { ready: false, started: false, state: { terminated } });
    }
    return this;
  }

  restarts(part, restartCount, ago = 300) {
    for (const { status } of this.all('Pod', part))
      Object.assign(status.containerStatuses[0], { restartCount, state: { running: { startedAt: this.ago(ago) } } });
    return this;
  }

  /** Its shutdown period ended this long ago; a negative time is ahead. */
  terminating(part, ago) {
    return this.patch('Pod', part, { metadata: { deletionTimestamp: this.ago(ago), deletionGracePeriodSeconds: 30 } });
  }

  /** Its pods have no container running, and wait for this reason. */
  pending(part, reason = 'ContainerCreating') {
    for (const { status } of this.all('Pod', part)) {
      Object.assign(status, { phase: 'Pending', conditions: [] });
      for (const container of status.containerStatuses)
        Object.assign(container, { ready: false, state: { waiting: { reason } } });
    }
    return this;
  }

  event(reason, message, { ago = 300, count = 1, about = this.job, type = 'Normal' } = {}) {
    const { name, namespace, uid } = about.metadata;
    const id = `event-${this.items.length}`;
    this.items.push({
      apiVersion: 'v1',
      kind: 'Event',
      metadata: { name: id, uid: id, namespace },
      involvedObject: { apiVersion: about.apiVersion, kind: about.kind, name, namespace, uid },
      type,
      reason,
      message,
      count,
      firstTimestamp: this.ago(ago),
      lastTimestamp: this.ago(ago),
    });
    return this;
  }

  warning(reason, message, options = {}) {
    return this.event(reason, message, { ...options, type: 'Warning' });
  }

  finding(code) {
    return this.detail().findings.find((finding) => finding.code === code);
  }

  drop(kind, part = '') {
    const gone = this.all(kind, part);
    return this.with(() => (this.items = this.items.filter((item) => !gone.includes(item))));
  }

  verdicts(options) {
    return verdictsOn(this.items, this.now, options);
  }

  verdict({ orphans = this.label.expect.state === 'Deleted', ...options } = {}) {
    return this.verdicts(options).find(({ subject }) => subject.name === this.label.job.name && !subject.job === orphans);
  }

  detail(options) {
    return detailOf(this.verdict(options), []);
  }

  codes(options) {
    return this.verdict(options).findings.map(({ code }) => code);
  }

  plan(action, override = false, options = undefined) {
    return planFor(action, this.verdict(options), override, { cluster: 'test' }).plan;
  }
}

export const scene = (name) => new Scene(name);
