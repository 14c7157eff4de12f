import { once } from 'node:events';
import { get, type IncomingMessage } from 'node:http';
import { createInterface } from 'node:readline';
import { createGunzip } from 'node:zlib';
import { createParser } from 'eventsource-parser';
import type { JobSummary } from '../../lib/api/jobs';
import type { StreamEvents } from '../../lib/api/stream';
import { waitFor } from '../../lib/sandbox/waiting';
import type { Fleet, WorkerState } from './fleet';

export type OnJob = (name: string, state: WorkerState) => void;

/** Viewers mostly get the same text, and parsing it for each would take a core from the server. */
let parsed: { data: string; jobs: JobSummary[] } = { data: '', jobs: [] };

/** Reads the event stream as a browser does, gzip included. */
export class Viewer {
  /** On the wire. */
  bytes = 0;
  /** After unpacking. */
  plainBytes = 0;
  /** Of every event but heartbeats. */
  newsBytes = 0;
  onJob?: OnJob;
  private hasJobs = false;

  private constructor(private readonly response: IncomingMessage) {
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

  /** Resolves once it has the jobs, with its counts at zero. */
  static async open(url: string): Promise<Viewer> {
    const request = get(`${url}api/stream`, { agent: false, headers: { 'accept-encoding': 'gzip' } });
    const [response] = (await once(request, 'response')) as [IncomingMessage];
    if (response.statusCode !== 200) throw new Error(`api/stream answered ${response.statusCode}.`);
    const viewer = new Viewer(response);
    await waitFor('a viewer to get the jobs', () => viewer.hasJobs);
    viewer.reset();
    return viewer;
  }

  reset(): void {
    this.bytes = this.plainBytes = this.newsBytes = 0;
  }

  close(): void {
    this.response.destroy();
  }

  private take(event: string | undefined, data: string): void {
    if (event !== 'heartbeat') this.newsBytes += data.length;
    if (event === 'jobs') this.hasJobs = true;
    if (!this.onJob || (event !== 'changes' && event !== 'jobs')) return;
    if (data !== parsed.data) {
      const { updated, jobs } = JSON.parse(data) as Partial<StreamEvents['changes'] & StreamEvents['jobs']>;
      parsed = { data, jobs: updated ?? jobs ?? [] };
    }
    for (const { name, replicas } of parsed.jobs)
      this.onJob(name, replicas.some(({ phases }) => phases.Pending) ? 'pending' : 'running');
  }
}

export const openViewers = (url: string, count: number): Promise<Viewer[]> =>
  Promise.all(Array.from({ length: count }, () => Viewer.open(url)));

/** A watch on all pods, straight from the API server. */
export async function openRawWatch(fleet: Fleet, onJob: OnJob): Promise<{ bytes: number; close(): void }> {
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
