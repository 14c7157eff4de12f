import { once } from 'node:events';
import { get, type IncomingMessage } from 'node:http';
import { createInterface } from 'node:readline';
import { createGunzip } from 'node:zlib';
import { createParser } from 'eventsource-parser';
import { type Delta, withDelta } from '../../lib/api/delta';
import type { JobDetail } from '../../lib/api/jobs';
import type { StreamEvents, Sync } from '../../lib/api/stream';
import { Lateness } from '../../lib/browser/lateness';
import { waitFor } from '../../lib/sandbox/waiting';
import type { BenchCluster, WorkerState } from './cluster';
import { headersOf } from './server';

export type OnJob = (name: string, state: WorkerState) => void;

/** As the page asks for the list. */
const AS_THE_PAGE = '?touched=true&deltas=true';

type Rows = Partial<StreamEvents['changes'] & StreamEvents['jobs']>;

function parseRows(
  data: string,
): { data: string; ids: string[]; states: [string, WorkerState][] } & Pick<Rows, 'removed' | 'sync'> {
  const { updated, jobs = updated ?? [], deltas = [], ...rest } = JSON.parse(data) as Rows;
  const replicas = [
    ...jobs.map((job) => [job.id, job.replicas] as const),
    ...deltas.map(([id, delta]) => [id, 'fields' in delta ? delta.fields.replicas : undefined] as const),
  ];
  const states = replicas.flatMap(([id, shown]): [string, WorkerState][] =>
    shown ? [[id.split('/')[2] ?? '', JSON.stringify(shown).includes('"Pending"') ? 'pending' : 'running']] : [],
  );
  return { data, ids: jobs.map(({ id }) => id), states, ...rest };
}

/** Viewers mostly get the same text, and parsing it for each would take a core from the server. */
let parsed = parseRows('{}');

/** Reads the event stream as a browser does, gzip included. */
export class Viewer {
  /** On the wire. */
  bytes = 0;
  /** After unpacking. */
  plainBytes = 0;
  /** Of every event but heartbeats. */
  newsBytes = 0;
  onJob?: OnJob;
  onTouched?: () => void;
  sync?: Sync;
  /** Of a job's own stream. */
  job?: JobDetail;
  /** Each time that it was told that its rows are not live, after they once were: the reason. */
  readonly lapses: string[] = [];
  /** The ids of its rows. They are kept only for a person's viewer. */
  readonly ids = new Set<string>();

  /** When it last took its rows for live, as the page would. */
  liveAt = 0;
  /** Since `reset`, the page would have said that its events come late. */
  wasLate = false;
  private readonly lateness = new Lateness();
  private isLate = false;

  private constructor(
    private readonly response: IncomingMessage,
    private readonly person?: string,
  ) {
    const parser = createParser({ onEvent: ({ event, data }) => this.take(event, data) });
    const plain = response.headers['content-encoding'] === 'gzip' ? response.pipe(createGunzip()) : response;
    const decoder = new TextDecoder();
    response.on('error', () => {}).on('data', (chunk: Buffer) => (this.bytes += chunk.length));
    plain.on('error', () => {});
    plain.on('data', (chunk: Buffer) => {
      this.plainBytes += chunk.length;
      parser.feed(decoder.decode(chunk, { stream: true }));
    });
  }

  /** Resolves once it has the live jobs, with its counts at zero. */
  static open(url: string, person?: string, query = AS_THE_PAGE): Promise<Viewer> {
    return Viewer.connect(`${url}api/stream${query}`, person, ({ sync }) => sync?.state === 'live');
  }

  static openJob(jobUrl: string, person: string): Promise<Viewer> {
    return Viewer.connect(`${jobUrl}/stream`, person, ({ job }) => job !== undefined);
  }

  private static async connect(url: string, person: string | undefined, isReady: (viewer: Viewer) => boolean): Promise<Viewer> {
    const request = get(url, { agent: false, headers: { 'accept-encoding': 'gzip', ...headersOf(person) } });
    const [response] = (await once(request, 'response')) as [IncomingMessage];
    if (response.statusCode !== 200) throw new Error(`The stream answered ${response.statusCode}.`);
    const viewer = new Viewer(response, person);
    await waitFor('a viewer to get its first data', () => isReady(viewer), 600_000);
    viewer.reset();
    return viewer;
  }

  reset(): void {
    this.bytes = this.plainBytes = this.newsBytes = 0;
    this.wasLate = false;
  }

  close(): void {
    this.response.destroy();
  }

  private take(event: string | undefined, data: string): void {
    if (this.sync?.state === 'live' && !this.isLate) this.liveAt = performance.now();
    if (event === 'heartbeat') this.lateness.noteHeartbeat((JSON.parse(data) as StreamEvents['heartbeat']).openMs);
    else this.newsBytes += data.length;
    this.isLate = this.lateness.ageMs() !== undefined;
    this.wasLate ||= this.isLate;
    if (event === 'touched') this.onTouched?.();
    if (event === 'detail') this.job = JSON.parse(data) as JobDetail;
    if (event === 'delta') this.job = withDelta(this.job, JSON.parse(data) as Delta);
    if (event === 'sync') this.takeSync(JSON.parse(data) as Sync);
    if (event !== 'jobs' && (event !== 'changes' || !(this.onJob ?? this.person))) return;
    if (data !== parsed.data) parsed = parseRows(data);
    if (parsed.sync) this.takeSync(parsed.sync);
    if (this.person) {
      if (event === 'jobs') this.ids.clear();
      for (const id of parsed.ids) this.ids.add(id);
      for (const id of parsed.removed ?? []) this.ids.delete(id);
    }
    for (const [name, state] of parsed.states) this.onJob?.(name, state);
  }

  private takeSync(sync: Sync): void {
    if (this.sync?.state === 'live' && sync.state !== 'live') this.lapses.push(sync.problem ?? sync.state);
    this.sync = sync;
  }
}

export const openViewers = (url: string, count: number, query?: string): Promise<Viewer[]> =>
  Promise.all(Array.from({ length: count }, () => Viewer.open(url, undefined, query)));

/** A watch on all pods, straight from the API server. */
export async function openRawWatch(fleet: BenchCluster, onJob: OnJob): Promise<{ bytes: number; close(): void }> {
  const { admin } = fleet.plane;
  const { metadata } = await admin.send('GET', '/api/v1/pods?limit=1');
  const response = await admin.open('GET', `/api/v1/pods?watch=true&resourceVersion=${metadata.resourceVersion}`);
  const watch = { bytes: 0, close: () => void response.destroy() };
  createInterface({ input: response })
    .on('error', () => {})
    .on('line', (line) => {
      watch.bytes += line.length + 1;
      onJob(/"name":"(\w+-\d+)/.exec(line)?.[1] ?? '', line.includes('"phase":"Pending"') ? 'pending' : 'running');
    });
  return watch;
}
