import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { createServer, type Server } from 'node:https';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ContainerState, Pod } from '../objects';
import { Checkpoints } from './checkpoints';
import { type LogChunk, LogCutter, type LogEntry, LogPrinter, MAX_FILE_BYTES, newestFile } from './log-file';
import { type Checkpoint, type LogScript, type ContainerRun, trainingLog } from './training-log';
import type { World } from './world';

export interface LogTarget {
  namespace: string;
  pod: string;
  /** By default, every container of the pod that has no text of its own. */
  container?: string;
  previous?: boolean;
  /** Only the pod with this uid, and no later one of its name. It comes before a log that was set without one. */
  uid?: string;
}

/**
 * `fail` answers 500, `hang` never answers, `empty` answers with no bytes, and `end` ends each follow after its backlog.
 * So does `no-watcher`, with the error of a node that has used up its inotify instances.
 */
type LogFault = 'fail' | 'hang' | 'empty' | 'end' | 'no-watcher';

interface LogRequest extends Required<Omit<LogTarget, 'uid'>> {
  at: number;
  query: URLSearchParams;
}

const FOLLOW_MS = 100;

const keyOf = ({ namespace, pod, container = '', previous = false, uid = '' }: LogTarget): string =>
  [namespace, pod, container, previous, uid].join('/');

function stateOf({ status }: Pod, container: string, previous: boolean): ContainerState | undefined {
  const found = [...(status?.containerStatuses ?? []), ...(status?.initContainerStatuses ?? [])].find(
    ({ name }) => name === container,
  );
  // While a container waits to be restarted, the kubelet gives its last run for both.
  return previous || (found?.state?.waiting && found.lastState?.terminated) ? found?.lastState : found?.state;
}

function runOf(pod: Pod, state: ContainerState | undefined): ContainerRun | undefined {
  const run = state?.running ?? state?.terminated;
  return run && { pod, startedAt: Date.parse(run.startedAt ?? pod.metadata.creationTimestamp ?? ''), end: state?.terminated };
}

/** The kubelet's `containerLogs` endpoint, to which the real API server passes `pods/log`. */
export class LogServer {
  /** How many logs are being read right now. */
  openStreams = 0;
  isLost: (node: string | undefined) => boolean = () => false;
  /** Called for each request as it comes. */
  onRequest: (request: LogRequest) => void = () => {};
  /** Asked at each request, and again while it follows. */
  faultOf: (request: LogRequest) => LogFault | undefined = () => undefined;
  /** What the pods print that were given no log of their own. */
  defaultScript: LogScript = trainingLog();
  /** A larger log file is rotated. */
  maxFileBytes = MAX_FILE_BYTES;
  private readonly logs = new Map<string, LogChunk[] | LogScript>();
  private readonly server: Server;
  private readonly checkpoints = new Checkpoints((pod) => this.savedBy(pod));

  constructor(
    private readonly world: World,
    tls: { cert: Buffer; key: Buffer },
  ) {
    world.onPodChange((now, before) => this.checkpoints.notice(now, before));
    this.server = createServer(tls, (request, response) => {
      this.openStreams++;
      response.on('close', () => this.openStreams--);
      this.answer(request, response).catch(() => response.destroy());
    });
  }

  async listen(): Promise<number> {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    return (this.server.address() as AddressInfo).port;
  }

  close(): void {
    this.server.close();
    this.server.closeAllConnections();
  }

  /** Replaces the made-up training log. Text counts as written now. */
  set(target: LogTarget, log: string | LogChunk[] | LogScript): void {
    this.logs.set(keyOf(target), typeof log === 'function' ? log : []);
    if (typeof log !== 'function') this.append(target, log);
  }

  append(target: LogTarget, log: string | LogChunk[]): void {
    const known = this.logs.get(keyOf(target));
    const chunks = Array.isArray(known) ? known : [];
    for (const chunk of typeof log === 'string' ? [{ at: Date.now(), text: log }] : log) chunks.push(chunk);
    this.logs.set(keyOf(target), chunks);
  }

  private async answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { pathname, searchParams: query } = new URL(request.url ?? '/', 'https://kubelet');
    const refuse = (status: number, message: string): void =>
      void response.writeHead(status, { 'content-type': 'text/plain' }).end(message);
    const [, namespace, name, container] = /^\/containerLogs\/([\w.-]+)\/([\w.-]+)\/([\w.-]+)$/.exec(pathname) ?? [];
    if (!namespace || !name || !container) return refuse(404, 'The stand-in kubelet serves only logs.');
    const previous = query.get('previous') === 'true';
    const asked: LogRequest = { namespace, pod: name, container, previous, at: Date.now(), query };
    this.onRequest(asked);
    const fault = this.faultOf(asked);
    if (fault === 'hang') return;
    if (fault === 'fail') return refuse(500, 'The stand-in kubelet was told to fail.');
    if (fault === 'empty') return void response.end();

    const pod = await this.world.admin.get<Pod>('pods', namespace, name);
    if (!pod) return refuse(404, `pod "${name}" does not exist`);
    if (this.isLost(pod.spec.nodeName)) return void response.destroy();

    const state = stateOf(pod, container, previous);
    const run = runOf(pod, state);
    const where = `container "${container}" in pod "${name}"`;
    if (!run && previous) return refuse(400, `previous terminated ${where} not found`);
    if (!run) return refuse(400, `${where} is waiting to start: ${state?.waiting?.reason ?? 'ContainerCreating'}`);
    // An evicted container is removed at once. If that came before the kubelet saw it end, its status has no id.
    if (run.end?.reason === 'ContainerStatusUnknown')
      return refuse(400, previous ? `previous terminated ${where} not found` : `${where} is terminated`);
    if (pod.status?.reason === 'Evicted')
      return void response.end(`unable to retrieve container logs for containerd://${pod.metadata.uid}`);
    await this.stream(asked, run, response);
  }

  private async stream(asked: LogRequest, first: ContainerRun, response: ServerResponse): Promise<void> {
    const printer = new LogPrinter(asked.query, asked.at);
    const read = this.readerFor(asked);
    response.writeHead(200, { 'content-type': 'text/plain' }).flushHeaders();
    const runsUntil = Date.parse(first.end?.finishedAt ?? '') || Date.now();
    response.write(printer.printBacklog(newestFile(read(first), runsUntil, this.maxFileBytes)));

    let run: ContainerRun | undefined = first;
    let wasMirrored = false;
    const follows = (): boolean =>
      asked.query.get('follow') === 'true' && !response.closed && !printer.isFull && !this.faultOf(asked);
    while (run && !run.end && follows()) {
      await sleep(FOLLOW_MS);
      const pod = this.world.pods.get(first.pod.metadata.uid);
      // The mirror may lag behind the pod that was read.
      if (!wasMirrored && Number(pod?.metadata.resourceVersion ?? 0) < Number(first.pod.metadata.resourceVersion)) continue;
      wasMirrored = true;
      run = pod && runOf(pod, stateOf(pod, asked.container, false));
      if (pod && run?.startedAt !== first.startedAt) run = runOf(pod, stateOf(pod, asked.container, true));
      if (run) response.write(printer.print(read(run)));
    }
    // The status has been sent, so an error can only follow the lines.
    const lacksWatcher = asked.query.get('follow') === 'true' && this.faultOf(asked) === 'no-watcher';
    response.end(lacksWatcher ? 'failed to create fsnotify watcher: too many open files' : undefined);
  }

  private logOf(target: LogTarget, { metadata: { uid } }: Pod): LogChunk[] | LogScript {
    const forms = [{ uid }, { uid, container: undefined }, {}, { container: undefined }];
    return forms.map((form) => this.logs.get(keyOf({ ...target, ...form }))).find(Boolean) ?? this.defaultScript;
  }

  private resumed(run: ContainerRun): ContainerRun {
    return { ...run, resumes: this.checkpoints.loadedBy(run.pod) };
  }

  private savedBy(pod: Pod): Checkpoint | undefined {
    const { namespace = '', name } = pod.metadata;
    const container = pod.spec.containers[0]?.name ?? '';
    const run = runOf(pod, stateOf(pod, container, false));
    const log = this.logOf({ namespace, pod: name, container }, pod);
    return run && !Array.isArray(log) ? log.savedBy?.(this.resumed(run), Date.now()) : undefined;
  }

  /** Each call gives the entries that were written since the last. */
  private readerFor(target: LogTarget): (run: ContainerRun) => LogEntry[] {
    const cutter = new LogCutter();
    let source: LogChunk[] | LogScript | undefined;
    let chunksRead = 0;
    let readUntil = 0;
    return (run) => {
      const log = this.logOf(target, run.pod);
      const now = Date.now();
      const fresh = Array.isArray(log) ? log.slice(log === source ? chunksRead : 0) : log(this.resumed(run), readUntil, now);
      [source, chunksRead, readUntil] = [log, log.length, now];
      const entries = fresh.flatMap((chunk) => cutter.write(chunk));
      return run.end ? [...entries, ...cutter.close(Date.parse(run.end.finishedAt ?? '') || now)] : entries;
    };
  }
}
